"""One question, made ready to mark: from the network's output for an answer to its result."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import torch
from torch import Tensor

from grader.decisions import Calibration, Decision, decide, rule_out
from grader.examples import Lessons, Seen, insist, mark_of
from grader.feedback import evidence_spans, missing_terms
from grader.key_information import span_of
from grader.models.running import Runner
from grader.models.saca import COVERED, MISSING, NON_DOMAIN, Output
from grader.outcomes import Layout, Mark
from grader.reading import Lexicon, Reader, Reading
from grader.schema import MAX_ANSWER_CHARS, Alignment, Answer, PointResult, Question, Result, ReviewReason, Status
from grader.scoring import Share, tally
from grader.text.suitability import obstacle
from grader.text.words import plain, split_words

_CERTAIN = 12.0
_MOST_TOKENS = 2000
"""5,000 characters of prose are about 1,100 tokens. Only a run of symbols comes to more than this."""


class Judge:
    """Takes no notice of the question's examples until it is `taught` them."""

    def __init__(
        self, question: Question, runner: Runner, lexicon: Lexicon, calibration: Calibration, model_version: str
    ) -> None:
        self._runner, self._calibration = runner, calibration
        self._stamp: dict[str, Any] = {
            "question_id": question.id,
            "rubric_version": question.version,
            "model_version": model_version,
        }
        self._reader = Reader(question, lexicon)
        self._rubrics = self._reader.rubrics
        self._layout = Layout([self._rubrics])
        self._memory = runner.remember(self._reader.read("").item)
        self._marked = {plain(reference.text): Mark(labels=("correct",)) for reference in question.references}
        self._lessons: Lessons | None = None
        self._last_examples: dict[str, Seen] = {}

    def taught(self, question: Question) -> Self:
        """A judge of the same question with its examples. Those that it was given last time are not read again."""
        known = self._last_examples
        seen = {example.text: known[example.text] for example in question.examples if example.text in known}
        new = {
            example.text: reading
            for example in question.examples
            if example.text not in seen and isinstance(reading := self._read(example.text), Reading)
        }
        for (text, reading), output in zip(new.items(), self._run(list(new.values())), strict=True):
            seen[text] = self._seen(reading, output)[0]
        self._last_examples = seen
        judge = copy(self)
        judge._stamp = self._stamp | {"rubric_version": question.version}
        judge._marked = self._marked | {plain(example.text): mark_of(example) for example in question.examples}
        if usable := [example for example in question.examples if example.text in seen]:
            judge._lessons = Lessons(self._rubrics, [seen[each.text] for each in usable], list(map(mark_of, usable)))
        return judge

    def mark(self, answers: Sequence[Answer]) -> list[Result]:
        readings = [self._read(answer.text) for answer in answers]
        outputs = iter(self._run([reading for reading in readings if isinstance(reading, Reading)]))
        return [
            self._judged(answer, reading, next(outputs))
            if isinstance(reading, Reading)
            else self._unjudged(answer, reading)
            for answer, reading in zip(answers, readings, strict=True)
        ]

    def propose(self) -> list[list[PointResult]]:
        proposals, place = [], 0
        for rubric in self._rubrics:
            _, shares = tally(rubric, ["missing"] * len(rubric.key_points))
            rows = enumerate(zip(rubric.key_points, shares, strict=True), place)
            proposals.append(
                [self._point(index, point.text, "missing", share, [], []) for index, (point, share) in rows]
            )
            place += len(shares)
        return proposals

    def align(self, answer: Answer) -> list[Alignment]:
        reading = self._read(answer.text)
        if not isinstance(reading, Reading):
            return []
        (output,) = self._run([reading])
        decision, _ = self._decide(answer.text, reading, output)
        places = range(decision.first_point, decision.first_point + len(decision.statuses))
        return [
            Alignment(
                point_words=[word.text for word in words],
                answer_words=[word.text for word in reading.words],
                weights=output.alignment[place, : len(words)].tolist(),
            )
            for place in places
            for words in [self._reader.points[place].words]
        ]

    def _read(self, text: str) -> Reading | ReviewReason:
        if len(text) > MAX_ANSWER_CHARS:
            return "too_long"
        reading = self._reader.read(text)
        if len(reading.item.answer.tokens) > _MOST_TOKENS:
            return obstacle(text, reading.words, self._reader.speller) or "too_long"
        return (
            reading if plain(text) in self._marked else obstacle(text, reading.words, self._reader.speller) or reading
        )

    def _run(self, readings: Sequence[Reading]) -> list[Output]:
        return self._runner.run([reading.item for reading in readings], self._memory)

    def _seen(self, reading: Reading, output: Output) -> tuple[Seen, list[int]]:
        """Each key point is judged by whichever of its wordings is best covered; also returns which that is."""
        logits = rule_out(
            self._calibration.scale(output.verdicts[: len(reading.wrong_values)], self._rubrics), reading.wrong_values
        )
        covered = logits.softmax(1)[:, COVERED].tolist()
        best = [max(places, key=lambda place: max(covered[place], 0.5)) for places in self._reader.wordings]
        return Seen(logits[best], output.summary[: len(best)], output.gist[0], reading.item.answer.stems.tolist()), best

    def _decide(self, text: str, reading: Reading, output: Output) -> tuple[Decision, list[int]]:
        seen, best = self._seen(reading, output)
        logits, flags = self._lessons.correct(seen) if self._lessons else seen.logits, output.flags[0]
        if not split_words(text) and plain(text) not in self._marked:
            logits, flags = _one_hot(MISSING, logits), _one_hot(NON_DOMAIN, flags)
        elif mark := self._marked.get(plain(text)):
            logits, flags = insist(self._rubrics, logits, mark), torch.full_like(flags, -_CERTAIN)
            flags[NON_DOMAIN] = mark.labels == ("non_domain",)
        return decide(self._rubrics, self._layout, logits, flags, self._calibration), best

    def _judged(self, answer: Answer, reading: Reading, output: Output) -> Result:
        decision, best = self._decide(answer.text, reading, output)
        relevance, likeness = output.evidence.sigmoid().tolist(), output.likeness.tolist()
        points = []
        rows = zip(decision.rubric.key_points, decision.statuses, decision.shares, strict=True)
        for place, (point, status, share) in enumerate(rows, decision.first_point):
            evidence = [] if status == "missing" else evidence_spans(reading.words, relevance[best[place]])
            terms = []
            if status != "covered" and share.required:
                terms = missing_terms(
                    point.text, self._reader.points[place], reading.words, likeness[place], status == "missing"
                )
            points.append(self._point(place, point.text, status, share, evidence, terms))
        stated = (
            self._calibration.given(output.verdicts[self._reader.misconceptions.start :]).softmax(1)[:, COVERED] >= 0.5
        )
        misconceptions = stated.nonzero().flatten().tolist() if split_words(answer.text) else []
        reason = (
            "extra_claim"
            if misconceptions and decision.score == 1 and plain(answer.text) not in self._marked
            else decision.review_reason
        )
        return Result(
            id=answer.id,
            label=decision.label,
            score=decision.score,
            confidence=round(decision.confidence, 3),
            needs_review=reason is not None,
            review_reason=reason,
            key_points=points,
            reference=decision.rubric.reference,
            misconceptions=misconceptions,
            **self._stamp,
        )

    def _point(
        self, place: int, text: str, status: Status, share: Share, evidence: list[tuple[int, int]], terms: list[str]
    ) -> PointResult:
        point = self._reader.points[place]
        return PointResult(
            text=text,
            status=status,
            evidence=evidence,
            missing_terms=terms,
            key_terms=[span_of(point.words, term) for term in point.terms],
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


def _one_hot(column: int, like: Tensor) -> Tensor:
    logits = torch.zeros_like(like)
    logits[..., column] = _CERTAIN
    return logits
