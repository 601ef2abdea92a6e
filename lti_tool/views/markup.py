"""A question's formatting: a small part of Markdown, TeX, and bare <u>, <sub> and <sup>. Other HTML stays text."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from lti_tool.maths import MATHS, to_mathml

_EXCERPT_CHARS = 200
_TIMES = re.compile(r"(?<=[\w)])\*(?=[\w(])")
_TAG_PAIR = re.compile(r"<(u|sub|sup)>((?:[^\\]|\\.)+?)</\1>", re.S)
_CODE_OR_MATHS = re.compile(rf"(?<![`\\])(?P<ticks>`++|~~~).*?(?P=ticks)|{MATHS.pattern}", re.S)


def _maths(state: StateInline, silent: bool) -> bool:
    if not (match := MATHS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content, token.markup = match[str(match.lastgroup)], match[0]
    state.pos = match.end()
    return True


def _typeset(renderer: object, tokens: list[Token], place: int, *_: object) -> str:
    """What cannot be typeset is shown as it was written. As in Moodle, $$ is displayed on a line of its own."""
    token = tokens[place]
    return to_mathml(token.content, block=not token.markup.startswith(r"\(")) or str(
        Markup("<code>{}</code>").format(token.markup)
    )


def _tag_pair(state: StateInline, silent: bool) -> bool:
    """Markdown has no underlining, subscript or superscript of its own."""
    if not (match := _TAG_PAIR.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        end = state.posMax
        state.push("tag_open", match[1], 1)
        state.pos, state.posMax = match.span(2)
        state.md.inline.tokenize(state)
        state.push("tag_close", match[1], -1)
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


def _open_apart(renderer, tokens, place, options, env) -> str:  # type: ignore[no-untyped-def]
    """A link must not take the frame away from the quiz."""
    tokens[place].attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    return renderer.renderToken(tokens, place, options, env)


_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["emphasis", "backticks", "escape", "link", "newline", "list", "fence", "table"]
)
_MARKDOWN.inline.ruler.before("emphasis", "times_sign", _times_sign)
_MARKDOWN.inline.ruler.before("escape", "maths", _maths)
_MARKDOWN.inline.ruler.before("escape", "tag_pair", _tag_pair)
_MARKDOWN.add_render_rule("maths", _typeset)
_MARKDOWN.add_render_rule("link_open", _open_apart)


def _unwrapped(text: str) -> str:
    """With each formula on one line, so that a line of it that starts with a minus starts no list."""
    return _CODE_OR_MATHS.sub(lambda match: match[0] if match["ticks"] else " ".join(match[0].split()), text)


@lru_cache(256)
def formatted(text: str) -> Markup:
    return Markup(_MARKDOWN.render(_unwrapped(text)))


@lru_cache(2048)
def excerpt(text: str) -> Markup:
    """The start of it, for a list. It ends between words, and outside any formula, code or tag."""
    text = " ".join(text.split())
    spans = [match.span() for pattern in (_CODE_OR_MATHS, _TAG_PAIR) for match in pattern.finditer(text)]
    gaps = (gap.start() for gap in re.finditer(" ", text) if gap.start() >= _EXCERPT_CHARS)
    end = next((gap for gap in gaps if not any(start < gap < stop for start, stop in spans)), None)
    return Markup(_MARKDOWN.renderInline(text if end is None else f"{text[:end]}…"))
