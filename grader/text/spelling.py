"""Mends misspellings of the words that a question is about."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from grader.text.words import FUNCTION_WORDS, Word

_SHORTEST = 4


@cache
def _counts() -> dict[str, int]:
    return dict(SpellChecker().word_frequency.dictionary)


def frequency(word: str) -> int:
    """How often the word occurs in general English; 0 if it is not in the dictionary."""
    return _counts().get(word.lower().replace("’", "'"), 0)


@cache
def _dictionary(initial: str) -> list[str]:
    return [word for word in _counts() if word[0] == initial]


class Speller:
    """Changes a word only if it is no English word, and no English word is nearer than the question's own.

    So "mitosys" becomes "mitosis", while "meiosis" and "meiosys" stay wrong.
    """

    def __init__(self, vocabulary: Iterable[Word]) -> None:
        self._known = {word.text.lower() for word in vocabulary} | FUNCTION_WORDS
        self._targets = sorted(word for word in self._known if word.isalpha() and len(word) >= _SHORTEST)

    def knows(self, word: Word) -> bool:
        return word.text.lower() in self._known or frequency(word.text) > 0

    def mend(self, words: Sequence[Word]) -> list[Word]:
        return [word if self.knows(word) else replace(word, text=self._nearest(word.text)) for word in words]

    def _nearest(self, typed: str) -> str:
        word = typed.lower()
        # Acronyms and formulae (mRNA, NaCl) differ by a letter on purpose.
        if len(word) < _SHORTEST or not word.isalpha() or not typed[1:].islower():
            return typed
        allowed = 1 if len(word) < 6 else 2 if len(word) < 11 else 3
        found = process.extractOne(word, self._targets, scorer=OSA.distance, score_cutoff=allowed)
        if found is None:
            return typed
        target, distance, _ = found
        rival = distance > 1 and process.extractOne(
            word, _dictionary(word[0]), scorer=OSA.distance, score_cutoff=distance - 1
        )
        return typed if rival else target
