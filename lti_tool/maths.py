"""TeX as MathML that is safe to put in a page."""

import re
from xml.etree.ElementTree import tostring

from markupsafe import Markup

import grader

_LAYOUT = re.compile(
    r"accent(under)?|column\w+|row\w+|depth|display(style)?|fence|form|height|largeop|linethickness|[lr]space"
    r"|math(background|color|size|variant)|m(ax|in)size|movablelimits|notation|scriptlevel|stretchy|voffset|width"
)
"""The attributes that are kept. TeX can also set links, classes and styles."""


def to_mathml(formula: str) -> Markup:
    """`formula` has its delimiters. What cannot be typeset is shown as it was written."""
    if (root := grader.parse_tex(formula)) is None:
        return Markup("<code>{}</code>").format(formula)
    for element in root.iter():
        element.attrib = {name: value for name, value in element.items() if _LAYOUT.fullmatch(name)}
    # The library's own serialiser would unescape the author's text.
    return Markup(tostring(root, encoding="unicode"))
