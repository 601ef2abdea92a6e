"""The numbers that turn one set of weights' logits into statuses and flags. They are kept in the model's folder."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from grader.models.saca import CONTRADICTED, COVERED, PARTLY
from grader.schema import Status


@dataclass(frozen=True)
class FewShot:
    """How far a teacher's examples reach, and how sure they make the grader. `benchmarks.replay` measures them."""

    variance: float = 100.0
    """Of the correction to a logit, before any example."""
    judgement_scale: float = 0.5
    meaning_scale: float = 0.3
    """Similarity falls by a factor of e with this much cosine distance: in what the classifier saw, and in meaning."""
    length_scale: float = 2.0
    """And with this much squared difference in the log of the length."""
    raises_above: float = 0.3
    """Credit is raised in full only with an example this similar."""
    shared_words: tuple[float, float] = (0.15, 0.4)
    """And only with an example that shares its words: not at all below the first cosine, in full above the second."""
    agreement: float = 0.25
    conflict: float = 0.3
    """Times its similarity, what the nearest example with much the same mark takes from the expected error, and what
    the nearest with a very different one adds."""
    waived_above: float = 0.3
    """A doubt is dropped when an example this similar, which raised it too, has much the same mark."""
    fair_sample: float = 2.0
    """A raised score is sure only with an agreeing example as similar as this over the number of examples."""


@dataclass(frozen=True)
class Calibration:
    inverse_temperature: float = 1.0
    bias: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    overlap: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    """Added to the logits, times the share of a point's wording that the answer has. That holds in any language, where
    a network knows best those that it was trained on."""
    covered_above: float = 0.65
    partly_above: float = 0.3
    """These two are on a point's expected credit, in which `partly` counts half."""
    contradicted_above: float = 0.8
    """It tells a student to unlearn something, so it takes this probability, after `bias`."""
    review_above: float = 0.25
    """How far the score may be expected to be out, as a share of the marks."""
    unsure_reading: float = 0.1
    """How much further out it is taken to be when marks were lost against a rubric that the reader was unsure of."""
    extra_claim_above: float = -2.5
    """In log-odds."""
    stated_above: float = 0.5
    """The probability at which an answer is taken to state a misconception or a rejected statement."""
    synonym_above: float = 0.6
    """The cosine at which one of the answer's words expresses a key term."""
    confidence: tuple[float, float] = (1.0, 0.0)
    """Slope and intercept, on the log-odds of agreeing about full marks."""
    few_shot: FewShot = FewShot()

    def scale(self, logits: Sequence[float], overlap: float = 0.0) -> list[float]:
        rows = zip(logits, self.bias, self.overlap, strict=True)
        return [logit * self.inverse_temperature + bias + weight * overlap for logit, bias, weight in rows]

    def status(self, probabilities: Sequence[float]) -> Status:
        credit = expected_credit(probabilities)
        if credit >= self.covered_above and probabilities[COVERED] >= probabilities[PARTLY]:
            return "covered"
        if credit >= self.partly_above:
            return "partly"
        return "contradicted" if probabilities[CONTRADICTED] >= self.contradicted_above else "missing"


def softmax(logits: Sequence[float]) -> list[float]:
    """For four numbers, plain floats are several times quicker than any array."""
    top = max(logits)
    weights = [math.exp(logit - top) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]


def expected_credit(probabilities: Sequence[float]) -> float:
    return probabilities[COVERED] + probabilities[PARTLY] / 2
