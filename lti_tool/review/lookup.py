"""The answer to "my grade is missing": for each of a student's activities, where their grade has got to."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from lti_tool.attempts import totals
from lti_tool.i18n import N_, gettext
from lti_tool.passback import log, pauses
from lti_tool.passback.causes import CAUSES
from lti_tool.tables.courses import Link, Membership, Person, Visit
from lti_tool.tables.passback import Cell, Delivery
from lti_tool.tables.search import matches

PAGE_SIZE = 50


@dataclass(frozen=True)
class GradeStatus:
    link: Link
    state: str
    why: str
    delivery: Delivery | None = None


def people(db: Session, search: str, course_id: int | None, page: int) -> tuple[list[Person], int]:
    """One page of those who match, and how many do."""
    query = select(Person).where(matches(search, *log.person_columns()))
    if course_id is not None:
        query = query.join(Membership).filter_by(course_id=course_id)
    count = db.scalars(select(func.count()).select_from(query.subquery())).one()
    query = query.options(joinedload(Person.platform)).order_by(Person.name, Person.id)
    return list(db.scalars(query.offset(page * PAGE_SIZE).limit(PAGE_SIZE))), count


def memberships(db: Session, person_id: int, course_id: int | None) -> list[Membership]:
    query = select(Membership).filter_by(person_id=person_id).order_by(Membership.id.desc())
    return list(db.scalars(query if course_id is None else query.filter_by(course_id=course_id)))


def findings(db: Session, membership: Membership) -> list[GradeStatus]:
    links = db.scalars(select(Link).filter_by(course_id=membership.course_id).order_by(Link.id))
    return [_finding(db, link, membership) for link in links.all()]


def _finding(db: Session, link: Link, membership: Membership) -> GradeStatus:
    whose = {"link_id": link.id, "person_id": membership.person_id}
    delivery = db.scalar(select(Delivery).where(Delivery.latest).join(Cell).filter_by(**whose))
    if membership.role != "student" or membership.test_student:
        return GradeStatus(
            link, N_("not graded"), gettext("This person is not a student here, so their work is a preview."), delivery
        )
    if link.grading == "none":
        return GradeStatus(link, N_("not graded"), gettext("This activity gives feedback only."))
    total = totals.total_for(db, link, membership.person_id)
    if delivery and (state := log.view_of(delivery)) != "delivered":
        return GradeStatus(link, state, _why(delivery), delivery)
    if total.marking:
        why = gettext(
            "An answer is saved and waits for the grader. If this lasts, check that a grading worker is running."
        )
        return GradeStatus(link, N_("awaiting marking"), why, delivery)
    if total.held:
        return GradeStatus(
            link, N_("held"), gettext("An answer waits for a teacher to mark it, inside the activity."), delivery
        )
    if delivery and delivery.score is None:
        return GradeStatus(
            link,
            N_("withdrawn"),
            gettext("They no longer have an answer that counts, so the grade was cleared."),
            delivery,
        )
    if delivery:
        return GradeStatus(link, N_("delivered"), _why(delivery), delivery)
    if not db.scalar(select(Visit.id).filter_by(**whose)):
        return GradeStatus(
            link, N_("never launched"), gettext("They have not opened this activity. A refused launch does not count.")
        )
    if link.quiz_id is None:
        return GradeStatus(link, N_("not answered"), gettext("They opened the activity, but it has no questions yet."))
    return GradeStatus(link, N_("not answered"), gettext("They opened the activity but have no answer that counts."))


def _why(delivery: Delivery) -> str:
    cause = CAUSES.get(delivery.cause)
    if delivery.state == "pending" and (pause := pauses.explain(delivery.cell.link.course.platform)):
        return " ".join([gettext(cause.what) if cause else gettext("The score is queued."), pause])
    if cause:
        return " ".join(map(gettext, (cause.what, cause.remedy)))
    return gettext("The score is queued. If this lasts, check that a passback worker is running.")
