"""Which questions a link shows, after deep linking, course copy, import or duplication.

A link names its content by an id that students can read, so the id grants nothing. A new link gets its own copy,
within one registration, if it is in the same course, its course's history names the source, the launcher teaches
the source, or the source's staff approve.
"""

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from lti_tool.database import get_or_create, lock
from lti_tool.errors import Refused
from lti_tool.lti import names
from lti_tool.lti.claims import Claims
from lti_tool.rules import courses, quizzes
from lti_tool.tables.courses import CopyRequest, Course, Link, Person
from lti_tool.tables.quizzes import Quiz


def attach(db: Session, link: Link, claims: Claims, launcher: Person) -> None:
    """Give `link` its quiz, if it lacks one and may have one. Anyone's launch can do this, a student's too."""
    content_id = claims.parameter(names.CONTENT_PARAMETER)[:64]
    if link.quiz_id and content_id in ("", link.content_id):
        return
    lock(db, link)
    if content_id not in ("", link.content_id):  # A new link, or its teacher has chosen other content.
        link.content_id, link.quiz_id = content_id, None
        db.execute(delete(CopyRequest).filter_by(link_id=link.id))
    if link.quiz_id:
        return
    sources = _sources(db, link)
    if source := _permitted(db, link, sources, claims.course_history, launcher):
        _give(db, link, source)
    elif sources and link.content_id and claims.role == "staff":
        request = get_or_create(db, CopyRequest, link_id=link.id, quiz_id=sources[0][0].id)
        request.person_id = request.person_id or launcher.id
    link.title = link.title or (source.title if source else "")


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


def _permitted(
    db: Session, link: Link, sources: list[tuple[Quiz, Course]], history: list[str], launcher: Person
) -> Quiz | None:
    if not link.content_id:
        for ancestor in history:
            if namesakes := [quiz for quiz, course in sources if course.lms_id == ancestor]:
                return namesakes[0] if len(namesakes) == 1 else None
        return None
    for lms_id in (link.course.lms_id, *history):
        if quiz := next((quiz for quiz, course in sources if course.lms_id == lms_id), None):
            return quiz
    taught = set(db.scalars(courses.taught_by(launcher.id)))
    return next((quiz for quiz, course in sources if course.id in taught), None)


def _give(db: Session, link: Link, source: Quiz) -> None:
    """The first link in a quiz's own course takes the quiz itself."""
    lock(db, source)
    taken = source.course_id != link.course_id or db.scalar(select(Link.id).filter_by(quiz_id=source.id))
    link.quiz_id = quizzes.copy(db, source, link.course).id if taken else source.id
    db.execute(delete(CopyRequest).filter_by(link_id=link.id))


def request_by(db: Session, link: Link) -> CopyRequest | None:
    return db.scalar(select(CopyRequest).filter_by(link_id=link.id))


def requests_to(db: Session, course: Course) -> list[tuple[CopyRequest, Quiz]]:
    """Open requests for this course's questions."""
    query = select(CopyRequest, Quiz).join(Quiz).join(Link, Link.id == CopyRequest.link_id)
    query = query.where(Quiz.course_id == course.id, ~CopyRequest.declined, Link.quiz_id.is_(None))
    return [(request, quiz) for request, quiz in db.execute(query.order_by(CopyRequest.id))]


def decide(db: Session, course: Course, request_id: int, made_at: str, approve: bool) -> None:
    """`made_at` pins the request that staff saw: SQLite may give its id to a later one, for another quiz."""
    found = next((pair for pair in requests_to(db, course) if pair[0].id == request_id), None)
    if found is None or found[0].created_at.isoformat() != made_at:
        raise Refused("That request has already been settled.", 404)
    request, quiz = found
    if not approve:
        request.declined = True
    elif lock(db, request.link).quiz_id is None:
        _give(db, request.link, quiz)
