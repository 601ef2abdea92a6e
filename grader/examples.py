"""Learns from a teacher's marks on one question, with no training job: the paper's relevance feedback.

The network stays as it is. A Gaussian process adds a correction to each key point's logits, so that answers like a
marked one move towards its mark. Two answers are alike by what the classifier saw, by their meaning and by their words.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from grader.models.saca import CONTRADICTED, COVERED, MISSING, PARTLY
from grader.outcomes import VERDICTS, Mark, Marks, minimise
from grader.schema import Example, Label, Rubric
from grader.scoring import tally


@dataclass(frozen=True)
class Likeness:
    """The kernel: how much each kind of likeness counts. Chosen on held-out questions.

    The reach is short because overrides are no fair sample. They may all raise marks, and must not raise unlike ones.
    """

    judgement: float = 0.5
    meaning: float = 3.0
    words: float = 1.5
    reach: float = 0.1


@dataclass(frozen=True)
class Seen:
    """An answer as the network saw it."""

    logits: Tensor  # (points, 4)
    summary: Tensor  # (points, features)
    gist: Tensor  # (features,)
    stems: Sequence[int]


def mark_of(example: Example) -> Mark:
    if example.points and any(example.points):
        return Mark([VERDICTS[status] if status else () for status in example.points])
    if example.score == 1:
        return Mark(labels=("correct",))
    if example.label and (example.label != "correct" or example.score is None):
        return Mark(labels=(example.label,), score=example.score)
    return Mark(score=example.score)


def insist(rubrics: Sequence[Rubric], logits: Tensor, mark: Mark) -> Tensor:
    """The logits, moved as little as it takes to agree with a mark given to this very answer."""
    if not mark.points and mark.score is not None:
        mark = _points_for(rubrics, logits, mark.score, mark.labels)
    marks, softened = Marks([rubrics], [mark]), logits.log_softmax(1).clamp(min=-5)
    return softened + minimise(
        lambda change: marks.loss(softened + change) + 0.001 * change.square().sum(), torch.zeros_like(logits)
    )


def _points_for(rubrics: Sequence[Rubric], logits: Tensor, score: float, labels: tuple[Label, ...]) -> Mark:
    """Covers the likeliest key points, as many as come nearest to the score. Only a score of 1 gives full marks."""
    options, first = [], 0
    for rubric in rubrics:
        count = len(rubric.key_points)
        likeliest = logits[first : first + count].softmax(1)[:, COVERED].argsort(descending=True).tolist()
        for covered in (likeliest[:size] for size in range(count + 1)):
            earned, _ = tally(rubric, ["covered" if n in covered else "missing" for n in range(count)])
            if earned < 1:
                options.append((abs(earned - score), {first + place for place in covered}))
        first += count
    _, chosen = min(options, key=lambda option: option[0])
    return Mark([(COVERED,) if place in chosen else (PARTLY, MISSING, CONTRADICTED) for place in range(first)], labels)


class Lessons:
    def __init__(
        self, rubrics: Sequence[Rubric], seen: Sequence[Seen], marks: Sequence[Mark], likeness: Likeness = Likeness()
    ) -> None:
        self._likeness = likeness
        self._summaries, self._gists, self._terms = _features(seen)
        loss = Marks([rubrics] * len(seen), marks).loss
        logits = torch.stack([each.logits for each in seen])
        root = torch.linalg.cholesky(self._kernel(seen) + 0.05 * torch.eye(len(seen)))

        def objective(white: Tensor) -> Tensor:
            return (loss((logits + (root @ white).transpose(0, 1)).flatten(0, 1)) + white.square().sum() / 2) / len(
                seen
            )

        white = minimise(objective, torch.zeros(logits.shape[1], len(seen), 4))
        self._weights = torch.linalg.solve_triangular(root.mT, white, upper=True)

    def correct(self, answer: Seen) -> Tensor:
        return answer.logits + (self._kernel([answer]) @ self._weights)[:, 0]

    def _kernel(self, answers: Sequence[Seen]) -> Tensor:
        """(points, answers, examples)"""
        likeness, (summaries, gists, terms) = self._likeness, _features(answers)
        shared = torch.tensor(
            [[len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5 for theirs in self._terms] for ours in terms]
        )
        return (
            likeness.judgement * ((summaries @ self._summaries.mT - 1) / likeness.reach).exp()
            + likeness.meaning * ((gists @ self._gists.T - 1) / likeness.reach).exp()
            + likeness.words * shared
        )


def _features(answers: Sequence[Seen]) -> tuple[Tensor, Tensor, list[set[object]]]:
    return (
        functional.normalize(torch.stack([each.summary for each in answers], 1), dim=-1),
        functional.normalize(torch.stack([each.gist for each in answers]), dim=-1),
        [{*each.stems, *zip(each.stems, each.stems[1:], strict=False)} for each in answers],
    )
