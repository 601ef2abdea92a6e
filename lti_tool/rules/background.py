"""The job that does staff's chores, a step at a time, in a thread beside the one that marks students' answers.

So no answer queues behind a chore, and while any answer waits no step that needs the model starts. A claim moves a
chore's `due_at` ahead, as for an attempt, and a step is kept only if its claim still stands.
"""

import logging
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from lti_tool.database import changed
from lti_tool.rules import bench, checks, readings, recounts, regrades
from lti_tool.rules.marking import MAX_CLAIMS, Model
from lti_tool.runtime import Runtime
from lti_tool.tables.api import ApiJob
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Attempt
from lti_tool.tables.teaching import Chore
from lti_tool.tasks.lanes import Lanes

if TYPE_CHECKING:
    from grader import Grader

log = logging.getLogger(__name__)

MODEL_STEPS = {"check": checks.step, "bench": bench.step, "regrade": regrades.step}
LEASE = timedelta(minutes=2)
"""Long enough for a step that must first read hundreds of examples."""
RETRY = timedelta(seconds=5)
PAUSE_SECONDS = 0.05


def start(runtime: Runtime) -> None:
    with runtime.sessions() as db:
        if not _next(db, with_model=True):
            return
    runtime.part(Lanes).open("chores", 1, partial(step, runtime, runtime.part(Model).get()))


def step(runtime: Runtime, model: "Grader | None") -> bool:
    """Do one step of one chore, or stand aside for a moment. False when there is nothing to do."""
    with runtime.transaction() as db:
        busy = model is not None and _answers_wait(db)
        chore = _next(db, with_model=model is not None and not busy)
        more = chore is not None or (busy and _next(db, with_model=True) is not None)
        claim = chore and _claim(db, chore)
    if claim:
        _work(runtime, claim, model)
    if more and not (claim and claim.kind in MODEL_STEPS):
        runtime.stopping.wait(PAUSE_SECONDS)  # Also lets other writers have SQLite.
    return more


def _answers_wait(db: Session) -> bool:
    calls = select(ApiJob.id).where(~ApiJob.done, ApiJob.expires_at > now())
    return any(db.scalar(query.limit(1)) for query in (select(Attempt.id).filter_by(state="pending"), calls))


def _next(db: Session, with_model: bool) -> Chore | None:
    """Chores take turns, except that someone who has just saved a question is waiting for its check."""
    due = select(Chore).where(Chore.state == "running", Chore.due_at <= now())
    due = due if with_model else due.where(Chore.kind.not_in(MODEL_STEPS))
    return db.scalar(due.order_by(Chore.kind != "check", Chore.due_at).limit(1))


def _claim(db: Session, chore: Chore) -> Chore | None:
    db.expunge(chore)
    unclaimed = update(Chore).filter_by(id=chore.id, due_at=chore.due_at)
    chore.due_at, chore.claims = now() + LEASE, chore.claims + 1
    return chore if changed(db, unclaimed.values(due_at=chore.due_at, claims=chore.claims)) else None


def _work(runtime: Runtime, claim: Chore, model: "Grader | None") -> None:
    still_ours = update(Chore).filter_by(id=claim.id, due_at=claim.due_at)
    try:
        with runtime.sessions() as db:
            if (chore := db.get(Chore, claim.id)) is None:
                return
            if model and chore.kind in MODEL_STEPS:
                readings.ensure_stored(runtime, model, chore.version)
                with db.no_autoflush:  # Nothing is written, and so nothing locked, while the model runs.
                    finished = MODEL_STEPS[chore.kind](db, chore, model)
                    kept = changed(db, still_ours.values(claims=0))
            else:
                kept = changed(db, still_ours.values(claims=0))
                finished = bool(kept) and recounts.step(db, chore)
            if kept:
                chore.state, chore.due_at = "done" if finished else "running", now()
                db.commit()
    except Exception as error:
        log.error("Chore %s (%s) raised %s", claim.id, claim.kind, type(error).__name__)  # It may quote an answer.
        # One that changes marks is never abandoned half done.
        failed = claim.kind in MODEL_STEPS and claim.claims >= MAX_CLAIMS
        with runtime.transaction() as db:
            changed(db, still_ours.values(due_at=now() + RETRY, state="failed" if failed else "running"))
