"""The one marking path, behind the web page, the API, the command line and the evaluation."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

import torch
from tqdm import tqdm

from grader.inference.features import Lexicon
from grader.inference.pipeline import Pipeline
from grader.inference.verdicts import Engine
from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import SHIPPED, Checkpoint, load_model
from grader.models.running import Runner, choose_device, runner_on
from grader.models.saca import EMBEDDINGS
from grader.rubric.key_information import WordVectors
from grader.rubric.reader import RubricReader
from grader.schema import Alignment, Answer, PointResult, Question, Reference, Result, Rubric
from grader.text.spelling import frequency, zipf

_QUESTIONS_KEPT, _READINGS_KEPT = 32, 1024


class Grader:
    """Safe to share between threads. Work on a question is kept for its next answers."""

    def __init__(self, engine: Engine, reader: Callable[[], RubricReader]) -> None:
        self._engine, self._reader = engine, cache(reader)
        self.version = engine.version
        self.device = str(engine.runner.device)
        self.batch_size = engine.runner.chunk
        """How many answers to give `grade` at once to keep the device busy."""
        self._pipelines = lru_cache(_QUESTIONS_KEPT)(self._prepare)
        self._derived = lru_cache(_READINGS_KEPT)(self._derive)

    @classmethod
    def load(
        cls, model_dir: str | Path | None = None, device: str | None = None, word_vectors: WordVectors | None = None
    ) -> Self:
        """Loads the shipped model, or a folder made by `keymark train`. The first load downloads the base encoder.

        `device` defaults to KEYMARK_DEVICE, else CUDA when present. `word_vectors` rank the key information.
        """
        target = choose_device(device)
        checkpoint = load_model(Path(model_dir or SHIPPED))
        runner, lexicon = _run_on(target, checkpoint)

        def reader() -> RubricReader:
            shipped = load_model(SHIPPED)
            own = runner if checkpoint.shares_lower_half(shipped) else _run_on(target, shipped)[0]
            return RubricReader.load(shipped.config.architecture, own.halfway_states)

        frequency(""), zipf("")  # loads the dictionaries, which the first answer would otherwise wait for
        lexicon = replace(lexicon, word_vectors=word_vectors)
        return cls(Engine(runner, lexicon, checkpoint.config.calibration, checkpoint.version), reader)

    def grade(
        self,
        question: Question | Mapping[str, Any],
        answers: Iterable[str | Answer | Mapping[str, Any]],
        progress: bool = False,
    ) -> list[Result]:
        """One result for each answer, in order."""
        if isinstance(answers, str | Mapping):
            raise TypeError("`answers` is a list; put a single answer in one")
        given = [Answer(text=each) if isinstance(each, str) else Answer.model_validate(each) for each in answers]
        pipeline, step = self._pipeline(question), self.batch_size
        results: list[Result] = []
        with tqdm(total=len(given), desc="Marking", unit="answer", disable=not progress) as bar:
            for start in range(0, len(given), step):
                results += pipeline.mark(given[start : start + step])
                bar.update(len(results) - bar.n)
        return results

    def read(self, question: Question | Mapping[str, Any]) -> Question:
        """The question with its bare model answers read into `derived`. Store that, and its marking stays put."""
        asked = Question.model_validate(question)
        if asked.rubrics:
            return asked
        return asked.model_copy(update={"derived": self._derived(asked.question, tuple(asked.references))})

    def propose(self, question: Question | Mapping[str, Any]) -> list[list[PointResult]]:
        """Each rubric's key points, with their key terms and worth, as they stand before any answer."""
        return self._pipeline(question).propose()

    def align(self, question: Question | Mapping[str, Any], text: str) -> list[Alignment]:
        """The attention between the answer and each key point of its result, for a heat map."""
        return self._pipeline(question).align(Answer(text=text))

    def _pipeline(self, question: Question | Mapping[str, Any]) -> Pipeline:
        return self._pipelines(self.read(question).model_dump_json())

    def _prepare(self, question_json: str) -> Pipeline:
        question = Question.model_validate_json(question_json)
        if question.examples:
            return self._pipeline(question.model_copy(update={"examples": []})).taught(question)
        return Pipeline(question, self._engine)

    def _derive(self, question: str, references: tuple[Reference, ...]) -> list[Rubric]:
        return self._reader().read(Question(question=question, references=list(references)))


def _run_on(device: torch.device, checkpoint: Checkpoint) -> tuple[Runner, Lexicon]:
    architecture = checkpoint.config.architecture
    base = base_weights(architecture)
    return runner_on(device, checkpoint, base), Lexicon(base_tokenizer(architecture), base[EMBEDDINGS])
