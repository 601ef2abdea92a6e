"""Handing due deliveries to each LMS's threads. A claim is a lease on the cell, which lapses if its worker dies."""

import random
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from sqlalchemy import Select, func, select

from lti_tool.jobs import leases
from lti_tool.jobs.pools import KeyedThreadPool
from lti_tool.passback import pauses
from lti_tool.passback.rush import Rush
from lti_tool.passback.sender import ScoreSender, lease_duration
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.passback import Cell, Delivery, DeliveryTry
from lti_tool.tables.platforms import Platform


def deliver_due(runtime: Runtime) -> None:
    limit, rush = runtime.settings.lms_connections, runtime.singleton(Rush)
    counts = _due(select(Delivery.platform_id, func.count()), rush.hold()).group_by(Delivery.platform_id)
    with runtime.transaction() as db:
        waiting = db.execute(counts).all()

    def step(platform_id: int) -> bool:
        return deliver_next(runtime, platform_id, rush.hold())

    for platform_id, count in waiting:
        for _ in range(min(count, limit)):
            runtime.singleton(KeyedThreadPool).open(("scores", platform_id), limit, partial(step, platform_id))


def deliver_next(runtime: Runtime, platform_id: int, hold: timedelta = timedelta()) -> bool:
    """Try one of this LMS's deliveries that has been due for `hold`. False when there is none."""
    query = _due(select(Delivery.id, Cell.id, Cell.lease), hold).where(Delivery.platform_id == platform_id)
    with runtime.transaction() as db:
        oldest = db.execute(query.order_by(Delivery.due_at).limit(2 * runtime.settings.lms_connections)).all()
    if not oldest:
        return False
    if sender := _claim(runtime, random.choice(oldest)):  # At random, so that threads seldom reach for the same one.
        sender.run()
    return True


def _due(query: Select, hold: timedelta) -> Select:
    return (
        query.select_from(Delivery)
        .join(Cell)
        .join(Platform, Platform.id == Delivery.platform_id)
        .where(Delivery.state == "pending", Delivery.due_at <= now() - hold)
        .where(Cell.leased_until <= now(), pauses.receiving())
    )


def _claim(runtime: Runtime, candidate: Sequence[int]) -> ScoreSender | None:
    delivery_id, cell_id, lease = candidate
    duration = lease_duration(runtime)
    with runtime.transaction() as db:
        if not leases.claim(db, Cell.leased_until, [cell_id], duration, Cell.lease == lease, counter=Cell.lease):
            return None
        entry = DeliveryTry(delivery_id=delivery_id, started_at=now(), cause="unfinished")
        db.add(entry)
    return ScoreSender(runtime, entry, lease + 1)
