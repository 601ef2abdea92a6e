"""A result as a student may see it. What a reveal level hides is left out here, so no template can leak it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import groupby

import grader
from lti_tool.rules.standing import Reveal
from lti_tool.tables.quizzes import Attempt


@dataclass(frozen=True)
class Piece:
    """A run of text. `kind` is "", "covered", "contradicted", "missed", "term", or "blank" for a hidden term."""

    text: str
    kind: str = ""


@dataclass(frozen=True)
class Point:
    number: int
    status: grader.Status
    wording: list[Piece]
    hint: str
    worth: float
    earned: float
    new: bool
    """Covered now, and not in the try before."""


@dataclass(frozen=True)
class Feedback:
    answer: list[Piece]
    score: float | None
    unsure: bool
    points: list[Point] = field(default_factory=list)
    model_answer: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """The teacher's feedback on the misconceptions that the answer states."""


def on_attempt(attempt: Attempt, reveal: Reveal, earlier: Attempt | None = None) -> Feedback:
    """With the key points as staff judged them, if they have."""
    if attempt.final_result is None:
        return Feedback([Piece(attempt.text)], None, False)
    before = (earlier and earlier.final_result) or {}
    lacked = {point["text"] for point in before.get("key_points", []) if point["status"] != "covered"}
    result = grader.Result.model_validate(attempt.final_result)
    return build(attempt.version.rubric, attempt.text, result, reveal, lacked)


def build(
    question: grader.Question, text: str, result: grader.Result, reveal: Reveal, lacked: Collection[str] = ()
) -> Feedback:
    """`lacked` holds the key points that the try before did not cover."""
    if reveal == "score" or result.score is None:
        return Feedback([Piece(text)], result.score, result.needs_review)
    hints = [point.hint or "" for point in question.key_points] or [""] * len(result.key_points)
    # A point left over once its group has enough is not missing. A false one is still worth knowing about.
    shown = [
        (point, hint)
        for point, hint in zip(result.key_points, hints, strict=True)
        if point.required or point.status == "contradicted"
    ]
    missed = {term for point, _ in shown if point.status != "covered" for term in _missed_terms(point)}
    points = [
        Point(
            number,
            point.status,
            _wording(point, reveal, missed),
            "" if point.status == "covered" else hint,
            point.worth,
            point.earned,
            point.status == "covered" and point.text in lacked,
        )
        for number, (point, hint) in enumerate(shown, 1)
    ]
    evidence = [
        (span, point.status)
        for point in sorted(result.key_points, key=lambda point: point.status == "contradicted")
        for span in point.evidence
        if point.status != "missing"
    ]
    model_answer = []
    if reveal == "answer" and question.references:
        reference = question.references[result.reference or 0].text
        model_answer = _pieces(reference, ((span, "missed") for span in _find(missed, reference)))
    notes = [note for place in result.misconceptions if (note := question.misconceptions[place].feedback)]
    return Feedback(_pieces(text, evidence), result.score, result.needs_review, points, model_answer, notes)


def with_key_terms(point: grader.PointResult) -> list[Piece]:
    """A key point, for its author, with the terms that students will find blanked."""
    return _pieces(point.text, ((span, "term") for span in point.key_terms))


def _missed_terms(point: grader.PointResult) -> list[str]:
    return point.missing_terms or [point.text[start:end].lower() for start, end in point.key_terms]


def _wording(point: grader.PointResult, reveal: Reveal, missed: set[str]) -> list[Piece]:
    if reveal == "counts":
        return []
    if point.status == "covered":
        # A covered point may name a term that another, still missing, is hiding.
        hidden = _find(missed, point.text) if reveal == "blanks" else []
        return _pieces(point.text, ((span, "blank") for span in hidden))
    if reveal == "blanks":
        hidden = [*point.key_terms, *_find(missed, point.text)] or [(0, len(point.text))]
        return _pieces(point.text, ((span, "blank") for span in hidden))
    return _pieces(point.text, ((span, "missed") for span in _find(_missed_terms(point), point.text)))


def _find(terms: Iterable[str], text: str) -> list[grader.Span]:
    patterns = [
        r"\s+".join(map(re.escape, term.split())) for term in sorted(terms, key=len, reverse=True) if term.strip()
    ]
    if not patterns:
        return []
    return [match.span() for match in re.finditer(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", text, re.IGNORECASE)]


def _pieces(text: str, spans: Iterable[tuple[grader.Span, str]]) -> list[Piece]:
    """Where spans overlap, the later one wins."""
    kinds = [""] * len(text)
    for (start, end), kind in spans:
        kinds[start:end] = [kind] * len(kinds[start:end])
    for gap in re.finditer(r"(?<=\S) (?=\S)", text):  # Neighbouring words read better as one highlight.
        if kinds[gap.start() - 1] == kinds[gap.end()]:
            kinds[gap.start()] = kinds[gap.end()]
    runs = groupby(zip(kinds, text, strict=True), key=lambda pair: pair[0])
    return [Piece("" if kind == "blank" else "".join(char for _, char in run), kind) for kind, run in runs]
