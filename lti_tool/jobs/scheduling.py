"""Which waiting rows a worker takes next. Their owners take turns, so that none waits out another's backlog."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Any, Generic, TypeVar

from sqlalchemy import ColumnElement, Row, Select, SQLColumnExpression, bindparam, literal
from sqlalchemy.orm import Session
from sqlalchemy.orm.interfaces import ORMOption

import grader
from lti_tool.jobs import leases
from lti_tool.runtime import Runtime
from lti_tool.tables.base import Queued, now

T = TypeVar("T", bound=Queued)

QUICK_COST = 600
"""Work that costs more goes to the slow lane, where it holds up no short answer."""
COST_PER_LEASE = 4000
"""A batch that costs more gets a longer lease, in proportion."""
_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,2}|\S")
_TOKENS_PER_PASS = 400


def cost_of(question: grader.Question, text: str) -> int:
    """About how many tokens the network will read. Each piece of a long answer meets each piece of a long rubric."""
    points = [point for rubric in question.rubrics for point in rubric.key_points]
    statements = [each.text for each in (*(points or question.references), *question.misconceptions)]
    rubric = _tokens(*statements, *(each for point in points for each in (*point.wordings, *point.rejected)))
    answers = map(_tokens, (text, *(each.text for each in question.examples)))
    return sum(answer + rubric + 2 * answer * rubric // _TOKENS_PER_PASS for answer in answers)


def _tokens(*texts: str) -> int:
    return len(_TOKEN.findall(" ".join(texts)))


def job_for(name: str, cost: int) -> str:
    """The job to wake for work of this cost."""
    return name if cost <= QUICK_COST else f"{name} slow"


@dataclass(frozen=True)
class Claim(Generic[T]):
    lease: leases.Lease
    rows: list[T]
    """As they were just before the claim."""
    more: bool
    """Whether any were left waiting."""


@dataclass(frozen=True, eq=False)
class FairQueue(Generic[T]):
    """Round robin over the owners of a table's waiting rows, and oldest first for each."""

    table: type[T]
    waiting: ColumnElement[bool]
    """A condition on `table` alone."""
    owners: Select
    """Selects each row's owner, such as its course."""
    cost: SQLColumnExpression[int] = field(default_factory=lambda: literal(0))
    loading: Sequence[ORMOption] = ()

    def any_due(self, db: Session) -> bool:
        return db.scalar(self._due.limit(1), {"now": now()}) is not None

    def claim(self, runtime: Runtime, duration: timedelta, limit: int = 1, budget: float = math.inf) -> Claim[T] | None:
        """Up to `limit` rows that together cost no more than `budget`, or one that does."""
        served = runtime.singleton(_last_served)
        query = self._next_turn if self in served else self._first_turn
        with runtime.transaction() as db:
            found = db.execute(query, {"now": now(), "limit": limit + 1, "served": served.get(self)}).all()
            if not (batch := _batch(found, limit, budget)):
                return None
            served[self], rows = batch[-1][0], [row for _, row, _ in batch]
            duration *= max(1, sum(cost for _, _, cost in batch) / COST_PER_LEASE)
            ids = [row.id for row in rows]
            lease = leases.claim(db, self.table.due_at, ids, duration, self.waiting, counter=self.table.claims)
        if lease is None:
            return None
        return Claim(lease, [row for row in rows if row.id in lease.ids], len(found) > len(batch))

    @cached_property
    def _due(self) -> Select:
        return self.owners.where(self.waiting, self.table.due_at <= bindparam("now"))

    @cached_property
    def _first_turn(self) -> Select:
        return self._in_order()

    @cached_property
    def _next_turn(self) -> Select:
        return self._in_order(self.owners.selected_columns[0] <= bindparam("served"))

    def _in_order(self, *first: ColumnElement[bool]) -> Select:
        table, [owner] = self.table, self.owners.selected_columns
        rows = self._due.add_columns(table, self.cost).options(*self.loading)
        rows = rows.order_by(*first, owner, table.due_at, table.id).limit(bindparam("limit"))
        return rows.with_for_update(of=table, skip_locked=True, key_share=True)


def _last_served(_: Runtime) -> dict[FairQueue, Any]:
    """The owner that had each queue's last turn. Each process keeps its own, and so is fair by itself."""
    return {}


def _batch(found: Sequence[Row], limit: int, budget: float) -> list[Row]:
    """The first owner's rows, as many as fit, and those of each next owner whose rows all fit.

    So a lone answer's mark is not held back for a share of someone's backlog. A row that has been claimed before goes
    alone, which singles out one that crashes the model or kills its process.
    """
    batch: list[Row] = []
    total = 0
    for each in found:
        owner, row, cost = each
        total += cost
        if batch and (row.claims or batch[0][1].claims or len(batch) == limit or total > budget):
            return [taken for taken in batch if taken[0] != owner] or batch
        batch.append(each)
    return batch
