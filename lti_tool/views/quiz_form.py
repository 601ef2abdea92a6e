"""Between the quiz editor's form and a `QuizDraft`."""

from typing import Any

from pydantic import ValidationError
from werkzeug.datastructures import MultiDict

from lti_tool.errors import Refused
from lti_tool.rules.attempts import as_typed
from lti_tool.rules.quizzes import QuizDraft

Fields = dict[str, Any]
SETTINGS = ("title", "mode", "tries", "reveal")
BLANK_QUESTION = {"id": "", "question": "", "reference": "", "key_points": "", "marks": "1"}


def blank(title: str) -> Fields:
    return {"title": title, "mode": "practice", "tries": "", "reveal": "normal", "questions": [BLANK_QUESTION]}


def from_draft(draft: QuizDraft) -> Fields:
    questions = [
        {
            "id": each.id,
            "marks": f"{each.marks:g}",
            "question": each.rubric.question,
            "reference": each.rubric.references[0].text if each.rubric.references else "",
            "key_points": "\n".join(point.text for point in each.rubric.key_points),
        }
        for each in draft.questions
    ]
    return draft.model_dump(include=set(SETTINGS)) | {"questions": questions}


def from_form(form: MultiDict[str, str]) -> Fields:
    columns = [map(as_typed, form.getlist(name)) for name in BLANK_QUESTION]
    questions = [dict(zip(BLANK_QUESTION, row, strict=True)) for row in zip(*columns, strict=False)]
    return {name: as_typed(form.get(name, "")) for name in SETTINGS} | {"questions": questions}


def to_draft(fields: Fields, before: QuizDraft | None) -> QuizDraft:
    """What the form has no field for, such as a key point's hint, is carried over from `before`."""
    rubrics = {str(each.id): each.rubric.model_dump() for each in before.questions} if before else {}
    questions = []
    for number, row in enumerate(fields["questions"], 1):
        if not row["question"].strip() or not row["reference"].strip():
            raise Refused(f"Question {number} needs both its text and a model answer.")
        old = rubrics.get(row["id"], {})
        points = {point["text"]: point for point in old.get("key_points", [])}
        lines = filter(None, map(str.strip, row["key_points"].splitlines()))
        rubric = old | {
            "question": row["question"].strip(),
            "references": [row["reference"], *old.get("references", [])[1:]],
            "key_points": [points.get(line, line) for line in lines],
        }
        questions.append({"id": row["id"] or None, "marks": row["marks"], "rubric": rubric})
    try:
        return QuizDraft.model_validate(
            {name: fields[name] for name in SETTINGS if fields[name]} | {"questions": questions}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        place = [
            f"question {part + 1}" if isinstance(part, int) else part for part in problem["loc"][:4] if part != "rubric"
        ]
        where = ", ".join(place[1:] or place).replace("_", " ").capitalize()
        raise Refused(f"{where}: {problem['msg'].removeprefix('Value error, ')}.") from error
