"""From the verdicts on key points to the odds for whole answers, differentiably.

Public corpora label whole answers only. Such a label bounds its key points: correct means that all are covered,
irrelevant that all are missing, contradictory that one is contradicted. Training and learning from a teacher's examples
both go through these bounds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from grader.models.inputs import pad
from grader.models.saca import CONTRADICTED, COVERED, MISSING, PARTLY
from grader.schema import Label, Rubric
from grader.scoring import pools, tally

TINY = 1e-5
_COLUMNS = {"correct": 0, "partially_correct_incomplete": 1, "contradictory": 2, "irrelevant": 3, "non_domain": 3}
VERDICTS = {"covered": (COVERED,), "partly": (PARTLY,), "missing": (MISSING,), "contradicted": (CONTRADICTED,)}
Verdicts = tuple[int, ...]
"""The verdicts that would be right for a key point; empty when that is not known."""


class LabelProbs(NamedTuple):
    labels: Tensor  # (answers, 4): correct, partial, contradictory, irrelevant
    score: Tensor  # (answers,), expected


class Layout:
    """Which key points make up which pool, rubric and answer, for answers whose points are numbered in a row."""

    def __init__(self, answers: Sequence[Sequence[Rubric]], device: torch.device | str = "cpu") -> None:
        members, needed, worth = list[list[int]](), list[int](), list[float]()
        rubric_pools: list[range] = []
        answer_rubrics = []
        for rubrics in answers:
            answer_rubrics.append(range(len(rubric_pools), len(rubric_pools) + len(rubrics)))
            for rubric in rubrics:
                first_pool = len(members)
                for indices, count in pools(rubric.key_points, rubric.groups):
                    members.append([len(worth) + index for index in indices])
                    needed.append(count)
                rubric_pools.append(range(first_pool, len(members)))
                _, shares = tally(rubric, ["missing"] * len(rubric.key_points))
                worth += [share.worth for share in shares]
        self.members, self.pools, self.rubrics = (
            pad(rows, -1).to(device) for rows in (members, rubric_pools, answer_rubrics)
        )
        self.needed, self.worth = torch.tensor(needed, device=device), torch.tensor(worth, device=device)

    def odds(self, verdicts: Tensor) -> LabelProbs:
        """verdicts: (points, 4) probabilities. A group counts its likeliest points, and an answer its best rubric."""
        credit, order = _take(verdicts[:, COVERED] + verdicts[:, PARTLY] / 2, self.members, -1).sort(1, descending=True)
        covered = _take(verdicts[:, COVERED], self.members, -1).sort(1, descending=True).values
        counted = torch.arange(covered.shape[1], device=covered.device) < self.needed[:, None]
        earned = (credit * counted * _take(self.worth, self.members, 0).gather(1, order)).sum(1)
        full = self._all(torch.where(counted, covered, 1))
        uncontradicted = self._all(_take(1 - verdicts[:, CONTRADICTED], self.members, 1))
        untouched = self._all(_take(verdicts[:, MISSING], self.members, 1))

        def best(by_rubric: Tensor) -> Tensor:
            return _take(by_rubric, self.rubrics, 0).amax(1).clamp(TINY, 1 - TINY)

        correct = best(full)
        contradictory = (1 - correct) * best((1 - uncontradicted) / (1 - full).clamp(min=TINY))
        rest = 1 - correct - contradictory
        partial = rest * best(1 - untouched / (uncontradicted - full).clamp(min=TINY))
        return LabelProbs(
            torch.stack([correct, partial, contradictory, rest - partial], 1), best(_take(earned, self.pools, 0).sum(1))
        )

    def _all(self, by_member: Tensor) -> Tensor:
        return _take(by_member.clamp(min=1e-12).log().sum(1), self.pools, 0).sum(1).exp()


def _take(values: Tensor, index: Tensor, fill: float) -> Tensor:
    return torch.where(index < 0, fill, values[index])


@dataclass(frozen=True)
class Mark:
    """What a marker said of an answer. Any part may be unknown."""

    points: Sequence[Verdicts] = ()
    labels: tuple[Label, ...] = ()
    score: float | None = None


class Marks:
    """Several answers' marks, as a loss."""

    def __init__(
        self, rubrics: Sequence[Sequence[Rubric]], marks: Sequence[Mark], device: torch.device | str = "cpu"
    ) -> None:
        self.layout = Layout(rubrics, device)
        points: list[Verdicts] = []
        for alternatives, mark in zip(rubrics, marks, strict=True):
            points += mark.points or [()] * sum(len(rubric.key_points) for rubric in alternatives)
        self._points = _allowed(points, device)
        self._labels = _allowed([tuple(_COLUMNS[label] for label in mark.labels) for mark in marks], device)
        self._scores = torch.tensor([-1.0 if mark.score is None else mark.score for mark in marks], device=device)

    def loss(self, logits: Tensor) -> Tensor:
        """The marks' negative log-likelihood, summed."""
        verdicts = logits.softmax(1)
        odds = self.layout.odds(verdicts)
        by_score = torch.nn.functional.binary_cross_entropy(odds.score, self._scores.clamp(min=0), reduction="none")
        return _nll(verdicts, self._points) + _nll(odds.labels, self._labels) + (by_score * (self._scores >= 0)).sum()


def _allowed(rows: Sequence[tuple[int, ...]], device: torch.device | str) -> Tensor:
    return torch.tensor([[column in row or not row for column in range(4)] for row in rows], device=device)


def _nll(probabilities: Tensor, allowed: Tensor) -> Tensor:
    return -(probabilities * allowed).sum(1).clamp(min=1e-9).log().sum()


def minimise(loss: Callable[[Tensor], Tensor], start: Tensor, steps: int = 40) -> Tensor:
    point = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([point], max_iter=steps, history_size=10, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        value = loss(point)
        (point.grad,) = torch.autograd.grad(value, point)
        return value.detach()

    optimizer.step(closure)
    return point.detach()
