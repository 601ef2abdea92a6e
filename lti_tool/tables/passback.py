"""The outbox: totals on their way to a gradebook, and the log of every try. Scores here are out of 100."""

from datetime import datetime

from sqlalchemy import JSON, CheckConstraint, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lti_tool.tables.base import Base, belongs_to, now, one_of
from lti_tool.tables.courses import Link, Person

STATES = (
    "pending",  # waiting for its first try, or for another
    "delivered",
    "superseded",  # a newer total took its place, or it was withdrawn before it was sent
    "conflict",  # the gradebook holds a teacher's value, or a teacher emptied the cell
    "kept",  # staff chose that value
    "failed",  # refused for good, or tried for too long
    "skipped",  # the activity has no gradebook column
)


class Cell(Base):
    """One student's place in one gradebook column, and what Keymark knows to be its own work there."""

    __tablename__ = "cell"
    __table_args__ = (UniqueConstraint("link_id", "person_id"),)

    link_id: Mapped[int] = belongs_to("link", index=False)
    person_id: Mapped[int] = belongs_to("person")
    leased_until: Mapped[datetime] = mapped_column(default=now)
    lease: Mapped[int] = mapped_column(default=0)
    """Counts claims, so that a worker that was overtaken finds out."""
    stamped_at: Mapped[datetime | None]
    """The newest timestamp sent."""
    sent_score: Mapped[float | None]
    sent_comment: Mapped[str] = mapped_column(default="")
    shown_score: Mapped[float | None]
    """What the gradebook made of `sent_score`, if it applied a multiplier."""
    unconfirmed: Mapped[list[float | None]] = mapped_column(JSON, default=list)
    """Scores posted since, which may or may not have arrived. None is a withdrawal."""
    submitted_at: Mapped[datetime | None]
    """The time of the answer that the LMS last took as a new submission."""
    unconfirmed_submission: Mapped[datetime | None]
    edited: Mapped[bool] = mapped_column(default=False)
    """Whether a teacher has changed or emptied the cell since Keymark last wrote it."""
    decision: Mapped[str] = mapped_column(default="")
    """What staff chose for the teacher's value, `decided_score`: "keep" or "replace"."""
    decided_score: Mapped[float | None]

    link: Mapped[Link] = relationship()
    person: Mapped[Person] = relationship()


class Delivery(Base):
    __tablename__ = "delivery"
    __table_args__ = (
        one_of("state", *STATES),
        CheckConstraint("score BETWEEN 0 AND 100", name="score"),
        CheckConstraint("latest OR state != 'pending'", name="only_latest_is_sent"),
        Index(
            "ix_delivery_latest", "cell_id", unique=True, sqlite_where=text("latest"), postgresql_where=text("latest")
        ),
        Index(None, "state", "platform_id", "due_at"),
    )

    cell_id: Mapped[int] = belongs_to("cell")
    platform_id: Mapped[int] = belongs_to("platform")
    latest: Mapped[bool] = mapped_column(default=True)
    score: Mapped[float | None]
    """None withdraws the grade that Keymark sent before."""
    comment: Mapped[str]
    locale: Mapped[str] = mapped_column(default="en", server_default="en")
    """The comment's."""
    submitted_at: Mapped[datetime]
    state: Mapped[str] = mapped_column(default="pending")
    cause: Mapped[str] = mapped_column(default="")
    """A key of `passback.causes.CAUSES`: how the last try ended."""
    lms_score: Mapped[float | None]
    """What the gradebook held when last read."""
    failures: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
    queued_at: Mapped[datetime] = mapped_column(default=now)
    """When it was created or last resent. Retries end a set time after this."""
    due_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]

    cell: Mapped[Cell] = relationship()
    tries: Mapped[list["DeliveryTry"]] = relationship(order_by="DeliveryTry.id", viewonly=True)


class DeliveryTry(Base):
    __tablename__ = "delivery_try"

    delivery_id: Mapped[int] = belongs_to("delivery")
    started_at: Mapped[datetime]
    milliseconds: Mapped[int] = mapped_column(default=0)
    cause: Mapped[str]
    step: Mapped[str] = mapped_column(default="")
    """The call that decided it: token, column, read or post."""
    status: Mapped[int | None]
    reply: Mapped[str] = mapped_column(default="")
