"""Column types that store the same thing on SQLite and PostgreSQL."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, CheckConstraint, DateTime, Dialect, Double, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedColumn, mapped_column

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def now() -> datetime:
    return datetime.now(UTC)


def sanitize_text(text: str) -> str:
    """Replace NUL and lone surrogates, one for one, so that offsets into the text still hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def digest(token: str) -> str:
    """What is stored in place of a token, so that a copy of the database lets nobody in."""
    return hashlib.sha256(sanitize_text(token).encode()).hexdigest()


class AnyText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and sanitize_text(value)


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: AnyText,
        float: Double,
        datetime: UtcTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[str]: JSON,
        list[float]: JSON,
    }

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Queued(Base):
    """A row that waits for a grading worker. `jobs.scheduling` hands it out."""

    __abstract__ = True

    due_at: Mapped[datetime] = mapped_column(default=now)
    """No worker claims it before this: a claim pushes it ahead, so that a dead worker's claim lapses."""
    claims: Mapped[int] = mapped_column(default=0)
    """Since the last work on it that succeeded."""


def belongs_to(table: str, index: bool = True, name: str | None = None) -> MappedColumn[Any]:
    """A foreign key whose row is deleted with its parent."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index=index, name=name)


def refers_to(table: str, index: bool = True) -> MappedColumn[Any]:
    """A foreign key that is emptied when its target is deleted."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="SET NULL"), index=index)


def one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)
