"""Numbers and units as languages other than English spell them, from the Unicode CLDR."""

import re
from functools import cache

from babel.numbers import format_compact_decimal, get_decimal_symbol
from babel.units import format_unit
from unicode_rbnf import RbnfEngine

from grader.languages import locale_of
from grader.text.wordlists import fold

_SPELT = [*range(101), *range(200, 1001, 100)]
_FORMS = (1, 2, 3, 5, 11, 21, 100, 1.5)
"""Counts that between them take every plural form."""
_UNITS = {
    "length": "meter kilometer centimeter millimeter micrometer nanometer mile",
    "mass": "gram kilogram milligram microgram tonne",
    "duration": "second millisecond minute hour day week month year",
    "volume": "liter milliliter cubic-meter cubic-centimeter",
    "area": "square-meter square-kilometer square-centimeter hectare",
    "speed": "meter-per-second kilometer-per-hour",
    "temperature": "celsius fahrenheit kelvin",
    "angle": "degree",
    "concentr": "percent mole",
    "electric": "ampere milliampere ohm volt",
    "energy": "joule kilojoule calorie kilocalorie",
    "power": "watt kilowatt",
    "force": "newton",
    "frequency": "hertz",
    "digital": "bit byte",
}


@cache
def _spellings(language: str) -> dict[str, int]:
    code = "no" if language == "no" else locale_of(language).language
    if code not in RbnfEngine.get_supported_languages():
        return {}
    engine = RbnfEngine.for_language(code)
    return {
        fold(text, language).replace("-", " "): number
        for number in _SPELT
        for text in engine.format_number(number).text_by_ruleset.values()
    }


@cache
def number_words(language: str) -> dict[str, int]:
    """By their folded spelling. One is left out, since it is an article in so many languages."""
    return {text: number for text, number in _spellings(language).items() if number != 1}


def words_for_one(language: str) -> set[str]:
    return _spellings(language).keys() - number_words(language).keys()


@cache
def scale_words(language: str) -> dict[str, float]:
    """Such as "millones"."""
    return {
        name: scale
        for scale in (1e3, 1e6, 1e9, 1e12)
        for count in _FORMS
        for text in [format_compact_decimal(count * scale, format_type="long", locale=locale_of(language))]
        if re.match(rf"{count}\s", text) and (name := _without_number(text, language))
    }


@cache
def unit_words(language: str) -> dict[str, str]:
    """Each unit's folded names, with its name in English."""
    return {
        name: unit.replace("-", " ")
        for kind, units in _UNITS.items()
        for unit in units.split()
        for count in _FORMS
        for length in ("long", "short")
        for name in [
            _without_number(format_unit(count, f"{kind}-{unit}", length, locale=locale_of(language)), language)
        ]
        if name and (len(name) > 3 or not name.isascii())  # a symbol's case matters, and pint knows those
    }


def has_decimal_comma(language: str) -> bool:
    return get_decimal_symbol(locale_of(language)) == ","


def _without_number(text: str, language: str) -> str:
    return fold(" ".join(re.sub(r"\d+(?:[.,]\d+)?", " ", text).split()), language).rstrip(".")
