"""From verdicts to a score: the weighted share of covered key points."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from grader.schema import Group, KeyPoint, Label, Status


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


def tally(points: Sequence[KeyPoint], groups: Sequence[Group], statuses: Sequence[Status]) -> tuple[float, list[Share]]:
    """The score, from 0 to 1, and each key point's share of it.

    Any `needed` points of a group earn all of its marks, so they are worth the same: their mean weight.
    """
    weights, counted, spare = [point.weight for point in points], set(), set()
    total = 0.0
    for indices, needed in pools(points, groups):
        if needed < len(indices):
            mean = sum(weights[index] for index in indices) / len(indices)
            for index in indices:
                weights[index] = mean
        total += sum(weights[index] for index in indices[:needed])
        covered = [index for index in indices if statuses[index] == "covered"][:needed]
        counted.update(covered)
        if len(covered) == needed:
            spare.update(set(indices) - set(covered))
    shares = [
        Share(weight / total, weight / total if index in counted else 0.0, index not in spare)
        for index, weight in enumerate(weights)
    ]
    complete = len(counted) + len(spare) == len(points)
    return 1.0 if complete else min(round(sum(share.earned for share in shares), 6), 0.999999), shares


def label_for(score: float, statuses: Sequence[Status]) -> Label | None:
    """None for an answer that neither earns nor contradicts anything: verdicts alone cannot say what kind it is."""
    if score == 1:
        return "correct"
    if "contradicted" in statuses:
        return "contradictory"
    return "partially_correct_incomplete" if score else None
