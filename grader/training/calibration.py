"""Fits the `Calibration` on answers to questions that the network has not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from grader.decisions import Calibration, Scaling, decide
from grader.outcomes import Layout, Mark, Marks, minimise
from grader.schema import Rubric

FEWEST = 100
"""With fewer answers than this, the defaults are safer than a fit."""


@dataclass(frozen=True)
class Prediction:
    rubrics: list[Rubric]
    mark: Mark
    logits: Tensor
    flags: Tensor


def calibrate(predictions: Sequence[Prediction]) -> Calibration:
    given, derived = (
        [each for each in predictions if (each.rubrics[0].reference is None) == side] for side in (True, False)
    )
    calibration = Calibration(given=_scaling(given), derived=_scaling(derived))
    log_odds, agreed = [], []
    for each in (each for each in predictions if each.mark.labels):
        logits = calibration.scale(each.logits, each.rubrics)
        decision = decide(each.rubrics, Layout([each.rubrics]), logits, each.flags, calibration)
        log_odds.append([math.log(decision.confidence / (1 - decision.confidence))])
        agreed.append((decision.label == "correct") == (each.mark.labels == ("correct",)))
    if len(agreed) < FEWEST or len(set(agreed)) < 2:
        return calibration
    line = LogisticRegression().fit(log_odds, agreed)
    return replace(calibration, confidence=(round(line.coef_.item(), 4), round(line.intercept_.item(), 4)))


def _scaling(predictions: Sequence[Prediction]) -> Scaling:
    if len(predictions) < FEWEST:
        return Scaling()
    marks = Marks([each.rubrics for each in predictions], [each.mark for each in predictions])
    logits = torch.cat([each.logits for each in predictions])

    def loss(change: Tensor) -> Tensor:
        return (marks.loss(logits * change[0].exp() + change[1:]) + change.square().sum()) / len(predictions)

    log_sharpness, *bias = minimise(loss, torch.zeros(5)).tolist()
    return Scaling(round(math.exp(log_sharpness), 4), tuple(round(each, 4) for each in bias))
