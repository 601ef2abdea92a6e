"""The answer to "my grade is missing": for each of a student's activities, where their grade has got to."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from lti_tool.passback import log
from lti_tool.passback.causes import CAUSES
from lti_tool.rules import totals
from lti_tool.tables.courses import Link, Membership, Person, Visit
from lti_tool.tables.passback import Cell, Delivery

MAX_MATCHES = 50


@dataclass(frozen=True)
class Finding:
    link: Link
    state: str
    why: str
    delivery: Delivery | None = None


def people(db: Session, search: str, course_id: int | None) -> list[Person]:
    query = select(Person).where(log.matches(search, *log.person_columns())).options(joinedload(Person.platform))
    if course_id is not None:
        query = query.join(Membership).filter_by(course_id=course_id)
    return list(db.scalars(query.order_by(Person.name, Person.id).limit(MAX_MATCHES)))


def memberships(db: Session, person_id: int, course_id: int | None) -> list[Membership]:
    query = select(Membership).filter_by(person_id=person_id).order_by(Membership.id.desc())
    return list(db.scalars(query if course_id is None else query.filter_by(course_id=course_id)))


def findings(db: Session, membership: Membership) -> list[Finding]:
    links = db.scalars(select(Link).filter_by(course_id=membership.course_id).order_by(Link.id))
    return [_finding(db, link, membership) for link in links.all()]


def _finding(db: Session, link: Link, membership: Membership) -> Finding:
    whose = {"link_id": link.id, "person_id": membership.person_id}
    delivery = db.scalar(select(Delivery).where(Delivery.latest).join(Cell).filter_by(**whose))
    if membership.role != "student" or membership.test_student:
        return Finding(link, "not graded", "This person is not a student here, so their work is a preview.", delivery)
    if link.grading == "none":
        return Finding(link, "not graded", "This activity gives feedback only.")
    total = totals.total_for(db, link, membership.person_id)
    if delivery and (state := state_of(delivery)) != "delivered":
        cause = CAUSES.get(delivery.cause)
        return Finding(link, state, f"{cause.what} {cause.remedy}" if cause else _queued(link), delivery)
    if total.marking:
        why = "An answer is saved and waits for the grader. If this lasts, check that a grading worker is running."
        return Finding(link, "awaiting marking", why, delivery)
    if total.held:
        return Finding(link, "held", "An answer waits for a teacher to mark it, inside the activity.", delivery)
    if delivery:
        return Finding(link, "delivered", CAUSES[delivery.cause].what, delivery)
    if not db.scalar(select(Visit.id).filter_by(**whose)):
        return Finding(link, "never launched", "They have not opened this activity. A refused launch does not count.")
    if link.quiz_id is None:
        return Finding(link, "not answered", "They opened the activity, but it has no questions yet.")
    return Finding(link, "not answered", "They opened the activity but have no answer that counts.")


def _queued(link: Link) -> str:
    if not link.course.platform.enabled:
        return "The score is queued, but this LMS is switched off in Keymark."
    return "The score is queued. If this lasts, check that a passback worker is running."


def state_of(delivery: Delivery) -> str:
    """The key of `log.VIEWS` that a delivery falls under."""
    if delivery.state == "pending":
        return "failing" if delivery.failures else "waiting"
    return "failing" if delivery.state == "failed" else delivery.state
