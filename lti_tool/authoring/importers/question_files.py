"""Files of questions on the command line: what `keymark questions` prints, and `keymark grade` marks by."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

import grader
from lti_tool.authoring.importers.attachments import Attachments, packed
from lti_tool.authoring.importers.banks import is_bank, read_bank
from lti_tool.authoring.importers.items import Bank, Item, Skipped
from lti_tool.authoring.importers.reading import Reader, read_item, with_key_points
from lti_tool.errors import Refused


def records(file: Path, read: Reader, report: Callable[[str], None]) -> Iterator[dict[str, Any]]:
    """Each usable question, with its rubric. Notes, and what is skipped, are reported."""
    bank = read_bank(file.name, file.read_bytes()) if is_bank(file.name) else _json_lines(file)
    for name, reason in bank.skipped:
        report(f"Skipped {name}: {reason}")
    seen: set[str] = set()
    for item in bank.items:
        if not item.markable or item.id in seen:
            report(f"Skipped {item.id}: {'Its id is already used.' if item.markable else 'It needs a model answer.'}")
            continue
        seen.add(item.id)
        item = read_item(item, read)
        for note in item.notes:
            report(f"{item.id}: {note}")
        yield packed(_record(item), bank.pictures)
    if not seen:
        raise Refused(f"Keymark found no question that it can mark in {file}.")


def _json_lines(file: Path) -> Bank:
    """Unlike an upload, this may be of any length, and keeps its examples."""
    attachments = Attachments()
    bank = Bank(pictures=attachments.files)
    for place, (line, record) in enumerate(grader.read_table(file, str(file), []), 1):
        try:
            question = grader.Question.model_validate(attachments.unpack(record))
        except ValidationError as error:
            bank.skipped.append(Skipped(f"line {line}", f"{grader.explain(error)}."))
        else:
            rubric = question.model_dump(mode="json")
            bank.items.append(Item(rubric, record.get("marks", 1), [], question.id or f"q{place}"))
    return bank


def _record(item: Item) -> dict[str, Any]:
    """One rubric goes at the top level, where it is easy to edit. Several stay in `derived`."""
    question = grader.Question.model_validate(item.rubric)
    if len(question.rubrics) == 1:
        with suppress(ValidationError):
            question = with_key_points(question, question.rubrics[0])
    fields = question.model_dump(mode="json", exclude_defaults=True, exclude={"id"})
    return {"id": item.id, "marks": item.marks} | fields
