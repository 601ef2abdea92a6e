"""The one marking path, behind the web page, the API, the command line and the evaluation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from gensim.models import KeyedVectors
from torch import Tensor
from tqdm import tqdm

from grader.decisions import Calibration, decide, rule_out
from grader.feedback import evidence_spans, missing_terms
from grader.key_information import span_of
from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import SHIPPED, load_model
from grader.models.running import Runner, choose_device
from grader.models.saca import EMBEDDINGS, Output, SacaKi
from grader.outcomes import Layout
from grader.reading import Lexicon, Reader, Reading
from grader.schema import MAX_ANSWER_CHARS, Answer, PointResult, Question, Result, ReviewReason
from grader.text.suitability import obstacle

_QUESTIONS_KEPT = 32
_ANSWERS_AT_ONCE = 512


@dataclass(frozen=True)
class _Prepared:
    question: Question
    version: str
    reader: Reader
    layout: Layout
    memory: Tensor


class Grader:
    """Safe to share between threads. Work on a question is kept for its next answers."""

    def __init__(self, runner: Runner, lexicon: Lexicon, calibration: Calibration, version: str) -> None:
        self._runner, self._lexicon, self._calibration = runner, lexicon, calibration
        self.version = version
        self.device = str(runner.device)
        self._prepared = lru_cache(_QUESTIONS_KEPT)(self._prepare)

    @classmethod
    def load(cls, model_dir: str | Path | None = None, device: str | None = None, word_vectors: KeyedVectors | None = None) -> Self:
        """Loads the shipped model, or a folder made by `keymark train`. The first load downloads the base encoder.

        `device` defaults to KEYMARK_DEVICE, else CUDA when present. `word_vectors` rank the key information.
        """
        target = choose_device(device)
        stored = load_model(Path(model_dir or SHIPPED))
        architecture = stored.card.architecture
        base = base_weights(architecture)
        network = SacaKi(architecture, base)
        network.load_state_dict(stored.weights)
        lexicon = Lexicon(base_tokenizer(architecture), base[EMBEDDINGS], word_vectors)
        return cls(Runner(network, target), lexicon, stored.card.calibration, stored.version)

    def grade(
        self,
        question: Question | Mapping[str, Any],
        answers: Iterable[str | Answer | Mapping[str, Any]],
        progress: bool = False,
    ) -> list[Result]:
        """One result for each answer, in order."""
        if isinstance(answers, str | Mapping):
            raise TypeError("`answers` is a list; put a single answer in one")
        prepared = self._prepared(Question.model_validate(question).model_dump_json())
        given = [Answer(text=each) if isinstance(each, str) else Answer.model_validate(each) for each in answers]
        results: list[Result] = []
        with tqdm(total=len(given), desc="Marking", unit="answer", disable=not progress) as bar:
            step = self._runner.chunk
            for start in range(0, len(given), step):
                results += self._mark(prepared, given[start : start + step])
                bar.update(len(results) - bar.n)
        return results

    def _prepare(self, question_json: str) -> _Prepared:
        question = Question.model_validate_json(question_json)
        reader = Reader(question, self._lexicon)
        return _Prepared(question, question.version, reader, Layout([reader.rubrics]), self._runner.remember(reader.read("").item))

    def _mark(self, prepared: _Prepared, answers: Sequence[Answer]) -> list[Result]:
        readings = [_read(prepared.reader, answer.text) for answer in answers]
        outputs = iter(self._runner.run([each.item for each in readings if isinstance(each, Reading)], prepared.memory))
        return [
            Result(
                id=answer.id,
                question_id=prepared.question.id,
                rubric_version=prepared.version,
                model_version=self.version,
                **(self._judged(prepared, reading, next(outputs)) if isinstance(reading, Reading) else _unjudged(reading)),
            )
            for answer, reading in zip(answers, readings, strict=True)
        ]

    def _judged(self, prepared: _Prepared, reading: Reading, output: Output) -> dict[str, Any]:
        reader = prepared.reader
        logits = rule_out(self._calibration.scale(output.verdicts, reader.rubrics), reading.wrong_values)
        decision = decide(reader.rubrics, prepared.layout, logits, output.flags[0], self._calibration)
        relevance, likeness = output.evidence.sigmoid().tolist(), output.likeness.tolist()
        points = []
        rows = zip(decision.rubric.key_points, decision.statuses, decision.shares, strict=True)
        for index, (key_point, status, share) in enumerate(rows, decision.first_point):
            point, owed = reader.points[index], status != "covered" and share.required
            points.append(
                PointResult(
                    text=key_point.text,
                    status=status,
                    evidence=[] if status == "missing" else evidence_spans(reading.words, relevance[index]),
                    missing_terms=missing_terms(key_point.text, point, reading.words, likeness[index], status == "missing") if owed else [],
                    key_terms=[span_of(point.words, term) for term in point.terms],
                    required=share.required,
                    worth=share.worth,
                    earned=share.earned,
                )
            )
        return {
            "label": decision.label,
            "score": decision.score,
            "confidence": round(decision.confidence, 3),
            "needs_review": decision.review_reason is not None,
            "review_reason": decision.review_reason,
            "key_points": points,
            "reference": decision.rubric.reference,
        }


def _read(reader: Reader, text: str) -> Reading | ReviewReason:
    if len(text) > MAX_ANSWER_CHARS:
        return "too_long"
    reading = reader.read(text)
    return obstacle(text, reading.words, reader.speller) or reading


def _unjudged(reason: ReviewReason) -> dict[str, Any]:
    return {"label": None, "score": None, "confidence": 0.0, "needs_review": True, "review_reason": reason, "key_points": [], "reference": None}
