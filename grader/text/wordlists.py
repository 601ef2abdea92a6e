"""What libraries know of the words of languages other than English: how common they are, and which carry no content."""

import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import regex
import stopwordsiso
from babel.lists import format_list
from wordfreq import available_languages, cB_to_zipf, read_cBpack
from wordfreq.preprocess import preprocess_text

from grader.languages import locale_of

if TYPE_CHECKING:
    from numpy import ndarray

_LISTED_AS = {"no": "nb", "tl": "fil", "hr": "sh", "bs": "sh", "sr": "sh"}
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_SAME_LETTERS = str.maketrans("ıłøđىیےةۀہکךםןףץ", "ilodيييهههكכמנפצ")
_CLITICS = {"ar": "وفبكل", "he": "והבלכשמ"}
_ARABIC_ARTICLE = regex.compile("^و?(?:[بكف]?ال|لل)(?=...)")
# Stop lists are made for search, and hold words such as "work" and "state". So a listed word must also be very common
# or short. On the Zipf scale, where 6 is once in a thousand words:
_ALWAYS_FUNCTIONAL, _FUNCTIONAL_LETTER, _FUNCTIONAL_IF_LISTED, _FUNCTIONAL_IF_SHORT = 6.5, 6.0, 5.7, 4.7
_PIVOTAL = {
    "ar": "لا لم لن ليس ليست غير عدم دون بدون أكثر أقل نعم",
    "ca": "no mai sense més menys",
    "cs": "ne není bez více méně ano",
    "de": "nicht kein keine keinen nie ohne mehr weniger vor nach ja nein",
    "es": "no nunca ni sin más menos mayor menor antes después",
    "fa": "نه نیست بدون بیشتر کمتر",
    "fr": "pas non jamais sans plus moins avant après oui",
    "he": "לא אין ללא בלי יותר פחות",
    "hi": "नहीं बिना अधिक कम",
    "id": "tidak bukan tanpa lebih kurang",
    "it": "non no mai senza più meno prima dopo",
    "nl": "niet geen nooit zonder meer minder ja nee",
    "pl": "nie bez więcej mniej",
    "pt": "não nunca nem sem mais menos maior menor antes depois sim",
    "ru": "не нет без больше меньше более менее",
    "tr": "değil yok daha az çok",
    "uk": "не ні без більше менше",
    "zh": "不 没 无",
}
"""Negations and comparatives, which stop lists hold and which are often the key information."""


def fold(word: str, language: str) -> str:
    """Without case, or the accents, vowel points and letter variants that typists leave out or mix up."""
    word = word.casefold()
    if language == "vi":  # its accents are all that tells most words apart
        return word
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word))).translate(
        _SAME_LETTERS
    )


@cache
def _path(language: str, size: str) -> str | None:
    return available_languages(size).get(_LISTED_AS.get(language, language))


def has_frequencies(language: str) -> bool:
    return _path(language, "small") is not None


def _bands(language: str, size: str) -> list[tuple[float, list[str]]]:
    path = _path(language, size)
    return [(cB_to_zipf(-place), words) for place, words in enumerate(read_cBpack(path) if path else [])]


@cache
def _table(language: str, size: str) -> tuple["ndarray", "ndarray"]:
    """Words' hashes in order, with their frequencies. As a dictionary, one language would take up to 100 MB."""
    import numpy as np  # Here, so that importing the package stays quick.

    bands = _bands(language, size)
    hashes = np.array([hash(word) for _, words in bands for word in words], np.int64)
    values = np.repeat([value for value, _ in bands], [len(words) for _, words in bands] or 0).astype(np.float32)
    order = hashes.argsort()
    return hashes[order], values[order]


@lru_cache(maxsize=50_000)
def zipf_in(word: str, language: str, size: str = "best") -> float:
    """3 is once in a million words, and the "small" lists end there. 0 for a word that is not listed."""
    hashes, values = _table(language, size)
    wanted = hash(preprocess_text(word, language))  # type: ignore[arg-type]  # it takes a code too
    place = hashes.searchsorted(wanted)
    return float(values[place]) if place < len(hashes) and hashes[place] == wanted else 0.0


@cache
def function_words(language: str) -> frozenset[str]:
    """Folded."""
    listed = stopwordsiso.stopwords("hr" if _LISTED_AS.get(language) == "sh" else language)
    if has_frequencies(language):
        listed = {word for word in listed if zipf_in(word, language, "small") >= _least_frequency(word)}
        listed |= {word for value, words in _bands(language, "small") if value >= _ALWAYS_FUNCTIONAL for word in words}
    return frozenset(fold(word, language) for word in listed) - pivotal_words(language)


def _least_frequency(word: str) -> float:
    if len(word) == 1 and word.isascii():  # it may be a variable
        return _FUNCTIONAL_LETTER
    return _FUNCTIONAL_IF_SHORT if len(word) < 4 else _FUNCTIONAL_IF_LISTED


@cache
def pivotal_words(language: str) -> frozenset[str]:
    """Folded."""
    return frozenset(fold(word, language) for word in _PIVOTAL.get(language, "").split())


@lru_cache(maxsize=50_000)
def is_pivotal(word: str) -> bool:
    """Whether it is a negation or a comparative in any of these languages."""
    return any(fold(word, language) in pivotal_words(language) for language in _PIVOTAL)


def without_clitics(word: str, language: str) -> str:
    """Arabic and Hebrew write "and", "the" and some prepositions as a word's first letters. One is taken to be that
    if the rest is a commoner word."""
    while (
        len(word) > 3
        and word[0] in _CLITICS.get(language, "")
        and zipf_in(word[1:], language) > zipf_in(word, language)
    ):
        word = word[1:]
    return _ARABIC_ARTICLE.sub("", word) if language == "ar" else word


@cache
def conjunction(language: str, style: str = "standard") -> str:
    """Its word for "and", or with the style "or" for "or"."""
    return format_list(["", ""], style, locale_of(language)).strip()  # type: ignore[arg-type]
