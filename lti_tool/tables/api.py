"""The API's keys, its log, and the answers that it is marking at this moment."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from lti_tool.tables.base import Base, Queued, now


class ApiKey(Base):
    __tablename__ = "api_key"

    name: Mapped[str]
    token_digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]
    prefix: Mapped[str] = mapped_column(default="")
    """How the key begins, so that it can be told from others."""
    last_used_at: Mapped[datetime | None]
    suspended: Mapped[bool] = mapped_column(default=False)
    """Restored from a backup, and perhaps revoked since that was made."""


class ApiCall(Base):
    """One line of the log. It holds neither the answer nor its mark."""

    __tablename__ = "api_call"
    __table_args__ = (Index(None, "caller", "created_at"),)

    created_at: Mapped[datetime] = mapped_column(default=now)
    caller: Mapped[str]
    """As `api.callers.Caller.id`; empty if the call's credentials were refused."""
    caller_name: Mapped[str]
    endpoint: Mapped[str]
    status: Mapped[int]
    milliseconds: Mapped[int]
    detail: Mapped[str]


class ApiJob(Queued):
    """An answer on its way to a grading worker and back. It is deleted before the reply is sent."""

    __tablename__ = "api_job"
    # SQLite would otherwise reuse a deleted id, and a slow worker's result would reach the next caller.
    __table_args__ = ({"sqlite_autoincrement": True},)

    sealed: Mapped[str]
    """The question and answer, encrypted, since a database keeps deleted rows' bytes in its files for a while."""
    expires_at: Mapped[datetime]
    caller: Mapped[str]
    """Whose turn it takes."""
    cost: Mapped[int]
    """As `Attempt.cost`."""
    done: Mapped[bool] = mapped_column(default=False)
    result: Mapped[dict[str, Any] | None]
    """None, once done, if the grader failed on this answer."""
