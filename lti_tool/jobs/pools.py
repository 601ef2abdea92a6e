"""Threads for calls to an LMS. Each LMS has threads of its own, so a slow one holds up no other."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable

from lti_tool.runtime import Runtime

log = logging.getLogger(__name__)


class KeyedThreadPool:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._threads: dict[Hashable, set[threading.Thread]] = defaultdict(set)
        self._lock = threading.Lock()

    def open(self, key: Hashable, limit: int, step: Callable[[], bool]) -> None:
        """Repeat `step` in a new thread until it returns False, unless `key` already has `limit` such threads."""
        with self._lock:
            if len(self._threads[key]) < limit:
                thread = threading.Thread(target=self._run, args=(key, step), name=str(key), daemon=True)
                thread.start()
                self._threads[key].add(thread)

    def join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self._lock:
            threads = set().union(*self._threads.values())
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _run(self, key: Hashable, step: Callable[[], bool]) -> None:
        try:
            while not self._runtime.stopping.is_set() and step():
                pass
        except Exception:
            log.exception("Work on %s stopped, and will resume at the next sweep", key)
        finally:
            with self._lock:
                self._threads[key].discard(threading.current_thread())
