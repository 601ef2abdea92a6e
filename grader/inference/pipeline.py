"""One question, made ready to mark: from an answer's text to its result."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import torch

from grader.inference.decision import Decision, decide
from grader.inference.evidence import evidence_spans, key_term_spans, missing_terms
from grader.inference.features import Reading
from grader.inference.few_shot import AnswerFeatures, GPCorrection, force_mark, mark_of
from grader.inference.verdicts import CERTAIN, Engine, Judged, PointJudge
from grader.models.likelihood import Layout, Mark
from grader.models.saca import COVERED, MISSING, NON_DOMAIN
from grader.schema import (
    MAX_ANSWER_CHARS,
    Alignment,
    Answer,
    KeyPoint,
    PointResult,
    Question,
    Result,
    ReviewReason,
    Span,
    Status,
)
from grader.scoring import Share, tally
from grader.text.suitability import is_foreign_question, is_unfamiliar, unsupported_reason
from grader.text.words import plain, split_words


class Pipeline:
    """Takes no notice of the question's examples until it is `taught` them."""

    def __init__(self, question: Question, engine: Engine) -> None:
        self._calibration, self._rubrics = engine.calibration, question.rubrics
        self._stamp: dict[str, Any] = {
            "question_id": question.id,
            "rubric_version": question.version,
            "model_version": engine.version,
        }
        self._judge = PointJudge(question, engine)
        self._featurizer = self._judge.main.featurizer
        wrong_ideas = [KeyPoint(text=each.text) for each in question.misconceptions]
        self._misconceptions = self._judge.main.beside(wrong_ideas) if wrong_ideas else None
        self._layout = Layout([self._rubrics])
        models = [each.text for each in question.references]
        self._foreign = is_foreign_question(question.question, models or [each.text for each in question.key_points])
        self._marked = {} if self._foreign else {self._key(text): Mark(labels=("correct",)) for text in models}
        self._correction: GPCorrection | None = None
        self._last_examples: dict[str, AnswerFeatures] = {}

    def taught(self, question: Question) -> Self:
        """The same question with its examples. Those that it was given last time are not read again."""
        known = self._last_examples
        seen = {example.text: known[example.text] for example in question.examples if example.text in known}
        new = {
            example.text: reading
            for example in question.examples
            if example.text not in seen and isinstance(reading := self._read(example.text), Reading)
        }
        seen.update(zip(new, map(_features, self._judge.judge(list(new.values()))), strict=True))
        self._last_examples = seen
        pipeline = copy(self)
        pipeline._stamp = self._stamp | {"rubric_version": question.version}
        pipeline._marked = self._marked | {self._key(example.text): mark_of(example) for example in question.examples}
        if usable := [example for example in question.examples if example.text in seen]:
            features, marks = [seen[each.text] for each in usable], list(map(mark_of, usable))
            pipeline._correction = GPCorrection(self._rubrics, features, marks)
        return pipeline

    def mark(self, answers: Sequence[Answer]) -> list[Result]:
        readings = [self._read(answer.text) for answer in answers]
        readable = [reading for reading in readings if isinstance(reading, Reading)]
        judged = zip(self._judged(readable), self._wrong_ideas(readable), strict=True)
        return [
            self._result(answer, *next(judged)) if isinstance(reading, Reading) else self._unjudged(answer, reading)
            for answer, reading in zip(answers, readings, strict=True)
        ]

    def propose(self) -> list[list[PointResult]]:
        proposals, first = [], 0
        for rubric in self._rubrics:
            _, shares = tally(rubric, ["missing"] * len(rubric.key_points))
            proposals.append(
                [self._point(place, "missing", share, [], []) for place, share in enumerate(shares, first)]
            )
            first += len(shares)
        return proposals

    def align(self, answer: Answer) -> list[Alignment]:
        reading = self._read(answer.text)
        if not isinstance(reading, Reading):
            return []
        (judged,) = self._judged([reading])
        decision = self._decide(judged)
        return [
            Alignment(
                point_words=[word.text for word in words],
                answer_words=[word.text for word in reading.words],
                weights=judged.output.alignment[place, : len(words)].tolist(),
            )
            for place in range(decision.first_point, decision.first_point + len(decision.statuses))
            for words in [self._featurizer.statements[place].words]
        ]

    def _key(self, typed: str) -> str:
        return plain(self._featurizer.normalize(typed).text)

    def _read(self, typed: str) -> Reading | ReviewReason:
        if len(typed) > MAX_ANSWER_CHARS:
            return "too_long"
        reading = self._featurizer.read(self._featurizer.normalize(typed))
        if reading.plain_text in self._marked:
            return reading
        if self._foreign and reading.text.text:
            return "language"
        reason = unsupported_reason(
            reading.text.text, reading.typed_words if reading.abridged else reading.words, self._featurizer.speller
        )
        if reason == "formula" and any(map(reading.states_formula, self._featurizer.statements)):
            reason = None
        return reason or reading

    def _judged(self, readings: Sequence[Reading]) -> list[Judged]:
        answers = self._judge.judge(readings)
        if self._correction:
            for answer in answers:
                for verdict, logits in zip(answer.verdicts, self._correction.correct(_features(answer)), strict=True):
                    verdict.logits = logits
        self._judge.enforce(answers)
        return answers

    def _wrong_ideas(self, readings: Sequence[Reading]) -> list[list[int]]:
        if self._misconceptions is None:
            return [[] for _ in readings]
        return [
            [
                place
                for place, verdict in enumerate(answer.verdicts)
                if verdict.probabilities[COVERED] >= self._calibration.stated_above
                and split_words(answer.reading.text.text)
            ]
            for answer in self._misconceptions.judge_texts([reading.text for reading in readings])
        ]

    def _decide(self, answer: Judged) -> Decision:
        text = answer.reading.text.text
        logits, flags = torch.stack([verdict.logits for verdict in answer.verdicts]), answer.output.flags[0]
        mark = self._marked.get(answer.reading.plain_text)
        if mark or not split_words(text):
            flags = torch.full_like(flags, -CERTAIN)
            flags[NON_DOMAIN] = not mark or mark.labels == ("non_domain",)
            logits = force_mark(self._rubrics, logits, mark or Mark([(MISSING,)] * len(logits)))
        decision = decide(self._rubrics, self._layout, logits, flags, self._calibration)
        return decision.with_score(mark.score) if mark and mark.score is not None else decision

    def _review_reason(self, answer: Judged, decision: Decision, wrong_ideas: list[int]) -> ReviewReason | None:
        reading = answer.reading
        if reading.plain_text in self._marked or not split_words(reading.text.text):
            return None
        if wrong_ideas and decision.score == 1:
            return "extra_claim"
        own = answer.verdicts[decision.first_point :]
        disputed = any(
            verdict.disputed and share.required for verdict, share in zip(own, decision.shares, strict=False)
        )
        # Another model answer's points could only raise the score.
        disputed |= decision.score < 1 and any(verdict.disputed for verdict in answer.verdicts)
        unread = reading.abridged or (decision.score < 1 and is_unfamiliar(reading.words, self._featurizer.speller))
        return decision.review_reason or ("unsure" if disputed or unread else None)

    def _result(self, typed: Answer, answer: Judged, wrong_ideas: list[int]) -> Result:
        decision, reading = self._decide(answer), answer.reading
        synonyms = (answer.output.similarity >= self._calibration.synonym_above).tolist()
        points = []
        for place, (status, share) in enumerate(
            zip(decision.statuses, decision.shares, strict=True), decision.first_point
        ):
            verdict, evidence, terms = answer.verdicts[place], [], []
            if status != "missing" and reading.text.text:
                evidence = evidence_spans(typed.text, reading.text, verdict.words, verdict.evidence.tolist())
            if status != "covered" and share.required:
                statement = self._featurizer.statements[place]
                terms = missing_terms(statement, reading.words, synonyms[place], status != "contradicted")
            points.append(self._point(place, status, share, evidence, terms))
        reason = self._review_reason(answer, decision, wrong_ideas)
        overruled = reason == "unsure" and decision.review_reason is None
        return Result(
            id=typed.id,
            label=decision.label,
            score=decision.score,
            confidence=round(min(decision.confidence, 0.5) if overruled else decision.confidence, 3),
            needs_review=reason is not None,
            review_reason=reason,
            key_points=points,
            reference=decision.rubric.reference,
            misconceptions=wrong_ideas,
            **self._stamp,
        )

    def _point(self, place: int, status: Status, share: Share, evidence: list[Span], terms: list[str]) -> PointResult:
        statement = self._featurizer.statements[place]
        return PointResult(
            text=statement.point.text,
            status=status,
            evidence=evidence,
            missing_terms=terms,
            key_terms=key_term_spans(statement),
            required=share.required,
            worth=share.worth,
            earned=share.earned,
        )

    def _unjudged(self, answer: Answer, reason: ReviewReason) -> Result:
        return Result(
            id=answer.id,
            label=None,
            score=None,
            confidence=0,
            needs_review=True,
            review_reason=reason,
            key_points=[],
            reference=None,
            **self._stamp,
        )


def _features(answer: Judged) -> AnswerFeatures:
    logits = torch.stack([verdict.logits for verdict in answer.verdicts])
    return AnswerFeatures(
        logits, answer.output.summary, answer.output.embedding[0], answer.reading.item.answer.stems.tolist()
    )
