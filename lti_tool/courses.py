"""Courses, people and who is in which. All of them belong to one registration."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from lti_tool.database import get_or_create
from lti_tool.tables.courses import Course, Membership, Person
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


def students(course_id: int) -> Select:
    """The ids of those whose work counts: not staff, and not a teacher in a student view."""
    return select(Membership.person_id).filter_by(course_id=course_id, role="student", test_student=False)


def taught_by(person_id: int) -> Select:
    """The ids of the courses that a person last launched from as staff. A roster alone gives no rights."""
    return (
        select(Membership.course_id)
        .filter_by(person_id=person_id, role="staff", active=True)
        .where(Membership.launched_at.is_not(None))
    )
