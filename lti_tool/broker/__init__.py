"""Wake-ups for workers, and signals for the requests that wait on them.

The database is the truth, so a message that is lost only leaves its work to the next sweep, or its result to the next
look.
"""

import logging
import time
import uuid
from collections.abc import Callable, Sequence

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from lti_tool.broker.signals import LocalSignals, RedisSignals
from lti_tool.settings import Settings

log = logging.getLogger(__name__)

LANES = {
    "grading": ("mark", "api", "grading beat"),
    "grading.slow": ("mark slow", "api slow", "background", "drafts", "abandoned calls"),
    "passback": ("deliver", "rosters", "cleanup", "passback beat"),
}
"""Celery's queues, each with its jobs from `workers.JOBS`."""
QUEUES = {"grading": ("grading", "grading.slow"), "passback": ("passback",)}
"""What `keymark worker --queue` names, each with its lanes. Those of one queue share a process, and so a model."""
_ROUTES = {job: lane for lane, jobs in LANES.items() for job in jobs}
REST_SECONDS = 5
"""How long to leave a broker alone after it fails, so that it slows one request and not all of them."""


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The in-process broker is global, and one process may hold several installations.
        self._prefix = f"keymark.{uuid.uuid4().hex}" if settings.embedded else "keymark"
        self._sender = self.celery()
        self._signals = LocalSignals() if settings.embedded else RedisSignals(self._sender)
        self._resting_until = 0.0

    def name(self, lane: str) -> str:
        return f"{self._prefix}.{lane}"

    def celery(self, lane: str = "") -> Celery:
        app = Celery("keymark", set_as_current=False, fixups=[])
        options = (
            # The in-process broker polls, by default once a second.
            {"polling_interval": 0.005 if lane == "grading" else 0.05}
            if self._settings.embedded
            # A lost wake-up is harmless, so none is kept until it has been acknowledged.
            else {"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0, "ack_emulation": False}
        )
        app.conf.update(
            broker_url=self._settings.broker_url or "memory://localhost/",
            broker_transport_options=options,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
        )
        return app

    def wake(self, job: str) -> None:
        self._tried(
            lambda: self._sender.send_task("keymark.wake", (job,), queue=self.name(_ROUTES[job]), ignore_result=True)
        )

    def notify(self, keys: Sequence[str]) -> None:
        self._tried(lambda: self._signals.send(keys))

    def wait(self, key: str, seconds: float) -> None:
        """Until `key` is notified, for a second at most, since the broker's socket gives up after two."""
        if not self._tried(lambda: self._signals.wait(key, seconds)):
            time.sleep(seconds)

    def _tried(self, call: Callable[[], object]) -> bool:
        if time.monotonic() < self._resting_until:
            return False
        try:
            call()
        except (OperationalError, RedisError) as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            log.warning("The broker is unreachable, so workers will find new work by their sweep: %s", error)
            return False
        return True

    def connect(self) -> None:
        """Raises kombu's `OperationalError` if the broker does not answer."""
        with self._sender.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)

    def close(self) -> None:
        self._sender.close()
