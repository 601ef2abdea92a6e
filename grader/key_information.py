"""Key information: the words of the model answers that carry the marks.

This is Algorithm 1 of Pandey (2022), section 4.3. A word scores its count in the references, plus the number of times
it is in the most similar quarter of word pairs drawn from different references. Stop words and the question's words
are left out. With a single text there is no second reference, so its words are paired with each other.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from gensim.models import KeyedVectors

from grader.schema import Span
from grader.text.spelling import frequency
from grader.text.words import Word, content_stems

_SIMILAR_SHARE = 0.25
_KEY_SHARE = 2 / 3
_MOST_KEY_WORDS = 8


def candidates(words: Sequence[Word], given: set[str]) -> list[str]:
    return [word.text.lower() for word in words if word.is_content and word.stem not in given]


def rank_words(question: Sequence[Word], references: Sequence[Sequence[Word]], vectors: KeyedVectors) -> Counter[str]:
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
    units = np.stack([vectors.get_vector(word, norm=True) for word in known])
    pairs = np.argwhere(paired)
    nearest = np.argsort(-(units @ units.T)[paired], kind="stable")[: math.ceil(len(pairs) * _SIMILAR_SHARE)]
    scores.update(dict(zip(known, np.bincount(pairs[nearest].ravel(), minlength=len(known)).tolist(), strict=True)))
    return scores


def key_weights(point: Sequence[Word], scores: Counter[str]) -> list[float]:
    """How much each word of a key point matters, from 0 to 1: its score, tempered by how ordinary a word it is."""
    weights = [
        math.log(2 + scores[word.text.lower()]) / math.log(1000 + frequency(word.text)) ** 2
        if word.is_content and scores[word.text.lower()]
        else 0.0
        for word in point
    ]
    if not any(weights):  # all its words are in the question, as in "Which is denser, ice or water?"
        weights = [float(word.is_content) for word in point]
    if not any(weights):
        return [1.0] * len(point)
    return [weight / max(weights) for weight in weights]


def key_terms(point: Sequence[Word], weights: Sequence[float]) -> list[range]:
    """The weightiest words of a key point, neighbours joined into phrases. A number is always one of them."""
    ranked = sorted((index for index, weight in enumerate(weights) if weight), key=lambda index: -weights[index])
    count = len(ranked) if len(ranked) <= 3 else min(math.ceil(len(ranked) * _KEY_SHARE), _MOST_KEY_WORDS)
    stems = {point[index].stem for index in ranked[:count]}
    terms: list[range] = []
    for index in sorted(index for index in ranked if point[index].stem in stems or point[index].text[0].isdigit()):
        if terms and terms[-1].stop == index and point[index].gap in ("", " ", "-", "/"):
            terms[-1] = range(terms[-1].start, index + 1)
        else:
            terms.append(range(index, index + 1))
    return terms


def span_of(words: Sequence[Word], positions: range) -> Span:
    return words[positions[0]].start, words[positions[-1]].end
