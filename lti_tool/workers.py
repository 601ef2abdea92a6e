"""Celery workers, in threads, whether inside `keymark serve` or `keymark worker`.

Nothing forks, since CUDA does not survive it. Each lane has a Celery worker that answers wake-ups and a sweep that
runs the same jobs on a timer. The sweep does not go through the broker, so work goes on while that is down.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Self

from celery.exceptions import WorkerShutdown

from lti_tool.admin import cleanup
from lti_tool.authoring import library
from lti_tool.broker import LANES, QUEUES
from lti_tool.grading import marking, queue, rpc, runner
from lti_tool.jobs.pools import KeyedThreadPool
from lti_tool.launch import rosters
from lti_tool.operations import heartbeats
from lti_tool.passback import dispatch
from lti_tool.runtime import Runtime

log = logging.getLogger(__name__)

JOBS: dict[str, Callable[[Runtime], bool | None]] = {
    "mark": partial(queue.step, workload=marking.QUICK),
    "mark slow": partial(queue.step, workload=marking.SLOW),
    "api": partial(queue.step, workload=rpc.QUICK),
    "api slow": partial(queue.step, workload=rpc.SLOW),
    "abandoned calls": rpc.drop_abandoned,
    "grading beat": heartbeats.grading,
    "background": runner.step,
    "drafts": partial(queue.step, workload=library.UNREAD),
    "deliver": dispatch.deliver_due,
    "rosters": rosters.read_due,
    "cleanup": cleanup.clean_up,
    "passback beat": heartbeats.passback,
}
"""A job finds its own work in the database, does one batch, and returns True if there may be more.

So running one twice or needlessly is harmless. A lane's jobs run one at a time in a process. Passback jobs must
return at once, and call an LMS in the `KeyedThreadPool`.
"""
STOP_SECONDS = 15


class Workers:
    def __init__(self, runtime: Runtime, queues: Sequence[str] = ()) -> None:
        self.queues = list(dict.fromkeys(queues or QUEUES))
        self._runtime = runtime
        self._workers = [_LaneWorker(runtime, lane) for name in self.queues for lane in QUEUES[name]]

    def start(self) -> Self:
        for worker in self._workers:
            worker.start()
        return self

    def stop(self) -> None:
        """Finish the work in hand and take no more."""
        self._runtime.stopping.set()
        for worker in self._workers:
            worker.stop()
        self._runtime.singleton(KeyedThreadPool).join(STOP_SECONDS)

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop()


class _LaneWorker:
    def __init__(self, runtime: Runtime, lane: str) -> None:
        self._runtime = runtime
        self._lane = lane
        self._jobs = LANES[lane]
        self._busy = threading.Lock()
        app = runtime.broker.celery(lane)

        @app.task(name="keymark.wake", shared=False)
        def wake(job: str) -> None:
            self._work([job])

        self._celery = app.WorkController(
            hostname=f"{lane}@keymark",
            queues=[runtime.broker.name(lane)],
            pool_cls="solo",
            concurrency=1,
            use_eventloop=False,  # Celery has one event loop per process, and this may not be its only worker.
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )

    def start(self) -> None:
        threading.Thread(target=self._consume, name=self._lane, daemon=True).start()
        threading.Thread(target=self._sweep, name=f"{self._lane} sweep", daemon=True).start()

    def stop(self) -> None:
        self._celery.consumer.call_soon(_shut_down)
        if self._busy.acquire(timeout=STOP_SECONDS):
            self._busy.release()

    def _consume(self) -> None:
        self._celery.app.set_current()  # Celery looks a task up in its thread's current app.
        self._celery.start()

    def _sweep(self) -> None:
        self._work(self._jobs)
        while not self._runtime.stopping.wait(self._runtime.settings.sweep_seconds):
            self._work(self._jobs)

    def _work(self, jobs: Iterable[str]) -> None:
        """While one job has more to do, every job of the lane gets a turn between its batches."""
        with self._busy:
            while sum(map(self._run, jobs)):
                jobs = self._jobs

    def _run(self, job: str) -> bool:
        try:
            return not self._runtime.stopping.is_set() and bool(JOBS[job](self._runtime))
        except Exception:
            log.exception("The %s job failed, and will run again at the next sweep", job)
            return False


def _shut_down() -> None:
    raise WorkerShutdown
