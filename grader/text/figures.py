"""Compares the quantities in an answer with those in the key points."""

from collections.abc import Sequence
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
        rewordings = [found for readings in stated if (found := self._rewording(readings))]
        every = [each for readings in stated for each in readings]
        strays = [
            readings[0]
            for readings in stated
            if not any(each.equals(other) for each in readings for other in self._expected)
        ]
        return rewordings, [_compare(asked, every, strays) for asked in self._asked]

    def _rewording(self, readings: Sequence[Quantity]) -> Rewording | None:
        for text, quantities in zip(self._texts, self._wanted, strict=True):
            for stated in readings:
                for wanted in filter(stated.equals, quantities):
                    if None in (stated.unit, wanted.unit) and "percent" not in (stated.unit, wanted.unit):
                        return Rewording(stated.start, stated.number_end, text[wanted.start : wanted.number_end])
                    return Rewording(stated.start, stated.end, text[wanted.start : wanted.end])
        return None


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
