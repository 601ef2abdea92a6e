"""Checks the quantities in an answer against those in the key points."""

from collections.abc import Sequence
from dataclasses import replace

from grader.schema import KeyPoint
from grader.text.quantities import Quantity, find_quantities
from grader.text.words import Word, split_words


class Figures:
    """The quantities in a question's key points, to check an answer's against."""

    def __init__(self, points: Sequence[KeyPoint], question: str, references: Sequence[str]) -> None:
        self._points = [(point.text, _wanted(point)) for point in points]
        self._any = any(quantities for _, quantities in self._points)
        self._given = find_quantities(question) if self._any else []
        self._expected = [each for text in references if self._any for each in find_quantities(text)]
        self._expected += [each for _, quantities in self._points for each in quantities]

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
                if None in (stated.unit, wanted.unit) and "percent" not in (stated.unit, wanted.unit):
                    return stated.number_end, text[wanted.start : wanted.number_end]
                return stated.end, text[wanted.start : wanted.end]
        return None

    def _wrong_value(self, wanted: list[Quantity], stated: list[Quantity], strays: list[Quantity]) -> Quantity | None:
        asked = [each for each in wanted if (each.in_digits or each.unit) and not any(map(each.equals, self._given))]
        # With one of a point's values right, the others may be its working or an example.
        if any(other.equals(each) for each in asked for other in stated):
            return None
        for each in asked:
            for stray in strays:
                alike = bool(each.unit) == bool(stray.unit) and each.measures_same_thing(stray)
                if alike and (stray.in_digits or stray.unit):
                    return stray
        return None


def _wanted(point: KeyPoint) -> list[Quantity]:
    quantities = find_quantities(point.text)
    return [*(replace(first, tolerance=point.tolerance) for first in quantities[:1]), *quantities[1:]]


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
