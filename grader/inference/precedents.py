"""What a teacher's marks on like answers say of a score: they can bear it out, or go against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from grader.models.calibration import FewShot

_MUCH_THE_SAME, _VERY_DIFFERENT = 0.251, 0.499
"""Between two scores."""
_NEAR_COPY = 0.85
"""A similarity that is enough however few the examples."""


class Doubt(IntEnum):
    """Grounds for review that the verdicts' probabilities do not show."""

    DISPUTED = 0
    """A guessed rule goes against the network, or the words are unfamiliar."""
    EXTRA_CLAIM = 1


@dataclass(frozen=True)
class Support:
    """For one score. By default, there is none either way."""

    error: float = 0.0
    """What it adds to the expected error."""
    borne_out: bool = False
    """A like answer has much the same mark."""
    waived: frozenset[Doubt] = frozenset()
    """The doubts that such an answer raised too."""
    thin: bool = False
    """Too little to raise a score on. A few marks are no fair sample: they may all answer students' appeals."""


@dataclass(frozen=True)
class Precedents:
    """One answer, beside each example."""

    similarity: NDArray[np.float32]  # (examples,)
    scores: NDArray[np.float64]  # (examples,)
    doubts: NDArray[np.bool_]  # (examples, doubts)
    untaught: Sequence[Sequence[float]]
    """Its verdicts' probabilities without them."""

    def support(self, score: float, settings: FewShot) -> Support:
        gaps = np.abs(self.scores - score)
        agreeing = self.similarity * (gaps < _MUCH_THE_SAME)
        nearest, conflicting = float(agreeing.max()), float((self.similarity * (gaps > _VERY_DIFFERENT)).max())
        alike = agreeing >= settings.waived_above
        return Support(
            error=settings.conflict * conflicting - settings.agreement * nearest,
            borne_out=bool(alike.any()),
            waived=frozenset(doubt for doubt in Doubt if self.doubts[alike, doubt].any()),
            thin=nearest < min(_NEAR_COPY, settings.fair_sample / len(self.scores)),
        )
