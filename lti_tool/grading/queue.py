"""The one marking queue: students' answers, calls from the API and the editor, and staff's bulk work.

Each is a `Workload`, and `step` gives them all the same rules. Owners take turns. Bulk work stands aside while anyone
waits for a mark. Work that raises is tried again alone, and work that keeps raising, or killing its worker, is given
up. If the model is at fault, nothing is counted against the work.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Generic

from sqlalchemy import func, select, union_all
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

import grader
from lti_tool.grading.model import LazyGrader
from lti_tool.jobs.scheduling import QUICK_COST, Claim, FairQueue, T
from lti_tool.runtime import Runtime
from lti_tool.tables.api import ApiJob
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Attempt

if TYPE_CHECKING:
    from grader import Grader

log = logging.getLogger(__name__)

MAX_CLAIMS = 4
"""Work that has raised, or killed its worker, this many times is given up."""
COST_PER_PLACE = 20
"""For each place in the device's batch. On a CPU that keeps a turn under a second."""
BULK_LEASES = 6
"""A step of bulk work may be many of the longest answers, on a busy machine."""
STAND_ASIDE_SECONDS = 0.2
AWAIT_MODEL = timedelta(seconds=2)


@dataclass(frozen=True)
class Workload(Generic[T]):
    rows: FairQueue[T]
    work: Callable[[Runtime, "Grader", Claim[T]], bool]
    """Uses the model, then saves what it made. True if it left some of the claim to a later turn."""
    give_up: Callable[[Session, T], None]
    bulk: bool = False

    def lanes(self) -> tuple["Workload[T]", "Workload[T]"]:
        """Its quick part and its slow part."""
        rows, quick = self.rows, self.rows.cost <= QUICK_COST
        return (
            replace(self, rows=replace(rows, waiting=rows.waiting & quick)),
            replace(self, rows=replace(rows, waiting=rows.waiting & ~quick)),
        )


def step(runtime: Runtime, workload: Workload) -> bool:
    """Do one batch. False if there is no more to do, or no model to do it with."""
    if not (model := runtime.singleton(LazyGrader).get()):
        return False
    if workload.bulk:
        with runtime.transaction() as db:
            if not workload.rows.any_due(db):
                return False
            costliest = _costliest_waiting(db)
        if costliest is not None:  # A slow answer needs this very lane, so it is not kept waiting by a pause.
            return costliest <= QUICK_COST and not runtime.stopping.wait(STAND_ASIDE_SECONDS)
    claim = _claim(runtime, workload, model)
    return claim is not None and (_work(runtime, workload, model, claim) or claim.more)


def _costliest_waiting(db: Session) -> int | None:
    """None if nobody is waiting for a mark, on a page or through the API."""
    answers = select(Attempt.cost).where(Attempt.state == "pending")
    calls = select(ApiJob.cost).where(~ApiJob.done, ApiJob.expires_at > now())
    return db.scalar(select(func.max(union_all(answers, calls).subquery().c.cost)))


def _claim(runtime: Runtime, workload: Workload[T], model: "Grader") -> Claim[T] | None:
    duration = timedelta(seconds=runtime.settings.marking_lease_seconds)
    if workload.bulk:
        return workload.rows.claim(runtime, BULK_LEASES * duration)
    return workload.rows.claim(runtime, duration, runtime.settings.batch_size, COST_PER_PLACE * model.batch_size)


def _work(runtime: Runtime, workload: Workload[T], model: "Grader", claim: Claim[T]) -> bool:
    table, first = workload.rows.table, claim.rows[0]
    if first.claims >= MAX_CLAIMS:  # It was claimed before, so it is alone.
        log.error("%s %s is given up: it raised or killed its worker at every try", table.__name__, first.id)
        with runtime.transaction() as db:
            if claim.lease.release(db):
                workload.give_up(db, db.get_one(table, first.id))
        return False
    try:
        return workload.work(runtime, model, claim)
    except SQLAlchemyError:
        raise  # The lease lapses, which gives the database time to come back.
    except (
        grader.ModelLoading
    ):  # A batch keeps its claim, which splits it, so that only those that need the model wait.
        alone = len(claim.rows) == 1
        with runtime.transaction() as db:
            claim.lease.release(db, alone * AWAIT_MODEL, claims=table.claims - int(alone))
        return True
    except Exception as error:  # Its text may quote an answer.
        log.error("Work on %s %s raised %s", table.__name__, claim.lease.ids, type(error).__name__)
    blameless = not runtime.singleton(LazyGrader).works()
    with runtime.transaction() as db:
        claim.lease.release(db, claims=table.claims - int(blameless))
    return True
