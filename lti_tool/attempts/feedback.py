"""A result as a student may see it. What a reveal level hides is left out here, so no template can leak it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import grader
from lti_tool.attempts.standing import Reveal
from lti_tool.i18n import gettext
from lti_tool.tables.quizzes import Attempt

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


@dataclass(frozen=True)
class Piece:
    """A run of text. `kind` is "", a status, "missed", "term", or "blank" for a hidden term."""

    text: str
    kind: str = ""
    authored: bool = False
    """A teacher wrote it, so its markup is typeset. A student's words are shown as typed."""


@dataclass(frozen=True)
class Clue:
    """What is shown of one key point."""

    wording: list[Piece]
    hint: str = ""
    hidden_words: int = 0
    """Its length, given in place of a wording that would be all blanks."""
    is_formula: bool = False
    """It is nothing else, so its length in words would mislead."""


@dataclass(frozen=True)
class PointFeedback:
    """One line of feedback: a key point, or all that a group still lacks."""

    number: int
    status: grader.Status
    clues: list[Clue]
    worth: float
    earned: float
    new: bool = False
    """Covered now, and not in the try before."""
    wanted: int = 0
    """For a group's line, how many of its `clues` would complete it."""
    begun: bool = False
    """The answer has some of that group already."""


@dataclass(frozen=True)
class Feedback:
    language: str
    """The question's."""
    answer: list[Piece]
    score: float | None
    unsure: bool
    points: list[PointFeedback] = field(default_factory=list)
    model_answer: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """The teacher's feedback on the misconceptions that the answer states."""
    rules: list[str] = field(default_factory=list)
    """Those that may have cost marks, in the reader's language."""


def on_attempt(attempt: Attempt, reveal: Reveal, earlier: Attempt | None = None) -> Feedback:
    """With the key points as staff judged them, if they have."""
    if attempt.final_result is None:
        return Feedback(grader.language_of(attempt.version.spec), [Piece(attempt.text)], None, False)
    before = (earlier and earlier.final_result) or {}
    lacked = {point["text"] for point in before.get("key_points", []) if point["status"] != "covered"}
    result = grader.Result.model_validate(attempt.final_result)
    return build(attempt.version.spec, attempt.text, result, reveal, lacked)


def build(
    question: grader.Question, text: str, result: grader.Result, reveal: Reveal, lacked: Collection[str] = ()
) -> Feedback:
    """`question` has been read. `lacked` holds the key points that the try before did not cover."""
    language = grader.language_of(question)
    if reveal == "score" or result.score is None or not result.key_points:
        return Feedback(language, [Piece(text)], result.score, result.needs_review)
    rubric = question.rubrics[result.reference or 0]
    evidence = [
        (span, point.status)
        for status in ("partly", "covered", "contradicted")
        for point in result.key_points
        if point.status == status
        for span in point.evidence
    ]
    model_answer = []
    if reveal == "answer" and question.references:
        reference = question.references[result.reference or 0].text
        unmade = (point for point in result.key_points if point.status != "covered" and _is_shown(point))
        missed = {term for point in unmade for term in _missed_terms(point)}
        model_answer = _highlighted(reference, grader.find_terms(missed, reference), "missed")
    notes = [note for place in result.misconceptions if (note := question.misconceptions[place].feedback)]
    rules = []
    if result.score < 1 and rubric.ordered:
        rules.append(gettext("The key points must come in the right order."))
    if result.score < 1 and rubric.all_or_nothing:
        rules.append(gettext("This question earns full marks or none."))
    answer = [Piece(text[slice(*span)], kind) for span, kind in _runs(text, evidence)]
    points = _points(rubric, result.key_points, reveal, lacked, language)
    return Feedback(language, answer, result.score, result.needs_review, points, model_answer, notes, rules)


def with_key_terms(point: grader.PointResult) -> list[Piece]:
    """A key point, for its author, with the terms that students will find blanked."""
    return _highlighted(point.text, point.key_terms, "term")


def _is_shown(point: grader.PointResult) -> bool:
    """A point left over once its group has enough is not missing. A false one is still worth knowing about."""
    return point.required or point.status == "contradicted"


