"""The development and test parts of the corpora that have no official split, and the word-overlap baseline."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from grader import content_stems, split_words
from grader.datasets import Dataset, read_split


def mohler(data: Path, test: bool) -> Dataset:
    """Modules 7 to 12 are the test part."""
    whole = read_split(data / "mohler", "answers")
    kept = [each for each in whole.answers if (int(whole.questions[each.question_id].module) > 6) == test]
    return replace(whole, answers=kept)


def khan(data: Path, test: bool) -> Dataset:
    """The even-numbered questions are the test part."""
    whole = read_split(data / "khan", "answers")
    return replace(whole, answers=[each for each in whole.answers if (int(each.question_id[1:]) % 2 == 0) == test])


def other_language(data: Path, name: str, part: Literal["train", "development", "test"]) -> Dataset:
    """Of `german` and `indonesian`, the even-numbered questions are the test part. Of `portuguese`, all are."""
    whole = read_split(data / name, "answers")

    def part_of(question: str) -> str:
        number = int(re.findall(r"\d+", question)[-1])
        if name == "portuguese" or number % 2 == 0:
            return "test"
        return "development" if number in (3, 7) else "train"

    return replace(whole, answers=[each for each in whole.answers if part_of(each.question_id) == part])


def suites(data: Path) -> dict[str, Dataset]:
    """The model-labelled ones, less their Spanish and German questions."""
    tests = Path(__file__).parents[1] / "tests/grader"
    wholes = {
        path.name: read_split(path, "answers")
        for path in (tests / "behaviour", tests / "near-misses", data / "lecturers")
    }
    return {
        name: replace(
            whole, answers=[each for each in whole.answers if not each.question_id.startswith(("es_", "de_"))]
        )
        for name, whole in wholes.items()
    }


def overlaps(data: Dataset) -> list[list[float]]:
    """Stems shared with the best reference, as a share of each side's, with and without the question's own."""
    rows = []
    for answer in data.answers:
        question, said = data.questions[answer.question_id], content_stems(split_words(answer.text))
        references = [content_stems(split_words(reference.text)) for reference in question.references]
        row = [len(said) / 10]
        for given in (set(), content_stems(split_words(question.question))):
            row.append(max(len(said & each - given) / max(1, len(each - given)) for each in references))
            row.append(max(len(said & each - given) / max(1, len(said - given)) for each in references))
        rows.append(row)
    return rows
