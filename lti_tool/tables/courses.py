"""Courses, people and activities as signed launches describe them. `lms_id` is always the LMS's own id."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, Relationship, mapped_column, relationship

from lti_tool.tables.base import Base, belongs_to, now, one_of, refers_to
from lti_tool.tables.platforms import Platform
from lti_tool.tables.quizzes import Quiz
from lti_tool.tables.teaching import Extension


class Course(Base):
    __tablename__ = "course"
    __table_args__ = (UniqueConstraint("platform_id", "lms_id"),)

    platform_id: Mapped[int] = belongs_to("platform", index=False)
    lms_id: Mapped[str]
    title: Mapped[str] = mapped_column(default="")
    deployment: Mapped[str] = mapped_column(default="")
    line_items_url: Mapped[str] = mapped_column(default="")
    scopes: Mapped[list[str]] = mapped_column(default=list)
    """The gradebook scopes that the last launch offered."""
    roster_url: Mapped[str] = mapped_column(default="")
    roster_due_at: Mapped[datetime | None] = mapped_column(index=True)
    roster_read_at: Mapped[datetime | None]

    platform: Mapped[Platform] = relationship()


class Person(Base):
    __tablename__ = "person"
    __table_args__ = (UniqueConstraint("platform_id", "lms_id"),)

    platform_id: Mapped[int] = belongs_to("platform", index=False)
    lms_id: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    email: Mapped[str] = mapped_column(default="")

    platform: Mapped[Platform] = relationship()

    @property
    def label(self) -> str:
        """An LMS need not share names."""
        return self.name or self.email or f"User {self.lms_id}"


class Membership(Base):
    """A person's place in a course, from their last launch or else the roster. Rights come from `Launch.role`."""

    __tablename__ = "membership"
    __table_args__ = (UniqueConstraint("course_id", "person_id"), one_of("role", "student", "staff", "guest"))

    course_id: Mapped[int] = belongs_to("course", index=False)
    person_id: Mapped[int] = belongs_to("person")
    role: Mapped[str] = mapped_column(default="guest")
    test_student: Mapped[bool] = mapped_column(default=False)
    """A teacher in Canvas's Student View."""
    active: Mapped[bool] = mapped_column(default=True)
    """False once the roster no longer lists them."""
    launched_at: Mapped[datetime | None]
    own_groups_only: Mapped[bool] = mapped_column(default=False, server_default=false())
    """A tutor has chosen to list only the students who share a group with them."""

    course: Mapped[Course] = relationship()
    person: Mapped[Person] = relationship()


class GroupMembership(Base):
    """A Moodle group or Canvas section that a member's last launch named. Teachers can type it, so it is no right."""

    __tablename__ = "group_membership"
    __table_args__ = (UniqueConstraint("membership_id", "lms_id"),)

    membership_id: Mapped[int] = belongs_to("membership", index=False)
    lms_id: Mapped[str]


class Link(Base):
    """One activity in a course: an LTI resource link. Attempts and the gradebook column belong to it."""

    __tablename__ = "link"
    __table_args__ = (UniqueConstraint("course_id", "lms_id"), one_of("grading", "activity", "own", "none"))

    course_id: Mapped[int] = belongs_to("course", index=False)
    lms_id: Mapped[str]
    title: Mapped[str] = mapped_column(default="")
    content_id: Mapped[str] = mapped_column(default="", index=True)
    """The content that the LMS names. It grants nothing: `quiz_id` is what this link shows."""
    quiz_id: Mapped[int | None] = mapped_column(ForeignKey("quiz.id", ondelete="SET NULL"), unique=True)
    grading: Mapped[str] = mapped_column(default="activity")
    """Totals go to the activity's gradebook column, to one that Keymark makes, or nowhere."""
    line_item_url: Mapped[str] = mapped_column(default="")
    column_leased_until: Mapped[datetime] = mapped_column(default=now)
    """Creating a column twice makes two, so one worker at a time may look for a course's columns."""

    course: Mapped[Course] = relationship()
    quiz: Mapped[Quiz | None] = relationship(viewonly=True)


class Visit(Base):
    """That a person has opened an activity, with the dates that the LMS last gave for them."""

    __tablename__ = "visit"
    __table_args__ = (UniqueConstraint("link_id", "person_id"),)

    link_id: Mapped[int] = belongs_to("link", index=False)
    person_id: Mapped[int] = belongs_to("person")
    launched_at: Mapped[datetime] = mapped_column(default=now)
    locale: Mapped[str] = mapped_column(default="en", server_default="en")
    """Of their last launch, for the gradebook's comments."""
    opens_at: Mapped[datetime | None]
    due_at: Mapped[datetime | None]
    closes_at: Mapped[datetime | None]


class CopyRequest(Base):
    """A link names questions from a course that it has no claim on; that course's staff decide."""

    __tablename__ = "copy_request"
    __table_args__ = (UniqueConstraint("link_id", "quiz_id"),)

    link_id: Mapped[int] = belongs_to("link", index=False)
    quiz_id: Mapped[int] = belongs_to("quiz")
    person_id: Mapped[int | None] = refers_to("person")
    declined: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    link: Mapped[Link] = relationship()
    person: Mapped[Person | None] = relationship()


def _theirs(table: str) -> Relationship[Any]:
    """The row for a launch's person and activity."""
    same = f"and_(foreign({table}.link_id) == Launch.link_id, foreign({table}.person_id) == Launch.person_id)"
    return relationship(primaryjoin=same, viewonly=True)


class Launch(Base):
    """One accepted launch: who may do what, in which activity. Its token is in the address of each of its pages."""

    __tablename__ = "launch"
    __table_args__ = (one_of("role", "student", "staff"),)

    token_digest: Mapped[str] = mapped_column(unique=True)
    secret_digest: Mapped[str]
    """Of what the browser holds, so that sharing the address gives nothing away. See `views/binding.py`."""
    storage: Mapped[dict[str, Any] | None]
    """Where the secret is in the LMS's platform storage. None if it is in a cookie."""
    ticket_digest: Mapped[str | None]
    role: Mapped[str]
    person_id: Mapped[int] = belongs_to("person")
    course_id: Mapped[int] = belongs_to("course")
    link_id: Mapped[int | None] = belongs_to("link")
    """None while a teacher is choosing content."""
    locale: Mapped[str] = mapped_column(default="en", server_default="en")
    deep_linking: Mapped[dict[str, Any] | None]
    expires_at: Mapped[datetime] = mapped_column(index=True)

    person: Mapped[Person] = relationship(lazy="joined")
    course: Mapped[Course] = relationship(lazy="joined")
    link: Mapped[Link | None] = relationship(lazy="joined")
    visit: Mapped[Visit | None] = _theirs("Visit")
    extension: Mapped[Extension | None] = _theirs("Extension")

    @property
    def expired(self) -> bool:
        return self.expires_at <= now()
