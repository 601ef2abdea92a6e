"""The grading job: claim a batch of waiting answers, mark it, and save the marks with their totals.

Courses take turns. An answer that keeps crashing the model, or killing its worker, goes to a person.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

import grader
from lti_tool.attempts import ledger
from lti_tool.grading import features, readings
from lti_tool.grading.model import LazyGrader
from lti_tool.jobs.leases import Lease
from lti_tool.jobs.scheduling import MAX_CLAIMS, FairQueue
from lti_tool.runtime import Runtime
from lti_tool.tables.api import ApiJob
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt, Progress, Question, QuestionVersion

if TYPE_CHECKING:
    from grader import Grader

log = logging.getLogger(__name__)

QUEUE = FairQueue(
    Attempt,
    Attempt.state == "pending",
    select(Link.course_id).select_from(Attempt).join(Progress).join(Link),
    chars=func.length(Attempt.text),
)


def mark_waiting(runtime: Runtime) -> bool:
    """Mark one batch. False if there was none, or no model to mark it with."""
    model = runtime.singleton(LazyGrader)
    if not (loaded := model.get()) or not (lease := _claim(runtime)):
        return False
    batch = _load(runtime, lease)
    results, postponed = _grade(runtime, loaded, batch)
    failed = [attempt.id for attempt in batch if attempt.id not in results and attempt.id not in postponed]
    blameless = bool(failed) and not model.works()
    with runtime.transaction() as db:
        _save(db, batch, results)
        if failed:
            replace(lease, ids=failed).release(db, claims=Attempt.claims - int(blameless))
        if postponed:
            replace(lease, ids=postponed).release(db, claims=Attempt.claims - 1)
    return True


def answers_wait(db: Session) -> bool:
    """Whether anyone is waiting for a mark, on a page or through the API. Bulk work stands aside while they are."""
    calls = select(ApiJob.id).where(~ApiJob.done, ApiJob.expires_at > now())
    return any(db.scalar(query.limit(1)) for query in (select(Attempt.id).where(QUEUE.waiting), calls))


def ahead_of(db: Session, attempt: Attempt, course_id: int, batch_size: int) -> int:
    """About how many answers go before this one: its course's earlier ones, and other courses' turns meanwhile."""
    others = QUEUE.owners.where(QUEUE.waiting, (Link.course_id != course_id) | (Attempt.id < attempt.id))
    waiting: dict[int, int] = dict(db.execute(others.add_columns(func.count()).group_by(Link.course_id)).all())
    turns = waiting.get(course_id, 0) // batch_size + 1
    return sum(min(count, turns * batch_size) for count in waiting.values())


def _claim(runtime: Runtime) -> Lease | None:
    settings = runtime.settings
    return QUEUE.claim(runtime, timedelta(seconds=settings.marking_lease_seconds), limit=settings.batch_size)


def _load(runtime: Runtime, lease: Lease) -> list[Attempt]:
    question = joinedload(Attempt.version).joinedload(QuestionVersion.question)
    related = question.raiseload(Question.versions), question.selectinload(Question.examples)
    with runtime.sessions() as db:
        return list(db.scalars(select(Attempt).where(Attempt.id.in_(lease.ids)).options(*related)))


def _grade(
    runtime: Runtime, model: "Grader", batch: list[Attempt]
) -> tuple[dict[int, grader.Result | None], list[int]]:
    """Results by attempt id, and the ids of those whose question has examples still to be read.

    An attempt that failed is in neither, and one that has failed too often gets None.
    """
    results: dict[int, grader.Result | None] = {each.id: None for each in batch if each.claims > MAX_CLAIMS}
    live = [each for each in batch if each.id not in results]
    try:
        versions = list(dict.fromkeys(each.version for each in live))
        for version in versions:
            readings.ensure_stored(runtime, model, version)
        specs = features.prepare(runtime, model, versions)
        ready = {each.id: (specs[each.version], each.text) for each in live if each.version in specs}
        results |= zip(ready, grade_all(model, list(ready.values())), strict=True)
    except Exception as error:  # Its text may quote an answer.
        log.error("Marking attempts %s raised %s", [each.id for each in live], type(error).__name__)
        return results, []
    return results, [each.id for each in live if each.id not in results]


def grade_all(model: "Grader", pairs: Sequence[tuple[grader.Question, str]]) -> list[grader.Result]:
    """The same answer to the same question is marked once."""
    distinct = {(id(question), text): (question, text) for question, text in pairs}
    results = dict(zip(distinct, model.grade_many(distinct.values()), strict=True))
    return [results[id(question), text] for question, text in pairs]


def columns_for(result: grader.Result | None) -> dict[str, Any]:
    """What an attempt holds once it has this result."""
    score = result.score if result else None
    return {
        "state": "unmarkable" if score is None else "marked",
        "score": score,
        "needs_review": result.needs_review if result else True,
        "result": result and result.model_dump(mode="json"),
    }


def _save(db: Session, batch: list[Attempt], results: dict[int, grader.Result | None]) -> None:
    # By stamp and state, so that a slow worker can neither mark an answer again nor mark one that replaced it.
    marked = {attempt.stamp: results[attempt.id] for attempt in batch if attempt.id in results}
    work = ledger.locked(db, Progress.id.in_({attempt.progress_id for attempt in batch}))
    for attempt in (attempt for progress in work for attempt in progress.attempts):
        if attempt.state == "pending" and attempt.stamp in marked:
            ledger.assign(attempt, columns_for(marked[attempt.stamp]) | {"marked_at": now()})
    ledger.record(db, work)
