"""The markup that a model answer or key point may hold: TeX, `code`, code blocks, <u>, <sub> and <sup>.

It is no more of Markdown than that, since a mark scheme's stars, dashes and brackets mean what they say.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from grader.schema import Span
from grader.text.tex import MATHS, linear_form, power

TAG_PAIR = re.compile(r"<(?P<tag>u|sub|sup)>(?P<tagged>(?:(?!<(?P=tag)>)[^\\]|\\.)+?)</(?P=tag)>", re.S)
_ELEMENT = re.compile(
    r"```[\w+#-]*[ \r]*\n(?P<pre>.+?)\s*```"
    r"|(?<![\w`\\])(?P<ticks>`{1,3}+)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
    rf"|{MATHS.pattern}|{TAG_PAIR.pattern}",
    re.S,
)
Kind = Literal["maths", "code", "pre", "u", "sub", "sup"]


class Element(NamedTuple):
    kind: Kind
    start: int
    end: int
    inner: Span
    """Its content. A formula's includes the delimiters."""


class Rewording(NamedTuple):
    """A stretch of text, and what it is to be read as."""

    start: int
    end: int
    text: str


def find_markup(text: str, within: Span | None = None) -> Iterator[Element]:
    """The outermost elements, in order."""
    for match in _ELEMENT.finditer(text, *(within or (0, len(text)))):
        group = str(match.lastgroup)
        if group in MATHS.groupindex:
            yield Element("maths", *match.span(), match.span())
        else:
            yield Element(cast(Kind, match["tag"] or group), *match.span(), match.span(group))


def formulae_as_typed(text: str) -> list[Rewording]:
    return [Rewording(*match.span(), linear_form(match[0])) for match in MATHS.finditer(text)]


def markup_as_typed(text: str, within: Span | None = None) -> Iterator[Rewording]:
    """What a student would type for each element. Underlined words stay where they are, and only the tags go."""
    for kind, start, end, inner in find_markup(text, within):
        content = text[slice(*inner)]
        if kind == "u":
            yield Rewording(start, inner[0], "")
            yield from markup_as_typed(text, inner)
            yield Rewording(inner[1], end, "")
        elif kind in ("sub", "sup"):
            script = re.sub(r"</?(?:u|sub|sup)>", "", MATHS.sub(lambda match: linear_form(match[0]), content)).strip()
            ordinal = text[start - 1 : start].isdigit() and script in ("st", "nd", "rd", "th")
            yield Rewording(start, end, script if kind == "sub" or ordinal else power(script))
        else:
            yield Rewording(start, end, linear_form(content) if kind == "maths" else content)


def widened(text: str, span: Span) -> Span:
    """To take in the whole of any formula, code or script that it ends within."""
    start, end = span
    for each in markup_as_typed(text):
        if each.start < end and start < each.end:
            start, end = min(start, each.start), max(end, each.end)
    return start, end


def cut(text: str, span: Span) -> str:
    """That stretch, with its markup whole."""
    start, end = widened(text, span)
    parts = []
    for kind, opens, closes, (low, high) in find_markup(text):
        if kind == "u" and opens < end and start < closes:
            underlined = text[max(start, low) : min(end, high)]
            parts += [text[start:opens], underlined and f"<u>{underlined}</u>"]
            start = closes
    return "".join(parts) + text[start:end]
