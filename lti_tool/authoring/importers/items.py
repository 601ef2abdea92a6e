"""What every format of question bank is read into."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

import grader
from lti_tool import i18n
from lti_tool.authoring import images
from lti_tool.authoring.importers.attachments import Attachments
from lti_tool.authoring.importers.rich_text import omissions, to_markdown, to_plain
from lti_tool.authoring.quizzes import MAX_MARKS
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

MAX_ITEMS = 500
"""Questions of other types do not count."""
MAX_OTHER_TYPES = 20_000
MAX_HTML_CHARS = 50_000
_CLOZE = re.compile(r"\{\d*:(?:SA|MW|MC|MR|NM|SHORTANSWER|MULTICHOICE|MULTIRESPONSE|NUMERICAL)[A-Z_]*:")
Source = TypeVar("Source")


class Unusable(Exception):
    """One item is skipped, for this reason."""


class WrongType(Unusable):
    """It is not a question that is answered in a few words or sentences."""


class Skipped(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Item:
    rubric: dict[str, Any]
    """A `grader.Question`, except that it may have no model answer yet."""
    marks: float
    notes: list[str]
    id: str = ""
    """The file's own, or else "q" and its place in the file."""
    mark_scheme: str = ""
    """Key points whose weights and choices the file does not state. Until this is read, each line is one."""

    @property
    def markable(self) -> bool:
        return bool(self.rubric.get("references") or self.rubric.get("key_points"))

    @property
    def digest(self) -> str:
        """The same for the same question, wherever it stands in whichever file."""
        return hashlib.sha256(json.dumps([self.rubric, self.marks, self.mark_scheme]).encode()).hexdigest()


@dataclass
class Bank:
    items: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    pictures: Mapping[str, images.ImageFile] = field(default_factory=dict)
    """By digest."""


class Answer(NamedTuple):
    """One of a short-answer question's accepted or rejected strings."""

    text: str
    percent: float
    feedback: str = ""


def collect(sources: Iterable[tuple[str, Source]], read: Callable[[Source], Item]) -> Bank:
    """`sources` are named as the teacher would know them."""
    bank, others = Bank(), 0
    for place, (name, source) in enumerate(sources, 1):
        try:
            found = read(source)
            bank.items.append(replace(found, id=found.id or f"q{place}"))
        except Unusable as reason:
            bank.skipped.append(Skipped(" ".join(name.split())[:80], str(reason)))
            others += isinstance(reason, WrongType)
        if place - others > MAX_ITEMS:
            raise Refused(
                gettext(
                    "That file has more than %(limit)s short-answer and essay questions. Split it up.", limit=MAX_ITEMS
                ),
                413,
            )
        if others > MAX_OTHER_TYPES:
            raise Refused(
                gettext(
                    "That file has more than %(limit)s questions of other types. Split it up.",
                    limit=i18n.number(MAX_OTHER_TYPES, grouped=True),
                ),
                413,
            )
    return bank


def wrong_type(kind: str) -> WrongType:
    return WrongType(
        f"Its type is {kind.replace('_', ' ') or 'not given'}. Keymark takes short-answer and essay questions."
    )


def refuse_cloze(text: str) -> None:
    """Moodle's embedded answers stand in the question's text, where students would read them."""
    if _CLOZE.search(text):
        raise wrong_type("cloze (embedded answers)")


def item(rubric: dict[str, Any], marks: object = None, notes: Iterable[str] = ()) -> Item:
    notes, unfinished = list(notes), not rubric.get("references") and not rubric.get("key_points")
    if len(str(rubric.get("explanation"))) > grader.MAX_ANSWER_CHARS:
        rubric = rubric | {"explanation": ""}
        notes.append("Its explanation is too long, so it was left out.")
    try:
        stand_in = {"references": ["None yet"]} if unfinished else {}
        checked = grader.Question.model_validate(rubric | stand_in | {"id": "", "examples": []})
    except ValidationError as error:
        raise Unusable(f"It does not fit: {grader.explain(error)}.") from None
    if not checked.question.strip():
        raise Unusable("It has no question text.")
    answers = " ".join(each.text for each in checked.references)
    feedback = " ".join([checked.explanation, *(each.feedback for each in checked.misconceptions)])
    for place, text in {"question": checked.question, "model answer": answers, "feedback": feedback}.items():
        notes += [f"{what} in the {place} was left out." for what in omissions(text)]
    if images.undescribed(checked.model_dump()):
        notes.append("A picture needs a description, for students who cannot see it.")
    if rubric.get("examples"):
        notes.append("Its marked examples were left out. Upload them on the Test page.")
    if unfinished:
        notes.append("It needs a model answer.")
    given = 1 if marks in (None, "") else number(str(marks))
    if given is None or not 0 < given <= MAX_MARKS:
        notes.append(f"Its marks were “{str(marks)[:20]}”, so it has been given 1.")
        given = 1
    return Item(
        checked.model_dump(mode="json") | dict.fromkeys(stand_in, ()), given, notes, str(rubric.get("id") or "")
    )


def short_answer(question: str, answers: Sequence[Answer], marks: object = None, explanation: str = "") -> Item:
    """Full-credit strings are model answers, and rejected ones with feedback are misconceptions."""
    refuse_cloze(question)
    worded = [each for each in answers if each.text.strip("* ")]
    patterns = [each for each in worded if re.search(r"(?<!\\)\*", each.text)]
    literal = [each._replace(text=each.text.replace("\\*", "*")) for each in worded if each not in patterns]
    notes = [f"“{each.text}” is a wildcard pattern, so it was left out." for each in patterns]
    notes += [
        f"“{each.text}” earned {each.percent:g}%, so it was left out." for each in literal if 0 < each.percent < 100
    ]
    right = {each.text.lower(): each.text for each in literal if each.percent >= 100}
    wrong = [{"text": each.text, "feedback": each.feedback} for each in literal if each.percent <= 0 and each.feedback]
    rubric = {"question": question, "references": list(right.values()), "misconceptions": wrong}
    return item(rubric | {"explanation": explanation}, marks, notes)


def essay(question: str, places: dict[str, str], marks: object = None, explanation: str = "") -> Item:
    """An essay question has no model answer, so the first of `places` that holds anything stands in for one.

    An `explanation` that would only repeat it is dropped.
    """
    refuse_cloze(question)
    rubric = {"question": question, "explanation": explanation}
    for place, text in places.items():
        if text:
            note = f"Its model answer was taken from its {place}: check that it is one."
            repeats = "](" not in explanation and grader.plain_question(explanation) == grader.plain_question(text)
            return item(rubric | {"references": [text], "explanation": "" if repeats else explanation}, marks, [note])
    return item(rubric, marks)


def number(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    try:
        value = float(text.strip().replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def converted(text: str, is_html: bool, attachments: Attachments | None = None) -> str:
    """As a model answer; or, given `attachments`, with the formatting and pictures that a question's text may have."""
    text = re.sub(r"data:\w+/[\w.+-]+;base64,[^\"')]*", "", attachments.embed(text) if attachments else text)
    if not is_html:
        return text.strip()
    if len(text) > MAX_HTML_CHARS:
        raise Unusable("Its text is far too long.")
    try:
        return to_markdown(text) if attachments else to_plain(text)
    except RecursionError:
        raise Unusable("Its formatting is too deeply nested.") from None
