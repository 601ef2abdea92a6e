"""Numbers with their units, so that "0.5 km" is "500 metres" and is not "500 cm"."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from text_to_num import text2num

from grader.text.words import FUNCTION_WORDS, Word, split_words

if TYPE_CHECKING:
    import pint

_CLOSE = 0.005
"""Two values are the same if one rounds to the other and they differ by no more than this share."""

_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_NUMERAL = (
    "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    rf"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|{'|'.join(_SCALES)})\b"
)
_NUMBER = re.compile(
    rf"""(?<![\w.^/])(?:
        (?P<top>[-−]?\d{{1,9}})\s?/\s?(?P<bottom>[1-9]\d{{0,8}})(?![\d.]\d)
      | (?P<digits>[-−]?(?:\d{{1,3}}(?:[, ]\d{{3}}(?!\d)){{1,6}}|\d{{1,18}}|(?=\.\d))(?:\.(?P<decimals>\d{{1,18}}))?)(?!\d)
        (?:(?:e|\s?[x×*]\s?10\s?(?:\^|\*\*)?)(?P<power>[-−+]?\d{{1,2}}|⁻?[⁰¹²³⁴-⁹]{{1,2}}))?
        (?:\s(?P<scale>{"|".join(_SCALES)})\b)?
      | (?:(?P<parts>a|{_NUMERAL})[ -]|(?=half))(?P<part>{"|".join(_PARTS)})s?\b(?![ -]li[fv]e)(?:\s(?:of\s)?an?\b)?
      | (?P<words>(?:a\s(?={"|".join(_SCALES)}))?{_NUMERAL}(?:(?:[ -]|(?<=hundred)\sand\s){_NUMERAL}){{0,9}})
    )(?P<and_half>\sand\sa\shalf\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_DIGITS = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ", ")
