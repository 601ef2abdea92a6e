"""What the grader made of each example. It is stored on the example's row, and so is erased with it."""

import time
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from sqlalchemy import select, update
from sqlalchemy.orm import lazyload

import grader
from lti_tool.database import execute_rowcount
from lti_tool.runtime import Runtime
from lti_tool.tables.quizzes import LabelledAnswer, Question, QuestionVersion

if TYPE_CHECKING:
    from grader import Grader

STEP_SECONDS = 0.4
"""About the longest that reading examples keeps a worker from other courses."""
STORES_BYTES = 64 * 2**20


class _Store:
    """A version with its examples, and their `grader.FeatureStore`. A row holds the latest key's features."""

    def __init__(self, runtime: Runtime, version: QuestionVersion) -> None:
        self._runtime, self._question_id = runtime, version.question_id
        with runtime.sessions() as db:
            question = db.get_one(Question, version.question_id, options=[lazyload(Question.versions)])
            self.spec = question.teach(version.spec)
        self._texts = {row.id: each.text for row, each in zip(question.examples, self.spec.examples, strict=True)}

    def load(self, key: str) -> dict[str, bytes]:
        rows = select(LabelledAnswer.id, LabelledAnswer.features_cache)
        with self._runtime.sessions() as db:
            stored = db.execute(rows.filter_by(question_id=self._question_id, features_digest=key)).all()
        return {self._texts[row_id]: b64decode(features or "") for row_id, features in stored if row_id in self._texts}

    def save(self, key: str, features: Mapping[str, bytes]) -> None:
        with self._runtime.transaction() as db:
            for row_id, text in self._texts.items():
                if text in features:
                    values = {"features_digest": key, "features_cache": b64encode(features[text]).decode()}
                    execute_rowcount(db, update(LabelledAnswer).filter_by(id=row_id).values(values))


def _stores(_: Runtime) -> grader.SizedCache[_Store]:
    return grader.SizedCache(STORES_BYTES, lambda store: sum(1000 + len(each.text) for each in store.spec.examples))


def _store_for(runtime: Runtime, version: QuestionVersion) -> _Store:
    stores, key = runtime.singleton(_stores), (version.id, version.examples_revision, version.examples_stamp)
    return stores.get(key) or stores.put(key, _Store(runtime, version))


def prepare(
    runtime: Runtime, model: "Grader", versions: Iterable[QuestionVersion]
) -> dict[QuestionVersion, grader.Question]:
    """Reads their unread examples for one step. Returns those that have none left, each with what to mark by."""
    deadline, ready = None, {}
    for version in versions:
        store = _store_for(runtime, version) if version.examples_stamp else None
        if store:
            seconds = STEP_SECONDS if deadline is None else deadline - time.monotonic()
            deadline = deadline or time.monotonic() + STEP_SECONDS
            if not model.prepare(store.spec, store, seconds):
                continue
        ready[version] = store.spec if store else version.spec
    return ready
