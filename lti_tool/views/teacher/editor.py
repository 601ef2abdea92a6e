"""The quiz editor. Its script sends JSON and stays on the page, so no refusal can lose what was typed."""

from typing import Any, TypeVar

from flask import get_template_attribute, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError

import grader
from lti_tool.api import jobs
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.rules import attempts, chores, feedback, library, quizzes
from lti_tool.rules.marking import columns_for
from lti_tool.rules.quizzes import QuestionDraft, QuizDraft, Rules
from lti_tool.rules.standing import Standing
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Attempt, Question, QuestionVersion, Quiz
from lti_tool.views.access import close_db, db, launch, runtime
from lti_tool.views.teacher.common import blueprint, ids

Body = TypeVar("Body", bound=BaseModel)
_NAMES = {
    "questions": "question",
    "references": "model answer",
    "key_points": "key point",
    "wordings": "wording",
    "misconceptions": "misconception",
    "groups": "group",
}
NO_WORKER = "The automatic marker is starting or busy. Try again in a moment."


class Trial(Rules):
    question: QuestionDraft
    text: str


@blueprint.route("/quizzes/new", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    return _page(None) if request.method == "GET" else _save(None)


@blueprint.route("/quizzes/<int:quiz_id>/edit", methods=["GET", "POST"])
def edit(quiz_id: int) -> ResponseReturnValue:
    quiz = quizzes.in_course(db, launch.course_id, quiz_id)
    return _page(quiz) if request.method == "GET" else _save(quiz)


def _page(quiz: Quiz | None) -> str:
    """Questions ticked in the library are added to the page, and reach the quiz only when it is saved."""
    data: dict[str, Any] = {"title": launch.link.title if launch.link else "", "questions": []}
    if quiz:
        data = quizzes.draft_of(quiz).model_dump(mode="json")
        for entry, question in zip(data["questions"], quiz.questions, strict=True):
            entry |= {"version": len(question.versions), "notes": question.current.warnings}
    added = [
        {"draft_id": each.id, "marks": each.marks, "rubric": each.rubric, "notes": each.notes}
        for each in library.drafts(db, launch.course_id, ids("draft"))
    ] + [
        {"source_id": each.id, "marks": each.marks, "rubric": each.current.content}
        for each in library.questions_of(db, launch, ids("reuse"))
    ]
    if len(data["questions"]) + len(added) > quizzes.MAX_QUESTIONS:
        raise Refused(f"A quiz holds up to {quizzes.MAX_QUESTIONS} questions. Go back and tick fewer.")
    data["questions"] += added
    return render_template("teacher/editor.html", quiz=quiz, data=data, added=len(added))


def _save(quiz: Quiz | None) -> dict[str, str]:
    draft = _body(QuizDraft)
    for number, question in enumerate(draft.questions, 1):
        if not question.rubric.question.strip():
            raise Refused(f"Question {number} needs its text.")
    library.questions_of(db, launch, [each.source_id for each in draft.questions if each.source_id])
    if quiz:
        quizzes.update(db, quiz, draft)
    else:
        quiz = quizzes.create(db, launch.course, draft)
        if launch.link and lock(db, launch.link).quiz_id is None:
            launch.link.quiz_id, launch.link.title = quiz.id, launch.link.title or quiz.title
    library.discard_drafts(db, launch.course_id, [each.draft_id for each in draft.questions if each.draft_id])
    db.commit()
    return {"next": url_for("placing.confirm", quiz_id=quiz.id) if launch.deep_linking else url_for(".home", saved=1)}


@blueprint.post("/quizzes/propose")
def propose() -> dict[str, Any]:
    """Each way to full marks, with its key points."""
    rubric = _body(QuestionDraft).rubric
    close_db()
    read, proposed = consult("propose", rubric)
    ways = read.rubrics
    shown = [[feedback.with_key_terms(grader.PointResult(**point)) for point in way] for way in proposed]
    pieces = get_template_attribute("_feedback.html", "pieces")
    return {
        "ways": [
            {
                "key_points": [point.model_dump() for point in way.key_points],
                "groups": [group.model_dump() for group in way.groups],
                "html": [str(pieces(point)) for point in points],
            }
            for way, points in zip(ways, shown, strict=True)
        ]
    }


@blueprint.post("/quizzes/trial")
def trial() -> dict[str, str]:
    """Marks an answer to the question as it stands in the editor, and draws it with the student's own template."""
    asked = _body(Trial)
    text, rubric = attempts.answer_text(asked.text), asked.question.rubric
    if source_id := asked.question.id or asked.question.source_id:
        rubric = library.questions_of(db, launch, [source_id])[0].teach(rubric)
    close_db()
    read, marked = consult("grade", rubric, text)
    result = grader.Result.model_validate(marked)
    version = QuestionVersion(content=read.model_dump(mode="json", exclude={"examples"}))
    question = Question(marks=asked.question.marks, versions=[version])
    tried = [Attempt(number=1, text=text, version=version, **columns_for(result))]
    rules = asked.model_dump(include=set(Rules.model_fields))
    first = Standing(Quiz(**rules), question, None, supposing=tried)
    final = Standing(Quiz(**rules | {"tries": 1}, released_at=now()), question, None, supposing=tried)
    return {"html": render_template("teacher/_trial.html", first=first, final=final)}


@blueprint.get("/quizzes/<int:quiz_id>/checks")
def checks(quiz_id: int) -> str:
    return render_template("teacher/_checks.html", quiz=quizzes.in_course(db, launch.course_id, quiz_id))


@blueprint.app_template_global()
def checks_running(quiz: Quiz) -> bool:
    return any(chore.state == "running" for chore in chores.of_quiz(db, quiz, "check"))


def consult(method: jobs.Method, rubric: grader.Question, text: str = "") -> jobs.Reply:
    try:
        return jobs.consult(runtime, method, rubric, text)
    except Refused as refusal:
        raise Refused(NO_WORKER if refusal.status == 503 else str(refusal), refusal.status) from None


def _body(model: type[Body]) -> Body:
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as error:
        place, message = grader.problems(error)[0]
        message = message.replace(" in `references`, or `key_points`", "")
        raise Refused(f"{_place(place)}: {message[0].lower()}{message[1:]}.") from None


def _place(path: tuple[int | str, ...]) -> str:
    """As the editor names it: "Question 1, key point 2, weight"."""
    parts: list[str] = []
    for part in path:
        if isinstance(part, int):
            parts[-1] += f" {part + 1}"
        elif part not in ("rubric", "text"):
            parts.append(_NAMES.get(part, part.replace("_", " ")))
    return ", ".join(parts).capitalize() or "That cannot be used"
