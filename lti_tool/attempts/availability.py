"""When a quiz is open to one student."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from lti_tool.database import get_or_create
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link, Visit
from lti_tool.tables.quizzes import Quiz
from lti_tool.tables.teaching import Extension


@dataclass(frozen=True)
class Window:
    opens_at: datetime | None = None
    due_at: datetime | None = None
    closes_at: datetime | None = None
    extended_to: datetime | None = None

    @property
    def early(self) -> bool:
        return self.opens_at is not None and now() < self.opens_at

    @property
    def closed(self) -> bool:
        return self.closes_at is not None and self.closes_at <= now()

    @property
    def extended(self) -> bool:
        return self.extended_to is not None and now() < self.extended_to


def window_for(db: Session, quiz: Quiz, link_id: int, person_id: int) -> Window:
    whose = {"link_id": link_id, "person_id": person_id}
    return window_of(quiz, db.scalar(select(Visit).filter_by(**whose)), db.scalar(select(Extension).filter_by(**whose)))


def window_of(quiz: Quiz, visit: Visit | None, extension: Extension | None) -> Window:
    """The LMS's dates for this student where it sends them, else the quiz's. An extension only ever adds time."""
    visit, extended_to = visit or Visit(), extension.closes_at if extension else None
    closes_at = visit.closes_at or quiz.closes_at
    if closes_at and extended_to:
        closes_at = max(closes_at, extended_to)
    return Window(visit.opens_at or quiz.opens_at, visit.due_at, closes_at, extended_to)


def extend(db: Session, link: Link, person_id: int, until: datetime | None) -> None:
    if until and until <= now():
        raise Refused(gettext("That time has already passed. Choose a later one."))
    get_or_create(db, Extension, link_id=link.id, person_id=person_id).closes_at = until
