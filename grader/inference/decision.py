"""From one answer's verdicts to statuses, a score, a label and how sure they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.inference.precedents import Doubt, Precedents, Support
from grader.models.calibration import Calibration, expected_credit
from grader.models.likelihood import TINY
from grader.models.saca import CONTRADICTED, COVERED, EXTRA_CLAIM, MISSING, NON_DOMAIN, PARTLY
from grader.schema import Label, ReviewReason, Rubric, Status
from grader.scoring import Share, credit, label_for, likeliest_full_marks, pools, tally


@dataclass(frozen=True)
class Case:
    """One answer, ready to be decided."""

    rubrics: Sequence[Rubric]
    verdicts: Sequence[Sequence[float]]
    """Four calibrated probabilities for the points of every rubric in turn."""
    flags: Sequence[float]
    calibration: Calibration
    precedents: Precedents | None = None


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
    expected_error: float
    """How far the score may be out."""
    review_reason: ReviewReason | None
    support: Support

    def with_score(self, score: float) -> "Decision":
        """A teacher's own score, which need not be a sum of halves. The point made in part takes up the difference."""
        if score == self.score or score in (0, 1):
            return self
        statuses, shares = list(self.statuses), list(self.shares)
        preferred = ("partly", "missing", "contradicted") if score > self.score else ("partly", "covered")
        place = next(statuses.index(status) for status in preferred if status in statuses)
        if score - self.score > shares[place].worth / 100:
            statuses[place] = "partly"
        shares[place] = replace(shares[place], earned=shares[place].earned + score - self.score)
        return replace(
            self, score=score, statuses=statuses, shares=shares, label=label_for(score, statuses) or self.label
        )


def decide(case: Case) -> Decision:
    """In plain floats: for so few numbers, that is quicker than an answer's share of a batch of tensors."""
    calibration, flags, precedents = case.calibration, case.flags, case.precedents
    score, rubric, first, own, statuses, shares = _best_rubric(case, case.verdicts)
    support = precedents.support(score, calibration.few_shot) if precedents else Support()
    hasty = precedents and support.thin and score > _best_rubric(case, precedents.untaught).score

    full, _ = likeliest_full_marks(case.rubrics, [row[COVERED] for row in case.verdicts])
    full = min(max(full, TINY), 1 - TINY)
    slope, intercept = calibration.confidence
    log_odds = math.log(full / (1 - full)) * (1 if score == 1 else -1)
    confidence = 1 / (1 + math.exp(-slope * log_odds - intercept))
    error = abs(full - score) if rubric.all_or_nothing else _expected_error(rubric, own, statuses, shares)
    error += calibration.unsure_reading * (rubric.unsure and score < 1 and not support.borne_out)
    error = max(0, error + support.error)
    extra_claim = claims_more(flags, calibration) and Doubt.EXTRA_CLAIM not in support.waived
    reason: ReviewReason | None = None
    if score == 1 and (extra_claim or "contradicted" in statuses):
        reason = "extra_claim"
    elif error > calibration.review_above or hasty:
        reason = "unsure"
    label = label_for(score, statuses) or _kind_of_zero(own, flags)
    return Decision(rubric, first, statuses, shares, score, label, confidence, error, reason, support)


def claims_more(flags: Sequence[float], calibration: Calibration) -> bool:
    return flags[EXTRA_CLAIM] > calibration.extra_claim_above


class _Scored(NamedTuple):
    score: float
    rubric: Rubric
    first_point: int
    verdicts: Sequence[Sequence[float]]
    statuses: list[Status]
    shares: list[Share]

    @property
    def rank(self) -> tuple[float, bool, float]:
        """Among equal scores: a contradiction must be shown; then the rubric that the answer came nearest to."""
        nearness = sum(map(expected_credit, self.verdicts)) / len(self.verdicts)
        return self.score, self.score < 1 and "contradicted" in self.statuses, nearness


def _best_rubric(case: Case, verdicts: Sequence[Sequence[float]]) -> _Scored:
    options, first = [], 0
    for rubric in case.rubrics:
        own = verdicts[first : first + len(rubric.key_points)]
        statuses = [case.calibration.status(row) for row in own]
        score, shares = tally(rubric, statuses)
        options.append(_Scored(score, rubric, first, own, statuses, shares))
        first += len(own)
    return max(options, key=lambda option: option.rank)


def _expected_error(
    rubric: Rubric, rows: Sequence[Sequence[float]], statuses: Sequence[Status], shares: Sequence[Share]
) -> float:
    """Over the points that count, which in a group are its likeliest."""
    error = 0.0
    for members, needed in pools(rubric.key_points, rubric.groups):
        for place in sorted(members, key=lambda place: -expected_credit(rows[place]))[:needed]:
            point, row = rubric.key_points[place], rows[place]
            given, half = credit(point, statuses[place]), credit(point, "partly")
            nothing = row[MISSING] + row[CONTRADICTED]
            error += shares[place].worth * (
                row[COVERED] * (1 - given) + row[PARTLY] * abs(half - given) + nothing * given
            )
    return error


def _kind_of_zero(rows: Sequence[Sequence[float]], flags: Sequence[float]) -> Label:
    if math.prod(row[MISSING] / (1 - row[CONTRADICTED] + 1e-9) for row in rows) < 0.5:
        return "partially_correct_incomplete"
    return "non_domain" if flags[NON_DOMAIN] > 0 else "irrelevant"
