"""Finds forms of one word that a stemmer leaves apart: compounds, clitics, and endings that it does not know."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from rapidfuzz.distance import Prefix

from grader.languages import is_right_to_left
from grader.text.wordlists import fold
from grader.text.words import Word

_LONGEST_CLITICS = 3
_SHORTEST_PART = 5
"""Of a compound. Anything shorter before a word may be a prefix that reverses it: "insoluble", "unabhängig"."""
_PIECE = 4


class WordFamilies:
    def __init__(self, vocabulary: Iterable[Word], language: str) -> None:
        self._language = language
        self._known = {(fold(word.text, language), word.stem): None for word in vocabulary if word.is_content}
        self._stems = {stem for _, stem in self._known}
        self._relative = lru_cache(2000)(self._find_relative)

    def link(self, words: Sequence[Word]) -> list[Word]:
        """Each word that is a form of one in the vocabulary takes that one's stem."""
        return [
            replace(word, root=root)
            if self._stems
            and word.is_content
            and word.stem not in self._stems
            and (root := self._relative(fold(word.text, self._language), word.stem))
            else word
            for word in words
        ]

    def _find_relative(self, word: str, stem: str) -> str | None:
        related = [
            (Prefix.similarity(word, other), len(other_stem), other_stem)
            for other, other_stem in self._known
            if not any(map(str.isdigit, word + other))
            and (_same_start(word, other) or self._holds(word, other_stem) or self._holds(other, stem))
        ]
        return max(related)[2] if related else None

    def _holds(self, word: str, stem: str) -> bool:
        if (start := word.find(stem)) < 0:
            return False
        if is_right_to_left(self._language):  # articles, prepositions and pronouns are written as part of the word
            return len(stem) > 2 and max(start, len(word) - len(stem) - start) <= _LONGEST_CLITICS
        return len(stem) >= _SHORTEST_PART and not 0 < start < _SHORTEST_PART


def _same_start(first: str, second: str) -> bool:
    shared, shorter = Prefix.similarity(first, second), min(len(first), len(second))
    return shared == shorter > 3 or shared >= max(5, 0.75 * shorter)


def pieces(words: Iterable[Word]) -> set[str]:
    """The content words' runs of four letters, which match across endings, compounds and misspellings."""
    padded = [f" {fold(word.text, word.language)} " for word in words if word.is_content]
    return {word[start : start + _PIECE] for word in padded for start in range(max(1, len(word) - _PIECE + 1))}
