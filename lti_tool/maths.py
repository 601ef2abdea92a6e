"""TeX in a question's text, between the delimiters that Moodle and Canvas use."""

import html
import re
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

MATHS = re.compile(
    r"(?<!\\)(?:\\\((?P<inline>(?:[^\\]|\\[^()])++)\\\)"
    r"|\\\[(?P<bracketed>(?:[^\\]|\\[^\[\]])++)\\\]"
    r"|\$\$(?P<dollars>(?:[^\\$]|\\[\s\S])++)\$\$)"
)
_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment)(?![a-zA-Z])")
"""A few lines of these can expand to gigabytes."""
_LAYOUT = re.compile(
    r"accent(under)?|column\w+|row\w+|depth|display(style)?|fence|form|height|largeop|linethickness|[lr]space"
    r"|math(background|color|size|variant)|m(ax|in)size|movablelimits|notation|scriptlevel|stretchy|voffset|width"
)
"""The attributes that are kept. TeX can also set links, classes and styles."""


def to_mathml(tex: str, block: bool) -> str | None:
    """Safe to put in a page. None if it cannot be typeset."""
    if _MACRO.search(tex):
        return None
    try:
        root = convert_to_element(tex, display="block" if block else "inline")
    except Exception:  # The library's errors share no base class.
        return None
    # The library's own serialiser restores its character references by unescaping everything, the author's text too.
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
        element.attrib = {name: value for name, value in element.items() if _LAYOUT.fullmatch(name)}
    return tostring(root, encoding="unicode")
