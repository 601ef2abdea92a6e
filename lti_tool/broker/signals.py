"""Telling a waiting request that its result is stored, so that it need not poll. A signal may come before the wait."""

import threading
from collections import deque
from collections.abc import Sequence
from functools import cached_property

from celery import Celery
from redis import Redis

KEPT_SIGNALS = 1000
KEPT_SECONDS = 10
_PREFIX = "keymark.signal."


class LocalSignals:
    """Between the threads of one process."""

    def __init__(self) -> None:
        self._recent: deque[str] = deque(maxlen=KEPT_SIGNALS)
        self._changed = threading.Condition()

    def send(self, keys: Sequence[str]) -> None:
        with self._changed:
            self._recent.extend(keys)
            self._changed.notify_all()

    def wait(self, key: str, seconds: float) -> None:
        with self._changed:
            if self._changed.wait_for(lambda: key in self._recent, seconds):
                self._recent.remove(key)


class RedisSignals:
    """Between processes, as one short-lived list for each key."""

    def __init__(self, app: Celery) -> None:
        self._connection = app.connection_for_write(transport_options={"max_connections": 1000})

    @cached_property
    def _redis(self) -> Redis:
        """Celery's own client, so that the broker's address means the same to both."""
        return self._connection.default_channel.client

    def send(self, keys: Sequence[str]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for key in keys:
            pipeline.rpush(_PREFIX + key, "")
            pipeline.expire(_PREFIX + key, KEPT_SECONDS)
        pipeline.execute()

    def wait(self, key: str, seconds: float) -> None:
        self._redis.blpop([_PREFIX + key], seconds)
