"""Agreement between the grader's results and a dataset's marks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import f1_score

from grader.datasets import Dataset, MarkedAnswer
from grader.schema import Result

Pair = tuple[MarkedAnswer, Result]
WAYS: dict[str, Callable[[str | None], str]] = {
    "2way": lambda label: str(label == "correct"),
    "3way": lambda label: label if label in ("correct", "contradictory") else "incorrect",
    "5way": str,
}


def measure(data: Dataset, results: Sequence[Result]) -> dict[str, Any]:
    """The figures that the dataset's marks allow. An answer left unjudged counts as not correct, with no score."""
    pairs = list(zip(data.answers, results, strict=True))
    figures: dict[str, Any] = {"answers": len(pairs), "unjudged": sum(result.score is None for result in results)}
    if labelled := [pair for pair in pairs if pair[0].label]:
        figures |= _by_label(labelled)
    if scored := [(share, result) for answer, result in pairs if (share := person_score(data, answer)) is not None]:
        given, ours = np.array([(share, result.score or 0) for share, result in scored]).T
        figures |= agreement(given, ours) | errors(given, ours, [result.needs_review for _, result in scored])
    if banded := [pair for pair in pairs if pair[0].min_score is not None and pair[0].max_score is not None]:
        kinds = defaultdict(list)
        for answer, result in banded:
            kinds[answer.kind].append(result.score is not None and answer.min_score <= result.score <= answer.max_score)  # type: ignore[operator]
        figures["in_band"] = fmean(hit for hits in kinds.values() for hit in hits)
        figures["in_band_by_kind"] = {kind: round(fmean(hits), 4) for kind, hits in kinds.items()}
    if points := [hit for pair in pairs for hit in _point_hits(*pair)]:
        figures["point_accuracy"] = fmean(points)
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in figures.items()}


def person_score(data: Dataset, answer: MarkedAnswer) -> float | None:
    """From 0 to 1. Where there is only a label, a partly right answer counts half."""
    if answer.score is not None or answer.label is None:
        return data.share(answer)
    return 1.0 if answer.label == "correct" else 0.5 if answer.label.startswith("partially") else 0.0


def errors(given: ArrayLike, ours: ArrayLike, flagged: ArrayLike) -> dict[str, float | None]:
    """The disagreements that a student or a teacher would mind, and how many of them nobody is asked to look at."""
    given, ours, flagged = np.asarray(given), np.asarray(ours), np.asarray(flagged)
    denied, credited = (given == 1) & (ours <= 0.5), (given == 0) & (ours > 0.5)
    gap = np.abs(given - ours).round(3)
    shares = {
        "within_quarter": gap <= 0.25,
        "full_marks_agreement": (given == 1) == (ours == 1),
        "denied": denied[given == 1],
        "credited": credited[given == 0],
        "review": flagged,
        "silent": (denied | credited)[~flagged],
    }
    return _means(shares) | {"unflagged_errors": int(np.sum((gap >= 0.5) & ~flagged))}


def _means(shares: Mapping[str, NDArray[np.bool_]]) -> dict[str, float | None]:
    return {name: float(hits.mean()) if len(hits) else None for name, hits in shares.items()}


def agreement(given: ArrayLike, ours: ArrayLike) -> dict[str, float | None]:
    """Between two sets of scores. Where one never varies there is no correlation."""
    both = np.array([given, ours])
    return {
        "pearson_r": float(np.corrcoef(both)[0, 1]) if np.ptp(both, axis=1).all() else None,
        "rmse": float(np.sqrt(np.mean((both[0] - both[1]) ** 2))),
    }


def weighted_f1(given: Iterable[str | None], ours: Iterable[str | None], way: str) -> float:
    given, ours = (list(map(WAYS[way], labels)) for labels in (given, ours))
    return float(f1_score(given, ours, average="weighted", zero_division=0))


def _point_hits(answer: MarkedAnswer, result: Result) -> list[bool]:
    ours = dict(enumerate(point.status for point in result.key_points))
    return [ours.get(index) == status for index, status in enumerate(answer.points or ()) if status]


def _by_label(pairs: Sequence[Pair]) -> dict[str, float | None]:
    figures: dict[str, float | None] = {}
    coarse = {answer.label for answer, _ in pairs if not answer.five_way}
    three_way = coarse == {"incorrect"} and any(answer.label == "contradictory" for answer, _ in pairs)
    for name in WAYS:
        if name == "2way" or not coarse or (name == "3way" and three_way):
            given, ours = ([pair[side].label for pair in pairs] for side in (0, 1))
            figures[f"weighted_f1_{name}"] = weighted_f1(given, ours, name)
    right = np.array([answer.label == "correct" for answer, _ in pairs])
    credited = np.array([result.label == "correct" for _, result in pairs])
    sure = np.array([not result.needs_review for _, result in pairs])
    shares = {
        "false_credit": credited[~right],
        "false_rejection": ~credited[right],
        "not_reviewed": sure,
        "accuracy_not_reviewed": (right == credited)[sure],
    }
    return figures | _means(shares)
