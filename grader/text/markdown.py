"""The language of a question's text: part of Markdown, TeX, and bare <u>, <sub> and <sup>. Other HTML stays text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from grader.text.markup import TAG_PAIR
from grader.text.normalization import unformatted
from grader.text.tex import MATHS

_TIMES = re.compile(r"(?<=[\w)])\*(?=[\w(])")
_CODE_OR_MATHS = re.compile(rf"(?<![`\\])(?P<ticks>`++|~~~).*?(?P=ticks)|{MATHS.pattern}", re.S)
_SPACING = {"softbreak": "\n", "hardbreak": "\n", "paragraph_close": "\n", "th_close": "; ", "td_close": "; "}


def markdown_parser() -> MarkdownIt:
    """A formula is a token of the type "maths", and a pair of tags gives "tag_open" and "tag_close"."""
    parser = MarkdownIt("zero", {"breaks": True}).enable(
        ["emphasis", "backticks", "escape", "link", "image", "newline", "list", "fence", "table"]
    )
    parser.core.ruler.after("normalize", "unwrap_maths", _unwrap_maths)
    parser.inline.ruler.before("emphasis", "times_sign", _times_sign)
    parser.inline.ruler.before("escape", "maths", _maths)
    parser.inline.ruler.before("escape", "tag_pair", _tag_pair)
    return parser


def _unwrap_maths(state: StateCore) -> None:
    """With each formula on one line, a line of it that starts with a minus starts no list."""
    state.src = _CODE_OR_MATHS.sub(lambda match: match[0] if match["ticks"] else " ".join(match[0].split()), state.src)


def _maths(state: StateInline, silent: bool) -> bool:
    if not (match := MATHS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("maths", "math", 0).content = match[0]
    state.pos = match.end()
    return True


def _tag_pair(state: StateInline, silent: bool) -> bool:
    """Markdown has no underlining, subscript or superscript of its own."""
    if not (match := TAG_PAIR.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        end = state.posMax
        state.push("tag_open", match["tag"], 1)
        state.pos, state.posMax = match.span("tagged")
        state.md.inline.tokenize(state)
        state.push("tag_close", match["tag"], -1)
        state.posMax = end
    state.pos = match.end()
    return True


def _times_sign(state: StateInline, silent: bool) -> bool:
    """In 2*3*4, a star is not emphasis."""
    if not _TIMES.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


_PARSER = markdown_parser()


@lru_cache(maxsize=1000)
def plain_question(text: str) -> str:
    """As it reads: without markup or addresses, with maths as a student would type it and pictures as described."""
    return unformatted("".join(_texts(_PARSER.parse(text)))).text.strip()


def _texts(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("inline", "image"):
            yield from _texts(token.children or ())
            yield ". " if token.type == "image" and token.content.rstrip()[-1:].isalnum() else ""
        elif token.type in ("tag_open", "tag_close"):
            yield f"<{'/' * (token.nesting < 0)}{token.tag}>"
        elif token.type == "list_item_open":
            yield f"{token.info}{token.markup} "
        else:
            yield _SPACING.get(token.type, token.content)
