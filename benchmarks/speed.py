"""Every speed figure for marking in docs/benchmarks.md: `python -m benchmarks.speed DATA [PART ...]`.

DATA holds the folders scientsbank and saf. Needs the `bench` extra, and an otherwise idle machine for 15 minutes.
"""

import json
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import click

from benchmarks.timing import report, seconds, unrepeated
from grader.datasets import read_split


def python(*arguments: object, **options: object) -> None:
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, **options)


def commands(data: Path) -> None:
    def timed(row: str, *arguments: object) -> None:
        report(row, seconds=seconds(python, "lti_tool", *arguments, capture_output=True))

    corpus = data / "scientsbank"
    answers = read_split(corpus, "train").answers
    names = list(dict.fromkeys(answer.question_id for answer in answers))[:20]
    rows = [
        json.dumps({"question_id": name, "text": text})
        for name in names
        for text in islice(unrepeated([each.text for each in answers if each.question_id == name]), 50)
    ]
    timed("keymark --help", "--help")
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, len(rows)):
            (file := Path(folder, "answers.jsonl")).write_text("\n".join(rows[:count]))
            timed(f"keymark grade, {count:,}", "grade", corpus / "questions.jsonl", file)


PARTS = {
    "marking": lambda data: python("benchmarks.marking", data / "scientsbank"),
    "limits": lambda _: python("tests.grader.test_limits"),
    "commands": commands,
    "lecture": lambda data: python("benchmarks.lecture", data),
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Path, parts: tuple[str, ...]) -> None:
    for part in parts or PARTS:
        PARTS[part](data)


if __name__ == "__main__":
    main()
