"""Turns a question and its answers into the network's input. Training and marking share this."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor

from grader.languages import ENGLISH
from grader.models.inputs import CLS, SEP, Item, Passage
from grader.rubric.key_information import KeyInformation, WordVectors, candidates, key_information, rank_words, span_of
from grader.schema import KeyPoint, Question, Span
from grader.text.cognates import WordFamilies, pieces
from grader.text.figures import Comparison, Figures
from grader.text.formulae import Formula, find_formulae
from grader.text.glossary import Glossary
from grader.text.identification import marking_language
from grader.text.markdown import plain_question
from grader.text.markup import Rewording
from grader.text.normalization import Normalized, normalize, normalize_answer
from grader.text.spelling import Speller
from grader.text.words import Word, content_stems, plain, reworded, sentences, split_words

LONGEST_SENTENCE = 20
"""Inside-outside is cubic in a sentence's length, so longer ones are parsed in parts."""
_QUESTION_TOKENS = 80
"""The question is only context. A long one is read from its end, where it asks."""
_ANSWER_TOKENS = 450
"""Attention is quadratic. Of a longer answer, the network reads the sentences that have most to do with the points."""


@dataclass(frozen=True)
class Lexicon:
    tokenizer: Tokenizer
    embeddings: Tensor
    word_vectors: WordVectors | None = None

    def vectors(self, words: Sequence[str]) -> WordVectors:
        """The given word vectors; by default, each word's mean token embedding."""
        if self.word_vectors is not None:
            return self.word_vectors
        tokens = {word: self.tokenizer.encode(word, add_special_tokens=False).ids for word in words}
        return {word: self.embeddings[ids].float().mean(0).numpy() for word, ids in tokens.items() if ids}


@dataclass(frozen=True)
class Statement:
    """A key point, another wording, a rejected statement or a misconception, ready to be compared with answers."""

    point: KeyPoint
    text: Normalized
    words: list[Word]
    key: KeyInformation
    formulae: list[Formula]
    passage: Passage

    @cached_property
    def key_term_spans(self) -> list[Span]:
        """In the text as the teacher typed it."""
        return [self.text.typed(span_of(self.words, term)) for term in self.key.terms if self.text.text]

    @cached_property
    def key_words(self) -> list[Word]:
        return [self.words[place] for term in self.key.terms for place in term]

    @cached_property
    def pieces(self) -> set[str]:
        return pieces(self.words)


@dataclass(frozen=True)
class Reading:
    """An answer as the grader reads it."""

    text: Normalized
    typed_words: list[Word]
    words: list[Word]
    """With spelling mended, and synonyms and right quantities and formulae as the statements write them."""
    mended: list[tuple[Word, Word]]
    figures: list[Comparison]
    formulae: list[Formula]
    item: Item
    abridged: bool
    """`words` and `item` leave some of it out."""

    @cached_property
    def plain_text(self) -> str:
        return plain(self.text.text)

    def states_formula(self, statement: Statement) -> bool:
        return any(given.states(wanted) for wanted in statement.formulae for given in self.formulae)


