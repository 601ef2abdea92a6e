"""The outbox: totals on their way to a gradebook, and the log of every try. Scores here are out of 100."""

from datetime import datetime

from sqlalchemy import CheckConstraint, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lti_tool.tables.base import Base, belongs_to, now, one_of
from lti_tool.tables.courses import Link, Person

STATES = (
    "pending",  # waiting for its first try, or for another
    "delivered",
    "superseded",  # a newer total took its place, or the total was withdrawn
    "conflict",  # the gradebook holds a value that Keymark did not send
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
    """What the gradebook made of `sent_score`, after any late penalty or multiplier."""
    unconfirmed: Mapped[list[float]] = mapped_column(default=list)
    """Scores posted since, which may or may not have arrived."""
    kept_score: Mapped[float | None]
    """A teacher's value that staff chose to keep."""
    replace_score: Mapped[float | None]
    """A teacher's value that staff chose to replace."""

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
    score: Mapped[float]
    comment: Mapped[str]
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
