"""Claiming rows for one worker.

A claim moves a time column ahead, and nobody may claim the row before that time. So a dead worker's lease lapses by
itself. The time also tells a slow worker that it was overtaken: it no longer finds there the one that it wrote.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Executable, bindparam, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from lti_tool.database import execute_rowcount
from lti_tool.tables.base import now


@dataclass(frozen=True)
class Lease:
    column: InstrumentedAttribute[Any]
    ids: Sequence[int]
    until: datetime

    def release(self, db: Session, after: timedelta | None = timedelta(), **values: object) -> bool:
        """Make the rows due again `after` that long, or with None never, and set `values`. False if overtaken."""
        table = self.column.class_
        held = update(table).where(table.id.in_(self.ids), self.column == self.until)
        return bool(
            execute_rowcount(db, held.values({self.column.key: None if after is None else now() + after, **values}))
        )


def claim(
    db: Session,
    column: InstrumentedAttribute[Any],
    ids: Sequence[int],
    duration: timedelta,
    *conditions: ColumnElement[bool],
    counter: InstrumentedAttribute[int] | None = None,
) -> Lease | None:
    """Those of the rows that are due and meet the conditions. None if other workers got them all first.

    `counter` goes up now, before the work, so that it also counts a try that kills its worker.
    """
    until = now() + duration
    values = {"lease_ids": list(ids), "lease_from": now(), "lease_until": until}
    won = db.connection().scalars(_taking(column, counter, *conditions), values).all()
    return Lease(column, won, until) if won else None


@lru_cache(maxsize=64)
def _taking(
    column: InstrumentedAttribute[Any], counter: InstrumentedAttribute[int] | None, *conditions: ColumnElement[bool]
) -> Executable:
    """Building a statement takes longer than running it."""
    table = column.class_
    due = table.id.in_(bindparam("lease_ids", expanding=True)), column <= bindparam("lease_from")
    counted = {} if counter is None else {counter: counter + 1}
    return (
        update(table).where(*due, *conditions).values({column: bindparam("lease_until"), **counted}).returning(table.id)
    )
