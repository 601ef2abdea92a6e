"""Loads the models that a grader needs, each when it is first needed."""

import logging
from dataclasses import replace
from pathlib import Path
from threading import RLock

import torch

from grader.inference.features import Lexicon
from grader.inference.verdicts import Engine
from grader.languages import ENGLISH
from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import MULTILINGUAL, MULTILINGUAL_ARCHITECTURE, SHIPPED, Checkpoint, load_model
from grader.models.running import runner_on
from grader.models.saca import EMBEDDINGS
from grader.rubric.bridge import load_bridge
from grader.rubric.key_information import WordVectors
from grader.rubric.reader import RubricReader

log = logging.getLogger(__name__)


class Models:
    """The chosen folder marks English. It marks the other languages too if its encoder is the multilingual one."""

    def __init__(self, folder: Path, device: torch.device, word_vectors: WordVectors | None) -> None:
        self._device, self._lock = device, RLock()
        self._chosen = load_model(folder)
        engine = self._run(self._chosen)
        self.chosen = replace(engine, lexicon=replace(engine.lexicon, word_vectors=word_vectors))
        self._multilingual = engine if self._chosen.config.architecture.base == MULTILINGUAL_ARCHITECTURE.base else None
        self._readers: dict[bool, RubricReader] = {}

    def multilingual(self) -> Engine:
        with self._lock:
            if self._multilingual is None:
                log.info("Loading the model for languages other than English")
                self._multilingual = self._run(load_model(MULTILINGUAL))
            return self._multilingual

    def reader(self, language: str) -> RubricReader:
        with self._lock:
            if (english := language == ENGLISH) not in self._readers:
                self._readers[english] = self._english_reader() if english else self._multilingual_reader()
            return self._readers[english]

    def _english_reader(self) -> RubricReader:
        shipped = load_model(SHIPPED)
        engine = self.chosen if self._chosen.shares_lower_half(shipped) else self._run(shipped)
        return RubricReader.load(shipped.config.architecture, engine.runner.halfway_states)

    def _multilingual_reader(self) -> RubricReader:
        engine = self.multilingual()
        return self.reader(ENGLISH).bridged(load_bridge(), engine.lexicon.tokenizer, engine.runner.halfway_states)

    def _run(self, checkpoint: Checkpoint) -> Engine:
        architecture = checkpoint.config.architecture
        base = base_weights(architecture)
        lexicon = Lexicon(base_tokenizer(architecture), base[EMBEDDINGS])
        return Engine(
            runner_on(self._device, checkpoint, base), lexicon, checkpoint.config.calibration, checkpoint.version
        )
