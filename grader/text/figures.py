"""Compares the quantities in an answer with those in the key points."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from grader.languages import ENGLISH
from grader.schema import KeyPoint
from grader.text.markup import Rewording
from grader.text.normalization import normalize
from grader.text.quantities import Quantity, find_quantities, quantity_readings


@dataclass(frozen=True)
class Comparison:
    """What an answer's quantities say of one key point."""

    wrong_value: bool = False
    measured: bool = False
    """The wrong value has a unit, so it is hardly a number that was only mentioned in passing."""
    lacks_unit: bool = False


class Figures:
    def __init__(
        self, points: Sequence[KeyPoint], question: str, references: Sequence[str], language: str = ENGLISH
    ) -> None:
        self._language = language
        self._texts = [normalize(point.text).text for point in points]
        self._wanted = [
            _wanted(text, point.tolerance, language) for text, point in zip(self._texts, points, strict=True)
        ]
        self._any = any(self._wanted)
        given = find_quantities(question, language) if self._any else []
        self._asked = [
            [each for each in wanted if (each.in_digits or each.unit) and not any(map(each.equals, given))]
            for wanted in self._wanted
        ]
        self._expected = given + [each for text in references if self._any for each in find_quantities(text, language)]
        self._expected += [each for wanted in self._wanted for each in wanted]

    def read(self, text: str) -> tuple[list[Rewording], list[Comparison]]:
        """The answer's right quantities as the key points write them, and a comparison for each point."""
        stated = quantity_readings(text, self._language) if self._any else []
        if not stated:
            return [], [Comparison()] * len(self._asked)
        # An answer may repeat one value a thousand times.
        distinct = {_value(readings): readings for readings in stated}
        matches = {value: self._match(readings) for value, readings in distinct.items()}
        rewordings = [_rewording(readings[0], *match) for readings in stated if (match := matches[_value(readings)])]
        every = [each for readings in distinct.values() for each in readings]
        strays = [
            readings[0]
            for readings in distinct.values()
            if not any(each.equals(other) for each in readings for other in self._expected)
        ]
        return rewordings, [_compare(asked, every, strays) for asked in self._asked]

    def _match(self, readings: Sequence[Quantity]) -> tuple[Quantity, str] | None:
        """The first quantity of a key point that one of the readings equals, and that point's text."""
        for text, quantities in zip(self._texts, self._wanted, strict=True):
            for stated in readings:
                for wanted in filter(stated.equals, quantities):
                    return wanted, text
        return None


def _value(readings: Sequence[Quantity]) -> Hashable:
    return tuple((each.number, each.step, each.unit, each.in_digits) for each in readings)


def _rewording(stated: Quantity, wanted: Quantity, text: str) -> Rewording:
    if None in (stated.unit, wanted.unit) and "percent" not in (stated.unit, wanted.unit):
        return Rewording(stated.start, stated.number_end, text[wanted.start : wanted.number_end])
    return Rewording(stated.start, stated.end, text[wanted.start : wanted.end])


def _wanted(text: str, tolerance: float | None, language: str) -> list[Quantity]:
    quantities = find_quantities(text, language)
    return [*(replace(first, tolerance=tolerance) for first in quantities[:1]), *quantities[1:]]


def _compare(asked: Sequence[Quantity], stated: Sequence[Quantity], strays: Sequence[Quantity]) -> Comparison:
    # With one of a point's values right, the others may be its working or an example.
    if right := [(each, other) for each in asked for other in stated if other.equals(each)]:
        return Comparison(lacks_unit=all(each.unit and not other.unit for each, other in right))
    wrong = [
        stray
        for each in asked
        for stray in strays
        if each.measures_same_thing(stray) and (stray.in_digits or stray.unit) and (each.unit or not stray.unit)
    ]
    return Comparison(wrong_value=bool(wrong), measured=any(stray.unit for stray in wrong))
