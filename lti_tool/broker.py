"""Wake-ups. The database is the truth, so a message that is lost only leaves its work to the next sweep."""

import logging
import time
import uuid

from celery import Celery
from kombu.exceptions import OperationalError

from lti_tool.settings import Settings

log = logging.getLogger(__name__)

ROUTES = {
    "mark": "grading",
    "api": "grading",
    "grading beat": "grading",
    "background": "grading",
    "drafts": "grading",
    "deliver": "passback",
    "rosters": "passback",
    "cleanup": "passback",
    "passback beat": "passback",
}
"""The queue of each job in `workers.JOBS`."""
QUEUES = tuple(dict.fromkeys(ROUTES.values()))
REST_SECONDS = 5
"""How long to leave a broker alone after it fails, so that it slows one request and not all of them."""


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The in-process broker is global, and one process may hold several installations.
        self._prefix = f"keymark.{uuid.uuid4().hex}" if settings.embedded else "keymark"
        self._sender = self.celery()
        self._resting_until = 0.0

    def name(self, queue: str) -> str:
        return f"{self._prefix}.{queue}"

    def celery(self) -> Celery:
        app = Celery("keymark", set_as_current=False, fixups=[])
        options = (
            {"polling_interval": 0.005}  # The in-process broker polls, by default once a second.
            if self._settings.embedded
            else {"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0}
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
        if time.monotonic() < self._resting_until:
            return
        try:
            self._sender.send_task("keymark.wake", (job,), queue=self.name(ROUTES[job]), ignore_result=True)
        except OperationalError as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            log.warning("The broker is unreachable, so workers will find new work by their sweep: %s", error)

    def connect(self) -> None:
        """Raises kombu's `OperationalError` if the broker does not answer."""
        with self._sender.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)

    def close(self) -> None:
        self._sender.close()
