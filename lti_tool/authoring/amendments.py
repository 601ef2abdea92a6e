"""Small changes to a question's rubric, whether its key points are the teacher's or were read from model answers."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

import grader
from lti_tool.authoring import parts
from lti_tool.errors import Refused
from lti_tool.i18n import gettext


def with_wording(spec: grader.Question, point: str, wording: str) -> grader.Question:
    def add(rubric: grader.Rubric, place: int, model_answer: str | None) -> dict[str, Any]:
        changed = rubric.model_dump()
        changed["key_points"][place]["wordings"].append(wording)
        if model_answer is not None:  # The editor shows a reading by its parts, so the wording needs one.
            end = next(
                part.end for part in parts.of(rubric, model_answer) if (part.role, part.point) == ("point", place)
            )
            changed["parts"].append({"start": end, "end": end, "role": "wording", "text": wording, "point": place})
        return changed

    return _at_point(spec, point, add)


def without_point(spec: grader.Question, point: str) -> grader.Question:
    def set_aside(rubric: grader.Rubric, place: int, model_answer: str | None) -> dict[str, Any]:
        if model_answer is None:
            return {"key_points": [each for each in rubric.key_points if each is not rubric.key_points[place]]}
        for role in ("wording", "rejected", "point"):  # Or a wording would take the point's place.
            while (found := _find(rubric, model_answer, role, place)) is not None:
                rubric = parts.recast(rubric, model_answer, found, "aside")
                if role == "point":
                    break
        return rubric.model_dump()

    if any([each.text for each in rubric.key_points] == [point] for rubric in spec.rubrics):
        raise Refused(gettext("That is the only key point, so it cannot be set aside."))
    return _at_point(spec, point, set_aside)


def with_misconception(spec: grader.Question, text: str, feedback: str) -> grader.Question:
    if not feedback.strip():
        raise Refused(gettext("Write what these students should be told."))
    return _checked(spec, misconceptions=[*spec.misconceptions, {"text": text, "feedback": feedback.strip()}])


def _find(rubric: grader.Rubric, model_answer: str, role: str, point: int) -> int | None:
    listed = enumerate(parts.of(rubric, model_answer))
    return next((place for place, part in listed if (part.role, part.point) == (role, point)), None)


def _at_point(
    spec: grader.Question, point: str, change: Callable[[grader.Rubric, int, str | None], dict[str, Any]]
) -> grader.Question:
    """`change` gets each rubric that has the point, its place there, and the model answer that it was read from."""

    def changed(rubric: grader.Rubric, model_answer: str | None) -> dict[str, Any]:
        texts = [each.text for each in rubric.key_points]
        return change(rubric, texts.index(point), model_answer) if point in texts else rubric.model_dump()

    if not any(each.text == point for rubric in spec.rubrics for each in rubric.key_points):
        raise Refused(gettext("The question no longer has that key point, so nothing was changed."), 409)
    if spec.key_points:
        return _checked(spec, key_points=changed(spec.rubrics[0], None)["key_points"])
    read = zip(spec.derived, spec.references, strict=True)
    return _checked(spec, derived=[changed(rubric, reference.text) for rubric, reference in read])


def _checked(spec: grader.Question, **changes: object) -> grader.Question:
    try:
        return grader.Question.model_validate(dict(spec) | changes)
    except ValidationError as error:
        raise Refused(gettext("That does not fit: %(error)s.", error=grader.explain(error))) from None
