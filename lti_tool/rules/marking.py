"""The grading job: claim a batch of waiting answers, mark it, and save the marks with their totals.

A claim only moves an attempt's `due_at` ahead, so the work of a killed worker comes due again by itself. An answer
that has been claimed before is marked alone, which singles out one that crashes the model or kills its process.
"""

import logging
import time
from collections import defaultdict
from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, joinedload

import grader
from lti_tool.database import changed
from lti_tool.rules import totals
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt

if TYPE_CHECKING:
    from grader import Grader

log = logging.getLogger(__name__)

MAX_CLAIMS = 4
"""After this many, an answer goes to a person."""
BATCH_CHARS = 10_000
"""Keeps a batch of long answers well inside its lease."""
RELOAD_SECONDS = 15
_KNOWN_GOOD = {"question": "Why does ice float?", "references": ["It is less dense than water."]}


class Model:
    """This process's grader: `runtime.part(Model).get()`. Only jobs on the grading queue may use it."""

    def __init__(self, runtime: Runtime) -> None:
        self._settings = runtime.settings
        self._grader: Grader | None = None
        self._next_load = 0.0

    def get(self) -> "Grader | None":
        """None while it cannot be loaded."""
        if self._grader is None and time.monotonic() >= self._next_load:
            try:
                self._grader = grader.Grader.load(self._settings.model_dir, self._settings.device)
                log.info("The grader is ready (model %s)", self._grader.version)
            except Exception:
                log.exception("The grader could not be loaded, so answers will wait")
                self._next_load = time.monotonic() + RELOAD_SECONDS
        return self._grader

    def works(self) -> bool:
        """Tells a bad answer from a broken model, which is dropped and loaded again later."""
        try:
            if self._grader and self._grader.grade(_KNOWN_GOOD, ["It is lighter."]):
                return True
        except Exception:
            log.exception("The grader fails on every answer, so answers will wait")
        self._grader, self._next_load = None, time.monotonic() + RELOAD_SECONDS
        return False


def mark_waiting(runtime: Runtime) -> bool:
    """Mark one batch. False if there was none, or no model to mark it with."""
    model = runtime.part(Model)
    if not (loaded := model.get()) or not (batch := _claim(runtime)):
        return False
    results = _grade(loaded, batch)
    failed = [attempt.id for attempt in batch if attempt.id not in results]
    blameless = bool(failed) and not model.works()
    with runtime.transaction() as db:
        if failed:
            retry = update(Attempt).where(Attempt.id.in_(failed), Attempt.state == "pending")
            changed(db, retry.values(due_at=now(), claims=Attempt.claims - int(blameless)))
        _save(db, batch, results)
    return True


def _claim(runtime: Runtime) -> list[Attempt]:
    due = Attempt.state == "pending", Attempt.due_at <= now()
    waiting = select(Attempt.id, Attempt.claims, func.length(Attempt.text)).where(*due).order_by(Attempt.due_at)
    lease = now() + timedelta(seconds=runtime.settings.marking_lease_seconds)
    with runtime.transaction() as db:
        chosen: list[int] = []
        size = 0
        for attempt_id, claims, length in db.execute(
            waiting.limit(runtime.settings.batch_size).with_for_update(skip_locked=True, key_share=True)
        ).all():
            if chosen and (claims or size + length > BATCH_CHARS):
                break
            chosen.append(attempt_id)
            size += length
            if claims:
                break
        if not chosen:
            return []
        claim = update(Attempt).where(Attempt.id.in_(chosen), *due).values(due_at=lease, claims=Attempt.claims + 1)
        won = db.scalars(claim.returning(Attempt.id)).all()
    related = joinedload(Attempt.version), joinedload(Attempt.progress).raiseload("*")
    with runtime.sessions() as db:
        return list(db.scalars(select(Attempt).where(Attempt.id.in_(won)).options(*related)))


def _grade(model: "Grader", batch: list[Attempt]) -> dict[int, grader.Result | None]:
    """By attempt id. An attempt that failed is left out, and one that has failed too often gets None."""
    results: dict[int, grader.Result | None] = {}
    by_version = defaultdict(list)
    for attempt in batch:
        if attempt.claims > MAX_CLAIMS:
            results[attempt.id] = None
        else:
            by_version[attempt.version].append(attempt)
    for version, attempts in by_version.items():
        ids = [attempt.id for attempt in attempts]
        try:
            results |= zip(ids, model.grade(version.rubric, [attempt.text for attempt in attempts]), strict=True)
        except Exception as error:
            log.error("Marking attempts %s raised %s", ids, type(error).__name__)  # Its text may quote an answer.
    return results


def _save(db: Session, batch: list[Attempt], results: dict[int, grader.Result | None]) -> None:
    people = set()
    for attempt in sorted((each for each in batch if each.id in results), key=lambda each: each.id):
        result = results[attempt.id]
        score = result.score if result else None
        mark = update(Attempt).filter_by(id=attempt.id, state="pending")  # So a slow worker cannot mark it again.
        values = {
            "state": "unmarkable" if score is None else "marked",
            "score": score,
            "needs_review": result.needs_review if result else True,
            "result": result and result.model_dump(mode="json"),
            "marked_at": now(),
        }
        if changed(db, mark.values(values)):
            people.add((attempt.progress.link_id, attempt.progress.person_id))
    for link_id, person_id in sorted(people):
        totals.post(db, db.get_one(Link, link_id), person_id)
