"""The one marking path, behind the web page, the API, the command line and the evaluation."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Self, cast

from tqdm import tqdm

from grader.caching import MEGABYTE, SizedCache
from grader.inference.batching import run_together
from grader.inference.examples import ExampleReader
from grader.inference.pipeline import Pipeline
from grader.inference.verdicts import Engine
from grader.languages import ENGLISH
from grader.loading import Models
from grader.models.folder import SHIPPED
from grader.models.running import choose_device
from grader.rubric.key_information import WordVectors
from grader.rubric.reader import RubricReader
from grader.schema import Alignment, Answer, FeatureStore, PointResult, Question, Result, Rubric
from grader.text.identification import marking_language
from grader.text.spelling import frequency, zipf

_QUESTIONS_KEPT, _READINGS_KEPT = 256 * MEGABYTE, 32 * MEGABYTE
AnyQuestion = Question | Mapping[str, Any]
AnyAnswer = str | Answer | Mapping[str, Any]


class Grader:
    """Safe to share between threads. Work on a question is kept for its next answers."""

    def __init__(
        self, engine: Engine, reader: Callable[[str], RubricReader], multilingual: Callable[[], Engine] | None = None
    ) -> None:
        self._engine, self._reader, self._multilingual = engine, reader, multilingual or (lambda: engine)
        self.version = engine.version
        """Of the model that marks English."""
        self.device = str(engine.runner.device)
        self.batch_size = engine.runner.chunk
        """How many answers to give `grade` at once to keep the device busy."""
        self._pipelines = SizedCache[Pipeline](_QUESTIONS_KEPT, lambda pipeline: pipeline.size)
        self._derived = SizedCache[list[Rubric]](_READINGS_KEPT, lambda rubrics: 8 * len(repr(rubrics)))
        self._examples = ExampleReader(self.batch_size // 8)

    @classmethod
    def load(
        cls,
        model_dir: str | Path | None = None,
        device: str | None = None,
        word_vectors: WordVectors | None = None,
        wait: bool = True,
    ) -> Self:
        """Loads the shipped model, or a folder made by `keymark train`. The first load downloads the base encoder.

        The model for other languages is loaded, and its encoder downloaded, when a question first needs it. Without
        `wait`, that is done in the background, and such questions raise `ModelLoading` meanwhile.
        `device` defaults to KEYMARK_DEVICE, else CUDA when present. `word_vectors` rank the key information.
        """
        models = Models(Path(model_dir or SHIPPED), choose_device(device), word_vectors, wait)
        frequency(""), zipf("")  # loads the dictionaries, which the first answer would otherwise wait for
        return cls(models.chosen, models.reader, models.multilingual)

    def warm_up(self) -> None:
        """Loads the units and the language identifier, which some later answer would otherwise wait for."""
        self.grade({"key_points": ["It is 5 km."]}, ["Quedan cinco kilómetros hasta la próxima ciudad."])

    def grade(self, question: AnyQuestion, answers: Iterable[AnyAnswer], progress: bool = False) -> list[Result]:
        """One result for each answer, in order."""
        if isinstance(answers, str | Mapping):
            raise TypeError("`answers` is a list; put a single answer in one")
        asked, given = Question.model_validate(question), list(map(_as_answer, answers))
        results = self.grade_many((asked, answer) for answer in given)
        return list(tqdm(results, "Marking", len(given), unit="answer") if progress else results)

    def grade_many(self, pairs: Iterable[tuple[AnyQuestion, AnyAnswer]]) -> Iterator[Result]:
        """One result for each question and answer, in order, as each batch is ready. A batch may span questions."""
        remaining = iter(pairs)
        while batch := list(islice(remaining, self.batch_size)):
            questions = {id(question): question for question, _ in batch}
            pipelines = {key: self._pipeline(question) for key, question in questions.items()}
            yield from run_together([pipelines[id(question)].mark(_as_answer(answer)) for question, answer in batch])

    def prepare(self, question: AnyQuestion, store: FeatureStore | None = None, seconds: float = math.inf) -> bool:
        """Reads the question's examples ahead of its answers, apart from those whose features are in `store`.

        False if it stopped after about `seconds` with some unread; the next call goes on from there.
        """
        return self._prepared(self.read(question), store, seconds) is not None

    def read(self, question: AnyQuestion) -> Question:
        """The question with its bare model answers read into `derived`. Store that, and its marking stays put."""
        asked = Question.model_validate(question)
        if asked.key_points or asked.derived:
            return asked
        bare = Question(question=asked.question, references=asked.references, language=marking_language(asked))
        if not (derived := self._derived.get(key := _key(bare))):
            derived = self._derived.put(key, self._reader(marking_language(bare)).read(bare))
        return asked.model_copy(update={"derived": derived})

    def propose(self, question: AnyQuestion) -> list[list[PointResult]]:
        """Each rubric's key points, with their key terms and worth, as they stand before any answer."""
        return self._untaught(self.read(question)).propose()

    def align(self, question: AnyQuestion, text: str) -> list[Alignment]:
        """The attention between the answer and each key point of its result, for a heat map."""
        return self._pipeline(question).align(Answer(text=text))

    def _pipeline(self, question: AnyQuestion) -> Pipeline:
        return cast(Pipeline, self._prepared(self.read(question), None, math.inf))

    def _prepared(self, question: Question, store: FeatureStore | None, seconds: float) -> Pipeline | None:
        if pipeline := self._pipelines.get(key := _key(question)):
            return pipeline
        pipeline = self._untaught(question)
        if not question.examples:
            return pipeline
        seen = self._examples.read(pipeline, question, store, seconds)
        return None if seen is None else self._pipelines.put(key, pipeline.taught(question, seen))

    def _untaught(self, question: Question) -> Pipeline:
        bare = question.model_copy(update={"examples": []})
        if pipeline := self._pipelines.get(key := _key(bare)):
            return pipeline
        engine = self._engine if marking_language(bare) == ENGLISH else self._multilingual()
        # A copy, since the caller may change its lists.
        return self._pipelines.put(key, Pipeline(Question.model_validate(bare.model_dump()), engine))


def _as_answer(answer: AnyAnswer) -> Answer:
    return Answer(text=answer) if isinstance(answer, str) else Answer.model_validate(answer)


def _key(question: Question) -> bytes:
    return hashlib.sha256(question.model_dump_json().encode()).digest()
