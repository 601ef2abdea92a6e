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

from grader.languages import ENGLISH
from grader.text.wordlists import fold, has_frequencies, zipf_in
from grader.text.words import FUNCTION_WORDS, Word, is_function_word, is_ordinary, stem

_SHORTEST = 4
_TECHNICAL_BELOW = 3.5
"""On the Zipf scale, where 3 is once in a million words. Terms this rare have neighbours that no dictionary lists."""
USED_IN_ENGLISH = 2.0
"""On that scale. It takes in "laissez faire" and "in vitro", which dictionaries leave out."""
MISSPELLING_GAP = 1.4
"""A word's misspellings are at least this much rarer on that scale; a rival term is about as common."""
_IN_A_DICTIONARY = 3.0
"""In other languages, a word this common is taken to be spelt right."""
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


@lru_cache(maxsize=50_000)
def frequency(word: str, language: str = ENGLISH) -> int:
    """How often the word occurs in about a billion; 0 if it is not in the dictionary."""
    if language != ENGLISH:
        return int(10**value) if (value := zipf(word, language)) >= _IN_A_DICTIONARY else 0
    return _counts().get(word.lower().replace("’", "'"), 0)


@lru_cache(maxsize=50_000)
def zipf(word: str, language: str = ENGLISH) -> float:
    """Its frequency as people type it, terms, names and common misspellings included."""
    return zipf_frequency(word, ENGLISH) if language == ENGLISH else zipf_in(word, language)


def is_real(word: str, language: str = ENGLISH) -> bool:
    if language != ENGLISH:  # no list holds every compound and ending
        return word[0].isalpha() and (len(word) > 6 or zipf(word, language) > 0 or not has_frequencies(language))
    return word.isalpha() and len(word) > 1 and (frequency(word) > 0 or zipf(word.lower()) >= USED_IN_ENGLISH)


@lru_cache(maxsize=50_000)
def is_technical(word: str, language: str = ENGLISH) -> bool:
    return zipf(word.lower(), language) < _TECHNICAL_BELOW


@cache
def _dictionary(initial: str) -> list[str]:
    return [word for word in _counts() if word[0] == initial]


@lru_cache(maxsize=50_000)
def american(word: str) -> str:
    for pattern, spelling in _AMERICAN if len(word) > 4 else ():
        word = re.sub(pattern, spelling, word)
    return word


def without_variants(word: str, language: str) -> str:
    """One form for spellings that are the same word: British and American, or with and without accents."""
    return american(word.lower()) if language == ENGLISH else fold(word, language)


def may_be_another_term(typed: str, mended: str, language: str = ENGLISH) -> bool:
    """A letter dropped, doubled or swapped is a slip. A changed one is also how technical terms differ: ethanal."""
    technical = is_technical(american(mended.lower()) if language == ENGLISH else mended, language)
    typed, mended = without_variants(typed, language), without_variants(mended, language)
    slip = OSA.distance(typed, mended) <= 1 and (len(typed) != len(mended) or sorted(typed) == sorted(mended))
    return technical and not slip


class Speller:
    """So "mitosys" becomes "mitosis", while "meiosis" and "meiosys" stay as they are."""

    def __init__(self, vocabulary: Iterable[Word], language: str = ENGLISH) -> None:
        self.language = language
        texts = {word.text for word in vocabulary} | (FUNCTION_WORDS if language == ENGLISH else set())
        self._known = {text.lower() for text in texts}
        self._targets = sorted({text.lower() for text in texts if _is_spelt(text, language)})
        self._variants = {without_variants(target, language): target for target in self._targets}
        self._mended = lru_cache(500)(self._find_mended)

    def was_given(self, word: Word) -> bool:
        """Whether the question or its model answers use it."""
        return word.text.lower() in self._known

    def knows(self, word: Word) -> bool:
        if frequency(word.text, self.language) or self.was_given(word):
            return True
        return self.language != ENGLISH and is_function_word(word.text, self.language)

    def mend(self, words: Sequence[Word]) -> list[Word]:
        return [replace(word, text=mended) if (mended := self._mended(word.text)) else word for word in words]

    def _find_mended(self, text: str) -> str | None:
        if (word := text.lower()) in self._known or not _is_spelt(text, self.language):
            return None
        return self._find_nearest(word) if self.language == ENGLISH else self._find_slip(word)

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
        if zipf(word) and zipf(word) > zipf(target) - MISSPELLING_GAP:
            return None
        # Terms differ by a prefix or a syllable: abiotic, hyperkalaemia. A misspelling keeps its start and its sound.
        if _sound(word) != _sound(target) and (word[0] != target[0] or (distance > 1 and is_technical(target))):
            return None
        rival = distance > 1 and process.extractOne(
            word, _dictionary(word[0]), scorer=OSA.distance, score_cutoff=distance - 1
        )
        return None if rival else target

    def _find_slip(self, word: str) -> str | None:
        """Outside English, only accents and one slip are mended: an ending that no list holds may mean "not"."""
        language, folded = self.language, fold(word, self.language)
        found = process.extractOne(folded, list(self._variants), scorer=OSA.distance, score_cutoff=int(len(word) > 4))
        if not found or not has_frequencies(language):
            return None
        target, distance = self._variants[found[0]], found[1]
        ours, theirs = zipf(word, language), zipf(target, language)
        if not distance:
            return target if ours < max(theirs, _IN_A_DICTIONARY) else None
        rare = not ours or ours < min(theirs - MISSPELLING_GAP, _IN_A_DICTIONARY)
        return target if rare and folded[0] == found[0][0] else None


def _sound(word: str) -> str:
    return metaphone(re.sub("ch(?=[lr])", "k", word))


@lru_cache(maxsize=50_000)
def _is_spelt(word: str, language: str) -> bool:
    """Acronyms, formulae and identifiers (mRNA, NaCl, toString) differ by a letter on purpose."""
    ordinary = is_ordinary(word, language) or (word.isupper() and len(word) > 5)
    return len(word) >= _SHORTEST and word.isalpha() and ordinary
