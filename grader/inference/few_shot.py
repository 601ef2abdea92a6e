"""Learns from a teacher's marks on one question, with no training job: the paper's relevance feedback.

The network stays as it is. A Gaussian process adds a correction to each key point's logits, so that answers like a
marked one move towards its mark. Two answers are alike by what the classifier saw, their meaning and their length.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from grader.inference.precedents import Doubt, Precedents
from grader.inference.verdicts import CERTAIN
from grader.models.calibration import FewShot, expected_credit
from grader.models.likelihood import VERDICTS, Mark, Marks, Verdicts, minimise
from grader.models.saca import CONTRADICTED, COVERED, MISSING
from grader.schema import Example, Rubric, Status
from grader.scoring import likeliest_full_marks, tally

_ROUNDING = 0.005
"""A third is often typed as 0.33."""
_NOISE = 0.01
"""The share of an example's correction that is its own. It keeps the fit stable among near copies."""


@dataclass(frozen=True)
class AnswerFeatures:
    """An answer as the network saw it. Every field is a tensor, so that it can be stored."""

    logits: Tensor  # (points, 4)
    summary: Tensor  # (points, features)
    embedding: Tensor  # (features,)
    stems: Tensor  # (content words,)
    length: Tensor  # (), in words
    doubts: Tensor = field(default_factory=lambda: torch.zeros(len(Doubt), dtype=torch.bool))
    """For an example, whether it raised each `Doubt`."""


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
    softened = logits.log_softmax(1).clamp(min=-5)
    if mark == Mark(labels=("correct",)):  # as for every copy of a model answer, so it is spared the optimiser
        _, places = likeliest_full_marks(rubrics, softened[:, COVERED].exp().tolist())
        softened[places, COVERED] = CERTAIN
        return softened
    if not mark.points and mark.score is not None:
        best, statuses = _statuses_for(rubrics, logits, mark.score)
        mark = Mark(_verdicts(rubrics, best, statuses, others=_unearned(rubrics[best])), mark.labels)
    marks = Marks([rubrics], [mark])
    return softened + minimise(
        lambda change: marks.loss(softened + change) + 0.001 * change.square().sum(), torch.zeros_like(logits)
    )


def _statuses_for(
    rubrics: Sequence[Rubric], logits: Tensor, score: float, nearest: bool = False
) -> tuple[int, list[Status]]:
    """The likeliest rubric, with its likeliest key points covered, as many as the score pays for.

    What is left over makes the next point `partly`, or with `nearest` whichever status is nearest in worth.
    """
    by_rubric = logits.softmax(1)[:, COVERED].split([len(rubric.key_points) for rubric in rubrics])
    best = max(range(len(rubrics)), key=lambda place: by_rubric[place].mean().item())
    rubric = rubrics[best].model_copy(update={"all_or_nothing": False})
    statuses: list[Status] = ["missing"] * len(rubric.key_points)
    for place in by_rubric[best].argsort(descending=True).tolist():
        before, _ = tally(rubric, statuses)
        statuses[place] = "covered"
        after, _ = tally(rubric, statuses)
        quarter = (after - before) / 4
        if after > score + (quarter if nearest else _ROUNDING * (score < 0.99)):
            statuses[place] = (
                "partly" if score > before + (quarter if nearest else _ROUNDING * (before > 0)) else "missing"
            )
            break
    return best, statuses


def _verdicts(rubrics: Sequence[Rubric], best: int, statuses: Sequence[Status], others: Verdicts) -> list[Verdicts]:
    """For the points of every rubric in turn. `others` is for those of the rubrics that are not the best."""
    own = [_unearned(rubrics[best]) if status == "missing" else VERDICTS[status] for status in statuses]
    by_rubric = (own if place == best else [others] * len(each.key_points) for place, each in enumerate(rubrics))
    return [verdicts for points in by_rubric for verdicts in points]


