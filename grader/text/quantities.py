"""Numbers with their units in normalized text, so that "0.5 km" is "500 metres" and is not "500 cm"."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from babel.numbers import NumberFormatError, parse_decimal
from text_to_num import text2num

from grader.languages import ENGLISH
from grader.text.numerals import has_decimal_comma, number_words, scale_words, unit_words
from grader.text.wordlists import fold, zipf_in
from grader.text.words import FUNCTION_WORDS, is_function_word, split_words

if TYPE_CHECKING:
    import pint

Meaning = TypeVar("Meaning")
_CLOSE = 0.005
"""Two values are the same if one rounds to the other and they differ by no more than this share."""
_CLOSE_TO_FRACTION = 0.025
"""A sixth is often written 0.17."""

_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_NUMERAL = (
    "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    rf"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|{'|'.join(_SCALES)})\b"
)
_DIGITS = r"""(?P<digits>[1-9]\d{0,2}(?:[ ']\d{3}(?!\d)){1,6}(?:[.,]\d{1,18})?
      | (?:\d{1,18}|(?=\.\d))(?:[.,]\d{1,18}){0,6})(?!\d)(?<=\d)
    (?:(?:e|\s?[x×*·]\s?10\s?(?:\^|\*\*)?\s?\(?)(?P<power>[-+]?\d{1,2})\)?|\^(?P<exponent>-?\d{1,2})(?!\d))?"""
_NUMBER = re.compile(
    rf"""(?<![\w.^/])(?:(?P<sign>-|(?:minus|negative)\s)|(?P<dash>^-\s))?(?:
        (?P<top>\d{{1,9}})(?:\s?/\s?|\sout\sof\s)(?P<bottom>[1-9]\d{{0,8}})(?!\d|[.,]\d)
      | {_DIGITS}(?:\s(?P<scale>{"|".join(_SCALES)})\b)?
      | (?:(?P<parts>a|{_NUMERAL})[ -]|(?=half))(?P<part>{"|".join(_PARTS)})s?\b(?![ -]li[fv]e)(?:\s(?:of\s)?an?\b)?
      | (?P<words>(?:a\s(?={"|".join(_SCALES)}))?{_NUMERAL}(?:(?:[ -]|(?<=hundred)\sand\s){_NUMERAL}){{0,9}})
    )(?P<and_half>\sand\sa\shalf\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
# Arabic and Hebrew join a preposition to the digits, and Chinese leaves no space before them.
_FIGURES = re.compile(
    rf"""(?<![\dA-Za-z_.^/])(?:(?P<sign>(?<!\w)-)|(?P<dash>^-\s))?
    (?:(?P<top>\d{{1,9}})\s?/\s?(?P<bottom>[1-9]\d{{0,8}})(?!\d|[.,]\d) | {_DIGITS})""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_NAME = 4
"""In words, of a number or a unit."""
_LOCALES = ("en", "en_IN", "de")
"""Between them: a point or a comma for decimals, with the other grouping thousands or lakhs. The likeliest is first."""
_UNIT_WORD = r"(?:%|°\s?[CF]?|[A-Za-zμΩ]{1,20})(?:\^-?\d|-?[123](?!\d))?"
_UNIT_STEP = re.compile(rf"[ /·-]?{_UNIT_WORD}(?![\w'’])")
_SYMBOLS = {"m", "s", "g", "h", "l", "t", "km", "cm", "mm", "kg", "mg", "ml", "min", "mol"}
_UNIT_SPELLINGS = [
    (r"^(?:°|deg(?:rees?)?)?\s?(?:celsius|centigrade)$|^(?:°|deg(?:rees?)?)\s?[Cc]$", "degC"),
    (r"^(?:°|deg(?:rees?)?)?\s?fahrenheit$|^(?:°|deg(?:rees?)?)\s?[Ff]$", "degF"),
    (r"^°$", "degree"),
    (r"per cent", "percent"),
    (r"^(m[lL]|kg|mg|km|cm)s$", r"\1"),
    (r"^per ", "1/"),
    (r"\b(?:kph|kmh)\b", "km/h"),
    (r"\b([kMG])b(?:ps|/s)", r"\1bit/s"),
    (r"\bKB\b", "kB"),
    (r"(?<=[a-zA-Z])(-?[123])", r"^\1"),
]


@dataclass(frozen=True)
class Quantity:
    start: int
    number_end: int
    end: int
    number: float
    step: float
    """The place value of its last digit."""
    unit: str | None
    in_digits: bool
    tolerance: float | None = None

    def _scaled(self, convert: bool) -> tuple[float, float, float]:
        """The number, its step and its tolerance; in base units if `convert`."""
        scale, offset, _ = _in_base_units(self.unit if convert else None)
        return self.number * scale + offset, self.step * scale, (self.tolerance or 0) * scale

    def _agrees(self, other: "Quantity", convert: bool) -> bool:
        (ours, our_step, _), (theirs, their_step, tolerance) = self._scaled(convert), other._scaled(convert)
        if math.isclose(ours, theirs):
            return True
        if other.tolerance is not None:
            return abs(ours - theirs) <= tolerance * (1 + 1e-9)
        close = _CLOSE if our_step and their_step else _CLOSE_TO_FRACTION
        return abs(ours - theirs) <= max(our_step, their_step) / 2 and math.isclose(ours, theirs, rel_tol=close)

    def measures_same_thing(self, other: "Quantity") -> bool:
        if self.unit is None or other.unit is None:
            return True
        return _in_base_units(self.unit)[2] == _in_base_units(other.unit)[2]

    def equals(self, other: "Quantity") -> bool:
        """Whether this, as a student gave it, is `other`, within that one's tolerance."""
        units = {self.unit, other.unit}
        # A bare number, or bare "degrees", takes the other's unit.
        if len(units) == 1 or None in units or "degree" in units:
            if self._agrees(other, convert=False):
                return True
            if len(units) == 1 or (None in units and "percent" not in units):
                return False
        return self.measures_same_thing(other) and self._agrees(other, convert=True)


@cache
def _units() -> "pint.UnitRegistry[float]":
    import pint  # a third of a second, which questions without numbers never pay

    return pint.UnitRegistry()


@lru_cache(maxsize=10_000)
def _in_base_units(unit: str | None) -> tuple[float, float, str]:
    """The scale and offset that convert a number, and the base units."""
    if unit is None:
        return 1.0, 0.0, ""
    zero, one = (_units().Quantity(value, unit).to_base_units() for value in (0.0, 1.0))
    return one.magnitude - zero.magnitude, zero.magnitude, str(one.units)


@lru_cache(maxsize=10_000)
def _unit_named(text: str) -> str | None:
    name = re.sub(r"[A-Z][a-z]{3,}", lambda word: word[0].lower(), text.strip(" -"))
    if (
        name.endswith("per")
        or name.startswith(("pi ", "π"))
        or name == "pi"
        or (name != "A" and FUNCTION_WORDS.intersection(name.split()) - {"s", "g"})
    ):
        return None  # "in", "at" and "as" are units too
    for pattern, spelling in _UNIT_SPELLINGS:
        name = re.sub(pattern, spelling, name)
    try:
        unit = str(_units().Unit(name))
        _in_base_units(unit)
    except Exception:  # pint's parser raises many unrelated types on words that are no unit
        return None
    return unit


@lru_cache(maxsize=10_000)
def _decimals(digits: str, decimal_comma: bool) -> list[Decimal]:
    readings = []
    for locale in _LOCALES[::-1] if decimal_comma else _LOCALES:
        with suppress(NumberFormatError):
            readings.append(parse_decimal(re.sub("[ ']", "", digits), locale, strict=True))
    # Nobody writes twelve as "12,000".
    return list(dict.fromkeys(readings[:1] if digits.endswith(".000" if decimal_comma else ",000") else readings))


class _Number(NamedTuple):
    start: int
    end: int
    readings: list[tuple[float, float]]
    """Each way to read it, and the place value of its last digit."""
    in_digits: bool


def _in_figures(match: re.Match[str], scale: float, half: float, decimal_comma: bool) -> list[tuple[float, float]]:
    if match["top"]:
        return [(int(match["top"]) / int(match["bottom"]), 0.0)]
    numbers = _decimals(match["digits"], decimal_comma)
    if match["exponent"]:
        return [(float(number) ** int(match["exponent"]), 0.0) for number in numbers]
    scale *= 10.0 ** int(match["power"] or 0)
    return [((float(number) + half) * scale, scale * 10.0 ** int(number.as_tuple().exponent)) for number in numbers]


def _in_english(match: re.Match[str]) -> list[tuple[float, float]]:
    if match["part"]:
        parts = (match["parts"] or "a").lower()
        return [((1 if parts == "a" else text2num(parts, "en")) / _PARTS[match["part"].lower()], 0.0)]
    half = 0.5 if match["and_half"] else 0.0
    if match["words"]:
        return [(text2num(re.sub(r"^a\s", "one ", match["words"].lower()), "en") + half, 1.0 - half)]
    return _in_figures(match, _SCALES.get((match["scale"] or "").lower(), 1), half, decimal_comma=False)


def _signed(match: re.Match[str], magnitudes: list[tuple[float, float]]) -> list[tuple[float, float]]:
    signs = (-1,) if match["sign"] else (1, -1) if match["dash"] else (1,)  # a bullet, or a minus
    return [(sign * number, step) for sign in signs for number, step in magnitudes]


def _english_numbers(text: str) -> Iterator[_Number]:
    for match in _NUMBER.finditer(text):
        with suppress(ValueError, ArithmeticError):  # no number after all: "one two", "0^-1"
            yield _Number(*match.span(), _signed(match, _in_english(match)), not (match["words"] or match["part"]))


def _named_at(text: str, start: int, names: Mapping[str, Meaning], language: str) -> tuple[Meaning | None, int]:
    """What the longest of `names` that comes next means, and where it ends."""
    rest = text[start : start + 20 * _LONGEST_NAME]
    for word in reversed(split_words(rest, language)[:_LONGEST_NAME]):
        if (name := fold(rest[: word.end], language).replace("-", " ").lstrip()) in names:
            return names[name], start + word.end
    return None, start


def _other_numbers(text: str, language: str) -> Iterator[_Number]:
    for match in _FIGURES.finditer(text):
        scale, end = _named_at(text, match.end(), scale_words(language), language)
        with suppress(ArithmeticError):
            magnitudes = _in_figures(match, scale or 1, 0, has_decimal_comma(language))
            yield _Number(match.start(), end, _signed(match, magnitudes), True)
    for word in split_words(text, language):
        number, end = _named_at(text, word.start, number_words(language), language)
        if number is not None:
            scale, end = _named_at(text, end, scale_words(language), language)
            yield _Number(word.start, end, [(number * (scale or 1), scale or 1)], False)


def _unit_at(text: str, start: int, language: str) -> tuple[str | None, int]:
    unit, end, position = None, start, start
    for _ in range(_LONGEST_NAME):
        if not (step := _UNIT_STEP.match(text, position)) or _is_everyday(step[0].strip(), language):
            break
        position = step.end()
        if name := _unit_named(text[start:position]):
            unit, end = name, position
    if language != ENGLISH:
        name, longer = _named_at(text, start, unit_words(language), language)
        if name and longer >= end:
            return _unit_named(name), longer
    return unit, end


def _is_everyday(word: str, language: str) -> bool:
    """With a prefix, most short words are some unit: "das" is ten seconds, and "al" a very small volume."""
    if language == ENGLISH or not word.isalpha() or word in _SYMBOLS or (len(word) < 4 and not word.islower()):
        return False
    return is_function_word(word, language) or zipf_in(word, language) > zipf_in(word, ENGLISH, "small") + 1


def quantity_readings(text: str, language: str = ENGLISH) -> list[list[Quantity]]:
    """Each quantity in the text, in every way that it can be read: "1,500" is 1500, or else 1.5."""
    found: list[list[Quantity]] = []
    for number in _english_numbers(text) if language == ENGLISH else sorted(_other_numbers(text, language)):
        if number.readings and not (found and number.start < found[-1][0].end):
            unit, end = _unit_at(text, number.end, language)
            found.append([Quantity(*number[:2], end, *reading, unit, number.in_digits) for reading in number.readings])
    return found


def find_quantities(text: str, language: str = ENGLISH) -> list[Quantity]:
    """Each in its likeliest reading."""
    return [readings[0] for readings in quantity_readings(text, language)]
