"""Each key point's verdict on an answer: the network's, with the point's other wordings and rules applied.

The key points are judged together in one pass. A point's other wordings and its rejected statements get passes of
their own, so that listing them moves no other point.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from grader.inference.batching import Steps
from grader.inference.checks import Checks, Finding, first_mention, holds_exactly, may_reorder
from grader.inference.features import Featurizer, Lexicon, Reading
from grader.inference.precedents import Precedents
from grader.models.calibration import Calibration, expected_credit, softmax
from grader.models.running import AnswerOutput, Runner
from grader.models.saca import CONTRADICTED, COVERED, MISSING
from grader.schema import KeyPoint, Question, Rubric, Status
from grader.scoring import pools
from grader.text.normalization import Normalized
from grader.text.words import Word, content_stems

CERTAIN = 12.0
"""A logit that leaves no doubt."""
_LIKELY = 3.0
"""One that a teacher's examples can still outweigh."""
_SETTLED = 0.9
"""A point with this much expected credit is not tried in its other wordings."""
_SAME_PHRASE = 0.9
"""The cosine between two points' evidence above which they rest on the same words."""


@dataclass(frozen=True)
class Engine:
    """A loaded model."""

    runner: Runner
    lexicon: Lexicon
    calibration: Calibration
    version: str


def settled_logits(verdict: int, strength: float = CERTAIN) -> list[float]:
    return [strength * (each == verdict) for each in range(4)]


class Verdict:
    """One statement's. It is amended as the rules are applied."""

    def __init__(
        self, logits: Sequence[float], finding: Finding, words: list[Word], evidence: NDArray[np.float32]
    ) -> None:
        """logits: calibrated. evidence: a probability for each word."""
        self.finding, self.words, self.evidence = finding, words, evidence
        self.disputed = False
        """A guessed rule and the network disagree."""
        self.amend(logits)

    def amend(self, logits: Sequence[float]) -> None:
        self.logits, self.probabilities = logits, softmax(logits)
        self.credit = expected_credit(self.probabilities)

    def settle(self, verdict: int, disputed: bool = False) -> None:
        self.amend(settled_logits(verdict, _LIKELY if disputed else CERTAIN))
        self.disputed = disputed


@dataclass
class Judged:
    reading: Reading
    output: AnswerOutput
    verdicts: list[Verdict]
    misconceptions: list[int] = field(default_factory=list)
    precedents: Precedents | None = None


class Pass:
    """Statements that the network judges together."""

    def __init__(self, question: Question, points: Sequence[KeyPoint], engine: Engine) -> None:
        self._question, self._points, self._engine = question, points, engine

    @cached_property
    def featurizer(self) -> Featurizer:
        return Featurizer(self._question, self._points, self._engine.lexicon)

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.featurizer)

    def beside(self, points: Sequence[KeyPoint]) -> "Pass":
        return Pass(self._question, points, self._engine)

    def judge_text(self, text: Normalized) -> Steps[Judged]:
        return self.judge(self.featurizer.read(text))

    def judge(self, reading: Reading) -> Steps[Judged]:
        output = yield self._engine.runner, reading.item
        return Judged(reading, output, self._verdicts(reading, output))

    def _verdicts(self, reading: Reading, output: AnswerOutput) -> list[Verdict]:
        calibration = self._engine.calibration
        overlaps = self.featurizer.overlaps(reading) if any(calibration.overlap) else repeat(0.0)
        scaled = map(calibration.scale, output.verdicts.tolist(), overlaps)
        rows = zip(scaled, self.checks.findings(reading), expit(output.evidence), strict=True)
        verdicts = [Verdict(logits, finding, reading.words, evidence) for logits, finding, evidence in rows]
        for verdict in verdicts:
            if verdict.credit >= calibration.partly_above:
                verdict.disputed = verdict.finding == Finding.DOUBT
                if verdict.finding >= Finding.AGAINST:
                    verdict.settle(MISSING, disputed=verdict.finding == Finding.AGAINST)
                elif verdict.finding == Finding.SLIGHT and verdict.credit < calibration.covered_above:
                    verdict.settle(MISSING, disputed=verdict.credit >= 0.5)
            if verdict.finding == Finding.BROKEN:
                verdict.settle(CONTRADICTED)
        return verdicts