def _points(
    rubric: grader.Rubric, results: Sequence[grader.PointResult], reveal: Reveal, lacked: Collection[str], language: str
) -> list[PointFeedback]:
    rows = [(point, result) for point, result in zip(rubric.key_points, results, strict=True) if _is_shown(result)]
    needed = {group.id: group.needed for group in rubric.groups}
    lines: list[PointFeedback] = []
    for name, members in _by_choice(rubric, rows):
        unsaid = [
            _clue(point, result, reveal, language) for point, result in members if name and result.status == "missing"
        ]
        for point, result in members:
            if not name or result.status != "missing":
                new = result.status == "covered" and result.text in lacked
                clue = _clue(point, result, reveal, language)
                lines.append(PointFeedback(len(lines) + 1, result.status, [clue], result.worth, result.earned, new))
        made = sum(result.status in ("covered", "partly") for _, result in members)
        if name and (wanted := min(needed[name] - made, len(unsaid))) > 0:
            worth = wanted * members[0][1].worth
            lines.append(PointFeedback(len(lines) + 1, "missing", unsaid, worth, 0, wanted=wanted, begun=made > 0))
    return lines


_Row = tuple[grader.KeyPoint, grader.PointResult]


def _by_choice(rubric: grader.Rubric, rows: Sequence[_Row]) -> list[tuple[str | None, list[_Row]]]:
    """In order: each group that leaves a choice, by its id, and each other point alone."""
    groups = [point.group for point in rubric.key_points]
    choices = {group.id for group in rubric.groups if group.needed < groups.count(group.id)}
    gathered: dict[str | int, list[_Row]] = {}
    for place, row in enumerate(rows):
        gathered.setdefault(name if (name := row[0].group) in choices else place, []).append(row)
    return [(key if isinstance(key, str) else None, members) for key, members in gathered.items()]


def _clue(point: grader.KeyPoint, result: grader.PointResult, reveal: Reveal, language: str) -> Clue:
    text, hint = result.text, "" if result.status == "covered" else point.hint or ""
    if reveal == "counts":
        return Clue([], hint)
    if result.status == "covered":
        return Clue([Piece(text, authored=True)])
    if reveal != "blanks":
        return Clue(_highlighted(text, grader.find_terms(_missed_terms(result), text), "missed"), hint)
    # Of a point that is nearly made, the terms that the answer has are no secret, and they show what is lacking.
    lacking = [span for span in result.key_terms if grader.term_at(text, span) in result.missing_terms]
    hidden = lacking if result.status == "partly" and lacking else result.key_terms
    wording = _highlighted(text, hidden, "blank")
    if hidden and _is_frame(wording, language):
        return Clue(wording, hint)
    return Clue([], hint, len(grader.unformatted(text).text.split()), bool(grader.MATHS.fullmatch(text.rstrip("."))))


def _is_frame(wording: Sequence[Piece], language: str) -> bool:
    """Whether what is left points anywhere. Words in brackets do not count: they tend to restate the blank."""
    left = _BRACKETED.sub(" ", grader.unformatted(" ".join(piece.text for piece in wording)).text)
    stems = grader.content_stems(grader.split_words(left, language))
    return any(character.isalpha() for stem in stems for character in stem)


def _missed_terms(point: grader.PointResult) -> list[str]:
    return point.missing_terms or [grader.term_at(point.text, span) for span in point.key_terms]


def _highlighted(text: str, spans: Iterable[grader.Span], kind: str) -> list[Piece]:
    """A teacher's text. A formula or a piece of code is highlighted, or blanked, whole."""
    return authored_pieces(text, _runs(text, [(grader.widened(text, span), kind) for span in spans]))


def authored_pieces(text: str, runs: Iterable[tuple[grader.Span, str]]) -> list[Piece]:
    return [Piece("" if kind == "blank" else grader.cut(text, span), kind, authored=True) for span, kind in runs]


def _runs(text: str, spans: Iterable[tuple[grader.Span, str]]) -> Iterator[tuple[grader.Span, str]]:
    """The whole text, in stretches of one kind. Where spans overlap, the later one wins."""
    kinds = [""] * len(text)
    for (start, end), kind in spans:
        kinds[start:end] = [kind] * len(kinds[start:end])
    for gap in re.finditer(r"(?<=\S) (?=\S)", text):  # Neighbouring words read better as one highlight.
        if kinds[gap.start() - 1] == kinds[gap.end()]:
            kinds[gap.start()] = kinds[gap.end()]
    end = 0
    for kind, run in groupby(kinds):
        start, end = end, end + len(list(run))
        yield (start, end), kind
