"""The languages that a question can be in, by their ISO 639 codes."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

ENGLISH = "en"
LANGUAGES = tuple(
    """af ar bg bn bs ca cs da de el en es et eu fa fi fr gl gu he hi hr hu hy id is it ja ko lt lv mk mr ms ne nl no pl
    pt ro ru sk sl sr sv sw ta tl tr uk ur vi zh""".split()  # noqa: SIM905
)
"""Those that Keymark marks: the multilingual encoder was pretrained on each, and a library knows its words."""
_DIALECTS = {"nb": "no", "nn": "no", "fil": "tl", "iw": "he", "in": "id"}
_DIALECTS |= {"arz": "ar", "ary": "ar", "hbo": "he", "grc": "el", "wuu": "zh", "yue": "zh", "ext": "es"}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_]\w{1,8})*")


def language_code(tag: str) -> str:
    """From a code, a tag such as "pt-BR" or a name in English. It need not be one of `LANGUAGES`."""
    tag = tag.strip().lower()
    names = Locale(ENGLISH).languages
    if match := _TAG.fullmatch(tag):
        code = _DIALECTS.get(match[1], match[1])
        if code in names:
            return code
    if named := next((code for code, name in names.items() if name.lower() == tag), None):
        return language_code(named)
    raise ValueError(f"{tag!r} is not a language; give a code such as 'es' or 'pt-BR'")


@cache
def language_name(code: str) -> str:
    """In English."""
    return str(Locale(ENGLISH).languages[code])


@cache
def script_of(code: str) -> str:
    """The ISO 15924 name of its usual script, such as "Latn"."""
    return str(get_global("likely_subtags").get(code, "und_Latn")).split("_")[1]


def is_right_to_left(code: str) -> bool:
    return script_of(code) in ("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm")


def locale_of(code: str) -> Locale:
    """For one of `LANGUAGES`."""
    return Locale.parse("fil" if code == "tl" else code)
