"""Fits the `Calibration` on answers to questions that the network has not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from grader.inference.decision import Case, decide
from grader.models.calibration import Calibration, softmax
from grader.models.likelihood import Mark, Marks, minimise
from grader.schema import Rubric

FEWEST = 100
"""With fewer answers than this, the defaults are safer than a fit."""


@dataclass(frozen=True)
class Prediction:
    rubrics: list[Rubric]
    mark: Mark
    logits: Tensor
    flags: Tensor

    def case(self, calibration: Calibration) -> Case:
        verdicts = [softmax(calibration.scale(row)) for row in self.logits.tolist()]
        return Case(self.rubrics, verdicts, self.flags.tolist(), calibration)


def calibrate(predictions: Sequence[Prediction], start: Calibration) -> Calibration:
    """Fits the scale of the logits and of the confidence. The thresholds stay as in `start`."""
    if len(predictions) < FEWEST:
        return start
    calibration = replace(_scaled(predictions, start), confidence=Calibration.confidence)
    log_odds, agreed = [], []
    for each in (each for each in predictions if each.mark.labels or each.mark.score is not None):
        decision = decide(each.case(calibration))
        log_odds.append([math.log(decision.confidence / (1 - decision.confidence))])
        agreed.append((decision.score == 1) == (each.mark.labels == ("correct",) or each.mark.score == 1))
    if len(agreed) < FEWEST or len(set(agreed)) < 2:
        return calibration
    line = LogisticRegression().fit(log_odds, agreed)
    return replace(calibration, confidence=(round(line.coef_.item(), 4), round(line.intercept_.item(), 4)))


def _scaled(predictions: Sequence[Prediction], start: Calibration) -> Calibration:
    marks = Marks([each.rubrics for each in predictions], [each.mark for each in predictions])
    logits = torch.cat([each.logits for each in predictions])

    def loss(change: Tensor) -> Tensor:
        return (marks.loss(logits * change[0].exp() + change[1:]) + change.square().sum()) / len(predictions)

    log_scale, *bias = minimise(loss, torch.zeros(5)).tolist()
    return replace(
        start,
        inverse_temperature=round(math.exp(log_scale), 4),
        bias=tuple(round(each, 4) for each in bias),
        overlap=Calibration.overlap,
    )
