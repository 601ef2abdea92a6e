"""Mends misspellings of the words that a question is about, and never turns one real term into another."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from jellyfish import metaphone
from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker
from wordfreq import zipf_frequency

from grader.text.words import FUNCTION_WORDS, Word, is_ordinary, stem

_SHORTEST = 4
_TECHNICAL_BELOW = 3.5
"""On the Zipf scale, where 3 is once in a million words. Terms this rare have neighbours that no dictionary lists."""
USED_IN_ENGLISH = 2.0
"""On that scale. It takes in "laissez faire" and "in vitro", which dictionaries leave out."""
_MISSPELLING_GAP = 1.4
"""A word's misspellings are at least this much rarer on that scale; a rival term is about as common."""
_AMERICAN = [
    (r"[ao]e(?=[a-z]{2})", "e"),
    (r"(?<=[iy])s(?=e[sdr]?$|ing$|ation)", "z"),
    ("(?<=...)our", "or"),
    ("sulph", "sulf"),
    (r"(?<=[tb])re(?=s?$)", "er"),
]


@cache
def _counts() -> dict[str, int]:
    return dict(SpellChecker().word_frequency.dictionary)


def frequency(word: str) -> int:
    """How often the word occurs in general English; 0 if it is not in the dictionary."""
    return _counts().get(word.lower().replace("’", "'"), 0)


@lru_cache(maxsize=50_000)
def zipf(word: str) -> float:
    """Its frequency in English as people type it, terms, names and common misspellings included."""
    return zipf_frequency(word, "en")


def is_real(word: str) -> bool:
    return word.isalpha() and len(word) > 1 and (frequency(word) > 0 or zipf(word.lower()) >= USED_IN_ENGLISH)


def is_technical(word: str) -> bool:
    return zipf(word.lower()) < _TECHNICAL_BELOW


@cache
def _dictionary(initial: str) -> list[str]:
    return [word for word in _counts() if word[0] == initial]


@lru_cache(maxsize=50_000)
def american(word: str) -> str:
    for pattern, spelling in _AMERICAN if len(word) > 4 else ():
        word = re.sub(pattern, spelling, word)
    return word


def may_be_another_term(typed: str, mended: str) -> bool:
    """A letter dropped, doubled or swapped is a slip. A changed one is also how technical terms differ: ethanal."""
    typed, mended = american(typed.lower()), american(mended.lower())
    slip = OSA.distance(typed, mended) <= 1 and (len(typed) != len(mended) or sorted(typed) == sorted(mended))
    return is_technical(mended) and not slip


class Speller:
    """So "mitosys" becomes "mitosis", while "meiosis" and "meiosys" stay as they are."""

    def __init__(self, vocabulary: Iterable[Word]) -> None:
        texts = {word.text for word in vocabulary}
        self._known = {text.lower() for text in texts} | FUNCTION_WORDS
        self._targets = sorted({text.lower() for text in texts | FUNCTION_WORDS if _is_spelt(text)})
        self._variants = {american(target): target for target in self._targets}
        self._nearest = lru_cache(2000)(self._find_nearest)

    def knows(self, word: Word) -> bool:
        return word.text.lower() in self._known or frequency(word.text) > 0

    def mend(self, words: Sequence[Word]) -> list[Word]:
        return [
            replace(word, text=mended)
            if word.text.lower() not in self._known
            and _is_spelt(word.text)
            and (mended := self._nearest(word.text.lower()))
            else word
            for word in words
        ]

    def _find_nearest(self, word: str) -> str | None:
        if variant := self._variants.get(american(word)):
            return variant
        allowed = 1 if len(word) < 6 else 2 if len(word) < 11 else 3
        if frequency(word) or not (
            found := process.extractOne(word, self._targets, scorer=OSA.distance, score_cutoff=allowed)
        ):
            return None
        target, distance, _ = found
        if stem(word) == stem(target):
            return target if distance == 1 else None
        if zipf(word) and zipf(word) > zipf(target) - _MISSPELLING_GAP:
            return None
        # Terms differ by a prefix or a syllable: abiotic, hyperkalaemia. A misspelling keeps its start and its sound.
        if _sound(word) != _sound(target) and (word[0] != target[0] or (distance > 1 and is_technical(target))):
            return None
        rival = distance > 1 and process.extractOne(
            word, _dictionary(word[0]), scorer=OSA.distance, score_cutoff=distance - 1
        )
        return None if rival else target


def _sound(word: str) -> str:
    return metaphone(re.sub("ch(?=[lr])", "k", word))


def _is_spelt(word: str) -> bool:
    """Acronyms, formulae and identifiers (mRNA, NaCl, toString) differ by a letter on purpose."""
    return len(word) >= _SHORTEST and word.isalpha() and (is_ordinary(word) or (word.isupper() and len(word) > 5))
