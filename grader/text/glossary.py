"""A teacher's synonyms and abbreviations: an answer's term is read as the one that the key points use."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from grader.languages import ENGLISH
from grader.schema import Question
from grader.text.identification import marking_language
from grader.text.markup import Rewording
from grader.text.normalization import normalize
from grader.text.spelling import american, zipf
from grader.text.words import Word, is_ordinary, split_words

_PLURALS = ((r"(?<=..)'?s$", ""), (r"(?<=..[sxzho])es$", ""), (r"(?<=..)ies$", "y"))
_COMMON_WORD = 4.5
"""On the Zipf scale. In lower case, WHO and CAT are ordinary words, while DNA is still DNA."""


@dataclass(frozen=True)
class _Term:
    text: str
    words: tuple[Word, ...]
    tail: str
    """Signs after its last word, as in "Cl-" or "C#"."""

    def end_at(self, text: str, words: Sequence[Word], place: int) -> int | None:
        """Where it ends, if it starts at that word."""
        found = words[place : place + len(self.words)]
        whole = len(found) == len(self.words) and all(map(_is_form_of, found, self.words))
        if not whole or not text.startswith(self.tail, found[-1].end):
            return None
        gaps = zip(found[1:], self.words[1:], strict=True)
        joined = all(given.gap.strip(" -") in ("", listed.gap.strip(" -")) for given, listed in gaps)
        return found[-1].end + len(self.tail) if joined else None


@lru_cache(maxsize=20_000)
def _term(typed: str, language: str) -> _Term:
    text = normalize(typed).text
    words = split_words(text, language)
    return _Term(text, tuple(words), text[words[-1].end :].rstrip(".") if words else "")


def _singulars(word: str) -> set[str]:
    """No stemmer, which would take an organism for an organ."""
    return {word, *(re.sub(plural, singular, word) for plural, singular in _PLURALS)}


@lru_cache(maxsize=50_000)
def _folded(word: str) -> set[str]:
    return {american(form) for form in _singulars(word.lower())}


def _is_form_of(given: Word, listed: Word) -> bool:
    """Capitals count in a short symbol, and in an abbreviation that spells a word."""
    word, wanted = given.text, listed.text
    capitals_count = len(wanted) <= 2 or (wanted.isupper() and zipf(wanted.lower()) >= _COMMON_WORD)
    if capitals_count and not (wanted.islower() and is_ordinary(wanted)):
        hasty = wanted.isupper() and len(wanted) == 2 and zipf(wanted.lower()) < _COMMON_WORD and word == wanted.lower()
        return hasty or wanted in _singulars(word)
    return american(wanted.lower()) in _folded(word) or american(word.lower()) in _folded(wanted)


class Glossary:
    def __init__(self, entries: Iterable[Sequence[str]], language: str = ENGLISH) -> None:
        self._language = language
        self._entries = [[term for typed in entry if (term := _term(typed, language)).words] for entry in entries]
        self._by_first_word = defaultdict(list)
        for term in dict.fromkeys(term for entry in self._entries for term in entry):
            for form in _folded(term.words[0].text):
                self._by_first_word[form].append(term)

    def _find(self, text: str, words: Sequence[Word]) -> Iterator[tuple[_Term, int, int]]:
        """Of terms that overlap, the first, and then the longest."""
        done = 0
        for place, word in enumerate(words if self._entries else ()):
            candidates = (term for form in sorted(_folded(word.text)) for term in self._by_first_word.get(form, ()))
            found = [(term, end) for term in candidates if (end := term.end_at(text, words, place))]
            if found and word.start >= done:
                term, done = max(found, key=lambda pair: pair[1])
                yield term, word.start, done

    def _terms_in(self, texts: Iterable[str]) -> set[_Term]:
        return {term for text in texts for term, _, _ in self._find(text, split_words(text, self._language))}

    def places_used(self, texts: Iterable[str]) -> list[int]:
        """The entries that have a term in these normalized texts."""
        used = self._terms_in(texts)
        return [place for place, entry in enumerate(self._entries) if not used.isdisjoint(entry)]

    def translations(self, question: str, statements: Iterable[str]) -> dict[_Term, str]:
        """What each term is read as, in these statements and in answers: its entry's first in the statements.

        A term that the question gives is kept apart from those that it withholds: it may ask what ATP stands for.
        """
        asked, stated = self._terms_in([question]), dict[_Term, str]()
        for text in statements:
            for term, start, end in self._find(text, split_words(text, self._language)):
                stated.setdefault(term, text[start:end])
        synonyms = defaultdict[_Term, set[_Term]](set)
        for entry in self._entries:
            for term in entry:
                synonyms[term].update(asked.intersection(entry) if term in asked else entry)
        ranked = sorted(stated, key=asked.__contains__)
        firsts = {term: next((each for each in ranked if each in same), term) for term, same in synonyms.items()}
        return {term: stated[first] for term, first in firsts.items() if first != term}

    def rewordings(self, text: str, words: Sequence[Word], translations: dict[_Term, str]) -> list[Rewording]:
        found = self._find(text, words) if translations else ()
        return [Rewording(start, end, translations[term]) for term, start, end in found if term in translations]


def entries_for(question: Question, entries: Sequence[Sequence[str]]) -> list[list[str]]:
    """Those that can bear on this question's marks. Only they belong in it, so that others change no version."""
    points = [*question.key_points, *(point for rubric in question.derived for point in rubric.key_points)]
    texts = [text for point in points for text in (point.text, *point.wordings, *point.rejected)]
    texts += [each.text for each in question.references] + [each.text for each in question.misconceptions]
    glossary = _indexed(tuple(map(tuple, entries)), marking_language(question))
    places = glossary.places_used(normalize(text).text for text in texts)
    return [list(entries[place]) for place in places]


_indexed = lru_cache(maxsize=8)(Glossary)
