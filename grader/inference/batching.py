"""Batches the network's work across answers and questions.

Which passes an answer needs depends on what the earlier ones found. So its logic is written for one answer, as a
generator that yields wherever it needs the network, and many such are advanced in step.
"""

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from grader.models.inputs import Item
from grader.models.running import AnswerOutput, Runner

Outcome = TypeVar("Outcome")
Steps = Generator[tuple[Runner, Item], AnswerOutput, Outcome]


def run_together(tasks: Sequence[Steps[Outcome]]) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(tasks)))
    while replies:
        wanted = defaultdict[Runner, dict[int, Item]](dict)
        for place, reply in replies.items():
            try:
                runner, item = tasks[place].send(reply)
                wanted[runner][place] = item
            except StopIteration as finished:
                outcomes[place] = finished.value
        replies = {}
        for runner, items in wanted.items():
            replies.update(zip(items, runner.run(list(items.values())), strict=True))
    return [outcomes[place] for place in range(len(tasks))]
