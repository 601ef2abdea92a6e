"""Teachers' texts as HTML. `grader.text` defines their markup, since the grader has to read them too."""

import re
from collections.abc import Iterator
from functools import lru_cache

from flask import g, has_request_context, url_for
from markdown_it.token import Token
from markupsafe import Markup

import grader
from lti_tool.authoring import images
from lti_tool.maths import to_mathml

_EXCERPT_CHARS = 200
_PICTURE = '<img src="'
"""No author can write this, since their own angle brackets are escaped."""


def _maths(renderer: object, tokens: list[Token], place: int, *_: object) -> str:
    return str(to_mathml(tokens[place].content))


def _image(renderer, tokens, place, options, env) -> str:  # type: ignore[no-untyped-def]
    """Only a stored picture is shown, since nothing is loaded from another host."""
    description = re.sub(r"\\(\W)", r"\1", tokens[place].content)
    stored = images.ADDRESS.fullmatch(tokens[place].attrs["src"])
    if stored and env.get("pictures"):
        return str(Markup(_PICTURE + '{}" alt="{}">').format(stored["digest"], description))
    words = f"[picture: {description}]" if description else "[picture]"
    if stored or not re.match("https?:", tokens[place].attrs["src"]):
        return str(Markup.escape(words))
    link = Markup('<a href="{}" target="_blank" rel="noopener noreferrer">{}</a>')
    return str(link.format(tokens[place].attrs["src"], words))


def _open_apart(renderer, tokens, place, options, env) -> str:  # type: ignore[no-untyped-def]
    """A link must not take the frame away from the quiz."""
    tokens[place].attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    return renderer.renderToken(tokens, place, options, env)


_MARKDOWN = grader.markdown_parser()
_MARKDOWN.add_render_rule("maths", _maths)
_MARKDOWN.add_render_rule("image", _image)
_MARKDOWN.add_render_rule("link_open", _open_apart)


@lru_cache(1024)
def _rendered(text: str, pictures: bool) -> str:
    return _MARKDOWN.render(text, {"pictures": pictures})


def formatted(text: str) -> Markup:
    """A question, hint, explanation or misconception's feedback. Outside a launch, a picture is only described.

    In a launch with no cookie a plain request for it would be refused, so static/tickets.js fetches it.
    """
    launched = has_request_context() and "launch" in g
    html = _rendered(text, launched)
    if _PICTURE in html:
        address = url_for("pictures.show", digest="")
        html = html.replace(_PICTURE, f'<img {"data-src" if g.cookieless else "src"}="{address}')
    return Markup(html)


@lru_cache(4096)
def typeset(text: str) -> Markup:
    """A model answer, key point or comment, within a line. It keeps its stars, dashes and line breaks."""
    return Markup().join(_typeset(text, (0, len(text))))


def _typeset(text: str, within: grader.Span) -> Iterator[str]:
    done, stop = within
    for kind, start, end, inner in grader.find_markup(text, within):
        yield text[done:start]
        if kind == "maths":
            yield to_mathml(text[start:end])
        elif kind in ("code", "pre"):
            yield Markup('<code class="block">{}</code>' if kind == "pre" else "<code>{}</code>").format(
                text[slice(*inner)]
            )
        else:
            yield Markup("<{0}>{1}</{0}>").format(kind, Markup().join(_typeset(text, inner)))
        done = end
    yield text[done:stop]


@lru_cache(2048)
def excerpt(text: str) -> Markup:
    """The start of a question, for a list. It ends between words, and outside any formula, code, tag or picture."""
    text = " ".join(text.split())
    spans = [(each.start, each.end) for each in grader.find_markup(text)]
    spans += [match.span() for match in images.REFERENCE.finditer(text)]
    gaps = (gap.start() for gap in re.finditer(" ", text) if gap.start() >= _EXCERPT_CHARS)
    end = next((gap for gap in gaps if not any(start < gap < stop for start, stop in spans)), None)
    return Markup(_MARKDOWN.renderInline(text if end is None else f"{text[:end]}…", {}))
