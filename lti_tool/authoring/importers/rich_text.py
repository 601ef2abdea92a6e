"""An LMS's HTML in the markup of a model answer, or in the Markdown that a question's text is written in."""

import mimetypes
import re
from html import unescape
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from grader import MATHS
from lti_tool.authoring import images

_OMITTED = {
    "picture": "A picture",
    "equation": "An equation",
    "audio": "Audio",
    "video": "A video",
    "embedded content": "Embedded content",
    "file": "A linked file",
}
"""The word that stands in square brackets where something was left out, and how a note names it."""
_HTML = re.compile(r"</[a-z]\w*>|<(?:br|hr|p)\s*/?>|<(?:img|embed|source)\s[^<>]*=|&(?:[a-z]{2,8}|#\d+|#x\w+);", re.I)
_TAG = r"""</?[a-zA-Z]\w*(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>"""
_MATHS_IN_HTML = re.compile(
    rf"<(?P<verbatim>pre|code|math|script)\b.*?(?:</(?P=verbatim)>|\Z)|{_TAG}|{MATHS.pattern}", re.S | re.I
)
_SOFT_TAG = re.compile(r"</?(?:br|span)\b[^<>]*>", re.I)
"""What editors leave inside a formula."""
_HELD = "\uf8e0"
_MARKUP = re.compile(r"[*`]|\\(?=[!-/:-@\[-`{-~])|<(?=/?(?:u|sub|sup)>)|(?<!\w)_{1,2}(?=[^\W_])")
_UNDERLINED = re.compile(r"text-decoration[^;]*underline", re.I)
_COURSE_FILE = re.compile(r"@@PLUGINFILE@@|IMS[-_]CC[-_]FILEBASE")
_UNUSED = [*(f"h{level}" for level in range(1, 7)), "blockquote", "hr"]


def looks_like_html(text: str) -> bool:
    """For text that does not name its format. "a < b" and "List<String>" are not HTML."""
    return bool(_HTML.search(text))


def omissions(text: str) -> list[str]:
    text = re.sub(r"!\[[^\[\]]*\]\(", "[picture]", images.REFERENCE.sub("", text))
    return [name for word, name in _OMITTED.items() if re.search(rf"\[{word}[:\]]", text)]


def to_plain(html: str) -> str:
    return _convert(_PLAIN, html)


def to_markdown(html: str) -> str:
    return _convert(_MARKDOWN, html)


def _convert(converter: MarkdownConverter, html: str) -> str:
    """Formulae are set aside meanwhile, since their signs are neither HTML nor Markdown."""
    formulae: list[str] = []

    def hold(match: re.Match[str]) -> str:
        formula = _SOFT_TAG.sub(lambda tag: " " * tag[0].lower().startswith("<br"), match[0])
        if match[0].startswith("<") or re.search(_TAG, formula):
            return match[0]
        formulae.append(" ".join(unescape(formula).split()))
        return f"{_HELD}{len(formulae) - 1}{_HELD}"

    soup = BeautifulSoup(f"<div>{_MATHS_IN_HTML.sub(hold, html)}</div>", "html.parser")
    _normalise(soup)
    text = converter.convert_soup(soup)
    for place, formula in enumerate(formulae):
        text = text.replace(f"{_HELD}{place}{_HELD}", formula, 1)
    return re.sub(r"(?<![ \t])[ \t]+\n", "\n", text.replace("\xa0", " ")).strip()


def _normalise(soup: BeautifulSoup) -> None:
    """Editors write the same thing in several ways."""
    for copy in soup.select(".hidden-readable:has(math)"):  # Canvas repeats each equation for screen readers.
        copy.extract()
    for element in soup.find_all(style=_UNDERLINED):
        for text in element.find_all(string=re.compile(r"\S")):
            if not text.find_parent("u"):
                text.wrap(soup.new_tag("u"))
    for code in soup.find_all("code"):
        if code.find("br") and not code.find_parent("pre"):
            code.name = "pre"


def _placeholder(kind: str, description: object = None) -> str:
    return f"[{kind}: {description}]" if description else f"[{kind}]"


def _inline_maths(tex: object) -> str:
    return rf"\({' '.join(str(tex).split())}\)"


