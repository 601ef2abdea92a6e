"""Replays people's marks as a teacher's: `python -m benchmarks.replay DATA [SPLIT ...]`.

Each question's answers arrive in a random order. The teacher takes the first flagged one and gives it the person's
mark, the rest are marked again, and so on. The queue's grouping is left out, so a decision settles one answer and its
exact copies. Once nothing is flagged, the teacher goes on through the rest of the class. Prints one JSON line a split.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import cohen_kappa_score

from benchmarks import splits
from grader import Example, Grader, Question, plain
from grader.datasets import Dataset, read_split
from grader.evaluation import errors, person_score
from grader.models.inputs import Item
from grader.models.running import AnswerOutput, Runner

DECISIONS, AGREEMENT = 10, 0.95
SPLITS: dict[str, Callable[[Path], Dataset]] = {
    "scientsbank": lambda data: read_split(data / "scientsbank", "unseen_questions"),
    "khan": partial(splits.khan, test=True),
    "khan_development": partial(splits.khan, test=False),
    "mohler_development": partial(splits.mohler, test=False),
}


@dataclass(frozen=True)
class Marking:
    """A class, after some decisions."""

    given: NDArray[np.float64]
    """The person's scores."""
    scores: NDArray[np.float64]
    flagged: NDArray[np.bool_]
    decided: NDArray[np.bool_]

    @property
    def agreement(self) -> float:
        """On full marks or not."""
        return float(np.mean((self.given == 1) == (self.scores == 1)))


def replay(grader: Grader, question: Question, texts: Sequence[str], given: NDArray[np.float64]) -> Iterator[Marking]:
    """The class before any decision, then after each."""
    keys, decided = np.array([plain(text) for text in texts]), np.zeros(len(texts), bool)
    examples: list[Example] = []
    while True:
        scores, flagged, rest = given.copy(), np.zeros_like(decided), np.flatnonzero(~decided)
        results = grader.grade(question.model_copy(update={"examples": examples}), [texts[place] for place in rest])
        scores[rest], flagged[rest] = [each.score or 0 for each in results], [each.needs_review for each in results]
        yield Marking(given, scores, flagged, decided)
        if decided.all():
            return
        chosen = flagged.argmax() if flagged.any() else rest[0]
        examples = [*examples, Example(text=texts[chosen], score=given[chosen])]
        decided = decided | (keys == keys[chosen])


def milestones(markings: Iterator[Marking]) -> tuple[Marking, Marking, int]:
    """At the start; after `DECISIONS`, or when the queue empties sooner; and the decisions that reach `AGREEMENT`."""
    seen: list[Marking] = []
    after = needed = None
    while after is None or needed is None:
        seen.append(latest := next(markings))
        if after is None and (len(seen) > DECISIONS or not latest.flagged.any()):
            after = latest
        if needed is None and latest.agreement >= AGREEMENT:
            needed = len(seen) - 1
    return seen[0], after, needed


def measure(grader: Grader, data: Dataset, orders: int) -> dict[str, Any]:
    """Pairs are before and after. Counts are means over the orders of arrival."""
    runs = []
    for name in dict.fromkeys(answer.question_id for answer in data.answers):
        question, own = grader.read(data.questions[name]), [each for each in data.answers if each.question_id == name]
        for seed in range(orders):
            arrived = Random(f"{name} {seed}").sample(own, len(own))
            given = np.array([person_score(data, each) for each in arrived])
            runs.append(milestones(replay(grader, question, [each.text for each in arrived], given)))
    firsts, afters, needed = zip(*runs, strict=True)
    before, after = _joined(firsts), _joined(afters)
    rest, everyone = ~after.decided, np.ones_like(after.decided)
    return {
        "questions": len(runs) // orders,
        "median_class": median(len(each.given) for each in firsts),
        "rest": _compared(before, after, rest, orders),
        "class": _compared(before, after, everyone, orders),
        "median_decisions_to_agree": median(needed),
        "mean_decisions_to_agree": round(float(np.mean(needed)), 1),
    }


def _joined(markings: Sequence[Marking]) -> Marking:
    return Marking(*map(np.concatenate, zip(*(vars(each).values() for each in markings), strict=True)))


def _compared(before: Marking, after: Marking, among: NDArray[np.bool_], orders: int) -> dict[str, Any]:
    rows = []
    for marking in (before, after):
        given, scores, flagged = marking.given[among], marking.scores[among], marking.flagged[among]
        silent = errors(given, scores, flagged)["silent"] or 0
        rows.append(
            {
                "flagged": flagged.sum() / orders,
                "silent_errors": silent * (~flagged).sum() / orders,
                "silent": silent,
                "kappa": cohen_kappa_score(given == 1, scores == 1),
            }
        )
    return {"answers": round(among.sum() / orders)} | {
        name: [round(float(row[name]), 3) for row in rows] for name in rows[0]
    }


def memoise(runner: Runner, outputs: dict[object, AnswerOutput]) -> None:
    """Examples change nothing that the network sees, so each answer needs its pass only once."""
    run = runner.run

    def key(item: Item) -> object:
        passages = (item.answer, *item.points)
        return item.question, b"".join(each.tokens.tobytes() + each.features.tobytes() for each in passages)

    def remembering(items: Sequence[Item]) -> list[AnswerOutput]:
        new = {key(item): item for item in items if key(item) not in outputs}
        outputs.update(zip(new, run(list(new.values())), strict=True))
        return [outputs[key(item)] for item in items]

    runner.run = remembering  # type: ignore[method-assign]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(SPLITS)))
@click.option("--model", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--orders", type=click.IntRange(1), default=3, help="How many orders of arrival to replay.")
def main(data: Path, names: tuple[str, ...], model: Path | None, orders: int) -> None:
    grader = Grader.load(model)
    memoise(grader._engine.runner, {})
    for name in names or ("scientsbank", "khan"):
        click.echo(json.dumps({"row": name, **measure(grader, SPLITS[name](data), orders)}))


if __name__ == "__main__":
    main()
