"""What staff's pages share: the blueprint, and finding the things that an address or a form names."""

from flask import g, request, url_for
from werkzeug.exceptions import RequestEntityTooLarge

from lti_tool import courses, i18n
from lti_tool.authoring import quizzes
from lti_tool.authoring.importers import MAX_BYTES
from lti_tool.authoring.importers.items import number
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.review import groups
from lti_tool.review.scope import Scope, activities
from lti_tool.tables.base import sanitize_text
from lti_tool.tables.courses import Membership
from lti_tool.tables.quizzes import Question, Quiz
from lti_tool.views.access import ALL_QUIZZES, can_choose, db, launch, launch_blueprint, link
from lti_tool.views.binding import MAX_UPLOAD_BYTES
from lti_tool.views.formats import row_id

blueprint = launch_blueprint("teacher", "staff")


def this_quiz() -> Quiz:
    return quizzes.in_course(db, launch.course_id, link().quiz_id or 0)


def tutor() -> Membership:
    return courses.membership_for(db, launch.course, launch.person)


def whole_course() -> bool:
    return g.carried.get("quiz") == ALL_QUIZZES


def course_scope(everyone: bool = False) -> Scope:
    """With `everyone`, even for a tutor who keeps to their groups."""
    students = courses.students(launch.course_id) if everyone else groups.students(db, tutor())
    return Scope(activities(db, launch.course_id), students, whole_course=True)


def this_scope(everyone: bool = False) -> Scope:
    """What the address has chosen: one quiz, or all."""
    course = course_scope(everyone)
    if whole_course():
        return course
    quiz = this_quiz()
    return Scope([each for each in course.activities if each.quiz.id == quiz.id], course.students)


def editor_url() -> str:
    """Where ticked questions go. While an activity is being added, `into` names the quiz that is being edited."""
    quiz_id = link().quiz_id if can_choose() else request.args.get("into", type=row_id)
    return url_for(".edit", quiz_id=quiz_id) if quiz_id else url_for(".new")


def question_in(quiz: Quiz, question_id: int | None) -> Question:
    """With None, the first."""
    found = next((each for each in quiz.questions if question_id in (None, each.id)), None)
    if found is None:
        raise Refused(gettext("This quiz has no such question."), 404)
    return found


def name_of(question: Question) -> str:
    return f"Question {question.position + 1}"


def student_url(person_id: int, question: Question | None = None) -> str:
    """With a question, the page opens there, and shows the outcome of a post there."""
    if question is None:
        return url_for("teacher.student", person_id=person_id)
    place = f"question-{question.id}"
    return url_for("teacher.student", person_id=person_id, quiz=question.quiz_id, at=place, _anchor=place)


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
        raise Refused(gettext("Give a mark from 0 to %(marks)s.", marks=i18n.number(question.marks)))
    return marks / question.marks


def upload() -> tuple[str, bytes]:
    """The file's name and content. One that is too large is refused by its stated length, unread."""
    request.max_content_length = MAX_UPLOAD_BYTES
    try:
        file = request.files.get("file")
    except RequestEntityTooLarge:
        raise Refused(gettext("That file is over %(limit)s MB. Split it up.", limit=MAX_BYTES // 10**6), 413) from None
    if not file or not file.filename:
        raise Refused(gettext("Choose a file first."))
    return sanitize_text(file.filename), file.read()
