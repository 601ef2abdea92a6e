"""Doing staff's background jobs, a step at a time. Courses take turns, and a step is kept only if its lease stands."""

from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from lti_tool.grading import bench, checks, features, queue, readings, recounts, regrades, remarks
from lti_tool.jobs.scheduling import Claim, FairQueue
from lti_tool.runtime import Runtime
from lti_tool.tables.quizzes import Quiz
from lti_tool.tables.teaching import BackgroundJob

if TYPE_CHECKING:
    from grader import Grader

MODEL_STEPS = {"check": checks.step, "bench": bench.step, "regrade": regrades.preview_step}
PAUSE_SECONDS = 0.05


def step(runtime: Runtime) -> bool:
    """False when there is nothing to do. What someone is waiting for comes first, and the quick checks before all."""
    recounted = _recount(runtime)
    return any(queue.step(runtime, workload) for workload in (_CHECKS, _WITH_MODEL, _REMARKS)) or recounted


def _recount(runtime: Runtime) -> bool:
    """Such a job needs no model. It changes marks, so it is never given up half done."""
    if not (claim := _WITHOUT_MODEL.claim(runtime, timedelta(seconds=runtime.settings.marking_lease_seconds))):
        return False
    with runtime.transaction() as db:
        if claim.lease.release(db, claims=0):
            job = db.get_one(BackgroundJob, claim.rows[0].id)
            if (regrades.apply_step if job.kind == "apply" else recounts.step)(db, job):
                job.state = "done"
    runtime.stopping.wait(PAUSE_SECONDS)  # Lets other writers have SQLite.
    return True


def _work(runtime: Runtime, model: "Grader", claim: Claim[BackgroundJob]) -> bool:
    with runtime.sessions() as db, db.no_autoflush:  # Nothing is written, and so nothing locked, while the model runs.
        if job := db.get(BackgroundJob, claim.rows[0].id):
            if _ready(runtime, model, job) and MODEL_STEPS[job.kind](db, job, model):
                job.state = "done"
            if claim.lease.release(db, claims=0):
                db.commit()
    return True


def _ready(runtime: Runtime, model: "Grader", job: BackgroundJob) -> bool:
    readings.ensure_stored(runtime, model, job.version)
    if job.mend:  # The stored features are left to the rubric that students are marked by.
        return model.prepare(job.taught_spec, seconds=features.STEP_SECONDS)
    return job.kind == "check" or bool(features.prepare(runtime, model, [job.version]))  # A check uses no examples.


def _give_up(_: Session, job: BackgroundJob) -> None:
    job.state = "failed"
    if job.kind == "check":
        job.version.warnings = [checks.FAILED]


def _running(kinds: ColumnElement[bool]) -> FairQueue[BackgroundJob]:
    courses = select(Quiz.course_id).join_from(BackgroundJob, Quiz)
    return FairQueue(BackgroundJob, (BackgroundJob.state == "running") & kinds, courses)


_CHECKS = queue.Workload(_running(BackgroundJob.kind == "check"), _work, _give_up, bulk=True)
_WITH_MODEL = queue.Workload(_running(BackgroundJob.kind.in_(MODEL_STEPS)), _work, _give_up, bulk=True)
_REMARKS = queue.Workload(_running(BackgroundJob.kind == "remark"), remarks.step, _give_up, bulk=True)
_WITHOUT_MODEL = _running(BackgroundJob.kind.not_in([*MODEL_STEPS, "remark"]))
