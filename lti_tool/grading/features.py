"""What the grader made of each example. It is stored on the example's row, and so is erased with it."""

import time
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from sqlalchemy import select, update

import grader
from lti_tool.database import execute_rowcount
from lti_tool.runtime import Runtime
from lti_tool.tables.quizzes import LabelledAnswer, QuestionVersion

if TYPE_CHECKING:
    from grader import Grader

STEP_SECONDS = 0.4
"""About the longest that reading examples keeps a worker from other courses."""


class _Store:
    """A `grader.FeatureStore`. Each row holds the features for one key, the latest."""

    def __init__(self, runtime: Runtime, version: QuestionVersion, spec: grader.Question) -> None:
        self._runtime, self._question_id = runtime, version.question_id
        self._texts = {row.id: each.text for row, each in zip(version.question.examples, spec.examples, strict=True)}

    def load(self, key: str) -> dict[str, bytes]:
        rows = select(LabelledAnswer.id, LabelledAnswer.features_cache)
        with self._runtime.sessions() as db:
            stored = db.execute(rows.filter_by(question_id=self._question_id, features_digest=key)).all()
        return {self._texts[row_id]: b64decode(features) for row_id, features in stored if row_id in self._texts}

    def save(self, key: str, features: Mapping[str, bytes]) -> None:
        with self._runtime.transaction() as db:
            for row_id, text in self._texts.items():
                if text in features:
                    values = {"features_digest": key, "features_cache": b64encode(features[text]).decode()}
                    execute_rowcount(db, update(LabelledAnswer).filter_by(id=row_id).values(values))


def prepare(
    runtime: Runtime, model: "Grader", versions: Iterable[QuestionVersion]
) -> dict[QuestionVersion, grader.Question]:
    """Reads their unread examples for one step. Returns those that have none left, each with what to mark by."""
    deadline, ready = None, {}
    for version in versions:
        spec = version.taught_spec
        if spec.examples:
            seconds = STEP_SECONDS if deadline is None else deadline - time.monotonic()
            deadline = deadline or time.monotonic() + STEP_SECONDS
            if not model.prepare(spec, _Store(runtime, version, spec), seconds):
                continue
        ready[version] = spec
    return ready
