"""Terms that look alike and mean different things: alkene and alkane, mW and MW, len() and size()."""

import re
from functools import lru_cache

from rapidfuzz.distance import Indel

from grader.languages import ENGLISH
from grader.text.spelling import MISSPELLING_GAP, is_technical, without_variants, zipf
from grader.text.words import is_function_word, is_ordinary, stem

_ALIKE_TERMS, _ALIKE_WORDS = 0.62, 0.7
_DEGREE = re.compile(r"e(?:r|st)$")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z_]\w+(?=\((?!s\)))|[A-Za-z]+(?:_[A-Za-z\d]+)+|[a-z]{2,}(?:[A-Z][a-z]+)+)")


@lru_cache(maxsize=50_000)
def look_alike(wanted: str, given: str, language: str = ENGLISH) -> bool:
    """Two different words, near enough in spelling for a network to take one for the other."""
    ours, theirs = without_variants(wanted, language), without_variants(given, language)
    if min(len(ours), len(theirs)) < 5 or not (ours + theirs).isalpha():
        return False
    if ours.startswith(stem(theirs, language)) or theirs.startswith(stem(ours, language)):  # dense, density
        return False
    if _DEGREE.sub("", ours) == _DEGREE.sub("", theirs):
        return False
    similarity = Indel.normalized_similarity(ours, theirs)
    if language != ENGLISH:
        # In Arabic and Hebrew, words with the same letters are of one root. An unlisted word may be a misspelling.
        cased = ours != ours.upper()
        return (
            cased
            and similarity >= _ALIKE_WORDS
            and zipf(given, language) > max(0, zipf(wanted, language) - MISSPELLING_GAP)
        )
    if is_technical(ours) and is_technical(theirs):
        return ours[:4] == theirs[:4] or similarity >= _ALIKE_TERMS
    return similarity >= _ALIKE_WORDS


def case_differs(wanted: str, given: str, language: str = ENGLISH) -> bool:
    """The same letters as a symbol, in a case that makes them another symbol. Lower case is often mere haste."""
    if given == wanted or given.lower() != wanted.lower() or not wanted.isalpha() or is_function_word(wanted, language):
        return False
    genotype = re.fullmatch(r"(?:(.)\1)+", wanted.lower())
    ordinary = is_ordinary(wanted, language)
    mixed = not (wanted.isupper() or ordinary)
    return bool(genotype) or (not given.islower() and not ordinary and (len(wanted) <= 2 or mixed))


def identifiers(text: str) -> set[str]:
    """Names from program code, in lower case: calls, snake_case and camelCase."""
    return {name.lower() for name in _IDENTIFIER.findall(text)}
