"""From the network's logits for one answer to statuses, a score, a label and how sure they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from grader.models.saca import CONTRADICTED, COVERED, EXTRA_CLAIM, MISSING, NON_DOMAIN, PARTLY
from grader.outcomes import Layout
from grader.schema import Label, ReviewReason, Rubric, Status
from grader.scoring import Share, label_for, tally

_SCORE_DOUBT = 0.3
"""Review also when the score is expected to be out by more than this share of the marks."""
_EXTRA_CLAIM_ABOVE = -2.5
"""Log-odds. On held-out questions this catches nine in ten extra claims, and few answers that have none."""


@dataclass(frozen=True)
class Scaling:
    """Turns logits into calibrated probabilities of the verdicts."""

    sharpness: float = 1.0
    bias: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)

    def __call__(self, logits: Tensor) -> Tensor:
        return logits * self.sharpness + logits.new_tensor(self.bias)


@dataclass(frozen=True)
class Calibration:
    """Fitted on questions that the network was not trained on."""

    given: Scaling = Scaling()
    derived: Scaling = Scaling()
    confidence: tuple[float, float] = (1.0, 0.0)
    """Slope and intercept, on the log-odds."""
    review_below: float = 0.8

    def scale(self, logits: Tensor, rubrics: Sequence[Rubric]) -> Tensor:
        return (self.given if rubrics[0].reference is None else self.derived)(logits)


@dataclass(frozen=True)
class Decision:
    rubric: Rubric
    first_point: int
    """Where the rubric's points start among all the question's."""
    statuses: list[Status]
    shares: list[Share]
    score: float
    label: Label
    confidence: float
    review_reason: ReviewReason | None


def rule_out(logits: Tensor, wrong_values: Sequence[object]) -> Tensor:
    """A key point whose quantity was given wrongly is contradicted, however alike the wording."""
    wrong = torch.tensor([value is not None for value in wrong_values])
    ruled = logits.clone()
    ruled[wrong, CONTRADICTED] = logits[wrong].amax(1) + 3
    return ruled


def decide(
    rubrics: Sequence[Rubric], layout: Layout, logits: Tensor, flags: Tensor, calibration: Calibration
) -> Decision:
    """logits: (points, 4), already scaled, for the points of every rubric in turn. The best-scoring rubric counts."""
    verdicts = logits.softmax(1)
    rows = verdicts.tolist()
    options, first = [], 0
    for rubric in rubrics:
        own = rows[first : first + len(rubric.key_points)]
        statuses = [_status(row) for row in own]
        score, shares = tally(rubric, statuses)
        # Among equal scores: a contradiction must be shown; then the rubric that the answer came nearest to.
        nearness = sum(row[COVERED] + row[PARTLY] / 2 for row in own) / len(own)
        options.append(
            ((score, score < 1 and "contradicted" in statuses, nearness), rubric, first, own, statuses, shares)
        )
        first += len(own)
    (score, _, _), rubric, first, own, statuses, shares = max(options, key=lambda option: option[0])

    full = layout.odds(verdicts).labels[0, 0].item()
    slope, intercept = calibration.confidence
    log_odds = math.log(full / (1 - full)) * (1 if score == 1 else -1)
    confidence = 1 / (1 + math.exp(-slope * log_odds - intercept))
    doubt = sum(
        share.worth * (1 - row[COVERED] if status == "covered" else row[COVERED])
        for row, status, share in zip(own, statuses, shares, strict=True)
        if share.required
    )
    reason: ReviewReason | None = None
    if score == 1 and (flags[EXTRA_CLAIM] > _EXTRA_CLAIM_ABOVE or "contradicted" in statuses):
        reason = "extra_claim"
    elif confidence < calibration.review_below or doubt > _SCORE_DOUBT:
        reason = "unsure"
    label = label_for(score, statuses) or _kind_of_zero(own, flags)
    return Decision(rubric, first, statuses, shares, score, label, confidence, reason)


def _status(row: Sequence[float]) -> Status:
    if row[COVERED] >= 0.5:
        return "covered"
    return "contradicted" if row[CONTRADICTED] > max(row[PARTLY], row[MISSING]) else "missing"


def _kind_of_zero(rows: Sequence[Sequence[float]], flags: Tensor) -> Label:
    if math.prod(row[MISSING] / (1 - row[CONTRADICTED]) for row in rows) < 0.5:
        return "partially_correct_incomplete"
    return "non_domain" if flags[NON_DOMAIN] > 0 else "irrelevant"
