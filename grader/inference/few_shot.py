"""Learns from a teacher's marks on one question, with no training job: the paper's relevance feedback.

The network stays as it is. A Gaussian process adds a correction to each key point's logits, so that answers like a
marked one move towards its mark. Two answers are alike by what the classifier saw, by their meaning and by their words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from grader.models.likelihood import VERDICTS, Mark, Marks, minimise
from grader.models.saca import CONTRADICTED, COVERED, MISSING
from grader.schema import Example, Label, Rubric, Status
from grader.scoring import tally

_ROUNDING = 0.005
"""A third is often typed as 0.33."""


@dataclass(frozen=True)
class Kernel:
    """The kernel: how much each kind of similarity counts. Chosen on held-out questions.

    The length scale is short because overrides are no fair sample. They may all raise marks, and must not raise
    unlike ones.
    """

    judgement: float = 0.5
    meaning: float = 3.0
    words: float = 1.5
    length_scale: float = 0.1


@dataclass(frozen=True)
class AnswerFeatures:
    """An answer as the network saw it. Every field is a tensor, so that it can be stored."""

    logits: Tensor  # (points, 4)
    summary: Tensor  # (points, features)
    embedding: Tensor  # (features,)
    stems: Tensor  # (words,)


def mark_of(example: Example) -> Mark:
    if example.points and any(example.points):
        return Mark([VERDICTS[status] if status else () for status in example.points])
    if example.score == 1:
        return Mark(labels=("correct",))
    if example.label and (example.label != "correct" or example.score is None):
        return Mark(labels=(example.label,), score=example.score)
    return Mark(score=example.score)


def force_mark(rubrics: Sequence[Rubric], logits: Tensor, mark: Mark) -> Tensor:
    """The logits, moved as little as it takes to agree with a mark given to this very answer."""
    if not mark.points and mark.score is not None:
        mark = _points_for(rubrics, logits, mark.score, mark.labels)
    marks, softened = Marks([rubrics], [mark]), logits.log_softmax(1).clamp(min=-5)
    return softened + minimise(
        lambda change: marks.loss(softened + change) + 0.001 * change.square().sum(), torch.zeros_like(logits)
    )


def _points_for(rubrics: Sequence[Rubric], logits: Tensor, score: float, labels: tuple[Label, ...]) -> Mark:
    """Covers the likeliest key points, as many as the score pays for. What is left over makes the next one `partly`."""
    by_rubric = logits.softmax(1)[:, COVERED].split([len(rubric.key_points) for rubric in rubrics])
    best = max(range(len(rubrics)), key=lambda place: by_rubric[place].mean().item())
    rubric = rubrics[best].model_copy(update={"all_or_nothing": False})
    statuses: list[Status] = ["missing"] * len(rubric.key_points)
    for place in by_rubric[best].argsort(descending=True).tolist():
        before, _ = tally(rubric, statuses)
        statuses[place] = "covered"
        if tally(rubric, statuses)[0] > score + _ROUNDING * (score < 0.99):
            statuses[place] = "partly" if score > before + _ROUNDING * (before > 0) else "missing"
            break
    unearned = (MISSING,) if rubric.ordered else (MISSING, CONTRADICTED)
    points = [
        VERDICTS[statuses[place]] if own == best and statuses[place] != "missing" else unearned
        for own, each in enumerate(rubrics)
        for place in range(len(each.key_points))
    ]
    return Mark(points, labels)


class GPCorrection:
    def __init__(
        self,
        rubrics: Sequence[Rubric],
        seen: Sequence[AnswerFeatures],
        marks: Sequence[Mark],
        scales: Kernel = Kernel(),
    ) -> None:
        self._scales = scales
        self._summaries, self._embeddings, self._terms = _features(seen)
        loss = Marks([rubrics] * len(seen), marks).loss
        logits = torch.stack([each.logits for each in seen])
        root = torch.linalg.cholesky(self._kernel(seen) + 0.05 * torch.eye(len(seen)))

        def objective(white: Tensor) -> Tensor:
            return (loss((logits + (root @ white).transpose(0, 1)).flatten(0, 1)) + white.square().sum() / 2) / len(
                seen
            )

        white = minimise(objective, torch.zeros(logits.shape[1], len(seen), 4))
        self._weights = torch.linalg.solve_triangular(root.mT, white, upper=True)

    def correct(self, answer: AnswerFeatures) -> Tensor:
        return answer.logits + (self._kernel([answer]) @ self._weights)[:, 0]

    def _kernel(self, answers: Sequence[AnswerFeatures]) -> Tensor:
        """(points, answers, examples)"""
        scales, (summaries, embeddings, terms) = self._scales, _features(answers)
        shared = torch.tensor(
            [[len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5 for theirs in self._terms] for ours in terms]
        )
        return (
            scales.judgement * ((summaries @ self._summaries.mT - 1) / scales.length_scale).exp()
            + scales.meaning * ((embeddings @ self._embeddings.T - 1) / scales.length_scale).exp()
            + scales.words * shared
        )


def _features(answers: Sequence[AnswerFeatures]) -> tuple[Tensor, Tensor, list[set[object]]]:
    return (
        functional.normalize(torch.stack([each.summary for each in answers], 1), dim=-1),
        functional.normalize(torch.stack([each.embedding for each in answers]), dim=-1),
        [{*stems, *pairwise(stems)} for stems in (each.stems.tolist() for each in answers)],
    )
