"""Batches of pairs of like length."""

from collections.abc import Sequence
from random import Random

from grader.papers.base import Pair
from grader.training.loop import Schedule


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
        drawn = random.sample(pairs, min(len(pairs), schedule.limit or len(pairs)))
        drawn.sort(key=lambda pair: (len(pair.reference) + len(pair.answer)) * random.uniform(1, 1.5))
        made = batches(drawn, schedule.batch_tokens)
        epochs.append(random.sample(made, len(made)))
    return epochs