class PointJudge:
    """For all of one question's key points: those of each rubric in turn."""

    def __init__(self, question: Question, engine: Engine) -> None:
        self._rubrics, self._calibration = question.rubrics, engine.calibration
        self._points = [point for rubric in self._rubrics for point in rubric.key_points]
        self._order_is_stated = question.ordered
        self.main = Pass(question, self._points, engine)
        self._wordings = {
            place: self.main.beside([_in_other_words(point, wording) for wording in point.wordings])
            for place, point in enumerate(self._points)
            if point.wordings
        }
        self._rejections = {
            place: self.main.beside([KeyPoint(text=text) for text in point.rejected])
            for place, point in enumerate(self._points)
            if point.rejected
        }

    def judge(self, reading: Reading) -> Steps[Judged]:
        answer = yield from self.main.judge(reading)
        for place, wordings in self._wordings.items():
            if (own := answer.verdicts[place]).credit < _SETTLED or own.disputed:
                other = yield from wordings.judge_text(reading.text)
                best = max(other.verdicts, key=lambda verdict: (verdict.credit, not verdict.disputed))
                if self._outweighs(best, own):
                    answer.verdicts[place] = best
        return answer

    def enforce(self, answer: Judged) -> Steps[None]:
        """The rules that come after a teacher's examples have had their say."""
        for place, rejections in self._rejections.items():
            if self._earns(answer.verdicts[place]):
                other = yield from rejections.judge_text(answer.reading.text)
                self._reject(answer.verdicts[place], rejections, other)
        for point, verdict in zip(self._points, answer.verdicts, strict=True):
            unmet = point.exact and not all(holds_exactly(answer.reading.text.text, term) for term in point.exact)
            if verdict.finding == Finding.BROKEN:
                verdict.settle(CONTRADICTED)
            elif (unmet or verdict.finding == Finding.UNMET) and self._status(verdict) != "contradicted":
                verdict.settle(MISSING)
        first = 0
        for rubric in self._rubrics:
            if rubric.groups:
                self._one_point_a_phrase(rubric, first, answer)
            self._in_order(rubric, first, answer)
            first += len(rubric.key_points)

    def _status(self, verdict: Verdict) -> Status:
        return self._calibration.status(verdict.probabilities)

    def _earns(self, verdict: Verdict) -> bool:
        return verdict.credit >= self._calibration.partly_above

    def _outweighs(self, wording: Verdict, point: Verdict) -> bool:
        if point.finding >= Finding.UNMET or not self._earns(wording):
            return False
        # A look-alike of the point's term, or a wrong value, passes easily for its looser wordings.
        wording.disputed |= point.finding == Finding.AGAINST and wording.credit < _SETTLED
        return wording.credit > point.credit or (point.disputed and wording.credit >= _SETTLED)

    def _reject(self, verdict: Verdict, rejections: Pass, answer: Judged) -> None:
        """A right answer often implies the rejected one, so it takes the rejected words themselves to be sure."""
        featurizer = self.main.featurizer
        own = content_stems(word for statement in featurizer.statements for word in statement.words) | featurizer.given
        said = content_stems(answer.reading.words)
        for statement, stated in zip(rejections.featurizer.statements, answer.verdicts, strict=True):
            probability, marks = stated.probabilities[COVERED], content_stems(statement.words) - own
            if probability >= self._calibration.stated_above:
                if marks and marks <= said:
                    return verdict.settle(MISSING)
                if stated.credit > verdict.credit and verdict.credit < _SETTLED:
                    verdict.settle(MISSING, disputed=True)
        return None

    def _one_point_a_phrase(self, rubric: Rubric, first: int, answer: Judged) -> None:
        """Of a group's points that rest on the same words, the best counts, and any that the answer names."""
        said = content_stems(answer.reading.words)
        for members, needed in pools(rubric.key_points, rubric.groups):
            earning = [
                first + place
                for place in members
                if 1 < needed < len(members) and self._earns(answer.verdicts[first + place])
            ]
            kept: list[NDArray[np.float32]] = []
            for place in sorted(earning, key=lambda place: -answer.verdicts[place].credit):
                verdict = answer.verdicts[place]
                shared = any(_same_phrase(other, verdict.evidence) for other in kept)
                if shared and not said & self.main.checks.distinctive(place):
                    verdict.settle(
                        MISSING, disputed=len(kept) < needed and verdict.credit >= self._calibration.covered_above
                    )
                else:
                    kept.append(verdict.evidence)

    def _in_order(self, rubric: Rubric, first: int, answer: Judged) -> None:
        """Only points that the answer names can be placed for sure."""
        if not (rubric.ordered or self.main.checks.asks_for_order):
            return
        named, made = list[tuple[Verdict, int]](), list[tuple[Verdict, int]]()
        for place in range(first, first + len(rubric.key_points)):
            verdict = answer.verdicts[place]
            if rubric.ordered and self._status(verdict) == "contradicted":  # here that status means out of place
                verdict.settle(MISSING)
            if self._earns(verdict):
                mention = first_mention(self.main.checks.distinctive(place), verdict.words)
                made.append(
                    (verdict, verdict.words[int(verdict.evidence.argmax()) if mention is None else mention].start)
                )
                if mention is not None:
                    named.append(made[-1])
        if may_reorder(answer.reading):
            for verdict, _ in made:
                verdict.disputed = True
            return
        for verdict in _misplaced(made):
            verdict.disputed = True
        for verdict in _misplaced(named):
            verdict.settle(CONTRADICTED if rubric.ordered else MISSING, disputed=not self._order_is_stated)


def _same_phrase(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> bool:
    return len(ours) == len(theirs) and ours @ theirs > _SAME_PHRASE * np.linalg.norm(ours) * np.linalg.norm(theirs)


def _misplaced(places: Sequence[tuple[Verdict, int]]) -> list[Verdict]:
    due = sorted(start for _, start in places)
    return [verdict for (verdict, start), right in zip(places, due, strict=True) if start != right]


def _in_other_words(point: KeyPoint, wording: str) -> KeyPoint:
    return KeyPoint(text=wording, units_required=point.units_required)
