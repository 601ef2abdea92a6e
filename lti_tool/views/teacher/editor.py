"""The quiz editor. Its script sends JSON and stays on the page, so no refusal can lose what was typed."""

import secrets
from typing import Any, TypeVar

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError

import grader
from lti_tool.authoring import glossaries, images, importers, library, quizzes
from lti_tool.authoring.quizzes import QuizDraft
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.grading import rpc
from lti_tool.i18n import gettext
from lti_tool.jobs import background
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.views import receipts
from lti_tool.views.access import db, launch, link, runtime
from lti_tool.views.teacher.common import blueprint, ids

Body = TypeVar("Body", bound=BaseModel)
_NAMES = {
    "questions": "question",
    "references": "model answer",
    "key_points": "key point",
    "wordings": "wording",
    "key_terms": "key term",
    "exact": "exact term",
    "rejected": "rejected statement",
    "misconceptions": "misconception",
    "groups": "group",
}
NO_WORKER = "The automatic marker is starting or busy. Try again in a moment."


@blueprint.route("/quizzes/new", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    if request.method == "POST":
        return _save(None, json_body(QuizDraft))
    if launch.link and launch.link.quiz_id:  # As after Back. A second quiz would belong to no activity.
        return redirect(url_for(".edit", quiz_id=link().quiz_id, draft=ids("draft"), reuse=ids("reuse")))
    return _page(None)


@blueprint.route("/quizzes/<int:quiz_id>/edit", methods=["GET", "POST"])
def edit(quiz_id: int) -> ResponseReturnValue:
    """While an activity is being added, a quiz that another one shows is only ever copied."""
    quiz = quizzes.in_course(db, launch.course_id, quiz_id)
    copying = launch.deep_linking is not None and quizzes.in_use(db, quiz)
    if request.method == "GET":
        return _page(quiz, copying)
    draft = json_body(QuizDraft)
    for question in draft.questions if copying else ():
        question.id, question.source_id = None, question.source_id or question.id
    return _save(None if copying else quiz, draft)


def _page(quiz: Quiz | None, copying: bool = False) -> str:
    """Ticked drafts and questions of the bank are added to the page, and reach the quiz only on saving."""
    data: dict[str, Any] = {"title": launch.link.title if launch.link else "", "questions": []}
    removed = []
    if quiz and copying:
        data = quizzes.copy_draft(quiz).model_dump(mode="json")
    elif quiz:
        data = quizzes.draft_of(quiz).model_dump(mode="json") | {"questions": list(map(_entry, quiz.questions))}
        removed = list(map(_entry, quizzes.removed_questions(db, quiz)))
    added = list(map(_with_glossary_note, _added()))
    if len(data["questions"]) + len(added) > quizzes.MAX_QUESTIONS:
        raise Refused(gettext("A quiz holds up to %(limit)s questions. Tick fewer.", limit=quizzes.MAX_QUESTIONS))
    data |= {"questions": data["questions"] + added, "editor_id": secrets.token_hex(16)}
    return render_template(
        "teacher/editor.html",
        quiz=quiz,
        copying=copying,
        data=data,
        added=len(added),
        removed=removed,
        max_bytes=importers.MAX_BYTES,
    )


def _entry(question: Question) -> dict[str, Any]:
    shown = {"version": len(question.versions), "notes": question.current.warnings}
    return {"id": question.id, "marks": question.marks, "rubric": question.current.content} | shown


def _added() -> list[dict[str, Any]]:
    drafts = library.drafts(db, launch.course_id, ids("draft"))
    if any(each.unread and each.mark_scheme for each in drafts):
        raise Refused(gettext("Keymark is still reading these drafts' key points. Try again in a moment."), 409)
    return [
        {"draft_id": each.id, "marks": each.marks, "rubric": each.rubric, "notes": each.notes} for each in drafts
    ] + [
        {"source_id": each.id, "marks": each.marks, "rubric": each.current.content}
        for each in library.questions_of(db, launch, ids("reuse"))
    ]


def _with_glossary_note(added: dict[str, Any]) -> dict[str, Any]:
    own = glossaries.of_course(db, launch.course_id)
    new = glossaries.merged(own, added["rubric"].get("glossary", []))[len(own) :]
    notes = [
        gettext("Saving adds “%(entry)s” to the course's glossary.", entry=glossaries.as_text([entry])) for entry in new
    ]
    return added | {"notes": [*added.get("notes", ()), *notes]}


def _save(quiz: Quiz | None, draft: QuizDraft) -> ResponseReturnValue:
    for number, question in enumerate(draft.questions, 1):
        if not question.rubric.question.strip():
            raise Refused(gettext("Question %(number)s needs its text.", number=number))
        if images.undescribed(question.rubric.model_dump()):
            raise Refused(
                gettext(
                    "Question %(number)s has a picture with no description, for students who cannot see it.",
                    number=number,
                )
            )
    library.questions_of(db, launch, [each.source_id for each in draft.questions if each.source_id])
    if quiz := quiz or quizzes.saved_by(db, launch.course_id, draft.editor_id):
        quizzes.update(db, quiz, draft)
    else:
        quiz = quizzes.create(db, launch.course, draft)
        if launch.link and lock(db, launch.link).quiz_id is None:
            launch.link.quiz_id, launch.link.title = quiz.id, launch.link.title or quiz.title
    library.discard_drafts(db, launch.course_id, [each.draft_id for each in draft.questions if each.draft_id])
    if launch.deep_linking:
        return receipts.done(gettext("Saved."), url_for("deep_linking.confirm", quiz_id=quiz.id))
    return receipts.done("", url_for(".home", saved=1))  # That page says so itself, above the warnings.


@blueprint.get("/quizzes/<int:quiz_id>/checks")
def checks(quiz_id: int) -> str:
    return render_template("teacher/_checks.html", quiz=quizzes.in_course(db, launch.course_id, quiz_id))


@blueprint.app_template_global()
def languages() -> list[tuple[str, str]]:
    return sorted(((code, grader.language_name(code)) for code in grader.LANGUAGES), key=lambda each: each[1])


@blueprint.app_template_global()
def checks_running(quiz: Quiz) -> bool:
    return any(job.state == "running" for job in background.of_quiz(db, quiz, "check"))


def consult(method: rpc.Method, rubric: grader.Question, text: str = "") -> rpc.RpcResult:
    try:
        return rpc.call(runtime, f"course {launch.course_id}", method, rubric, text)
    except Refused as refusal:
        raise Refused(NO_WORKER if refusal.status == 503 else str(refusal), refusal.status) from None


def json_body(model: type[Body]) -> Body:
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
