"""Key information: the words of the model answers that carry the marks.

This is Algorithm 1 of Pandey (2022), section 4.3. A word scores its count in the references, plus the number of times
it is in the most similar quarter of word pairs drawn from different references. Stop words and the question's words
are left out. With a single text there is no second reference, so its words are paired with each other.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from grader.schema import Span
from grader.text.formulae import Formula
from grader.text.normalization import normalize
from grader.text.spelling import frequency
from grader.text.words import Word, content_stems

_SIMILAR_SHARE = 0.25
_KEY_SHARE = 2 / 3
_MOST_KEY_WORDS = 8


class WordVectors(Protocol):
    """Such as gensim's `KeyedVectors`, or a dictionary."""

    def __contains__(self, word: str, /) -> bool: ...

    def __getitem__(self, word: str, /) -> NDArray[np.floating]: ...


@dataclass(frozen=True)
class KeyInformation:
    weights: list[float]
    """For each word of a key point, from 0 to 1."""
    terms: list[range]


def candidates(words: Sequence[Word], given: set[str]) -> list[str]:
    return [word.text.lower() for word in words if word.is_content and word.stem not in given]


def rank_words(question: Sequence[Word], references: Sequence[Sequence[Word]], vectors: WordVectors) -> Counter[str]:
    given = content_stems(question)
    texts = [candidates(reference, given) for reference in references]
    scores = Counter(word for text in texts for word in text)
    known = [word for word in scores if word in vectors]
    if len(known) < 2:
        return scores
    present = np.array([[word in text for text in map(set, texts)] for word in known], dtype=np.float32)
    # Two words are a pair unless one and the same reference is the only place where either occurs.
    alone = present * (present.sum(1, keepdims=True) == 1)
    paired = np.triu((alone @ alone.T == 0) | (sum(map(bool, texts)) == 1), k=1)
    rows = np.stack([vectors[word] for word in known])
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    pairs = np.argwhere(paired)
    nearest = np.argsort(-(units @ units.T)[paired], kind="stable")[: math.ceil(len(pairs) * _SIMILAR_SHARE)]
    scores.update(dict(zip(known, np.bincount(pairs[nearest].ravel(), minlength=len(known)).tolist(), strict=True)))
    return scores


def key_information(
    text: str, point: Sequence[Word], scores: Counter[str], chosen: Sequence[str], formulae: Sequence[Formula]
) -> KeyInformation:
    """The terms that the teacher has `chosen`, or else the weightiest."""
    spans = [
        match.span() for term in chosen for match in re.finditer(re.escape(normalize(term).text), text, re.IGNORECASE)
    ]
    if places := _places(point, spans):
        return KeyInformation([float(place in places) for place in range(len(point))], _phrases(point, places))
    weights = _weights(point, scores)
    places = _weightiest(point, weights)
    # Part of a formula left showing, as in "___ (log n)", would give it away.
    wholes = [_places(point, [(formula.start, formula.end)]) for formula in formulae]
    inner = {place for whole in wholes if whole & places for place in whole}
    return KeyInformation(weights, _phrases(point, places | inner, inner))


def _places(point: Sequence[Word], spans: Sequence[Span]) -> set[int]:
    return {place for place, word in enumerate(point) for start, end in spans if start < word.end and word.start < end}


def _weights(point: Sequence[Word], scores: Counter[str]) -> list[float]:
    """How much each word of a key point matters, from 0 to 1: its score, tempered by how ordinary a word it is."""
    weights = [
        math.log(2 + scores[word.text.lower()]) / math.log(1000 + frequency(word.text, word.language)) ** 2
        if word.is_content and scores[word.text.lower()]
        else 0.0
        for word in point
    ]
    if not any(weights):  # all its words are in the question, as in "Which is denser, ice or water?"
        weights = [float(word.is_content) for word in point]
    if not any(weights):
        return [1.0] * len(point)
    return [weight / max(weights) for weight in weights]


def _weightiest(point: Sequence[Word], weights: Sequence[float]) -> set[int]:
    """A number is always among them. Of three or more content words, one is left as a frame for the blanks."""
    ranked = sorted((index for index, weight in enumerate(weights) if weight), key=lambda index: -weights[index])
    count = len(ranked) if len(ranked) <= 3 else min(math.ceil(len(ranked) * _KEY_SHARE), _MOST_KEY_WORDS)
    if count == sum(word.is_content for word in point) > 2:
        count -= 1
    stems = {point[index].stem for index in ranked[:count]}
    return {index for index in ranked if point[index].stem in stems or point[index].text[0].isdigit()}


def _phrases(point: Sequence[Word], places: set[int], unbroken: Collection[int] = ()) -> list[range]:
    terms: list[range] = []
    for index in sorted(places):
        if terms and terms[-1].stop == index and (point[index].gap in ("", " ", "-", "/") or index in unbroken):
            terms[-1] = range(terms[-1].start, index + 1)
        else:
            terms.append(range(index, index + 1))
    return terms


def span_of(words: Sequence[Word], positions: range) -> Span:
    return words[positions[0]].start, words[positions[-1]].end
