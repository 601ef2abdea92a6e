"""Which questions a link shows, after deep linking, course copy, import or duplication.

A link names its content by an id that students can read, and its course's history comes in a parameter that a teacher
can type, so neither grants anything. A new link gets its own copy, within one registration, if it is in the same
course, a teacher of the source opens it, or the source's staff or the administrator approve. The history only says
which source is meant, unless the administrator has chosen to trust that platform's.
"""

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from lti_tool import courses
from lti_tool.authoring import quizzes
from lti_tool.database import get_or_create, lock
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.lti import names
from lti_tool.lti.claims import Claims
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.courses import CopyRequest, Course, Link, Person
from lti_tool.tables.quizzes import Quiz


def attach(db: Session, link: Link, claims: Claims, launcher: Person) -> None:
    """Give `link` its quiz, if it lacks one and may have one; else ask for it. A student's launch can do this too."""
    content_id = claims.parameter(names.CONTENT_PARAMETER)[:64]
    if link.quiz_id and content_id in ("", link.content_id):
        return
    lock(db, link)
    if content_id not in ("", link.content_id):  # A new link, or its teacher has chosen other content.
        link.content_id, link.quiz_id = content_id, None
        db.execute(delete(CopyRequest).filter_by(link_id=link.id))
    if link.quiz_id:
        return
    teacher_id, history = launcher.id if claims.role == "staff" else None, claims.course_history
    sources = _likeliest_first(link, _sources(db, link), history)
    taught = set(db.scalars(courses.taught_by(teacher_id))) if teacher_id else set()
    trusted = history if link.course.platform.trusts_course_history else []
    for quiz, course in sources:
        if course.id == link.course_id or course.id in taught or course.lms_id in trusted:
            _give(db, link, quiz)
            link.title = link.title or quiz.title
            if course.id != link.course_id:
                _audit(db, link, quiz, course, teacher_id if course.id in taught else None)
            return
    if sources:
        request = request_by(db, link) or get_or_create(db, CopyRequest, link_id=link.id, quiz_id=sources[0][0].id)
        request.person_id = request.person_id or teacher_id


def _sources(db: Session, link: Link) -> list[tuple[Quiz, Course]]:
    """The named quiz, then its copies: a copy's link still names the original, however it has been edited since."""
    query = select(Quiz, Course).join(Course).outerjoin(Link, Link.quiz_id == Quiz.id)
    query = query.where(Course.platform_id == link.course.platform_id)
    if link.content_id:
        named = or_(Quiz.content_id == link.content_id, Link.content_id == link.content_id)
        query = query.where(named).order_by(Quiz.content_id != link.content_id, Quiz.id)
    else:
        # Added without deep linking, so a course copy carries nothing but its title.
        query = query.where(Link.content_id == "", Link.title == link.title, Link.title != "")
    return [(quiz, course) for quiz, course in db.execute(query)]


def _likeliest_first(link: Link, sources: list[tuple[Quiz, Course]], history: list[str]) -> list[tuple[Quiz, Course]]:
    if link.content_id:
        nearest = [link.course.lms_id, *history]
        return sorted(sources, key=lambda pair: [*nearest, pair[1].lms_id].index(pair[1].lms_id))
    for ancestor in history:  # A title alone means something only in a course that this one came from.
        if namesakes := [(quiz, course) for quiz, course in sources if course.lms_id == ancestor]:
            return namesakes if len(namesakes) == 1 else []
    return []


def _audit(db: Session, link: Link, quiz: Quiz, source: Course, teacher_id: int | None) -> None:
    why = "opened by one of its teachers" if teacher_id else "by the platform's course history"
    entry = AuditEntry(role="staff" if teacher_id else "Keymark", actor_id=teacher_id, action="Copy questions")
    entry.link_id, entry.detail = link.id, f"{quiz.title}, from {source.title}: {why}"[:1000]
    db.add(entry)


def _give(db: Session, link: Link, source: Quiz) -> None:
    """The first link in a quiz's own course takes the quiz itself."""
    lock(db, source)
    taken = source.course_id != link.course_id or db.scalar(select(Link.id).filter_by(quiz_id=source.id))
    link.quiz_id = quizzes.copy(db, source, link.course).id if taken else source.id
    db.execute(delete(CopyRequest).filter_by(link_id=link.id))


def request_by(db: Session, link: Link) -> CopyRequest | None:
    return db.scalar(select(CopyRequest).filter_by(link_id=link.id))


def requests_to(db: Session, course: Course | None) -> list[tuple[CopyRequest, Quiz, Course]]:
    """Open requests for this course's questions, or with None for any course's, each with the quiz's own course."""
    query = select(CopyRequest, Quiz, Course).join(Quiz, Quiz.id == CopyRequest.quiz_id)
    query = query.join(Course, Course.id == Quiz.course_id).join(Link, Link.id == CopyRequest.link_id)
    query = query.where(~CopyRequest.declined, Link.quiz_id.is_(None), *([Course.id == course.id] if course else []))
    return [(request, quiz, source) for request, quiz, source in db.execute(query.order_by(CopyRequest.id))]


def decide(db: Session, course: Course | None, request_id: int, approve: bool) -> str:
    """As staff of `course`, or with None as the administrator. Returns what was asked for, in words."""
    found = next((each for each in requests_to(db, course) if each[0].id == request_id), None)
    if found is None or lock(db, found[0].link).quiz_id:
        raise Refused(gettext("That request has already been settled."), 404)
    request, quiz, source = found
    asked = f"{quiz.title}, from {source.title} to {request.link.course.title}"
    if approve:
        _give(db, request.link, quiz)
    else:
        request.declined = True
    return asked
