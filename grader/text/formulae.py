"""Formulae in normalized text, compared symbol by symbol: O(log n) is O(logn), and is not O(n log n)."""

import re
from collections import Counter
from dataclasses import dataclass

from grader.languages import ENGLISH
from grader.text.quantities import find_quantities
from grader.text.words import is_ordinary

_GREEK_NAMES = "alpha beta gamma delta epsilon eta theta lambda mu nu rho sigma tau phi psi omega"
_GREEK = dict(zip("αβγδεηθλμνρστφψω", _GREEK_NAMES.split(), strict=True))
_FUNCTIONS = rf"log|ln|lg|sin|cos|tan|exp|sqrt|pi|(?i:(?<![a-z])(?:{'|'.join(_GREEK.values())})(?![a-z]))"
_FRACTION = re.compile(r"(?<![\w.^/])(\d{1,9})\s?/\s?([1-9]\d{0,8})(?![\d.^])")
_SYMBOL = re.compile(rf"{_FUNCTIONS}|\d+(?:\.\d+)?|\S")
_CHUNK = re.compile(r"[^\s,;:\"'`]+")
_MATHEMATICAL = re.compile(rf"(?:{_FUNCTIONS}|n(?=log)|[^\W\d_]{{1,3}}+(?![^\W\d_])|[\d.]++|[-+*/^=<>≤≥×÷·√!()])++")
_OPERATION = re.compile(r"[+*/^=<>≤≥×÷·√]|\s-\s|(?<!\w)[^\W\d_]\(|[^\W\d_]-\d|\d-[^\W\d_](?!\w)")
_SPELLINGS = {"π": "pi", "√": "sqrt", "÷": "/", "lg": "log"} | _GREEK
_DEEPEST = 4
_PRODUCT = {"*", "×", "·"}


@dataclass(frozen=True)
class Formula:
    start: int
    end: int
    sides: tuple[tuple[str, ...], ...]
    """The symbols on each side of its equals signs, less those that only say "times" or wrap a lone term."""
    explicit: bool
    """It has an operator, so it cannot be a mere run of letters and numbers."""

    def states(self, wanted: "Formula") -> bool:
        """A student may add a name for the result, or working, or leave the name out."""
        return all(side in self.sides for side in wanted.sides if len(side) > 1)

    def rivals(self, wanted: "Formula") -> bool:
        """Whether it is made of the wanted formula's letters, and is more than the same symbols in another order."""
        ours, theirs = (Counter(sorted(each.sides, key=len)[-1]) for each in (self, wanted))
        return ours != theirs and any(symbol.isalpha() for symbol in ours & theirs)


def find_formulae(text: str, language: str = ENGLISH) -> list[Formula]:
    for quantity in find_quantities(text, language):  # "2.7 g/cm^3" is a quantity
        if quantity.unit and text[quantity.number_end] == " " and not re.match(r"\s?[-+*/^=(]", text[quantity.end :]):
            text = text[: quantity.start] + "," * (quantity.end - quantity.start) + text[quantity.end :]
    found = []
    for start, end in _runs(text, language):
        sides = tuple(side for part in text[start:end].split("=") if (side := _symbols(part)))
        symbols = [symbol for side in sides for symbol in side]
        if max(map(len, sides), default=0) > 1 and any(map(str.isalpha, symbols)):
            found.append(Formula(start, end, sides, bool(_OPERATION.search(text[start:end]))))
    return found


def _runs(text: str, language: str) -> list[tuple[int, int]]:
    """Stretches of chunks that hold no word."""
    runs: list[tuple[int, int]] = []
    for chunk in _CHUNK.finditer(text):
        start, body = chunk.start(), chunk[0].rstrip(".?")
        letters = re.findall(r"[^\W\d_]{2,}", re.sub(_FUNCTIONS, " ", body))
        wanted = bool(_MATHEMATICAL.fullmatch(body)) and not any(_is_word(each, language) for each in letters)
        if body == "a" or letters == [body]:  # an article or an abbreviation, unless an operator is beside it
            wanted &= bool(re.search(r"[+*/^=×]| x ", text[max(0, start - 3) : chunk.end() + 3]))
        if wanted:
            joins = runs and text[runs[-1][1] : start] == " "
            runs.append((runs.pop()[0] if joins else start, start + len(body)))
    return runs


def _is_word(letters: str, language: str) -> bool:
    return is_ordinary(letters, language) or (len(letters) > 2 and letters.isupper())


def _symbols(side: str) -> tuple[str, ...]:
    side = re.sub(r"(?<=\w) x (?=\w)", " * ", side.replace("**", "^"))
    side = _FRACTION.sub(lambda match: f"{int(match[1]) / int(match[2]):g}", side)  # (1/2)mv^2 is 0.5mv^2
    for _ in range(_DEEPEST):
        side = re.sub(r"(?<!/)\(([^()+/-]*)\)(?!\^)", r" \1 ", side)
    symbols: list[str] = []
    for symbol in _SYMBOL.findall(side.lower()):
        if symbol.isalpha() and symbols[-1:] == [symbol]:  # r·r
            symbols += ["^", "2"]
        elif symbol not in _PRODUCT:
            symbols.append(_SPELLINGS.get(symbol, symbol))
    return tuple(symbols)
