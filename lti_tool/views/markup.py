"""A question's basic formatting: a small part of Markdown, with no HTML and no pictures."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

_TIMES = re.compile(r"(?<=[\w)])\*(?=[\w(])")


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
_MARKDOWN.add_render_rule("link_open", _open_apart)


@lru_cache(256)
def formatted(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))
