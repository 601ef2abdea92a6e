"""What a course's questions share: pictures and a glossary."""

from datetime import datetime

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from lti_tool.tables.base import Base, belongs_to, now


class Picture(Base):
    """A text names it by its digest, which is the same in every course that has a copy."""

    __tablename__ = "picture"
    __table_args__ = (UniqueConstraint("course_id", "digest"),)

    course_id: Mapped[int] = belongs_to("course", index=False)
    digest: Mapped[str]
    media_type: Mapped[str]
    content: Mapped[bytes]
    needed_at: Mapped[datetime] = mapped_column(default=now, index=True)
    """When it was last added, or found to be in use."""


class Glossary(Base):
    """Each version of a question holds its own copy of the entries that bear on it."""

    __tablename__ = "glossary"
    __table_args__ = (UniqueConstraint("course_id"),)

    course_id: Mapped[int] = belongs_to("course", index=False)
    entries: Mapped[list[list[str]]] = mapped_column(JSON, default=list)
