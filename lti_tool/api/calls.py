"""The log of API calls, which the rate limit also counts from, so that all web processes agree on it."""

import time
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from lti_tool.api.callers import Caller
from lti_tool.errors import Refused
from lti_tool.runtime import Runtime
from lti_tool.tables.api import ApiCall
from lti_tool.tables.base import now

CALLS_KEPT = 100_000
REPEAT_SECONDS = 1


class _Refusals:
    """When each caller's last 401 or 429 was logged. A flood of them must not push real calls out of the log."""

    def __init__(self, _: Runtime) -> None:
        self.logged_at: dict[str, float] = {}


def check_rate(runtime: Runtime, db: Session, caller: Caller) -> None:
    limit = runtime.settings.api_calls_per_minute
    recent = ApiCall.caller == caller.id, ApiCall.created_at > now() - timedelta(minutes=1), ApiCall.status != 429
    if db.scalars(select(func.count()).where(*recent)).one() >= limit:
        raise Refused(f"That is more than {limit} calls in a minute. Wait, then try again.", 429)


def record(runtime: Runtime, call: ApiCall) -> None:
    if call.status in (401, 429):
        logged_at = runtime.singleton(_Refusals).logged_at
        if time.monotonic() - logged_at.get(call.caller, float("-inf")) < REPEAT_SECONDS:
            return
        logged_at[call.caller] = time.monotonic()
    with runtime.transaction() as db:
        db.add(call)
        db.flush()
        db.execute(delete(ApiCall).where(ApiCall.id <= call.id - CALLS_KEPT))
