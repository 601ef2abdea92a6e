"""Which answers are alike enough to be read together."""

import re
from dataclasses import dataclass
from typing import Self

import grader

_SHARED, _HELD = 0.5, 0.65
_PIVOTAL = re.compile(r"\d|^(?:no|not|never|cannot|none|without|more|less|fewer|higher|lower)$|n't$")


@dataclass(frozen=True)
class Signature:
    stems: frozenset[str]
    pivots: frozenset[str]
    """Numbers, negations and comparatives: one of them can turn an answer round."""

    @classmethod
    def of(cls, text: str) -> Self:
        words = grader.split_words(text)
        stems = frozenset(grader.content_stems(words) or {grader.plain(text)})
        in_other_languages = (word.stem for word in words if grader.is_pivotal(word.text))
        return cls(stems, frozenset([*filter(_PIVOTAL.search, stems), *in_other_languages]))

    def holds(self, other: "Signature") -> bool:
        """Whether it says what the other does, perhaps among more."""
        shared = len(self.stems & other.stems)
        return self.pivots == other.pivots and shared >= _HELD * len(other.stems)

    def similar_to(self, other: "Signature") -> bool:
        shared = len(self.stems & other.stems)
        return self.pivots == other.pivots and 2 * shared >= _SHARED * (len(self.stems) + len(other.stems))
