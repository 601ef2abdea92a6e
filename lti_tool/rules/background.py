"""The job that does staff's chores, a step at a time, in a thread beside the one that marks students' answers.

So no answer queues behind a chore, and while any answer waits no step that needs the model starts. Courses take
turns, and a step is kept only if its lease still stands.
"""

import logging
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from lti_tool.rules import bench, checks, readings, recounts, regrades
from lti_tool.rules.marking import Model, answers_wait
from lti_tool.runtime import Runtime
from lti_tool.tables.quizzes import Quiz
from lti_tool.tables.teaching import Chore
from lti_tool.tasks.lanes import Lanes
from lti_tool.tasks.leases import Lease
from lti_tool.tasks.scheduling import MAX_CLAIMS, FairQueue

if TYPE_CHECKING:
    from grader import Grader

log = logging.getLogger(__name__)

QUEUE = FairQueue(Chore, Chore.state == "running", select(Quiz.course_id).join_from(Chore, Quiz))
MODEL_STEPS = {"check": checks.step, "bench": bench.step, "regrade": regrades.step}
LEASE = timedelta(minutes=2)
"""Long enough for a step that must first read hundreds of examples."""
RETRY = timedelta(seconds=5)
PAUSE_SECONDS = 0.05


def start(runtime: Runtime) -> None:
    with runtime.sessions() as db:
        if not QUEUE.any_due(db):
            return
    runtime.part(Lanes).open("chores", 1, partial(step, runtime, runtime.part(Model).get()))


def step(runtime: Runtime, model: "Grader | None") -> bool:
    """Do one step of one chore, or stand aside for a moment. False when there is nothing to do."""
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
        return QUEUE.claim(runtime, LEASE, Chore.kind.not_in(MODEL_STEPS))
    return QUEUE.claim(runtime, LEASE, Chore.kind == "check") or QUEUE.claim(runtime, LEASE)


def _work(runtime: Runtime, lease: Lease, model: "Grader | None") -> None:
    [chore_id] = lease.ids
    try:
        with runtime.sessions() as db:
            if (chore := db.get(Chore, chore_id)) is None:
                return
            if model and chore.kind in MODEL_STEPS:
                with db.no_autoflush:  # Nothing is written, and so nothing locked, while the model runs.
                    _model_step(runtime, db, chore, model)
                    if lease.release(db, claims=0):
                        db.commit()
            elif lease.release(db, claims=0):  # It changes marks, so it is never given up half done.
                chore.state = "done" if recounts.step(db, chore) else "running"
                db.commit()
                runtime.stopping.wait(PAUSE_SECONDS)  # Lets other writers have SQLite.
    except Exception as error:
        log.error("Chore %s raised %s", chore_id, type(error).__name__)  # Its text may quote an answer.
        with runtime.transaction() as db:
            lease.release(db, RETRY)


def _model_step(runtime: Runtime, db: Session, chore: Chore, model: "Grader") -> None:
    if chore.claims > MAX_CLAIMS:
        log.error("Chore %s (%s) is given up: it raised or killed its worker at every try", chore.id, chore.kind)
        chore.state = "failed"
        if chore.kind == "check":
            chore.version.warnings = [checks.FAILED]
        return
    readings.ensure_stored(runtime, model, chore.version)
    if MODEL_STEPS[chore.kind](db, chore, model):
        chore.state = "done"
