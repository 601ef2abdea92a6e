"""Which waiting rows a grading worker takes next. Their owners take turns, so that none waits out another's backlog."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, SQLColumnExpression, literal
from sqlalchemy.orm import Session

from lti_tool.jobs import leases
from lti_tool.runtime import Runtime
from lti_tool.tables.base import Queued, now

MAX_CLAIMS = 4
"""A row with more is given up: its work has raised, or killed its worker, this many times."""
BATCH_CHARS = 10_000
"""Keeps a batch of long answers well inside its lease, and a turn short."""


@dataclass(frozen=True, eq=False)
class FairQueue:
    """Round robin over the owners of a table's waiting rows, and oldest first for each."""

    table: type[Queued]
    waiting: ColumnElement[bool]
    """A condition on `table` alone."""
    owners: Select
    """Selects each row's owner, such as its course."""
    chars: SQLColumnExpression[int] = field(default_factory=lambda: literal(0))

    def any_due(self, db: Session) -> bool:
        return db.scalar(self._due().limit(1)) is not None

    def claim(
        self, runtime: Runtime, duration: timedelta, *only: ColumnElement[bool], limit: int = 1
    ) -> leases.Lease | None:
        table, [owner], served = self.table, self.owners.selected_columns, runtime.singleton(_last_served)
        rows = self._due().where(*only).with_for_update(of=table, skip_locked=True, key_share=True)
        rows = rows.add_columns(table.id, table.claims, self.chars)
        if self in served:
            rows = rows.order_by(owner <= served[self])
        with runtime.transaction() as db:
            batch = _batch(db.execute(rows.order_by(owner, table.due_at, table.id).limit(limit + 1)).all(), limit)
            if not batch:
                return None
            served[self], ids = batch[-1][0], [row.id for row in batch]
            return leases.claim(db, table.due_at, ids, duration, self.waiting, *only, counter=table.claims)

    def _due(self) -> Select:
        return self.owners.where(self.waiting, self.table.due_at <= now())


def _last_served(_: Runtime) -> dict[FairQueue, Any]:
    """The owner that had each queue's last turn. Each process keeps its own, and so is fair by itself."""
    return {}


def _batch(rows: Sequence[Row], limit: int) -> list[Row]:
    """The first owner's rows, as many as fit, and those of each next owner whose rows all fit.

    So a lone answer's mark is not held back for a share of someone's backlog. A row that has been claimed before goes
    alone, which singles out one that crashes the model or kills its process.
    """
    batch: list[Row] = []
    total = 0
    for row in rows:
        owner, _, claims, chars = row
        total += chars
        if batch and (claims or batch[0].claims or len(batch) == limit or total > BATCH_CHARS):
            return [each for each in batch if each[0] != owner] or batch
        batch.append(row)
    return batch
