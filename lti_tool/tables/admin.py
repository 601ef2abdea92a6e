"""The administrator's login, and the workers' signs of life."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from lti_tool.tables.base import Base, now


class AdminAccount(Base):
    __tablename__ = "admin_account"

    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str] = mapped_column(default="")
    wrong_passwords: Mapped[int] = mapped_column(default=0)
    locked_until: Mapped[datetime] = mapped_column(default=now)


class AdminSession(Base):
    __tablename__ = "admin_session"

    token_digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[datetime]


class Heartbeat(Base):
    """When a worker last served a queue."""

    __tablename__ = "heartbeat"

    queue: Mapped[str] = mapped_column(unique=True)
    seen_at: Mapped[datetime] = mapped_column(default=now)
