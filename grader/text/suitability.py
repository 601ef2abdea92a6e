"""Recognises text that an English entailment model cannot judge."""

import re
from collections.abc import Sequence

from grader.schema import ReviewReason
from grader.text.spelling import Speller
from grader.text.words import Word, split_words

_CODE = re.compile(
    r"""[{}]\s*$ | \)\s*[{;] | ^\s*(?:def|class|for|while|if)\b.*[)\w]:\s*(?:\n\s{2,}|return\b) | \bdef\s\w+\(
    | \w\.\w+\( | \w\[\w*\] | [=!+*]= | \+\+ | && | </\w+> | \#include | \w\s?=\s?[^=\s][^=\n]{0,40};
    | \bSELECT\b.{1,200}\bFROM\b | \b(?:print|printf|range|len)\(""",
    re.VERBOSE | re.MULTILINE,
)
_OPERATOR = re.compile(r"[=+*/^√∫∑∂×÷≤≥\\]|(?<=[\d)])\s?[-−]\s?(?=[\w(])")
# Plain working ("v = d/t = 20/4 = 5 m/s") can be judged by its result.
_WORKING = re.compile(r"(?!.*[a-zA-Z)][\^²³].*=)[^√∫∑∂\\]*=\s?[-£$€]?\d[^\s=a-z]*(?:\s[^=]*)?", re.DOTALL)


def suits(text: str) -> ReviewReason | None:
    """Why this model answer does not suit automatic marking; None if it does."""
    return obstacle(text, split_words(text), Speller([]))


def obstacle(text: str, words: Sequence[Word], speller: Speller) -> ReviewReason | None:
    """Why a person must mark this answer, if one must. `words` have had their spelling mended."""
    prose = [word for word in words if word.text[0].isalpha() and len(word.text) > 2 and speller.knows(word)]
    if len(_CODE.findall(text)) * 8 > len(prose) and re.search(r"[(\[{<]|SELECT", text):
        return "code"
    if len(_OPERATOR.findall(text)) >= max(3, len(prose) + 1) and not _WORKING.fullmatch(text):
        return "formula"
    return "language" if _is_foreign(words, speller) else None


def _is_foreign(words: Sequence[Word], speller: Speller) -> bool:
    spelt = [word for word in words if word.text[0].isalpha()]
    unknown = [word.text for word in spelt if not speller.knows(word)]
    letters = sum(len(word.text) for word in spelt)
    other_script = sum(letter > "\u024f" for word in unknown for letter in word)
    if other_script > 1 and other_script * 3 > letters:
        return True
    if len(unknown) < 2 or len(unknown) * 5 < len(spelt):
        return False
    import py3langid  # slow to load, and seldom needed

    mended = "".join(word.gap + word.text for word in words).lower()
    (_, best), *_ = ranking = py3langid.rank(mended)
    # Misspelt English is often a little nearer to some other language; a real other language is far nearer.
    return bool(best - dict(ranking)["en"] > 10)
