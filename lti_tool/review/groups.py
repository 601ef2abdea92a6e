"""Letting a tutor keep to the students who share a group with them. It narrows lists, and withholds nothing."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from lti_tool import courses
from lti_tool.tables.courses import GroupMembership, Membership


@dataclass(frozen=True)
class GroupCounts:
    """Of the course's students."""

    own: int
    others: int
    unknown: int
    """They have never launched, and only a launch names groups."""


def narrows(db: Session, tutor: Membership) -> bool:
    """A tutor who has since left every group sees everyone again."""
    return tutor.own_groups_only and has_groups(db, tutor)


def has_groups(db: Session, tutor: Membership) -> bool:
    return db.scalar(courses.groups_of(tutor).limit(1)) is not None


def students(db: Session, tutor: Membership) -> Select:
    """The ids of those whom this member of staff has chosen to list."""
    everyone = courses.students(tutor.course_id)
    return everyone.where(_shares_one_with(tutor)) if narrows(db, tutor) else everyone


def counts(db: Session, tutor: Membership) -> GroupCounts:
    own, unknown = _shares_one_with(tutor), Membership.launched_at.is_(None)
    columns = func.count().filter(own), func.count().filter(~own & ~unknown), func.count().filter(~own & unknown)
    enrolled = courses.students(tutor.course_id).where(Membership.active)
    return GroupCounts(*db.execute(enrolled.with_only_columns(*columns)).one())


def _shares_one_with(tutor: Membership) -> ColumnElement[bool]:
    peers = select(GroupMembership.membership_id).join(Membership).where(Membership.course_id == tutor.course_id)
    return Membership.id.in_(peers.where(GroupMembership.lms_id.in_(courses.groups_of(tutor))).correlate(None))
