"""The last step of an import, which needs the model: reading a question's model answers, or its mark scheme."""

import re
from collections.abc import Callable
from dataclasses import replace

from pydantic import ValidationError

import grader
from lti_tool.authoring.importers.items import Item
from lti_tool.grading.checks import doubts

Reader = Callable[[grader.Question], grader.Question]
"""`Grader.read`."""


def read_item(item: Item, read: Reader) -> Item:
    """With the rubric that it would be marked by. One that has no model answer yet is left as it is."""
    if not item.markable:
        return item
    question = grader.Question.model_validate(item.rubric)
    if not item.mark_scheme:
        question = question if question.rubrics else read(question)
        return replace(item, rubric=question.model_dump(mode="json"), notes=item.notes + doubts(question))
    scheme = grader.Question(
        question=question.question, references=[grader.Reference(text=item.mark_scheme)], language=question.language
    )
    [rubric] = read(scheme).derived
    try:
        question = with_key_points(question, rubric)
    except ValidationError:
        return replace(item, mark_scheme="", notes=[*item.notes, "Its key points are long, so each line is one."])
    notes = ["Keymark is unsure how to read its key points. Check them."] * rubric.unsure
    notes += [f"“{line}” was set aside: it is not required." for line in _unused_lines(item.mark_scheme, rubric)]
    return replace(item, rubric=question.model_dump(mode="json"), mark_scheme="", notes=item.notes + notes)


def with_key_points(question: grader.Question, rubric: grader.Rubric) -> grader.Question:
    """The question with this rubric as its own. The limit on a teacher's key points may refuse it."""
    rules = {name: getattr(question, name) or getattr(rubric, name) for name in ("ordered", "all_or_nothing")}
    own = {"key_points": rubric.key_points, "groups": rubric.groups, "derived": []}
    return grader.Question.model_validate(dict(question) | own | rules)


def _unused_lines(scheme: str, rubric: grader.Rubric) -> list[str]:
    used = [part for part in rubric.parts if part.role != "aside"]
    return [
        line[0].removeprefix("- ")
        for line in re.finditer(r"(?m)^.*[^:\n]$", scheme)
        if not any(part.start < line.end() and line.start() < part.end for part in used)
    ]
