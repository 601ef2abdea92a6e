"""Reads each example once. Its features are kept in memory, and in the caller's store if there is one."""

import hashlib
import time
from functools import cache
from pathlib import Path

from safetensors.torch import load, save

from grader.caching import MEGABYTE, SizedCache
from grader.inference.batching import run_together
from grader.inference.few_shot import AnswerFeatures
from grader.inference.pipeline import Pipeline
from grader.schema import FeatureStore, Question

_KEPT = 128 * MEGABYTE
_ENTRY = 300
"""Bytes that an entry takes beside its content."""


class ExampleReader:
    def __init__(self, step: int) -> None:
        """step: how many examples to read between looks at the clock."""
        self._step = step
        self._kept = SizedCache[bytes](_KEPT, lambda packed: len(packed) + _ENTRY)

    def read(
        self, pipeline: Pipeline, question: Question, store: FeatureStore | None, seconds: float
    ) -> dict[str, AnswerFeatures] | None:
        """By text, less the examples that cannot be judged. None if the time ran out; no work is then lost."""
        key = _digest(f"{pipeline.verdicts_version} {_code_version()}")
        packed = {} if store is None else dict(store.load(key))
        texts = dict.fromkeys(example.text for example in question.examples)

        def keep(found: dict[str, bytes]) -> None:
            packed.update(found)
            if found and store is not None:
                store.save(key, found)

        in_memory = ((text, self._kept.get(_digest(key + text))) for text in texts if text not in packed)
        keep({text: features for text, features in in_memory if features is not None})
        unread = [text for text in texts if text not in packed]
        started = time.monotonic()
        for start in range(0, len(unread), self._step):
            if (time.monotonic() - started if start else 0) >= seconds:
                return None
            some = unread[start : start + self._step]
            read = zip(some, run_together([pipeline.example_features(text) for text in some]), strict=True)
            keep({text: self._kept.put(_digest(key + text), _pack(features)) for text, features in read})
        return {text: AnswerFeatures(**load(packed[text])) for text in texts if packed[text]}


def _pack(features: AnswerFeatures | None) -> bytes:
    return save({name: part.contiguous() for name, part in vars(features).items()}) if features else b""


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()


@cache
def _code_version() -> str:
    """Stored features must be those that this release would compute, or a mark would depend on the store's age."""
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
