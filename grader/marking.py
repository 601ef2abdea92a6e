"""The one marking path, behind the web page, the API, the command line and the evaluation."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from gensim.models import KeyedVectors
from tqdm import tqdm

from grader.decisions import Calibration
from grader.judging import Judge
from grader.key_points import derive_key_points
from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import SHIPPED, load_model
from grader.models.running import CpuRunner, Runner, choose_device
from grader.models.saca import EMBEDDINGS
from grader.reading import Lexicon
from grader.schema import Alignment, Answer, PointResult, Question, Result
from grader.text.spelling import frequency

_QUESTIONS_KEPT = 32


class Grader:
    """Safe to share between threads. Work on a question is kept for its next answers."""

    def __init__(self, runner: Runner, lexicon: Lexicon, calibration: Calibration, version: str) -> None:
        self._runner, self._lexicon, self._calibration = runner, lexicon, calibration
        self.version = version
        self.device = str(runner.device)
        self.batch_size = runner.chunk
        """How many answers to give `grade` at once to keep the device busy."""
        self._judges = lru_cache(_QUESTIONS_KEPT)(self._prepare)

    @classmethod
    def load(
        cls, model_dir: str | Path | None = None, device: str | None = None, word_vectors: KeyedVectors | None = None
    ) -> Self:
        """Loads the shipped model, or a folder made by `keymark train`. The first load downloads the base encoder.

        `device` defaults to KEYMARK_DEVICE, else CUDA when present. `word_vectors` rank the key information.
        """
        target = choose_device(device)
        stored = load_model(Path(model_dir or SHIPPED))
        architecture = stored.card.architecture
        base = base_weights(architecture)
        runner = CpuRunner(stored, base) if target.type == "cpu" else Runner(stored, base, target)
        lexicon = Lexicon(base_tokenizer(architecture), base[EMBEDDINGS], word_vectors)
        frequency("")  # loads the dictionary, which the first answer would otherwise wait for
        return cls(runner, lexicon, stored.card.calibration, stored.version)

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
        judge, step = self._judge(question), self.batch_size
        results: list[Result] = []
        with tqdm(total=len(given), desc="Marking", unit="answer", disable=not progress) as bar:
            for start in range(0, len(given), step):
                results += judge.mark(given[start : start + step])
                bar.update(len(results) - bar.n)
        return results

    def read(self, question: Question | Mapping[str, Any]) -> Question:
        """The question with its bare model answers read into `derived`. Store that, and its marking stays put."""
        asked = Question.model_validate(question)
        return asked if asked.rubrics else asked.model_copy(update={"derived": derive_key_points(asked)})

    def propose(self, question: Question | Mapping[str, Any]) -> list[list[PointResult]]:
        """Each rubric's key points, with their key terms and worth, as they stand before any answer."""
        return self._judge(question).propose()

    def align(self, question: Question | Mapping[str, Any], text: str) -> list[Alignment]:
        """The attention between the answer and each key point of its result, for a heat map."""
        return self._judge(question).align(Answer(text=text))

    def _judge(self, question: Question | Mapping[str, Any]) -> Judge:
        return self._judges(self.read(question).model_dump_json())

    def _prepare(self, question_json: str) -> Judge:
        question = Question.model_validate_json(question_json)
        if question.examples:
            return self._judge(question.model_copy(update={"examples": []})).taught(question)
        return Judge(question, self._runner, self._lexicon, self._calibration, self.version)