_UNIT_WORD = r"(?:%|°\s?[CF]?|[A-Za-zµμΩ]{1,20})(?:\^-?\d|⁻?[¹²³]|-?[123](?!\d))?"
_UNIT_STEP = re.compile(rf"[ /·-]?{_UNIT_WORD}(?![\w'’])")
_UNIT_SPELLINGS = [
    (r"^(?:°|deg(?:rees?)?)?\s?(?:celsius|centigrade)$|^(?:°|deg(?:rees?)?)\s?[Cc]$", "degC"),
    (r"^(?:°|deg(?:rees?)?)?\s?fahrenheit$|^(?:°|deg(?:rees?)?)\s?[Ff]$", "degF"),
    (r"^°$", "degree"),
    (r"per cent", "percent"),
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

    def _in_base_units(self) -> tuple[float, float]:
        low, high = (
            _units().Quantity(value, self.unit).to_base_units().magnitude
            for value in (self.number, self.number + self.step)
        )
        return low, abs(high - low)

    def measures_same_thing(self, other: "Quantity") -> bool:
        if self.unit is None or other.unit is None:
            return True
        return bool(_units().Unit(self.unit).is_compatible_with(other.unit))

    def equals(self, other: "Quantity") -> bool:
        units = {self.unit, other.unit}
        # A bare number, or bare "degrees", takes the other's unit.
        if len(units) == 1 or None in units or "degree" in units:
            if _agree((self.number, self.step), (other.number, other.step)):
                return True
            if len(units) == 1 or (None in units and "percent" not in units):
                return False
        return self.measures_same_thing(other) and _agree(self._in_base_units(), other._in_base_units())


def _agree(first: tuple[float, float], second: tuple[float, float]) -> bool:
    rounding = max(first[1], second[1]) / 2
    return abs(first[0] - second[0]) <= rounding and math.isclose(first[0], second[0], rel_tol=_CLOSE)


@cache
def _units() -> "pint.UnitRegistry[float]":
    import pint  # a third of a second, which questions without numbers never pay

    return pint.UnitRegistry()


@lru_cache(maxsize=10_000)
def _unit_named(text: str) -> str | None:
    name = re.sub(r"[A-Z][a-z]{3,}", lambda word: word[0].lower(), text.strip(" -"))
    if name.endswith("per") or (name != "A" and FUNCTION_WORDS.intersection(name.split()) - {"s", "g"}):
        return None  # "in", "at" and "as" are units too
    for pattern, spelling in _UNIT_SPELLINGS:
        name = re.sub(pattern, spelling, name)
    try:
        unit = _units().Unit(name)
        _units().Quantity(1, unit).to_base_units()
    except Exception:  # pint's parser raises many unrelated types on words that are no unit
        return None
    return str(unit)


def _value(match: re.Match[str]) -> tuple[float, float]:
    """The number, and the place value of its last digit."""
    if match["top"]:
        return int(match["top"].translate(_PLAIN_DIGITS)) / int(match["bottom"]), 0.0
    if match["part"]:
        parts = (match["parts"] or "a").lower()
        return (1 if parts == "a" else text2num(parts, "en")) / _PARTS[match["part"].lower()], 0.0
    half = 0.5 if match["and_half"] else 0.0
    if match["words"]:
        return text2num(re.sub(r"^a\s", "one ", match["words"].lower()), "en") + half, 1.0 - half
    scale = 10.0 ** int((match["power"] or "0").translate(_PLAIN_DIGITS))
    scale *= _SCALES.get((match["scale"] or "").lower(), 1)
    number = float(match["digits"].translate(_PLAIN_DIGITS)) + half
    return number * scale, scale / 10 ** len(match["decimals"] or "")


def _unit_ends(text: str, position: int) -> Iterator[int]:
    for _ in range(4):
        if not (step := _UNIT_STEP.match(text, position)):
            return
        position = step.end()
        yield position


def find_quantities(text: str) -> list[Quantity]:
    found: list[Quantity] = []
    for match in _NUMBER.finditer(text):
        if found and match.start() < found[-1].end:
            continue
        try:
            number, step = _value(match)
        except ValueError:  # number words that make no number: "one two"
            continue
        unit, end = None, match.end()
        for candidate in _unit_ends(text, match.end()):
            if name := _unit_named(text[match.end() : candidate]):
                unit, end = name, candidate
        in_digits = not (match["words"] or match["part"])
        found.append(Quantity(match.start(), match.end(), end, number, step, unit, in_digits))
    return found


class Figures:
    """The quantities in a question's key points, to check an answer's against."""

    def __init__(self, points: Sequence[str], question: str, references: Sequence[str]) -> None:
        self._points = [(text, find_quantities(text)) for text in points]
        self._any = any(quantities for _, quantities in self._points)
        self._given = find_quantities(question) if self._any else []
        self._expected = [each for text in [*points, *references] if self._any for each in find_quantities(text)]

    def read(self, text: str, words: Sequence[Word]) -> tuple[list[Word], list[Quantity | None]]:
        """The words with equal quantities put in the key point's form; and per point, a wrong value given for it."""
        stated = find_quantities(text) if self._any else []
        words = list(words)
        for quantity in stated:
            if wording := self._wording(quantity):
                words = _reworded(words, quantity.start, *wording)
        strays = [each for each in stated if not any(map(each.equals, self._given + self._expected))]
        return words, [self._wrong_value(wanted, stated, strays) for _, wanted in self._points]

    def _wording(self, stated: Quantity) -> tuple[int, str] | None:
        for text, quantities in self._points:
            for wanted in filter(stated.equals, quantities):
                if stated.number == wanted.number and None in (stated.unit, wanted.unit):
                    return stated.number_end, text[wanted.start : wanted.number_end]
                return stated.end, text[wanted.start : wanted.end]
        return None

    def _wrong_value(self, wanted: list[Quantity], stated: list[Quantity], strays: list[Quantity]) -> Quantity | None:
        asked = [each for each in wanted if (each.in_digits or each.unit) and not any(map(each.equals, self._given))]
        # With one of a point's values right, the others may be its working or an example.
        if any(each.equals(other) for each in asked for other in stated):
            return None
        for each in asked:
            for stray in strays:
                alike = bool(each.unit) == bool(stray.unit) and each.measures_same_thing(stray)
                if alike and (stray.in_digits or stray.unit):
                    return stray
        return None


def _reworded(words: list[Word], start: int, end: int, wording: str) -> list[Word]:
    inside = [index for index, word in enumerate(words) if word.start < end and word.end > start]
    new = [replace(word, start=start, end=end) for word in split_words(wording)]
    if not inside or not new:
        return words
    first = words[inside[0]]
    if first.start < start or words[inside[-1]].end > end:
        return words  # part of a longer word, as in "3rd"
    new[0] = replace(new[0], gap=first.gap[: len(first.gap) - (first.start - start)] + new[0].gap)
    return [*words[: inside[0]], *new, *words[inside[-1] + 1 :]]
