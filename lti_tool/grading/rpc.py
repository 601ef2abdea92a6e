"""Taking one answer to the grading workers and waiting for its result.

Nothing here is retried. The caller holds the answer, so after a failure it asks again.
"""

import base64
import hmac
import json
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from cryptography.fernet import Fernet
from pydantic_core import to_jsonable_python
from sqlalchemy import delete, select, update

import grader
from lti_tool.database import execute_rowcount, wake
from lti_tool.errors import Refused
from lti_tool.grading.model import LazyGrader
from lti_tool.jobs.scheduling import FairQueue
from lti_tool.runtime import Runtime
from lti_tool.tables.api import ApiJob
from lti_tool.tables.base import now

log = logging.getLogger(__name__)

Method = Literal["grade", "propose", "align"]
QUEUE = FairQueue(ApiJob, ~ApiJob.done, select(ApiJob.caller), chars=ApiJob.chars)
POLL_SECONDS = 0.01, 0.05
"""The first and the longest pause between looks for the result."""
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
    sealed = _cipher(runtime).encrypt(json.dumps([[method, question.model_dump(mode="json")], text]).encode())
    job = ApiJob(sealed=sealed.decode(), caller=caller, chars=len(text), expires_at=now() + _wait(runtime))
    with runtime.transaction() as db:
        db.add(job)
        wake(db, "api")
    try:
        pause, longest = POLL_SECONDS
        deadline = time.monotonic() + runtime.settings.api_wait_seconds
        while time.monotonic() < deadline and not runtime.stopping.wait(pause):
            with runtime.sessions() as db:
                if finished := db.scalar(select(ApiJob).filter_by(id=job.id, done=True)):
                    return finished
            pause = min(pause * 1.1, longest)
        return None
    finally:
        with runtime.transaction() as db:
            execute_rowcount(db, delete(ApiJob).filter_by(id=job.id))


def mark_batch(runtime: Runtime) -> bool:
    """The worker's side. False if there was no batch, or no model to mark it with."""
    _drop_abandoned(runtime)
    model = runtime.singleton(LazyGrader)
    if not (loaded := model.get()) or not (claimed := _claim(runtime)):
        return False
    by_question: dict[str, dict[int, str]] = defaultdict(dict)
    for job in claimed:
        question, text = json.loads(_cipher(runtime).decrypt(job.sealed))
        by_question[json.dumps(question)][job.id] = text
    batches = list(by_question.items())
    while batches:
        question, texts = batches.pop(0)
        try:
            results = to_jsonable_python(_call(loaded, question, [*texts.values()]))
        except Exception as error:
            log.error("Marking for the API raised %s", type(error).__name__)  # Its text may quote an answer.
            if not model.works():
                return False
            if len(texts) > 1:  # Single out the answer at fault.
                batches += [(question, {job_id: text}) for job_id, text in texts.items()]
            else:
                _save(runtime, dict.fromkeys(texts))
        else:
            _save(runtime, dict(zip(texts, results, strict=True)))
    return True


def _call(model: "grader.Grader", asked: str, texts: list[str]) -> list[dict[str, Any]]:
    method, sent = json.loads(asked)
    question = model.read(sent)
    values: list[Any]
    if method == "grade":
        values = model.grade(question, texts)
    else:
        values = [model.align(question, text) if method == "align" else model.propose(question) for text in texts]
    return [{"derived": question.derived, "value": value} for value in values]


def _claim(runtime: Runtime) -> Sequence[ApiJob]:
    """The lease outlasts the caller's wait, so no job is tried twice."""
    lease = QUEUE.claim(runtime, _wait(runtime), ApiJob.expires_at > now(), limit=runtime.settings.batch_size)
    if lease is None:
        return []
    with runtime.sessions() as db:
        return db.scalars(select(ApiJob).where(ApiJob.id.in_(lease.ids)).order_by(ApiJob.id)).all()


def _wait(runtime: Runtime) -> timedelta:
    return timedelta(seconds=runtime.settings.api_wait_seconds)


def _save(runtime: Runtime, results: dict[int, dict | None]) -> None:
    with runtime.transaction() as db:
        for job_id, result in results.items():
            execute_rowcount(db, update(ApiJob).filter_by(id=job_id).values(done=True, result=result))


def _drop_abandoned(runtime: Runtime) -> None:
    """Jobs whose web process died while it waited."""
    abandoned = ApiJob.expires_at < now() - timedelta(minutes=1)
    with runtime.transaction() as db:
        if db.scalar(select(ApiJob.id).where(abandoned).limit(1)):
            execute_rowcount(db, delete(ApiJob).where(abandoned))


def _cipher(runtime: Runtime) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(runtime.secret.encode(), b"api jobs", "sha256")))
