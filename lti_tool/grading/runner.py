"""The job that does staff's jobs, a step at a time, in a thread beside the one that marks students' answers.

So no answer queues behind a job, and while any answer waits no step that needs the model starts. Courses take
turns, and a step is kept only if its lease still stands.
"""

import logging
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from lti_tool.grading import bench, checks, features, readings, recounts, regrades
from lti_tool.grading.marking import answers_wait
from lti_tool.grading.model import LazyGrader
from lti_tool.jobs.leases import Lease
from lti_tool.jobs.pools import KeyedThreadPool
from lti_tool.jobs.scheduling import MAX_CLAIMS, FairQueue
from lti_tool.runtime import Runtime
from lti_tool.tables.quizzes import Quiz
from lti_tool.tables.teaching import BackgroundJob

if TYPE_CHECKING:
    from grader import Grader

log = logging.getLogger(__name__)

QUEUE = FairQueue(
    BackgroundJob, BackgroundJob.state == "running", select(Quiz.course_id).join_from(BackgroundJob, Quiz)
)
MODEL_STEPS = {"check": checks.step, "bench": bench.step, "regrade": regrades.step}
LEASE = timedelta(minutes=2)
"""Long enough for a step on the longest answers and rubric, on a busy machine."""
RETRY = timedelta(seconds=5)
PAUSE_SECONDS = 0.05


def start(runtime: Runtime) -> None:
    with runtime.sessions() as db:
        if not QUEUE.any_due(db):
            return
    runtime.singleton(KeyedThreadPool).open(
        "background", 1, partial(step, runtime, runtime.singleton(LazyGrader).get())
    )


def step(runtime: Runtime, model: "Grader | None") -> bool:
    """Do one step of one job, or stand aside for a moment. False when there is nothing to do."""
    with runtime.sessions() as db:
        busy = model is not None and answers_wait(db)
        deferred = busy and QUEUE.any_due(db)
    if lease := _claim(runtime, with_model=model is not None and not busy):
        _work(runtime, lease, model)
    elif deferred:
        runtime.stopping.wait(PAUSE_SECONDS)
    return lease is not None or deferred


def _claim(runtime: Runtime, with_model: bool) -> Lease | None:
    """Checks come first, since someone who has just saved a question is waiting for one."""
    if not with_model:
        return QUEUE.claim(runtime, LEASE, BackgroundJob.kind.not_in(MODEL_STEPS))
    return QUEUE.claim(runtime, LEASE, BackgroundJob.kind == "check") or QUEUE.claim(runtime, LEASE)


def _work(runtime: Runtime, lease: Lease, model: "Grader | None") -> None:
    [job_id] = lease.ids
    try:
        with runtime.sessions() as db:
            if (job := db.get(BackgroundJob, job_id)) is None:
                return
            if model and job.kind in MODEL_STEPS:
                with db.no_autoflush:  # Nothing is written, and so nothing locked, while the model runs.
                    _model_step(runtime, db, job, model)
                    if lease.release(db, claims=0):
                        db.commit()
            elif lease.release(db, claims=0):  # It changes marks, so it is never given up half done.
                job.state = "done" if recounts.step(db, job) else "running"
                db.commit()
                runtime.stopping.wait(PAUSE_SECONDS)  # Lets other writers have SQLite.
    except Exception as error:
        log.error("Job %s raised %s", job_id, type(error).__name__)  # Its text may quote an answer.
        with runtime.transaction() as db:
            lease.release(db, RETRY)


def _model_step(runtime: Runtime, db: Session, job: BackgroundJob, model: "Grader") -> None:
    if job.claims > MAX_CLAIMS:
        log.error("Job %s (%s) is given up: it raised or killed its worker at every try", job.id, job.kind)
        job.state = "failed"
        if job.kind == "check":
            job.version.warnings = [checks.FAILED]
        return
    readings.ensure_stored(runtime, model, job.version)
    ready = job.kind == "check" or features.prepare(runtime, model, [job.version])  # A check uses no examples.
    if ready and MODEL_STEPS[job.kind](db, job, model):
        job.state = "done"
