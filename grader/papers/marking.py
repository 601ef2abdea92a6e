"""Marks answers with one of the papers' models, and keeps it in a model folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Self

import torch

from grader.errors import InputError
from grader.inference.features import some_words
from grader.models.folder import read_folder, save_model
from grader.models.running import choose_device
from grader.papers import NAMES
from grader.papers._gensim import KeyedVectors
from grader.papers.attention import Attention
from grader.papers.base import Card, Pair, PaperModel, lowered
from grader.papers.batching import batches
from grader.papers.bert import Bert
from grader.papers.density import Complex
from grader.papers.paragraphs import ParagraphVectors, SentenceEncoder, WordSum
from grader.papers.recurrent import Elmo, InferSent, SkipThought
from grader.papers.vectors import Embedding, load_vectors
from grader.rubric.key_information import rank_words
from grader.schema import MAX_ANSWER_CHARS, Answer, Label, Question, Result
from grader.text.words import content_stems, split_words

MODELS: dict[str, type[PaperModel]] = {
    "aca": Attention,
    "saca": Attention,
    "saca-ki": Attention,
    "complex": Complex,
    "mtl-bert": Bert,
    "bert": Bert,
    "word-sum": WordSum,
    "doc2vec": ParagraphVectors,
    "elmo": Elmo,
    "infersent": InferSent,
    "skip-thought": SkipThought,
    "sentence-encoder": SentenceEncoder,
}
_WORDS_AT_ONCE = 2048


class PaperGrader:
    """Gives a label and a score, and no key points. It takes no notice of a question's examples."""

    def __init__(self, card: Card, version: str = "") -> None:
        self.card, self.version = card, version
        self.network = MODELS[card.model](card).to(choose_device()).eval()
        self.embedding = next((part for part in self.network.children() if isinstance(part, Embedding)), None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        card, weights, digest = read_folder(folder, Card)
        grader = cls(card, digest[:12])
        grader.network.load_state_dict(weights)
        return grader

    def save(self, folder: Path) -> None:
        save_model(folder, self.card, self.network.state_dict())

    def pairing(self, question: Question) -> Callable[[str], Pair]:
        """Pairs an answer with the reference that shares most of its words."""
        texts = [each.text for each in question.references] or [" ".join(each.text for each in question.key_points)]
        asked, references = some_words(question.question), list(map(some_words, texts))
        wanted = list(map(content_stems, references))
        terms = self._terms(question, texts)[: self.card.terms] if "terms" in NAMES[self.card.model] else []

        def pair(text: str) -> Pair:
            given = content_stems(answer := some_words(text))
            overlaps = [len(given & stems) / (1 + len(given | stems)) for stems in wanted]
            return Pair(asked, references[overlaps.index(max(overlaps))], answer, terms)

        return pair

    def _terms(self, question: Question, references: Sequence[str]) -> list[str]:
        if self.card.key_information == "random":
            return Random(question.version).choices(self._vectors.index_to_key, k=self.card.terms)
        if self.card.key_information == "algorithm":
            ranked = rank_words(split_words(question.question), list(map(split_words, references)), self._vectors)
            return [word for word, _ in ranked.most_common()]
        if supplied := lowered(split_words(" ".join(getattr(question, "key_information", ())))):
            return supplied
        raise InputError(f"question {question.id!r} needs `key_information`: this model takes supplied terms")

    @cached_property
    def _vectors(self) -> KeyedVectors:
        return self.embedding.keyed() if self.embedding else load_vectors(None)

    @torch.no_grad()
    def judge(self, pairs: Sequence[Pair]) -> list[tuple[Label, float, float]]:
        return [verdict for batch in batches(pairs, _WORDS_AT_ONCE) for verdict in self.network.judge(batch)]

    def grade_many(self, pairs: Iterable[tuple[Question, Answer]]) -> Iterator[Result]:
        for question, own in groupby(pairs, key=lambda pair: pair[0]):
            yield from self.grade(question, [answer for _, answer in own])

    def grade(self, question: Question, answers: Sequence[Answer]) -> list[Result]:
        pair = self.pairing(question)
        verdicts = iter(self.judge([pair(each.text) for each in answers if len(each.text) <= MAX_ANSWER_CHARS]))
        results = []
        for answer in answers:
            too_long = len(answer.text) > MAX_ANSWER_CHARS
            label, score, confidence = (None, None, 0) if too_long else next(verdicts)
            if not too_long and not split_words(answer.text):
                label, score, confidence = "non_domain", 0, 1
            results.append(
                Result(
                    id=answer.id,
                    question_id=question.id,
                    label=label,
                    score=score and round(score, 3),
                    confidence=round(confidence, 3),
                    needs_review=too_long,
                    review_reason="too_long" if too_long else None,
                    key_points=[],
                    reference=None,
                    rubric_version=question.version,
                    model_version=self.version,
                )
            )
        return results
