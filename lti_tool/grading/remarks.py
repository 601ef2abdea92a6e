"""Marking a question's unreviewed answers again once its examples have changed. One job serves any number of changes.

A score that its student may have seen is replaced only by a sure one that is no lower. Any other result is kept beside
it as a proposal: an unsure one puts the answer in the review queue, and a lower one waits for staff to apply it.
"""

from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

import grader
from lti_tool.attempts import ledger
from lti_tool.database import lock
from lti_tool.grading import features
from lti_tool.grading.marking import columns_for, grade_all
from lti_tool.jobs import background
from lti_tool.jobs.scheduling import Claim
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Attempt, Progress, Question
from lti_tool.tables.teaching import BackgroundJob

if TYPE_CHECKING:
    from grader import Grader

QUEUED_AFTER, OTHERS_AFTER = timedelta(seconds=2), timedelta(seconds=10)
"""How long the examples must have stood still before answers in the review queue are marked, and before the others."""
TEXTS_PER_STEP, ANSWERS_PER_STEP = 4, 20
"""Few, since a student's answer that arrives during a step shares the processor with it."""


def request(db: Session, question: Question) -> None:
    """The question is locked, and its examples have just changed."""
    question.examples_revision, question.taught_at = question.examples_revision + 1, now()
    if not _running(db, question, "remark"):
        background.cancel(db, question, "remark")
        background.add(db, "remark", question.quiz_id, question.current.id)


def step(runtime: Runtime, model: "Grader", claim: Claim[BackgroundJob]) -> bool:
    with runtime.sessions() as db:
        if (job := db.get(BackgroundJob, claim.rows[0].id)) is None:
            return True
        question, pause = job.version.question, timedelta()
        if batch := _next_batch(db, question):
            _mark(runtime, db, model, batch, question.examples_revision)
            job.done += len(batch)
        elif not _left(db, lock(db, question)) and not _running(db, question, "apply"):  # That brings older results.
            job.state = "done"
        else:
            pause = QUEUED_AFTER / 2
        job.total = job.done + _left(db, question)
        if claim.lease.release(db, pause, claims=0):
            db.commit()
    return True


def _running(db: Session, question: Question, kind: str) -> bool:
    job = background.latest(db, question, kind)
    return job is not None and job.state == "running"


def _outdated(question: Question) -> Select:
    """An answer with no result is still to be marked, or crashed the grader."""
    unreviewed = Attempt.staff_score.is_(None), Progress.override.is_(None), Attempt.result.is_not(None)
    query = select(Attempt).join(Progress).where(Progress.question_id == question.id, *unreviewed)
    return query.where(Attempt.examples_revision < question.examples_revision)


def _left(db: Session, question: Question) -> int:
    return db.scalars(select(func.count()).select_from(_outdated(question).subquery())).one()


def _next_batch(db: Session, question: Question) -> list[Attempt]:
    """Of one version, with the copies of each text. The queue comes first, and in it what has waited longest."""
    quiet, queued = now() - (question.taught_at or now()), Progress.review_number == Attempt.number
    if quiet < QUEUED_AFTER:
        return []
    due = _outdated(question) if quiet >= OTHERS_AFTER else _outdated(question).where(queued)
    due = due.order_by(queued.is_not(True), Attempt.examples_revision, Attempt.version_id, Progress.id)
    if not (first := db.scalars(due.limit(TEXTS_PER_STEP)).all()):
        return []
    alike = Attempt.version_id == first[0].version_id, Attempt.text.in_([attempt.text for attempt in first])
    return list(db.scalars(due.where(*alike).limit(ANSWERS_PER_STEP)))


def _mark(runtime: Runtime, db: Session, model: "Grader", batch: list[Attempt], revision: int) -> None:
    """Each keeps its own version: only a regrade brings in an edit. Nothing is locked while the model runs."""
    version = batch[0].version
    if (spec := features.prepare(runtime, model, [version]).get(version)) is None:
        return
    results = grade_all(model, [(spec, attempt.text) for attempt in batch])
    by_stamp = dict(zip((attempt.stamp for attempt in batch), results, strict=True))
    work = ledger.locked(db, Progress.id.in_({attempt.progress_id for attempt in batch}))
    for attempt in (attempt for progress in work for attempt in progress.attempts):
        if result := by_stamp.get(attempt.stamp):
            attempt.examples_revision = revision
            _take_in(attempt, result)
    ledger.record(db, work)


def _take_in(attempt: Attempt, result: grader.Result) -> None:
    shown = attempt.score if attempt.progress.score_shown else None
    if shown is None or (not result.needs_review and (result.score or 0) >= shown):
        adopt(attempt, result)
    else:
        attempt.proposal = result.model_dump(mode="json")


def adopt(attempt: Attempt, result: grader.Result) -> None:
    """A reviewer who has the answer open gives a verdict on each key point, which holds unless the points change."""
    changed = attempt.remarked or attempt.score != result.score
    same_points = [point["text"] for point in ledger.points_of(attempt)] == [point.text for point in result.key_points]
    ledger.assign(attempt, columns_for(result) | {"proposal": None, "remarked": changed}, outdates=not same_points)