def _shifted(text: str, digits: str) -> str | None:
    """In Unicode's raised or lowered signs, if it has them all."""
    plain = "0123456789+-−"
    return text.translate(str.maketrans(plain, digits)) if set(text) <= set(plain) else None


class _Plain(MarkdownConverter):
    """Keeps maths, scripts, underlining and code, and says where something was left out."""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return text

    def mark(self, tag: str, text: str, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags:
            return {"sup": f"^({text})", "sub": f"_({text})"}.get(tag, text) if text.strip() else text
        return re.sub(r"\S(?:.*\S)?", lambda line: f"<{tag}>{line[0]}</{tag}>", text)

    def picture(self, element: Tag, parent_tags: set[str]) -> str:
        return _placeholder("picture", element.get("alt"))

    def link(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_sup(self, _: Tag, text: str, parent_tags: set[str]) -> str:
        return _shifted(text, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻") or self.mark("sup", text, parent_tags)

    def convert_sub(self, _: Tag, text: str, parent_tags: set[str]) -> str:
        return _shifted(text, "₀₁₂₃₄₅₆₇₈₉₊₋₋") or self.mark("sub", text, parent_tags)

    def convert_u(self, _: Tag, text: str, parent_tags: set[str]) -> str:
        return self.mark("u", text, parent_tags)

    convert_ins = convert_u

    def convert_img(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if "equation_image" in element.get_attribute_list("class") and (
            tex := element.get("data-equation-content") or element.get("title")
        ):
            return _inline_maths(tex)  # Canvas's equation editor
        return self.picture(element, parent_tags)

    def convert_svg(self, *_: Any, **__: Any) -> str:
        return _placeholder("picture")

    def convert_math(self, element: Tag, *_: Any, **__: Any) -> str:
        source = element.find("annotation", encoding=re.compile("tex$", re.I))
        return _inline_maths(source.get_text()) if source else _placeholder("equation")

    def convert_script(self, element: Tag, *_: Any, **__: Any) -> str:
        return _inline_maths(element.string) if str(element.get("type")).startswith("math/tex") else ""

    def convert_audio(self, element: Tag, *_: Any, **__: Any) -> str:
        return _placeholder(element.name)

    convert_video = convert_audio

    def convert_iframe(self, element: Tag, *_: Any, **__: Any) -> str:
        kind = element.get("data-media-type")  # Canvas's recordings
        return _placeholder(str(kind) if kind in ("audio", "video") else "embedded content")

    convert_object = convert_embed = convert_iframe

    def convert_a(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """The LMS plays a link to a recording, and a link to one of the course's files leads nowhere outside it."""
        address, classes = str(element.get("href", "")), element.get_attribute_list("class")
        if recorded := next((kind for kind in ("audio", "video") if f"{kind}_comment" in classes), None):
            return _placeholder(recorded)
        if not _COURSE_FILE.search(address):
            return self.link(element, text, parent_tags)
        if images.REFERENCE.fullmatch(text.strip()):  # A picture that leads to its own file.
            return text
        kind = (mimetypes.guess_type(address.partition("?")[0])[0] or "").partition("/")[0]
        return _placeholder(kind if kind in ("audio", "video") else "file", text.strip())


class _Markdown(_Plain):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _MARKUP.sub(lambda match: "".join(f"\\{sign}" for sign in match[0]), text)

    def picture(self, element: Tag, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags or not images.ADDRESS.fullmatch(address := str(element.get("src"))):
            return super().picture(element, parent_tags)
        return images.reference(str(element.get("alt") or element.get("title") or ""), address)

    def convert_i(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """A star inside a word is read as a times sign, so the x of 2x loses its italics."""
        before, after = (each.get_text() if each else "" for each in (element.previous_sibling, element.next_sibling))
        if re.match(r"[\w)]", before[-1:]) or re.match(r"[\w(]", after):
            return text
        return MarkdownConverter.convert_em(self, element, text, parent_tags)  # type: ignore[attr-defined]

    convert_em = convert_i

    def link(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return MarkdownConverter.convert_a(self, element, text, parent_tags)  # type: ignore[attr-defined]


_PLAIN = _Plain(bullets="-", strip=[*_UNUSED, "b", "strong", "i", "em"])
_MARKDOWN = _Markdown(bullets="-", autolinks=False, strip=_UNUSED)
