"""Recognises text that an English entailment model cannot judge."""

import re
from collections.abc import Sequence

from wordfreq import available_languages, get_frequency_dict

from grader.schema import ReviewReason
from grader.text.markdown import plain_question
from grader.text.normalization import normalize, unformatted
from grader.text.spelling import USED_IN_ENGLISH, Speller, zipf
from grader.text.words import FUNCTION_WORDS, Word, split_words

# Statements and blocks. A name such as len() or an operator such as == is no sign: prose about code has those.
_STATEMENT = re.compile(
    r"""\)\s?[{;] | ;\s?\} | \bdef\s\w+\(.{0,80}?\): | </\w+> | \#include\s?< | \bSELECT\b.{1,200}\bFROM\b
    | \b(?:for|while|if)\b[^.:]{1,40}:\s(?:return\b|print\(|\w+\s?[-+]?=)
    | \w\s?[-+]?=\s?[^=\s][^=;]{0,40};(?=\s?(?:$|\w+\s?[=(]|\}))""",
    re.VERBOSE,
)
_WORDS_A_STATEMENT = 6
_OPERATOR = re.compile(r"[=+*/^√∫∑∂×÷≤≥\\]|(?<=[\d)])\s?-\s?(?=[\w(])")
# Plain working ("v = d/t = 20/4 = 5 m/s") can be judged by its result.
_WORKING = re.compile(r"(?!.*[a-zA-Z)]\^.*=)[^√∫∑∂\\]*=\s?[-£$€]?\d[^\s=a-z]*(?:\s[^=]*)?")
_FUNCTION_WORD = 0.003
"""Only words such as "de" and "ist" make up this share of a language."""
_ONLY_ENGLISH = {word for word in FUNCTION_WORDS if len(word) > 2} - {"also", "was", "has", "her", "will", "are", "for"}


def suits(text: str) -> ReviewReason | None:
    """Why this model answer does not suit automatic marking; None if it does."""
    text = normalize(text).text
    return unsupported_reason(text, split_words(text), Speller([]))


def unsupported_reason(text: str, words: Sequence[Word], speller: Speller) -> ReviewReason | None:
    """Why a person must mark this answer, if one must. `words` have had their spelling mended."""
    prose = [word for word in words if word.text[0].isalpha() and len(word.text) > 2 and speller.knows(word)]
    if len(_STATEMENT.findall(text)) * _WORDS_A_STATEMENT > len(prose):
        return "code"
    if len(_OPERATOR.findall(text)) >= max(4, 2 * len(prose) + 1) and not _WORKING.fullmatch(text):
        return "formula"
    return "language" if _is_foreign(words, speller) else None


def is_unfamiliar(words: Sequence[Word], speller: Speller) -> bool:
    """Too short to tell its language, and half in words that the network can hardly have read."""
    spelt = [word for word in words if word.text.isalpha() and len(word.text) > 3]
    unknown = sum(not speller.knows(word) and zipf(word.text) < USED_IN_ENGLISH + 1 for word in spelt)
    return len(spelt) > 1 and unknown * 2 > len(spelt)


def is_foreign_question(question: str, statements: Sequence[str]) -> bool:
    """The statements alone never make it so, as an English question may ask for foreign words."""
    asked, stated = split_words(plain_question(question)), split_words(unformatted(" ".join(statements)).text)
    words = [word for word in asked + stated if word.text[0].isalpha()]
    if _reads_as_english(asked) or _reads_as_english(words):
        return False
    speller = Speller([])
    if _is_foreign(asked or stated, speller):
        return True
    if all(map(speller.knows, words)):
        return False
    # Too short for statistics: it takes one of the likeliest language's commonest words.
    language = next(name for name, _ in _ranking(words) if name in available_languages())
    frequencies = get_frequency_dict(language, "small")
    return any(
        frequencies.get(word.text.lower(), 0) >= _FUNCTION_WORD and word.text.lower() not in FUNCTION_WORDS
        for word in asked
        if language != "en" and len(word.text) > 1  # "y" is a variable too
    )


def _reads_as_english(words: Sequence[Word]) -> bool:
    return sum(word.text.lower() in _ONLY_ENGLISH for word in words) * 6 >= max(len(words), 1)


def _is_foreign(words: Sequence[Word], speller: Speller) -> bool:
    spelt = [word for word in words if word.text[0].isalpha()]
    unknown = [word.text for word in spelt if not speller.knows(word)]
    letters = sum(len(word.text) for word in spelt)
    other_script = sum(letter > "\u024f" for word in unknown for letter in word)
    if other_script > 1 and other_script * 3 > letters:
        return True
    borrowed = len(spelt) <= 4 and all(zipf(word) >= USED_IN_ENGLISH for word in unknown)
    if len(unknown) < 2 or len(unknown) * 5 < len(spelt) or borrowed or _reads_as_english(spelt):
        return False
    ranking = _ranking(words)
    # Misspelt English is often a little nearer to some other language; a real other language is far nearer.
    return ranking[0][1] - dict(ranking)["en"] > 10


def _ranking(words: Sequence[Word]) -> list[tuple[str, float]]:
    """Languages with their log-likelihoods, likeliest first."""
    import py3langid  # slow to load, and seldom needed

    return list(py3langid.rank(" ".join(word.text for word in words).lower()))
