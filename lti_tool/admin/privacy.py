"""Exporting and erasing one person's data, and retention.

A person's data is whatever the database deletes with them: every row that hangs from `person` by `belongs_to`,
directly or through other rows. So a new table is covered by declaring its foreign keys.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, and_, delete, exists, func, or_, select
from sqlalchemy.orm import Session

from lti_tool.tables.api import ApiCall
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.base import Base, now
from lti_tool.tables.courses import Course, Link, Membership, Person
from lti_tool.tables.platforms import Refusal
from lti_tool.tables.quizzes import QuestionVersion
from lti_tool.tables.search import matches

STUDENTS_AT_ONCE = 50
"""Deleted in one transaction, so that a large course does not keep SQLite from students' answers."""


def export(db: Session, person: Person) -> dict[str, Any]:
    """Their rows by table, and the titles and questions that those rows name by id."""
    records = {}
    for table in Base.metadata.sorted_tables:
        theirs = _refusals(person) if table is Refusal.__table__ else _under(table, "person", [person.id])
        if theirs is not None:
            columns = [column for column in table.columns if not column.name.endswith(("_digest", "_cache"))]
            rows = db.execute(select(*columns).where(theirs).order_by(table.c.id)).mappings()
            records[table.name] = [dict(row) for row in rows]

    def named(table: Any, column: str) -> list:
        ids = {row.get(column) for rows in records.values() for row in rows} - {None}
        return list(db.scalars(select(table).where(table.id.in_(ids))))

    return {
        "exported_at": now(),
        "platform": person.platform.name,
        "courses": {each.id: each.title for each in named(Course, "course_id")},
        "activities": {each.id: each.title for each in named(Link, "link_id")},
        "question_versions": {each.id: each.spec.question for each in named(QuestionVersion, "version_id")},
        "records": {name: rows for name, rows in records.items() if rows},
    }


def erase(db: Session, person: Person) -> None:
    db.execute(delete(Refusal).where(_refusals(person)))
    db.execute(delete(Person).filter_by(id=person.id))


def refused_person(db: Session, refusal_id: int) -> Person | None:
    """Whose launch that was. If Keymark knows them from nothing else, the `Person` is not stored and has no id."""
    refusal = db.get(Refusal, refusal_id)
    if refusal is None or not refusal.person_lms_id:
        return None
    whose = {"platform_id": refusal.platform_id, "lms_id": refusal.person_lms_id}
    known = db.scalar(select(Person).filter_by(**whose))
    return known or Person(**whose, name=refusal.person, platform=refusal.platform)


def only_refused(db: Session, search: str) -> Sequence[Refusal]:
    """The latest refused launch of each matching person who has had no other."""
    known = exists().where(Person.platform_id == Refusal.platform_id, Person.lms_id == Refusal.person_lms_id)
    found = matches(search, Refusal.person.expression, Refusal.person_lms_id.expression)
    latest = select(func.max(Refusal.id)).where(Refusal.person_lms_id != "", found, ~known)
    latest = latest.group_by(Refusal.platform_id, Refusal.person_lms_id)
    return db.scalars(select(Refusal).where(Refusal.id.in_(latest.correlate(None))).order_by(Refusal.person)).all()


def expire(db: Session, days: int) -> bool:
    """Delete some of the students' records in courses that nobody has opened for `days`. True if there may be more."""
    cutoff = now() - timedelta(days=days)
    idle = select(Membership.course_id).group_by(Membership.course_id).having(func.max(Membership.launched_at) < cutoff)
    students = select(Membership).where(Membership.role != "staff")
    member = db.scalar(students.where(Membership.course_id.in_(idle.correlate(None))).limit(1))
    if member is None:
        _expire_logs(db, cutoff, idle)
        return False
    course_id = member.course_id
    people = [each.person_id for each in db.scalars(students.filter_by(course_id=course_id).limit(STUDENTS_AT_ONCE))]
    for table in reversed(Base.metadata.sorted_tables):
        theirs, here = _under(table, "person", people), _under(table, "course", [course_id])
        if theirs is not None and here is not None:
            db.execute(delete(table).where(theirs, here))
    in_no_course = ~exists().where(Membership.person_id == Person.id)
    for person in db.scalars(select(Person).where(Person.id.in_(people), in_no_course)).all():
        erase(db, person)
    db.add(AuditEntry(role="Keymark", action="Retention", detail=f"Students: {len(people)}, in course {course_id}"))
    return True


def _expire_logs(db: Session, cutoff: datetime, idle: Select) -> None:
    for table in (Refusal, ApiCall):
        db.execute(delete(table).where(table.created_at < cutoff))
    ended = or_(AuditEntry.link_id.is_(None), AuditEntry.link_id.in_(select(Link.id).where(Link.course_id.in_(idle))))
    db.execute(delete(AuditEntry).where(AuditEntry.created_at < cutoff, ended))


def _refusals(person: Person) -> ColumnElement[bool]:
    """A refused launch makes no `Person`, so it has only the LMS's id for them."""
    return and_(Refusal.platform_id == person.platform_id, Refusal.person_lms_id == person.lms_id)


def _under(table: Table, root: str, ids: list[int]) -> ColumnElement[bool] | None:
    """Picks the rows of `table` that go when these rows of `root` are deleted. None if it has no such rows."""
    if table.name == root:
        return table.c.id.in_(ids)
    paths = []
    for key in table.foreign_keys:
        parent = key.column.table
        if key.ondelete == "CASCADE" and parent is not table and (above := _under(parent, root, ids)) is not None:
            paths.append(key.parent.in_(select(key.column).where(above).correlate(None)))
    return or_(*paths) if paths else None
