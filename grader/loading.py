"""Loads the models that a grader needs, each when it is first needed."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Lock, RLock, Thread

import torch

from grader.errors import ModelLoading
from grader.inference.features import Lexicon
from grader.inference.verdicts import Engine
from grader.languages import ENGLISH
from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import MULTILINGUAL, MULTILINGUAL_ARCHITECTURE, SHIPPED, Checkpoint, load_model
from grader.models.running import runner_on
from grader.models.saca import EMBEDDINGS
from grader.rubric.key_information import WordVectors
from grader.rubric.reader import RubricReader

log = logging.getLogger(__name__)

RETRY_SECONDS = 60


class LazyEngine:
    """Loads at the first call. Without `wait` it does so in a thread, and raises `ModelLoading` until that is over."""

    def __init__(self, load: Callable[[], Engine], wait: bool) -> None:
        self._load, self._wait, self._lock = load, wait, Lock()
        self._outcome: Engine | Exception = ModelLoading()
        self._next_try = 0.0

    def __call__(self) -> Engine:
        with self._lock:
            if not isinstance(self._outcome, Engine) and self._wait:
                self._outcome = self._load()
            elif not isinstance(self._outcome, Engine) and time.monotonic() >= self._next_try:
                self._outcome, self._next_try = ModelLoading(), float("inf")
                Thread(target=self._try, name="loading", daemon=True).start()
            if isinstance(outcome := self._outcome, Exception):
                raise outcome.with_traceback(None)
            return outcome

    def _try(self) -> None:
        try:
            self._outcome = self._load()
        except Exception as error:
            log.exception("The model could not be loaded: %s", error)
            self._outcome, self._next_try = error, time.monotonic() + RETRY_SECONDS


class Models:
    """The chosen folder marks English. It marks the other languages too if its encoder is the multilingual one."""

    def __init__(self, folder: Path, device: torch.device, word_vectors: WordVectors | None, wait: bool = True) -> None:
        self._device, self._lock = device, RLock()
        self._chosen = load_model(folder)
        engine = self._run(self._chosen)
        self.chosen = replace(engine, lexicon=replace(engine.lexicon, word_vectors=word_vectors))
        serves_all = self._chosen.config.architecture.base == MULTILINGUAL_ARCHITECTURE.base
        self.multilingual: Callable[[], Engine] = (
            (lambda: engine) if serves_all else LazyEngine(self._load_multilingual, wait)
        )
        self._readers: dict[bool, RubricReader] = {}

    def _load_multilingual(self) -> Engine:
        log.info("Loading the model for languages other than English")
        return self._run(load_model(MULTILINGUAL))

    def reader(self, language: str) -> RubricReader:
        with self._lock:
            if (english := language == ENGLISH) not in self._readers:
                self._readers[english] = self._english_reader() if english else self._multilingual_reader()
            return self._readers[english]

    def _english_reader(self) -> RubricReader:
        shipped = load_model(SHIPPED)
        engine = self.chosen if self._chosen.shares_lower_half(shipped) else self._run(shipped)
        return RubricReader.load(SHIPPED, shipped.config.architecture, engine.runner.halfway_states)

    def _multilingual_reader(self) -> RubricReader:
        return RubricReader.load(MULTILINGUAL, MULTILINGUAL_ARCHITECTURE, self.multilingual().runner.halfway_states)

    def _run(self, checkpoint: Checkpoint) -> Engine:
        architecture = checkpoint.config.architecture
        base = base_weights(architecture)
        lexicon = Lexicon(base_tokenizer(architecture), base[EMBEDDINGS])
        return Engine(
            runner_on(self._device, checkpoint, base), lexicon, checkpoint.config.calibration, checkpoint.version
        )
