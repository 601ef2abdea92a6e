"""Deleting what has expired."""

import time
from datetime import timedelta

from sqlalchemy import delete, func, select

from lti_tool.admin import privacy
from lti_tool.authoring import pictures
from lti_tool.runtime import Runtime
from lti_tool.tables.admin import AdminSession
from lti_tool.tables.base import now
from lti_tool.tables.courses import Launch
from lti_tool.tables.platforms import Invitation, Login, Refusal
from lti_tool.tables.receipts import Receipt

EVERY_SECONDS = 300
EXPIRED_LAUNCH_LIFE = timedelta(days=7)
"""An expired launch can still save what its student had typed."""
REFUSALS_KEPT = 10_000


class _Schedule:
    def __init__(self, _: Runtime) -> None:
        self.next = 0.0


def clean_up(runtime: Runtime) -> None:
    schedule = runtime.singleton(_Schedule)
    if time.monotonic() < schedule.next:
        return
    schedule.next = time.monotonic() + EVERY_SECONDS
    with runtime.transaction() as db:
        for table in (Login, Invitation, AdminSession, Receipt):
            db.execute(delete(table).where(table.expires_at < now()))
        db.execute(delete(Launch).where(Launch.expires_at < now() - EXPIRED_LAUNCH_LIFE))
        db.execute(delete(Refusal).where(Refusal.id <= (db.scalar(select(func.max(Refusal.id))) or 0) - REFUSALS_KEPT))
        retention_days = runtime.settings.retention_days
        if (retention_days and privacy.expire(db, retention_days)) or pictures.delete_unused(db):
            schedule.next = 0  # The next sweep goes on, which leaves the database to students in between.
