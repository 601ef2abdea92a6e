"""What the benchmarks share."""

import json
import time
from collections.abc import Callable, Iterator
from itertools import cycle

import click


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def in_letters(number: int) -> str:
    """A word for each number. Figures would be read as a quantity."""
    return str(number).translate(str.maketrans("0123456789", "bakemotisu"))


def unrepeated(texts: list[str]) -> Iterator[str]:
    """Once they run out they come again with a word added, so that no cache helps."""
    yield from dict.fromkeys(texts)
    for number, text in enumerate(cycle(texts)):
        yield f"{text[:4900]} ({in_letters(number)})"


def report(row: str, **figures: float) -> None:
    click.echo(json.dumps({"row": row} | {name: round(value, 3) for name, value in figures.items()}))
