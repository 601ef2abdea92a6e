"""What the editor asks for before anything is saved: a text's preview, key points, and a trial answer's marks."""

from collections.abc import Iterable
from typing import Any

from flask import get_template_attribute, render_template, request
from pydantic import BaseModel, NonNegativeInt

import grader
from lti_tool.attempts import feedback, submissions
from lti_tool.attempts.standing import Standing
from lti_tool.authoring import glossaries, library, parts
from lti_tool.authoring.quizzes import QuestionDraft, Rules
from lti_tool.errors import Refused
from lti_tool.grading import readings
from lti_tool.grading.marking import columns_for
from lti_tool.i18n import gettext
from lti_tool.tables.base import now, sanitize_text
from lti_tool.tables.quizzes import Attempt, Question, QuestionVersion, Quiz
from lti_tool.views import locales
from lti_tool.views.access import close_db, db, launch
from lti_tool.views.markup import formatted
from lti_tool.views.teacher.common import blueprint
from lti_tool.views.teacher.editor import consult, json_body


class Correction(BaseModel):
    """Another role for one part of one model answer."""

    reference: NonNegativeInt
    part: NonNegativeInt
    role: parts.Role


class Proposal(QuestionDraft):
    correction: Correction | None = None


class TrialRequest(Rules):
    question: QuestionDraft
    text: str


@blueprint.post("/quizzes/preview")
def preview_text() -> dict[str, str]:
    return {"html": str(formatted(sanitize_text(request.form.get("text", "")[: grader.MAX_ANSWER_CHARS])))}


@blueprint.post("/quizzes/propose")
def propose() -> dict[str, Any]:
    """`terms` shows the first rubric's key terms, and `language` names the one that the text seems to be in.

    `attributes` are for its text boxes. Bare model answers also get a `reading`, and `html` that shows it.
    """
    asked = json_body(Proposal)
    close_db()
    question = readings.revised(asked.rubric, asked.reading, lambda each: consult("propose", each).question)
    if asked.correction:
        question = _corrected(question, asked.correction)
    terms = _with_key_terms(question)
    pieces = get_template_attribute("_feedback.html", "pieces")
    reply: dict[str, Any] = {"terms": [str(pieces(point)) for point in terms[0]]}
    reply["attributes"] = locales.text_attributes(grader.language_of(question))
    reply["language"] = grader.language_name(grader.language_of(question.model_copy(update={"language": None})))
    if question.key_points:
        return reply
    shown = []
    for rubric, reference, points in zip(question.derived, question.references, terms, strict=True):
        listed = parts.of(rubric, reference.text)
        shown.append((rubric, listed, _marked(reference.text, listed), points))
    html = render_template("teacher/_reading.html", question=question, readings=shown)
    return reply | {"reading": question.model_dump(mode="json"), "html": html}


def _marked(model_answer: str, listed: Iterable[grader.Part]) -> list[feedback.Piece]:
    """Each part is a piece of its own, so that the teacher sees where one ends and the next begins."""
    runs, done = [], 0
    for part in listed:
        start, end = grader.widened(model_answer, (part.start, part.end))
        if (start := max(start, done)) < end:
            runs += [((done, start), ""), ((start, end), "set-aside" if part.role == "aside" else part.role)]
            done = end
    return feedback.authored_pieces(model_answer, [*runs, ((done, len(model_answer)), "")])


def _corrected(question: grader.Question, correction: Correction) -> grader.Question:
    derived, place = list(question.derived), correction.reference
    if place >= len(derived):
        raise Refused(gettext("The question has no such model answer."))
    derived[place] = parts.recast(derived[place], question.references[place].text, correction.part, correction.role)
    return question.model_copy(update={"derived": derived})


def _with_key_terms(question: grader.Question) -> list[list[list[feedback.Piece]]]:
    """Each rubric's key points. Without a worker they come with no key terms marked."""
    try:
        proposed = consult("propose", question).value
    except Refused:
        return [
            [[feedback.Piece(point.text, authored=True)] for point in rubric.key_points] for rubric in question.rubrics
        ]
    return [[feedback.with_key_terms(grader.PointResult(**point)) for point in rubric] for rubric in proposed]


@blueprint.post("/quizzes/trial")
def trial() -> dict[str, str]:
    """Marks an answer to the question as it stands in the editor, and draws it with the student's own template."""
    asked = json_body(TrialRequest)
    text, rubric = submissions.answer_text(asked.text), asked.question.rubric
    rubric = glossaries.applied(rubric, glossaries.merged(glossaries.of_course(db, launch.course_id), rubric.glossary))
    if source_id := asked.question.id or asked.question.source_id:
        rubric = library.questions_of(db, launch, [source_id])[0].teach(rubric)
    close_db()
    read, marked = consult("grade", rubric, text)
    version = QuestionVersion(content=read.model_dump(mode="json", exclude={"examples"}))
    question = Question(marks=asked.question.marks, versions=[version])
    tried = [Attempt(number=1, text=text, version=version, **columns_for(grader.Result.model_validate(marked)))]
    rules = asked.model_dump(include=set(Rules.model_fields))
    first = Standing(Quiz(**rules), question, None, supposing=tried)
    final = Standing(Quiz(**rules | {"tries": 1}, released_at=now()), question, None, supposing=tried)
    return {"html": render_template("teacher/_trial.html", first=first, final=final)}
