"""Taking one answer to the grading workers and waiting for its result.

Nothing outlasts the call. The caller holds the answer, so after a failure it asks again.
"""

import base64
import hmac
import json
import threading
import time
from datetime import timedelta
from functools import cache
from typing import Any, Literal, NamedTuple

from cryptography.fernet import Fernet
from pydantic_core import to_jsonable_python
from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

import grader
from lti_tool.database import execute_rowcount, notify, wake
from lti_tool.errors import Refused
from lti_tool.grading.marking import grade_all
from lti_tool.grading.queue import Workload
from lti_tool.jobs.scheduling import Claim, FairQueue, cost_of, job_for
from lti_tool.runtime import Runtime
from lti_tool.tables.api import ApiJob
from lti_tool.tables.base import UtcTime, now

Method = Literal["grade", "propose", "align"]
LOOK_SECONDS = 0.25
"""Between looks for the result, in case its signal is lost."""
UNAVAILABLE = "No grading worker answered in time. The answer was not kept: send it again later."


class _CircuitBreaker:
    """After a timeout, one call at a time waits and the rest are refused, so that queued calls fail promptly."""

    def __init__(self, _: Runtime) -> None:
        self.stalled = False
        self.probe = threading.Lock()


class RpcResult(NamedTuple):
    question: grader.Question
    """The one that was sent, with its model answers read."""
    value: Any
    """What the method returned, as JSON."""


def call(runtime: Runtime, caller: str, method: Method, question: grader.Question, text: str = "") -> RpcResult:
    """Calls that method of a worker's `Grader`. Callers take turns."""
    stall = runtime.singleton(_CircuitBreaker)
    probing = stall.stalled
    if probing and not stall.probe.acquire(blocking=False):
        raise Refused(UNAVAILABLE, 503)
    try:
        job = _run(runtime, caller, method, question, text)
        stall.stalled = job is None
    finally:
        if probing:
            stall.probe.release()
    if job is None:
        raise Refused(UNAVAILABLE, 503)
    if job.result is None:
        raise Refused("The grader failed on this answer, so a person must mark it.", 422)
    derived = [grader.Rubric.model_validate(each) for each in job.result["derived"]]
    return RpcResult(question.model_copy(update={"derived": derived}), job.result["value"])


def _run(runtime: Runtime, caller: str, method: Method, question: grader.Question, text: str) -> ApiJob | None:
    """The finished job, or None after a timeout."""
    sealed = _cipher(runtime).encrypt(json.dumps([method, question.model_dump_json(), text]).encode()).decode()
    seconds = runtime.settings.api_wait_seconds
    job = ApiJob(
        sealed=sealed, caller=caller, cost=cost_of(question, text), expires_at=now() + timedelta(seconds=seconds)
    )
    with runtime.transaction() as db:
        db.add(job)
        wake(db, job_for("api", job.cost))
    try:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not runtime.stopping.is_set():
            runtime.broker.wait(_signal_for(job), LOOK_SECONDS)
            with runtime.transaction() as db:
                if finished := db.scalar(select(ApiJob).filter_by(id=job.id, done=True)):
                    return finished
        return None
    finally:
        with runtime.transaction() as db:
            execute_rowcount(db, delete(ApiJob).filter_by(id=job.id))


def _signal_for(job: ApiJob) -> str:
    return f"call.{job.id}"


def _answer(runtime: Runtime, model: "grader.Grader", claim: Claim[ApiJob]) -> bool:
    """The worker's side."""
    read = cache(lambda sent: model.read(grader.Question.model_validate_json(sent)))
    opened = {job: json.loads(_cipher(runtime).decrypt(job.sealed)) for job in claim.rows}
    to_grade = {job: (read(sent), text) for job, (method, sent, text) in opened.items() if method == "grade"}
    values: dict[ApiJob, Any] = dict(zip(to_grade, grade_all(model, list(to_grade.values())), strict=True))
    results = {}
    for job, (method, sent, text) in opened.items():
        if method != "grade":
            values[job] = model.align(read(sent), text) if method == "align" else model.propose(read(sent))
        results[job] = to_jsonable_python({"derived": read(sent).derived, "value": values[job]})
    with runtime.transaction() as db:
        for job, result in results.items():
            _finish(db, job, result)
    return False


def _finish(db: Session, job: ApiJob, result: dict[str, Any] | None = None) -> None:
    execute_rowcount(db, update(ApiJob).filter_by(id=job.id).values(done=True, result=result))
    notify(db, _signal_for(job))


_AWAITED = ~ApiJob.done & (ApiJob.expires_at > bindparam("awaited_at", callable_=now, type_=UtcTime()))
QUICK, SLOW = Workload(FairQueue(ApiJob, _AWAITED, select(ApiJob.caller), ApiJob.cost), _answer, _finish).lanes()


def drop_abandoned(runtime: Runtime) -> None:
    """Jobs whose web process died while it waited."""
    abandoned = ApiJob.expires_at < now() - timedelta(minutes=1)
    with runtime.transaction() as db:
        if db.scalar(select(ApiJob.id).where(abandoned).limit(1)):
            execute_rowcount(db, delete(ApiJob).where(abandoned))


def _cipher(runtime: Runtime) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(runtime.secret.encode(), b"api jobs", "sha256")))
