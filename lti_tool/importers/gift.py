"""GIFT, Moodle's plain-text format. Questions are told apart as Moodle's own reader does it."""

import re

from lti_tool.importers.items import Answer, Bank, Item, Unusable, collect, essay, from_html, short_answer, wrong_type

# While a question is cut up, each escaped sign is held as a private-use character.
_SIGNS = "\\:#={}~n"
_HELD = "".join(chr(0xF8F0 + place) for place in range(len(_SIGNS)))
_RESTORE = str.maketrans(_HELD, _SIGNS.replace("n", "\n"))


def read(text: str) -> Bank:
    lines = (line.strip() for line in text.splitlines())
    kept = "\n".join(line for line in lines if not line.startswith(("//", "$CATEGORY:")))
    held = re.sub(r"\\([\\:#={}~n])", lambda match: _HELD[_SIGNS.index(match[1])], kept)
    named = []
    for block in filter(None, map(str.strip, re.split(r"\n{2,}", held))):
        title, closed, rest = block[2:].partition("::") if block.startswith("::") else ("", "", "")
        body = rest.strip() if closed else block
        named.append(((title if closed else body.partition("{")[0]).translate(_RESTORE), body))
    return collect(named, _item)


def _item(body: str) -> Item:
    before, opened, rest = body.partition("{")
    inside, closed, after = rest.partition("}")
    if not opened:
        raise wrong_type("description")
    if not closed:
        raise Unusable("Its answers open with { and never close.")
    inside, _, general = (part.strip() for part in inside.partition("####"))
    if inside.startswith("#"):
        raise wrong_type("numerical")
    if "~" in inside:
        raise wrong_type("multiple choice")
    if "=" in inside and "->" in inside:
        raise wrong_type("matching")
    if inside.partition("#")[0].strip() in ("T", "F", "TRUE", "FALSE"):
        raise wrong_type("true or false")
    html = before.startswith("[html]")
    question = _text(f"{before}_____{after}" if after.strip() else before, html, formatted=True)
    if not inside:
        return essay(question, {"general feedback": _text(general, html)})
    return short_answer(question, [_answer(each, html) for each in inside.split("=") if each.strip()])


def _answer(source: str, html: bool) -> Answer:
    text, _, feedback = source.strip().partition("#")
    weight = re.match(r"%(-?\d+(?:\.\d+)?)%", text)
    wording = text[weight.end() if weight else 0 :].translate(_RESTORE).strip()
    return Answer(wording, float(weight[1]) if weight else 100, _text(feedback, html))


def _text(source: str, html: bool, formatted: bool = False) -> str:
    """A part with no format of its own has the question's."""
    text = source.strip().translate(_RESTORE)
    if named := re.match(r"\[(html|moodle|plain|markdown)\]", text):
        text, html = text[named.end() :], named[1] == "html"
    return from_html(text, formatted) if html else text.strip()
