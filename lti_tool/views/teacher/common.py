"""What staff's pages share: the blueprint, and finding the things that an address or a form names."""

from flask import request, url_for
from werkzeug.exceptions import RequestEntityTooLarge

from lti_tool.authoring import quizzes
from lti_tool.authoring.importers import MAX_BYTES
from lti_tool.authoring.importers.items import number
from lti_tool.errors import Refused
from lti_tool.tables.base import sanitize_text
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.views.access import db, launch, launch_blueprint, link
from lti_tool.views.binding import MAX_UPLOAD_BYTES

blueprint = launch_blueprint("teacher", "staff")


def this_quiz() -> Quiz:
    return quizzes.in_course(db, launch.course_id, link().quiz_id or 0)


def question_in(quiz: Quiz, question_id: int | None) -> Question:
    """With None, the first."""
    found = next((each for each in quiz.questions if question_id in (None, each.id)), None)
    if found is None:
        raise Refused("This quiz has no such question.", 404)
    return found


def name_of(question: Question) -> str:
    return f"Question {question.position + 1}"


def student_url(person_id: int, question: Question | None = None) -> str:
    """With a question, the page opens there, and shows the outcome of a post there."""
    place = f"question-{question.id}" if question else None
    return url_for("teacher.student", person_id=person_id, at=place, _anchor=place)


def ids(name: str) -> list[int]:
    values = (part for value in request.values.getlist(name) for part in value.split(","))
    return [int(value) for value in values if value.isdecimal() and len(value) < 10][:1000]


def page_number() -> int:
    return next(iter(ids("page")), 0) % 10**6


def form_score(question: Question) -> float | None:
    """The form's `marks` as a share of the question's. None if it is empty."""
    if not (typed := request.form.get("marks", "").strip()):
        return None
    if (marks := number(typed)) is None:
        raise Refused(f"Give a mark from 0 to {question.marks:g}.")
    return marks / question.marks


def upload() -> tuple[str, bytes]:
    """The file's name and content. One that is too large is refused by its stated length, unread."""
    request.max_content_length = MAX_UPLOAD_BYTES
    try:
        file = request.files.get("file")
    except RequestEntityTooLarge:
        raise Refused(f"That file is over {MAX_BYTES // 10**6} MB. Split it up.", 413) from None
    if not file or not file.filename:
        raise Refused("Choose a file first.")
    return sanitize_text(file.filename), file.read()
