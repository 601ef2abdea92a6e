"""Numbers with their units, so that "0.5 km" is "500 metres" and is not "500 cm"."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from text_to_num import text2num

from grader.text.words import FUNCTION_WORDS

if TYPE_CHECKING:
    import pint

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
_NUMBER = re.compile(
    rf"""(?<![\w.^/])(?:
        (?P<top>[-−]?\d{{1,9}})(?:\s?/\s?|\sout\sof\s)(?P<bottom>[1-9]\d{{0,8}})(?![\d.]\d)
      | (?P<digits>[-−]?(?:\d{{1,3}}(?:[, ]\d{{3}}(?!\d)){{1,6}}|\d{{1,18}}|(?=\.\d))
          (?:\.(?P<decimals>\d{{1,18}}))?)(?!\d)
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
    tolerance: float | None = None

    def _scaled(self, convert: bool) -> tuple[float, float, float]:
        """The number, its step and its tolerance; in base units if `convert`."""
        values = [self.number, self.number + self.step, self.number + (self.tolerance or 0)]
        if convert:
            values = [_units().Quantity(value, self.unit).to_base_units().magnitude for value in values]
        return values[0], abs(values[1] - values[0]), abs(values[2] - values[0])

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
        return bool(_units().Unit(self.unit).is_compatible_with(other.unit))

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
