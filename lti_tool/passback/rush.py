"""Feedback goes ahead of the gradebook: while answers queue for the grader, new totals are held back."""

import time
from datetime import timedelta

from sqlalchemy import select

from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Attempt

LONGEST_HOLD = timedelta(seconds=30)
CALM = timedelta(seconds=2)
"""A rush is over once no new answer has had to queue for this long. So a grader that is down holds nothing back."""


class Rush:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._over_at = runtime, 0.0

    def hold(self) -> timedelta:
        """How long a delivery must have been due to be sent now."""
        if time.monotonic() >= self._over_at:
            queued = select(Attempt.id).where(Attempt.state == "pending", Attempt.due_at.between(now() - CALM, now()))
            with self._runtime.transaction() as db:
                if db.scalar(queued.limit(1)) is None:
                    return timedelta()
            self._over_at = time.monotonic() + CALM.total_seconds()
        return LONGEST_HOLD
