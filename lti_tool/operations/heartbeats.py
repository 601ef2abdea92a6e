"""Whether workers are at work. A beat is a job like any other, so a worker that is stuck stops beating."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from lti_tool.broker import QUEUES
from lti_tool.database import get_or_create
from lti_tool.grading.model import LazyGrader
from lti_tool.runtime import Runtime
from lti_tool.tables.admin import Heartbeat
from lti_tool.tables.base import now

EVERY = timedelta(seconds=10)
SILENCE = timedelta(seconds=60)


def grading(runtime: Runtime) -> None:
    if runtime.singleton(LazyGrader).get():
        _beat(runtime, "grading")


def passback(runtime: Runtime) -> None:
    _beat(runtime, "passback")


def alive(db: Session) -> dict[str, bool]:
    """For each queue, whether some worker has served it lately."""
    heard = set(db.scalars(select(Heartbeat.queue).where(Heartbeat.seen_at > now() - SILENCE)))
    return {queue: queue in heard for queue in QUEUES}


def _beat(runtime: Runtime, queue: str) -> None:
    with runtime.transaction() as db:
        beat = get_or_create(db, Heartbeat, queue=queue)
        if beat.seen_at < now() - EVERY:
            beat.seen_at = now()
