"""From verdicts to a score: the weighted share of the key points made, with half for one made in part."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from grader.schema import Group, KeyPoint, Label, Rubric, Status


@dataclass(frozen=True)
class Share:
    """One key point's part in the score; see `PointResult`."""

    worth: float
    earned: float
    required: bool


def pools(points: Sequence[KeyPoint], groups: Sequence[Group]) -> list[tuple[list[int], int]]:
    """Each group's key points, with how many count. Ungrouped points are one pool, all needed."""
    needed: dict[str | None, int] = {group.id: group.needed for group in groups}
    members = defaultdict(list)
    for index, point in enumerate(points):
        members[point.group].append(index)
    return [(indices, needed.get(name, len(indices))) for name, indices in members.items()]


def likeliest_full_marks(rubrics: Sequence[Rubric], covered: Sequence[float]) -> tuple[float, list[int]]:
    """The probability and places of the likeliest set of key points that earns full marks.

    covered: the probability of each point, for every rubric in turn.
    """
    options, first = [], 0
    for rubric in rubrics:
        places = []
        for members, needed in pools(rubric.key_points, rubric.groups):
            places += sorted([first + each for each in members], key=covered.__getitem__, reverse=True)[:needed]
        options.append((math.prod(covered[place] for place in places), places))
        first += len(rubric.key_points)
    return max(options, key=itemgetter(0))


def credit(point: KeyPoint, status: Status) -> float:
    return 1.0 if status == "covered" else 0.5 if status == "partly" and not point.all_or_nothing else 0.0


def tally(rubric: Rubric, statuses: Sequence[Status]) -> tuple[float, list[Share]]:
    """The score, from 0 to 1, and each key point's share of it.

    The best `needed` points of a group earn its marks, so they are worth the same: their mean weight.
    """
    points = rubric.key_points
    weights = [point.weight for point in points]
    credits = [credit(point, status) for point, status in zip(points, statuses, strict=True)]
    spare: set[int] = set()
    total, complete = 0.0, True
    for indices, needed in pools(points, rubric.groups):
        if needed < len(indices):
            mean = sum(weights[index] for index in indices) / len(indices)
            for index in indices:
                weights[index] = mean
        total += sum(weights[index] for index in indices[:needed])
        best = sorted(indices, key=lambda index: -credits[index])
        if all(credits[index] == 1 for index in best[:needed]):
            spare.update(best[needed:])
        else:
            complete = False
        for index in best[needed:]:
            credits[index] = 0.0
    if not complete and (rubric.all_or_nothing or (rubric.ordered and "contradicted" in statuses)):
        credits = [0.0] * len(points)
    shares = [
        Share(weight / total, credits[index] * weight / total, index not in spare)
        for index, weight in enumerate(weights)
    ]
    return 1.0 if complete else min(round(sum(share.earned for share in shares), 6), 0.999999), shares


def label_for(score: float, statuses: Sequence[Status]) -> Label | None:
    """None for an answer that neither makes nor contradicts a point: verdicts alone cannot say what kind it is."""
    if score == 1:
        return "correct"
    if "contradicted" in statuses:
        return "contradictory"
    return "partially_correct_incomplete" if score or {"covered", "partly"} & set(statuses) else None
