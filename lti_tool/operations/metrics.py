"""Prometheus metrics. They are read from the database, so any one web process reports the whole installation."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from lti_tool.operations import heartbeats
from lti_tool.passback import log
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Attempt

WINDOW = timedelta(minutes=10)
SAMPLE = 2000
"""Marking time is taken from at most this many of the newest answers."""


class Metrics(Collector):
    def __init__(self, db: Session) -> None:
        self._db = db

    def collect(self) -> Iterator[GaugeMetricFamily]:
        db = self._db
        pending = select(func.count(), func.min(Attempt.submitted_at)).where(Attempt.state == "pending")
        depth, oldest = db.execute(pending).one()
        yield GaugeMetricFamily("keymark_answers_waiting", "Answers saved and not yet marked.", depth)
        yield GaugeMetricFamily("keymark_oldest_answer_seconds", "Age of the oldest such answer.", _age(oldest))
        yield _by("quantile", "keymark_marking_seconds", "From saving a recent answer to its mark.", self._times())

        outbox = log.summary(db, log.Filter())
        states = {"waiting": outbox.waiting, "failing": outbox.failing, "conflict": outbox.conflicts}
        yield _by("state", "keymark_deliveries", "Totals that are not in the gradebook.", states)
        yield GaugeMetricFamily(
            "keymark_oldest_delivery_seconds", "Age of the oldest total still being sent.", _age(outbox.oldest)
        )
        yield _by("queue", "keymark_worker_up", "1 if a worker served the queue lately.", heartbeats.alive(db))

    def _times(self) -> dict[str, float]:
        newest = self._db.execute(
            select(Attempt.submitted_at, Attempt.marked_at).order_by(Attempt.id.desc()).limit(SAMPLE)
        )
        since = now() - WINDOW
        times = sorted((marked - saved).total_seconds() for saved, marked in newest if marked and saved > since)
        return {f"{q}": times[math.ceil(q * len(times)) - 1] if times else math.nan for q in (0.5, 0.95, 1.0)}


def _age(time: datetime | None) -> float:
    return (now() - time).total_seconds() if time else 0


def _by(label: str, name: str, meaning: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