class Featurizer:
    """All that is worked out once for the statements that one pass of the network judges together."""

    def __init__(self, question: Question, points: Sequence[KeyPoint], lexicon: Lexicon) -> None:
        self._tokenizer = lexicon.tokenizer
        self.language = language = marking_language(question)
        self.question = normalize(plain_question(question.question)).text
        models = [normalize(reference.text).text for reference in question.references]
        asked, texts = split_words(self.question, language), [normalize(point.text) for point in points]
        self._glossary = Glossary(question.glossary, language)
        self._translations = self._glossary.translations(self.question, [text.text for text in texts])
        point_words = [self._statement_words(text.text) for text in texts]
        self.given = content_stems(asked)
        context = self._tokenizer.encode(_join(asked, self.question)[0], add_special_tokens=False).ids
        self._context = (CLS, *context[-_QUESTION_TOKENS:], SEP)

        stated = [word for words in point_words for word in words]
        references = [*(split_words(text, language) for text in models), stated]
        vocabulary = [word for words in references for word in words]
        vectors = lexicon.vectors(list(dict.fromkeys(candidates(vocabulary, self.given))))
        scores = rank_words(asked, references, vectors)
        self.statements = []
        for point, text, words in zip(points, texts, point_words, strict=True):
            formulae = [formula for formula in find_formulae(text.text, language) if formula.explicit]
            key = key_information(text.text, words, scores, point.key_terms, formulae)
            passage = self._passage(text.text, words, key.weights)
            self.statements.append(Statement(point, text, words, key, formulae, passage))
        listed = [word for term in self._translations for word in term.words]
        self.speller = Speller([*asked, *vocabulary, *listed], language)
        self._families = WordFamilies([] if language == ENGLISH else asked + stated, language)
        self._figures = Figures(points, self.question, models, language)
        self._has_formulae = any(statement.formulae for statement in self.statements)
        self._meaningful = {word.text for word in stated if word.is_content}

    def _statement_words(self, text: str) -> list[Word]:
        words = some_words(text, self.language)
        return reworded(words, self._glossary.rewordings(text, words, self._translations))

    def overlaps(self, reading: Reading) -> list[float]:
        """The share of each statement's runs of letters that the answer has."""
        said = pieces(reading.words)
        return [len(each.pieces & said) / (len(each.pieces) or 1) for each in self.statements]

    def normalize(self, typed: str) -> Normalized:
        return normalize_answer(typed, self._meaningful)

    def read(self, text: Normalized) -> Reading:
        typed = some_words(text.text, self.language)
        spelt = self.speller.mend(typed)
        rewordings, figures = self._figures.read(text.text)
        formulae = find_formulae(text.text, self.language) if self._has_formulae else []
        rewordings += [
            Rewording(given.start, given.end, statement.text.text[wanted.start : wanted.end])
            for statement in self.statements
            for wanted in statement.formulae
            for given in formulae
            if given.states(wanted) and wanted.states(given)
        ]
        rewordings += self._glossary.rewordings(text.text, spelt, self._translations)
        words = self._families.link(reworded(spelt, rewordings) if rewordings else spelt)
        answer = self._passage(text.text, words, [0.0] * len(words))
        if abridged := len(answer.tokens) > _ANSWER_TOKENS:
            words = self._abridge(words, answer)
            answer = self._passage(text.text, words, [0.0] * len(words))
        item = Item(self._context, answer, [statement.passage for statement in self.statements])
        mended = [pair for pair in zip(typed, spelt, strict=True) if pair[0] is not pair[1]]
        return Reading(text, typed, words, mended, figures, formulae, item, abridged)

    def _abridge(self, words: Sequence[Word], whole: Passage) -> list[Word]:
        costs = np.bincount(np.maximum.accumulate(whole.token_words).clip(0), minlength=len(words))
        parts = {tuple(words[place].text for place in part): part for part in sentences(words, LONGEST_SENTENCE)}
        wanted = [content_stems(statement.words) for statement in self.statements]

        def relevance(part: range) -> float:
            stems = content_stems(words[place] for place in part)
            return max(len(stems & own) / (len(own) + 1) for own in wanted)

        kept, room = list[int](), _ANSWER_TOKENS
        for part in sorted(parts.values(), key=relevance, reverse=True):
            if (cost := costs[part].sum()) <= room:
                kept, room = [*kept, *part], room - cost
        return [words[place] for place in sorted(kept)] or [replace(words[0], text=words[0].text[:20], gap="")]

    def _passage(self, text: str, words: Sequence[Word], weights: Sequence[float]) -> Passage:
        joined, owners = _join(words, text)
        encoding = self._tokenizer.encode(joined, add_special_tokens=False)
        features = [
            (weight, word.is_content, word.stem in self.given, word.text[0].isdigit())
            for word, weight in zip(words, weights, strict=True)
        ]
        return Passage(
            np.array(encoding.ids, np.int32),
            np.array([max(owners[start:end] or (-1,)) for start, end in encoding.offsets], np.int32),
            np.array([zlib.crc32(word.stem.encode()) for word in words], np.int64),
            np.array(features, np.float32),
            [sentence.start for sentence in sentences(words, LONGEST_SENTENCE)],
        )


def some_words(text: str, language: str = ENGLISH) -> list[Word]:
    """Never empty, since the network needs something to align with."""
    return split_words(text, language) or [Word(text[:20] or "-", 0, len(text), "", language)]


def _join(words: Sequence[Word], source: str) -> tuple[str, list[int]]:
    """The text that the encoder reads, and the word that each of its characters belongs to."""
    parts, owners = list[str](), list[int]()
    for index, word in enumerate(words):
        spelling = word.text.lower() if word.text.isupper() and len(word.text) > 5 else word.text
        parts += word.gap, spelling
        owners += (-1,) * len(word.gap) + (index,) * len(spelling)
    ending = (source[words[-1].end :][:10].rstrip(".!?,;: ") if words else "") + "."
    return "".join(parts) + ending, owners + [-1] * len(ending)
