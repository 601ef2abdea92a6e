"""Turns a question and its answers into the network's input. Training and marking share this."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gensim.models import KeyedVectors
from tokenizers import Tokenizer
from torch import Tensor

from grader.key_information import candidates, key_terms, key_weights, rank_words
from grader.key_points import derive_key_points
from grader.models.inputs import CLS, SEP, Item, Passage
from grader.schema import KeyPoint, Question
from grader.text.figures import Figures
from grader.text.quantities import Quantity
from grader.text.spelling import Speller
from grader.text.words import Word, content_stems, sentences, split_words

LONGEST_SENTENCE = 20
"""Inside-outside is cubic in a sentence's length, so longer ones are parsed in parts."""
_QUESTION_TOKENS = 80
"""The question is only context. A long one is read from its end, where it asks."""


@dataclass(frozen=True)
class Lexicon:
    tokenizer: Tokenizer
    embeddings: Tensor
    word_vectors: KeyedVectors | None = None

    def vectors(self, words: Sequence[str]) -> KeyedVectors:
        """The given word vectors; by default, each word's mean token embedding."""
        if self.word_vectors is not None:
            return self.word_vectors
        vectors = KeyedVectors(self.embeddings.shape[1])
        tokens = {word: ids for word in words if (ids := self.tokenizer.encode(word, add_special_tokens=False).ids)}
        if tokens:
            means = [self.embeddings[ids].float().mean(0).numpy() for ids in tokens.values()]
            vectors.add_vectors(list(tokens), np.stack(means))
        return vectors


@dataclass(frozen=True)
class Point:
    words: list[Word]
    terms: list[range]
    passage: Passage


@dataclass(frozen=True)
class Reading:
    """An answer as the grader reads it."""

    words: list[Word]
    wrong_values: list[Quantity | None]
    item: Item


class Reader:
    """All that is worked out once for a question.

    `points` holds every statement that an answer is judged against: the key points of each rubric in turn, then their
    other wordings, then the misconceptions. `wordings` gives, for each key point, its places in `points`.
    """

    def __init__(self, question: Question, lexicon: Lexicon) -> None:
        self._tokenizer = lexicon.tokenizer
        self.rubrics = derive_key_points(question)
        self._derived = not question.key_points
        stated = [point for rubric in self.rubrics for point in rubric.key_points]
        self.wordings = [[place] for place in range(len(stated))]
        for places, point in zip(self.wordings, stated[:], strict=True):
            places += range(len(stated), len(stated) + len(point.wordings))
            stated += [KeyPoint(text=wording) for wording in point.wordings]
        self.misconceptions = range(len(stated), len(stated) + len(question.misconceptions))
        texts = [each.text for each in stated] + [each.text for each in question.misconceptions]
        self._owners = [index for index, rubric in enumerate(self.rubrics) for _ in rubric.key_points]
        self._owners += range(len(self._owners) + len(self.rubrics), len(texts) + len(self.rubrics))
        models = [reference.text for reference in question.references]
        asked, point_words = split_words(question.question), [some_words(text) for text in texts]
        self._given = content_stems(asked)
        context = self._tokenizer.encode(_join(asked)[0], add_special_tokens=False).ids[-_QUESTION_TOKENS:]
        self._question = (CLS, *context, SEP)

        references = [split_words(text) for text in models]
        if question.key_points:
            references.append([word for words in point_words[: len(stated)] for word in words])
        vocabulary = [word for words in references for word in words]
        scores = rank_words(
            asked, references, lexicon.vectors(list(dict.fromkeys(candidates(vocabulary, self._given))))
        )
        self.points = []
        for words in point_words:
            weights = key_weights(words, scores)
            self.points.append(Point(words, key_terms(words, weights), self._passage(words, weights)))
        self.speller = Speller(asked + vocabulary + [word for words in point_words for word in words])
        self._figures = Figures(stated, question.question, models)

    def read(self, text: str) -> Reading:
        words, wrong_values = self._figures.read(text, self.speller.mend(some_words(text)))
        answer = self._passage(words, [0.0] * len(words))
        passages = [point.passage for point in self.points]
        return Reading(words, wrong_values, Item(self._question, answer, passages, self._owners, self._derived))

    def _passage(self, words: Sequence[Word], weights: Sequence[float]) -> Passage:
        text, owners = _join(words)
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        features = [
            (weight, word.is_content, word.stem in self._given, word.text[0].isdigit())
            for word, weight in zip(words, weights, strict=True)
        ]
        return Passage(
            np.array(encoding.ids, np.int32),
            np.array([max(owners[start:end], default=-1) for start, end in encoding.offsets], np.int32),
            np.array([zlib.crc32(word.stem.encode()) for word in words], np.int64),
            np.array(features, np.float32),
            [sentence.start for sentence in sentences(words, LONGEST_SENTENCE)],
        )


def some_words(text: str) -> list[Word]:
    """Never empty, since the network needs something to align with."""
    return split_words(text) or [Word(text.encode(errors="replace").decode().strip()[:20] or "-", 0, len(text), "")]


def _join(words: Sequence[Word]) -> tuple[str, list[int]]:
    """The text that the encoder reads, and the word that each of its characters belongs to."""
    text, owners = "", []
    for index, word in enumerate(words):
        gap = re.sub(r"^\s*\n", ". ", word.gap) if index else word.gap  # the tokenizer drops line breaks
        gap = re.sub(r"\s+", " ", gap)
        text += gap + (word.text.lower() if word.text.isupper() and len(word.text) > 5 else word.text)
        owners += [-1] * len(gap)
        owners += [index] * (len(text) - len(owners))
    return text + ".", [*owners, -1]
