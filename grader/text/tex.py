"""TeX between the delimiters that Moodle and Canvas use, and what a student would type for it."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MATHS = re.compile(
    r"(?<!\\)(?:\\\((?P<inline>(?:[^\\]|\\[^()])++)\\\)"
    r"|\\\[(?P<bracketed>(?:[^\\]|\\[^\[\]])++)\\\]"
    r"|\$\$(?P<dollars>(?:[^\\$]|\\[\s\S])++)\$\$)"
)
_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment)(?![a-zA-Z])")
"""A few lines of these can expand to gigabytes."""
_KEYBOARD = {"−": "-", "∗": "*", "⋅": "·", "′": "'", "″": "''", "∞": " infinity ", "∘": "°", "\xa0": " ", r"\ce": ""}
_LARGE_OPERATORS = {"∫": "integral", "∬": "double integral", "∮": "line integral", "∑": "sum", "∏": "product"}
_SPACED = {*"=≠≈≡∝<>≤≥+-±×÷→←↔⇒⇔⇌∈∪∩"}
_ONE_TERM = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]\d*(?:\^-?\w+)?|[dΔ∂][^\W\d_]|\w*\([^()]*\)(?:\^\w+)?")
_ONE_SCRIPT = re.compile(r"[-+]?(?:\d+(?:\.\d+)?|[^\W\d_])|\d*[-+]")


def parse_tex(formula: str) -> Element | None:
    """As MathML, or None if it cannot be read. `formula` has its delimiters."""
    if _MACRO.search(formula):
        return None
    try:  # As in Moodle, $$ is displayed on a line of its own.
        root = convert_to_element(formula[2:-2], display="inline" if formula.startswith(r"\(") else "block")
    except Exception:  # The library's errors share no base class.
        return None
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
    return root


@lru_cache(maxsize=2000)
def linear_form(formula: str) -> str:
    r"""On one line, in keyboard signs: \(\frac{1}{2}mv^2\) is (1/2)mv^2."""
    root = parse_tex(formula)
    try:
        typed = formula[2:-2] if root is None else _linear(root)
    except (RecursionError, ValueError):  # nested beyond reason, or a script or fraction that lacks a part
        typed = formula[2:-2]
    return " ".join(typed.split())


def power(exponent: str) -> str:
    if exponent in ("°", "'", "''"):
        return exponent
    return f"^{exponent}" if _ONE_SCRIPT.fullmatch(exponent) else f"^({exponent})"


def _linear(element: Element) -> str:
    if element.tag in ("mi", "mn", "mo", "mtext"):
        return _token(element)
    if element.tag in ("mspace", "mphantom"):
        return " "
    parts = [_linear(child) for child in element]
    tight = [part.strip() for part in parts]
    match element.tag:
        case "mfrac":
            top, bottom = tight
            return f"{top} choose {bottom}" if element.get("linethickness") == "0" else _ratio(top, bottom)
        case "msqrt":
            return f" sqrt({_row(element, parts).strip()})"
        case "mroot":
            base, index = tight
            return f"{_bracketed(base)}^(1/{_bracketed(index)})"
        case "msub" | "msup" | "msubsup" | "munderover":
            return _scripted(element.tag, parts[0], [part.replace(" ", "") for part in parts[1:]])
        case "munder":
            return _scripted("msub", parts[0], tight[1:]) if element[0].tag == "mo" else parts[0]
        case "mover":  # an accent, or a label on an arrow
            return parts[0]
        case "mtable":
            return "; ".join(tight)
        case "mtr":
            return " ".join(tight)
    return _row(element, parts)


def _token(element: Element) -> str:
    text = element.text or ""
    for sign, typed in _KEYBOARD.items():
        text = text.replace(sign, typed)
    name = _LARGE_OPERATORS.get(text, text).removeprefix("\\")  # A command that is unknown keeps its backslash.
    return f" {name} " if element.tag != "mtext" and len(name) > 1 and name[0].isalpha() else text


def _row(element: Element, parts: Sequence[str]) -> str:
    """Operators get spaces round them, except a sign that belongs to the number after it."""
    line = ""
    for place, (child, part) in enumerate(zip(element, parts, strict=True)):
        following = parts[place + 1][:1] if place + 1 < len(parts) else ""
        before = line.rstrip()[-1:]
        if part in _SPACED and before not in ("", "(", "[", ",", *_SPACED) and following:
            part = f" {part} "
        elif child.tag == "mfrac" and (following.isalnum() or following == "(" or line[-1:].isalpha()):
            part = f"({part})"
        elif child.tag == "mfrac" and line[-1:].isdigit():  # two and a half
            part = f" {part}"
        elif part.startswith("(") and line[-2:-1].isalpha() and line.endswith(" "):  # sin(x)
            line = line[:-1]
        line += part
    return line


def _ratio(top: str, bottom: str) -> str:
    compound = "/" in top or not _SPACED.isdisjoint(top.split())
    return f"{_bracketed(top) if compound else top}/{_bracketed(bottom)}"


def _bracketed(term: str) -> str:
    return term if _ONE_TERM.fullmatch(term) else f"({term})"


def _scripted(tag: str, base: str, scripts: Sequence[str]) -> str:
    lower, upper = ("", *scripts) if tag == "msup" else (*scripts, "") if tag == "msub" else scripts
    if base.strip() in (*_LARGE_OPERATORS.values(), "lim"):
        return f"{base} from {lower} to {upper} of " if upper else f"{base} {lower} "
    scripted = base.rstrip() + (lower if lower.isalnum() or not lower else f"({lower})") + (upper and power(upper))
    return scripted + " " * base.endswith(" ")
