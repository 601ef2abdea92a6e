"""Words and numbers in the reader's locale. A request sets it in `views/locales.py`; a worker, with `using`.

A locale is Babel's name for one, such as "es_MX": its language picks the catalogue, and the whole of it the formats.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache

from babel import Locale, localedata
from babel.numbers import format_decimal

from lti_tool.i18n import catalogues

ENGLISH = "en"

current: ContextVar[str] = ContextVar("locale", default=ENGLISH)
_cldr = cache(Locale.parse)


@lru_cache(256)
def negotiate(*tags: str) -> str:
    """The first of these that has a catalogue, else English.

    Canvas and browsers send BCP 47 tags ("pt-BR", "en-AU-x-unimelb"). Moodle sends the name of a language pack, whose
    second part may be a region ("es_mx") or not ("de_du", "fr_incl").
    """
    for tag in tags:
        language, region, *_ = *re.split("[-_]", tag.strip().lower()), ""
        if language == ENGLISH or language in catalogues.languages("student"):
            return localedata.normalize_locale(f"{language}_{region}") or language
    return ENGLISH


def for_staff(locale: str) -> str:
    """Staff's pages show parts of the students', so without a catalogue of their own they are wholly English."""
    return locale if _cldr(locale).language in (ENGLISH, *catalogues.languages("staff")) else ENGLISH


@contextmanager
def using(locale: str) -> Iterator[None]:
    token = current.set(locale)
    try:
        yield
    finally:
        current.reset(token)


def language() -> str:
    return _cldr(current.get()).language


def translate(message: str) -> str:
    return message and catalogues.translations(language()).gettext(message)  # "" would find a catalogue's header.


def translate_plural(singular: str, plural: str, count: float) -> str:
    return catalogues.translations(language()).ngettext(singular, plural, _whole(round(count, 2), current.get()))


def gettext(message: str, /, **values: object) -> str:
    """As `_()` in a template. That name is not used in Python, where it is also the usual throwaway."""
    return translate(message) % values


def ngettext(singular: str, plural: str, count: float, /, **values: object) -> str:
    """`%(num)s` is the count."""
    return translate_plural(singular, plural, count) % {"num": number(count), **values}


def N_(message: str) -> str:
    """Puts a constant in the catalogues. Pass it to `gettext` where it is shown."""
    return message


STAFF_ = N_
"""The same, for a constant that only staff read, in a file of students' messages."""


def number(value: float, grouped: bool = False) -> str:
    """To two decimals at most."""
    return _number(round(value, 2) + 0, grouped, current.get())  # Adding 0 turns -0.0 into 0.0.


@lru_cache(4096)
def _number(value: float, grouped: bool, locale: str) -> str:
    return format_decimal(value, locale=_cldr(locale), group_separator=grouped)


@lru_cache(4096)
def _whole(count: float, locale: str) -> int:
    """gettext counts in whole numbers, so a fraction goes as one with the same plural form: in French, 1.5 as 1."""
    if count == int(count):
        return int(count)
    form = _cldr(locale).plural_form
    return next((whole for whole in range(1, 101) if form(whole) == form(count)), 2)