def _unearned(rubric: Rubric) -> Verdicts:
    return (MISSING,) if rubric.ordered else (MISSING, CONTRADICTED)


class GPCorrection:
    def __init__(
        self, rubrics: Sequence[Rubric], seen: Sequence[AnswerFeatures], examples: Sequence[Example], settings: FewShot
    ) -> None:
        self._settings, count = settings, len(seen)
        self._summaries, self._embeddings, self._lengths = _stacked(seen)
        self._stems = [set(each.stems.tolist()) for each in seen]
        self._doubts = torch.stack([each.doubts for each in seen]).numpy()
        logits = torch.stack([each.logits for each in seen])
        marks = Marks([rubrics] * count, [_lesson(rubrics, *pair) for pair in zip(logits, examples, strict=True)])
        root = torch.linalg.cholesky(settings.variance * (self._similarity(seen) + _NOISE * torch.eye(count)))

        def corrected(white: Tensor) -> Tensor:
            return (logits + (root @ white).transpose(0, 1)).flatten(0, 1)

        start = torch.zeros(logits.shape[1], count, 4)
        white = minimise(lambda white: (marks.loss(corrected(white)) + white.square().sum() / 2) / count, start)
        self._weights = settings.variance * torch.linalg.solve_triangular(root.mT, white, upper=True)
        fitted = marks.layout.odds(corrected(white).softmax(1)).score.tolist()
        self._scores = np.array(
            [
                own if each.score is None or each.points else each.score
                for each, own in zip(examples, fitted, strict=True)
            ]
        )

    def correct(self, answer: AnswerFeatures) -> tuple[Tensor, Precedents]:
        """The answer's logits, and how it stands to the examples."""
        by_point = self._similarity([answer])
        change, similarity = (by_point @ self._weights)[:, 0], by_point.mean(0)[0].numpy()
        before, after = answer.logits.softmax(1).tolist(), (answer.logits + change).softmax(1).tolist()
        raised = torch.tensor(list(map(expected_credit, after))) > torch.tensor(list(map(expected_credit, before)))
        change[raised] *= self._share_of_raise(answer, float(similarity.max()))
        return answer.logits + change, Precedents(similarity, self._scores, self._doubts, before)

    def _share_of_raise(self, answer: AnswerFeatures, nearest: float) -> float:
        """To the network, a right answer that it cannot place looks much like one to another question. Words tell."""
        ours = set(answer.stems.tolist())
        shared = max(len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5 for theirs in self._stems)
        by_words = float(np.interp(shared, self._settings.shared_words, (0, 1)))
        return by_words * min(1, nearest / self._settings.raises_above) ** 2

    def _similarity(self, answers: Sequence[AnswerFeatures]) -> Tensor:
        """(points, answers, examples), from 0 to 1"""
        settings, (summaries, embeddings, lengths) = self._settings, _stacked(answers)
        distance = (
            (1 - summaries @ self._summaries.mT) / settings.judgement_scale
            + (1 - embeddings @ self._embeddings.T) / settings.meaning_scale
            + (lengths[:, None] - self._lengths).square() / settings.length_scale
        )
        return (-distance).exp()


def _lesson(rubrics: Sequence[Rubric], logits: Tensor, example: Example) -> Mark:
    """A part mark is taught as the verdicts that come nearest to it. As a probability, it would teach doubt."""
    mark = mark_of(example)
    if mark.score is None or mark.score in (0, 1):
        return mark
    best, statuses = _statuses_for(rubrics, logits, mark.score, nearest=True)
    return replace(mark, points=_verdicts(rubrics, best, statuses, others=()))


def _stacked(answers: Sequence[AnswerFeatures]) -> tuple[Tensor, Tensor, Tensor]:
    return (
        functional.normalize(torch.stack([each.summary for each in answers], 1), dim=-1),
        functional.normalize(torch.stack([each.embedding for each in answers]), dim=-1),
        torch.stack([each.length for each in answers]).log1p(),
    )
