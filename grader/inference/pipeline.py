"""One question, made ready to mark: from an answer's text to its result."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

import torch

from grader.inference.batching import Steps, run_together
from grader.inference.decision import Case, Decision, claims_more, decide
from grader.inference.evidence import evidence_spans, missing_terms, split_clauses
from grader.inference.features import Reading
from grader.inference.few_shot import AnswerFeatures, GPCorrection, force_mark, mark_of
from grader.inference.precedents import Doubt
from grader.inference.verdicts import CERTAIN, Engine, Judged, PointJudge, settled_logits
from grader.languages import LANGUAGES
from grader.models.calibration import softmax
from grader.models.likelihood import Mark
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
from grader.text.identification import language_of
from grader.text.suitability import is_unfamiliar, unsupported_reason
from grader.text.words import Word, plain, split_words

_BYTES_A_PASS, _BYTES_A_CHARACTER, _BYTES_AN_EXAMPLE_CHARACTER = 10_000, 120, 40
"""About what a question takes in memory, by tracemalloc."""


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
        models = [each.text for each in question.references]
        self._unmarkable = language_of(question) not in LANGUAGES
        self._marked = {} if self._unmarkable else {self._key(text): Mark(labels=("correct",)) for text in models}
        self._correction: GPCorrection | None = None
        self.verdicts_version = f"{engine.version} {question.model_copy(update={'misconceptions': []}).version}"
        """Stands for all that `example_features` depends on."""
        passes = 2 + sum(bool(each.wordings) + bool(each.rejected) for own in self._rubrics for each in own.key_points)
        self.size = passes * _BYTES_A_PASS + len(question.model_dump_json(exclude_defaults=True)) * _BYTES_A_CHARACTER

    def example_features(self, text: str) -> Steps[AnswerFeatures | None]:
        """None for text that cannot be judged."""
        reading = self._read(text)
        if not isinstance(reading, Reading):
            return None
        answer = yield from self._judge.judge(reading)
        features = _features(answer)
        yield from self._judge.enforce(answer)
        disputed = any(verdict.disputed for verdict in answer.verdicts) or self._is_unfamiliar(reading)
        extra_claim = claims_more(answer.output.flags[0].tolist(), self._calibration)
        return replace(features, doubts=torch.tensor([disputed, extra_claim]))

    def taught(self, question: Question, seen: Mapping[str, AnswerFeatures]) -> Self:
        """The same question with its examples. seen: their features, by text."""
        pipeline = copy(self)
        pipeline._stamp = self._stamp | {"rubric_version": question.version}
        pipeline._marked = self._marked | {self._key(example.text): mark_of(example) for example in question.examples}
        if usable := [example for example in question.examples if example.text in seen]:
            features = [seen[each.text] for each in usable]
            pipeline._correction = GPCorrection(self._rubrics, features, usable, self._calibration.few_shot)
            pipeline.size += sum(part.nbytes for each in features for part in vars(each).values())
        pipeline.size += sum(len(example.text) for example in question.examples) * _BYTES_AN_EXAMPLE_CHARACTER
        return pipeline

    def mark(self, answer: Answer) -> Steps[Result]:
        judged = yield from self._judged(answer.text)
        return self._result(answer, judged) if isinstance(judged, Judged) else self._unjudged(answer, judged)

    def _judged(self, typed: str) -> Steps[Judged | ReviewReason]:
        """The verdicts on an answer, or why a person must mark it."""
        reading = self._read(typed)
        if not isinstance(reading, Reading):
            return reading
        answer = yield from self._judge.judge(reading)
        if self._correction:
            corrected, answer.precedents = self._correction.correct(_features(answer))
            for verdict, logits in zip(answer.verdicts, corrected.tolist(), strict=True):
                verdict.amend(logits)
        yield from self._judge.enforce(answer)
        if self._misconceptions and not _is_blank(reading):
            wrong_ideas = yield from self._misconceptions.judge_text(reading.text)
            answer.misconceptions = [
                place
                for place, verdict in enumerate(wrong_ideas.verdicts)
                if verdict.probabilities[COVERED] >= self._calibration.stated_above
            ]
        return answer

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
        (judged,) = run_together([self._judged(answer.text)])
        if not isinstance(judged, Judged):
            return []
        decision = decide(self._case(judged))
        return [
            Alignment(
                point_words=[word.text for word in words],
                answer_words=[word.text for word in judged.reading.words],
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
        if self._unmarkable and reading.text.text:
            return "language"
        reason = unsupported_reason(
            reading.text.text, reading.typed_words if reading.abridged else reading.words, self._featurizer.speller
        )
        if reason == "formula" and any(map(reading.states_formula, self._featurizer.statements)):
            reason = None
        return reason or reading

    def _case(self, answer: Judged) -> Case:
        """An answer that has been marked already, or has no words, is decided whatever the network made of it."""
        mark = self._marked.get(answer.reading.plain_text)
        if not mark and not _is_blank(answer.reading):
            verdicts = [verdict.probabilities for verdict in answer.verdicts]
            return Case(self._rubrics, verdicts, answer.output.flags[0].tolist(), self._calibration, answer.precedents)
        flags = [-CERTAIN] * answer.output.flags.size
        flags[NON_DOMAIN] = not mark or mark.labels == ("non_domain",)
        if mark:
            logits = force_mark(self._rubrics, _logits(answer), mark).tolist()
        else:
            logits = [settled_logits(MISSING)] * len(answer.verdicts)
        return Case(self._rubrics, list(map(softmax, logits)), flags, self._calibration)

    def _review_reason(self, answer: Judged, decision: Decision) -> ReviewReason | None:
        reading = answer.reading
        if reading.plain_text in self._marked or _is_blank(reading):
            return None
        if answer.misconceptions and decision.score == 1:
            return "extra_claim"
        own = answer.verdicts[decision.first_point :]
        disputed = any(
            verdict.disputed and share.required for verdict, share in zip(own, decision.shares, strict=False)
        )
        # Another model answer's points could only raise the score.
        disputed |= decision.score < 1 and any(verdict.disputed for verdict in answer.verdicts)
        disputed |= decision.score < 1 and self._is_unfamiliar(reading)
        disputed &= Doubt.DISPUTED not in decision.support.waived
        return decision.review_reason or ("unsure" if disputed or reading.abridged else None)

    def _is_unfamiliar(self, reading: Reading) -> bool:
        return is_unfamiliar(reading.words, self._featurizer.speller)

    def _result(self, typed: Answer, answer: Judged) -> Result:
        reading, decision = answer.reading, decide(self._case(answer))
        if (mark := self._marked.get(reading.plain_text)) and mark.score is not None:
            decision = decision.with_score(mark.score)
        points, words, clauses = [], list[Word](), list[range]()
        for place, (status, share) in enumerate(
            zip(decision.statuses, decision.shares, strict=True), decision.first_point
        ):
            verdict, evidence, terms = answer.verdicts[place], [], []
            if status != "missing" and reading.text.text:
                if verdict.words is not words:  # Most points share one reading; another wording has its own.
                    words, clauses = verdict.words, split_clauses(typed.text, reading.text, verdict.words)
                evidence = evidence_spans(reading.text, words, clauses, verdict.evidence.tolist())
            if status != "covered" and share.required:
                statement, similarity = self._featurizer.statements[place], answer.output.similarity[place].tolist()
                synonyms = [each >= self._calibration.synonym_above for each in similarity]
                terms = missing_terms(statement, reading.words, synonyms, status != "contradicted")
            points.append(self._point(place, status, share, evidence, terms))
        reason = self._review_reason(answer, decision)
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
            misconceptions=answer.misconceptions,
            **self._stamp,
        )

    def _point(self, place: int, status: Status, share: Share, evidence: list[Span], terms: list[str]) -> PointResult:
        statement = self._featurizer.statements[place]
        return PointResult(
            text=statement.point.text,
            status=status,
            evidence=evidence,
            missing_terms=terms,
            key_terms=statement.key_term_spans,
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


def _is_blank(reading: Reading) -> bool:
    return len(reading.typed_words) == 1 and not split_words(reading.text.text)


def _logits(answer: Judged) -> torch.Tensor:
    return torch.tensor([verdict.logits for verdict in answer.verdicts])


def _features(answer: Judged) -> AnswerFeatures:
    words, stems = answer.reading.words, answer.reading.item.answer.stems
    content = stems[[word.is_content for word in words]]
    return AnswerFeatures(
        logits=_logits(answer),
        summary=torch.from_numpy(answer.output.summary),
        embedding=torch.from_numpy(answer.output.embedding[0]),
        stems=torch.from_numpy(content if len(content) else stems),
        length=torch.tensor(len(words)),
    )
