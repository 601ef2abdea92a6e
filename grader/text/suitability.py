"""Recognises text that an entailment model cannot judge."""

import re
from collections.abc import Sequence

from grader.languages import ENGLISH, LANGUAGES
from grader.schema import ReviewReason
from grader.text.identification import is_foreign
from grader.text.normalization import normalize
from grader.text.spelling import USED_IN_ENGLISH, Speller, is_real, zipf
from grader.text.words import Word, split_words

# Statements and blocks. A name such as len() or an operator such as == is no sign: prose about code has those.
_STATEMENT = re.compile(
    r"""\)\s?[{;] | ;\s?\} | \bdef\s\w+\(.{0,80}?\): | </\w+> | \#include\s?< | \bSELECT\b.{1,200}\bFROM\b
    | \b(?:for|while|if)\b[^.:]{1,40}:\s(?:return\b|print\(|\w+\s?[-+]?=)
    | \w\s?[-+]?=\s?[^=\s][^=;]{0,40};(?=\s?(?:$|\w+\s?[=(]|\}))""",
    re.VERBOSE,
)
_WORDS_A_STATEMENT = 6
_OPERATOR = re.compile(r"[=+*/^√∫∑∂×÷≤≥\\]|(?<=[\d)])\s?-\s?(?=[\w(])")
_SIGN = re.compile(r"[^\w\s.,'?!]|SELECT")
"""Every statement and operator has one, and most answers have none."""
# Plain working ("v = d/t = 20/4 = 5 m/s") can be judged by its result.
_WORKING = re.compile(r"(?!.*[a-zA-Z)]\^.*=)[^√∫∑∂\\]*=\s?[-£$€]?\d[^\s=a-z]*(?:\s[^=]*)?")


def suits(text: str, language: str = ENGLISH) -> ReviewReason | None:
    """Why this model answer does not suit automatic marking in that language; None if it does."""
    if language not in LANGUAGES:
        return "language"
    text = normalize(text).text
    return unsupported_reason(text, split_words(text, language), Speller([], language))


def unsupported_reason(text: str, words: Sequence[Word], speller: Speller) -> ReviewReason | None:
    """Why a person must mark this answer, if one must. `words` have had their spelling mended."""
    if _SIGN.search(text):
        prose = [word for word in words if word.text[0].isalpha() and len(word.text) > 2 and speller.knows(word)]
        if len(_STATEMENT.findall(text)) * _WORDS_A_STATEMENT > len(prose):
            return "code"
        if len(_OPERATOR.findall(text)) >= max(4, 2 * len(prose) + 1) and not _WORKING.fullmatch(text):
            return "formula"
    return "language" if is_foreign(words, speller) else None


def is_unfamiliar(words: Sequence[Word], speller: Speller) -> bool:
    """Too short to tell its language, and half in words that the network can hardly have read."""
    spelt = [word for word in words if word.text.isalpha() and len(word.text) > 3]
    if speller.language == ENGLISH:
        unknown = sum(not speller.knows(word) and zipf(word.text) < USED_IN_ENGLISH + 1 for word in spelt)
    else:
        unknown = sum(not speller.knows(word) and not is_real(word.text, word.language) for word in spelt)
    return len(spelt) > 1 and unknown * 2 > len(spelt)
