"""Batches of pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random

from grader.papers.base import Pair
from grader.training.loop import Schedule

_TOGETHER = 4


def batches(pairs: Sequence[Pair], words: int) -> list[list[Pair]]:
    """In the order given, about `words` to a batch."""
    made: list[list[Pair]] = []
    room = 0
    for pair in pairs:
        if room <= 0:
            made.append([])
            room = words
        made[-1].append(pair)
        room -= len(pair.reference) + len(pair.answer)
    return made


def plan(pairs: Sequence[Pair], schedule: Schedule) -> list[list[list[Pair]]]:
    """Each epoch's batches. Lengths are blurred before sorting, so that a batch mixes questions."""
    random, epochs = Random(schedule.seed), []
    for _ in range(schedule.epochs):
        drawn = _drawn(pairs, schedule, random)
        drawn.sort(key=lambda pair: (len(pair.reference) + len(pair.answer)) * random.uniform(1, 1.5))
        made = batches(drawn, schedule.batch_tokens)
        epochs.append(random.sample(made, len(made)))
    return epochs


def counted_plan(pairs: Sequence[Pair], schedule: Schedule, size: int) -> Iterator[list[list[Pair]]]:
    """Each epoch's batches, of `size` pairs. Answers to one reference come a few together, to share its encoding."""
    random = Random(schedule.seed)
    for _ in range(schedule.epochs):
        by_reference = defaultdict(list)
        for pair in _drawn(pairs, schedule, random):
            by_reference[id(pair.reference)].append(pair)
        groups = [group for own in by_reference.values() for group in _cut(own, _TOGETHER)]
        yield _cut(list(chain(*random.sample(groups, len(groups)))), size)


def _drawn(pairs: Sequence[Pair], schedule: Schedule, random: Random) -> list[Pair]:
    return random.sample(pairs, min(len(pairs), schedule.limit or len(pairs)))


def _cut(pairs: list[Pair], size: int) -> list[list[Pair]]:
    return [pairs[start : start + size] for start in range(0, len(pairs), size)]
