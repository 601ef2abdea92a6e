"""Which web threads serve a request. Those that wait for a grading worker have their own, so no launch is behind them.

Calls beyond those threads are queued and not refused, since to the Moodle plugin a refusal is an outage.
"""

import json
import re
from typing import Any

from waitress.task import ThreadedTaskDispatcher

MAX_QUEUED_CALLS = 400
"""Each holds a connection, and pages need the rest."""
_API = re.compile(r"/+api/")
_EDITOR = re.compile(r"/+s/[^/]+/quizzes/(propose|trial)$")


class Dispatcher:
    """Takes the place of waitress's own dispatcher, which goes on serving the pages."""

    def __init__(self, pages: ThreadedTaskDispatcher, threads: int) -> None:
        self._pages, self._api, self._editor = pages, ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        self._api.set_thread_count(threads)
        self._editor.set_thread_count(threads // 4)

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        path = "" if request.error else request.path  # One that could not be parsed may have none.
        pool = self._api if _API.match(path) else self._editor if _EDITOR.match(path) else self._pages
        if pool is not self._pages and len(pool.queue) >= MAX_QUEUED_CALLS:
            pool, request.error = self._pages, _Overloaded()
        pool.add_task(channel)

    def shutdown(self) -> None:
        for pool in (self._pages, self._api, self._editor):
            pool.shutdown()


class _Overloaded:
    """Waitress sends a request's `error` without calling the application."""

    def to_response(self, _ident: str) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"error": "Too many calls are waiting for the grader. Send this one again later."})
        return "503 Service Unavailable", [("Content-Type", "application/json"), ("Retry-After", "5")], body.encode()
