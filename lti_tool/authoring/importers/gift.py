"""GIFT, Moodle's plain-text format. Questions are told apart as Moodle's own reader does it."""

import re
from collections.abc import Iterator
from functools import partial

from grader import MATHS
from lti_tool.authoring.importers.attachments import Attachments
from lti_tool.authoring.importers.items import (
    Answer,
    Bank,
    Item,
    Unusable,
    WrongType,
    collect,
    converted,
    essay,
    refuse_cloze,
    short_answer,
    wrong_type,
)
from lti_tool.authoring.importers.rich_text import looks_like_html

# While a question is cut up, each escaped sign is held as a private-use character.
_SIGNS = "\\:#={}~n"
_HELD = "".join(chr(0xF8F0 + place) for place in range(len(_SIGNS)))
_RESTORE = str.maketrans(_HELD, _SIGNS.replace("n", "\n"))
_HOLD = str.maketrans(_SIGNS[1:-1], _HELD[1:-1])
_FORMAT = re.compile(r"\[(html|moodle|plain|markdown)\]")


def read(text: str, attachments: Attachments) -> Bank:
    return collect(_questions(text), partial(_item, attachments=attachments))


def _questions(text: str) -> Iterator[tuple[str, str]]:
    """Each one's name and body."""
    kept = "\n".join(line.rstrip() for line in text.splitlines() if not line.lstrip().startswith(("//", "$CATEGORY:")))
    for source in filter(None, map(str.strip, re.split(r"\n{2,}", kept))):
        block = re.sub(r"\\([\\:#={}~n])", lambda match: _HELD[_SIGNS.index(match[1])], source)
        title, closed, rest = block[2:].partition("::") if block.startswith("::") else ("", "", "")
        body = MATHS.sub(_hold_maths, rest.strip() if closed else block)
        yield (title if closed else body.partition("{")[0]).translate(_RESTORE), body


def _hold_maths(match: re.Match[str]) -> str:
    """People type TeX without escaping it. A formula may still hold the question's blank."""
    if re.search(r"\{\s*[=~#]", match[0]):
        return match[0]
    return re.sub(rf"{_HELD[-1]}(?=(?:eq?|eg|u|abla|ot|otin)(?![a-z]))", r"\\n", match[0]).translate(_HOLD)


def _item(body: str, attachments: Attachments) -> Item:
    refuse_cloze(body.translate(_RESTORE))
    before, opened, rest = body.partition("{")
    inside, closed, after = rest.partition("}")
    if not opened:
        raise wrong_type("description")
    if not closed:
        raise Unusable("Its answers open with { and never close.")
    if re.search("[{}]", before + inside + after):
        raise WrongType(
            "It has more than one set of answers, and Keymark takes one. "
            "Put an empty line between questions, and a backslash before a brace that is text."
        )
    inside, _, general = (part.strip() for part in inside.partition("####"))
    if inside.startswith("#"):
        raise wrong_type("numerical")
    if "~" in inside:
        raise wrong_type("multiple choice")
    if "=" in inside and "->" in inside:
        raise wrong_type("matching")
    if inside.partition("#")[0].strip() in ("T", "F", "TRUE", "FALSE"):
        raise wrong_type("true or false")
    form = named[1] if (named := _FORMAT.match(before)) else "moodle"
    question = _text(f"{before}_____{after}" if after.strip() else before, form, attachments)
    explanation = _text(general, form, attachments)
    if not inside:
        return essay(question, {"general feedback": _text(general, form)}, explanation=explanation)
    answers = [_answer(each, form, attachments) for each in inside.split("=") if each.strip()]
    return short_answer(question, answers, explanation=explanation)


def _answer(source: str, form: str, attachments: Attachments) -> Answer:
    text, _, feedback = source.strip().partition("#")
    weight = re.match(r"%(-?\d+(?:\.\d+)?)%", text)
    wording = text[weight.end() if weight else 0 :].translate(_RESTORE).strip()
    return Answer(wording, float(weight[1]) if weight else 100, _text(feedback, form, attachments))


def _text(source: str, form: str, attachments: Attachments | None = None) -> str:
    """A part with no format of its own has the question's. Moodle's default format allows HTML."""
    text = source.strip().translate(_RESTORE)
    if named := _FORMAT.match(text):
        text, form = text[named.end() :], named[1]
    return converted(text, form == "html" or (form == "moodle" and looks_like_html(text)), attachments)
