"""Marking students' answers: a batch at a time, each mark saved with its total. One that cannot be goes to a person."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

import grader
from lti_tool.attempts import ledger
from lti_tool.database import notify
from lti_tool.grading import features, readings
from lti_tool.grading.queue import Workload
from lti_tool.jobs.scheduling import Claim, FairQueue
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt, Progress

if TYPE_CHECKING:
    from grader import Grader


def _mark(runtime: Runtime, model: "Grader", claim: Claim[Attempt]) -> bool:
    versions = list(dict.fromkeys(attempt.version for attempt in claim.rows))
    for version in versions:
        readings.ensure_stored(runtime, model, version)
    specs = features.prepare(runtime, model, versions)
    ready = [attempt for attempt in claim.rows if attempt.version in specs]
    postponed = [attempt.id for attempt in claim.rows if attempt.version not in specs]
    results = grade_all(model, [(specs[attempt.version], attempt.text) for attempt in ready])
    with runtime.transaction() as db:
        if ready:
            _save(db, dict(zip(ready, results, strict=True)))
        if postponed:  # Their question has examples still to be read.
            replace(claim.lease, ids=postponed).release(db, claims=Attempt.claims - 1)
    return bool(postponed)


def _save(db: Session, results: Mapping[Attempt, grader.Result | None]) -> None:
    work = ledger.locked_without_attempts(db, {attempt.progress_id for attempt in results})
    columns = {
        each.id: columns_for(result) | {"marked_at": now(), "examples_revision": each.version.examples_revision}
        for each, result in results.items()
    }
    ledger.assign_pending(db, columns)
    ledger.record(db, work)
    notify(db, *map(signal_for, results))


_ROWS = FairQueue(
    Attempt,
    Attempt.state == "pending",
    select(Link.course_id).select_from(Attempt).join(Progress).join(Link),
    cost=Attempt.cost,
    loading=[joinedload(Attempt.version, innerjoin=True).undefer_group("examples")],
)
QUICK, SLOW = Workload(_ROWS, _mark, give_up=lambda db, attempt: _save(db, {attempt: None})).lanes()


def signal_for(attempt: Attempt) -> str:
    """What `Broker.wait` takes, to wait for its mark."""
    return f"attempt.{attempt.id}"


def ahead_of(db: Session, attempt: Attempt, course_id: int, batch_size: int) -> int:
    """About how many answers go before this one: its course's earlier ones, and other courses' turns meanwhile."""
    others = _ROWS.owners.where(_ROWS.waiting, (Link.course_id != course_id) | (Attempt.id < attempt.id))
    waiting: dict[int, int] = dict(db.execute(others.add_columns(func.count()).group_by(Link.course_id)).all())
    turns = waiting.get(course_id, 0) // batch_size + 1
    return sum(min(count, turns * batch_size) for count in waiting.values())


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
