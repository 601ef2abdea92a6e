"""Courses, people and who is in which. All of them belong to one registration."""

from sqlalchemy import Select, SQLColumnExpression, delete, select
from sqlalchemy.orm import Session

from lti_tool.database import execute_rowcount, get_or_create, id_of
from lti_tool.tables.courses import Course, GroupMembership, Membership, Person
from lti_tool.tables.platforms import Platform


def course_for(db: Session, platform: Platform, lms_id: str, title: str = "") -> Course:
    course = get_or_create(db, Course, platform_id=platform.id, lms_id=lms_id)
    course.title = title or course.title or "Untitled course"
    return course


def person_for(db: Session, platform: Platform, lms_id: str, name: str = "", email: str = "") -> Person:
    person = get_or_create(db, Person, platform_id=platform.id, lms_id=lms_id)
    person.name, person.email = name or person.name, email or person.email
    return person


def membership_for(db: Session, course: Course, person: Person) -> Membership:
    return get_or_create(db, Membership, course_id=course.id, person_id=person.id)


def set_groups(db: Session, membership: Membership, lms_ids: set[str]) -> None:
    known = set(db.scalars(groups_of(membership)))
    if left := known - lms_ids:
        theirs = delete(GroupMembership).filter_by(membership_id=membership.id)
        execute_rowcount(db, theirs.where(GroupMembership.lms_id.in_(left)))
    for lms_id in sorted(lms_ids - known):
        id_of(db, GroupMembership, membership_id=membership.id, lms_id=lms_id)


def groups_of(membership: Membership) -> Select:
    """The LMS's ids for them."""
    return select(GroupMembership.lms_id).filter_by(membership_id=membership.id).correlate(None)


def students(course_id: int | SQLColumnExpression[int]) -> Select:
    """The ids of those whose work counts: not staff, and not a teacher in a student view."""
    return select(Membership.person_id).filter_by(course_id=course_id, role="student", test_student=False)


def taught_by(person_id: int) -> Select:
    """The ids of the courses that a person last launched from as staff. A roster alone gives no rights."""
    return (
        select(Membership.course_id)
        .filter_by(person_id=person_id, role="staff", active=True)
        .where(Membership.launched_at.is_not(None))
    )
