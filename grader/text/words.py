"""Words and sentences, each knowing where it was typed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

# Negations and comparatives ("not", "less") are left out: they are often the key information.
FUNCTION_WORDS = frozenset(
    """a about also am an and another any are as at be because been being both but by can could did do does doing
    e each eg either etc for from g get gets got had has have having he hence her here hers him his how i ie if in into
    is it it's its itself just let may me might must my of on onto or other our own s shall she should since so some
    such than that that's the their them themselves then there therefore these they this those thus to upon us very was
    we were what when where whereas whether which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:['’][^\W\d_]+)*|[=<>+%°→↑↓$£€]")
_SENTENCE_GAP = re.compile(r"[.!?;:]\S*\s|\n")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    # A stemmer holds state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word.lower().replace("’", "'")))


@dataclass(frozen=True, slots=True)
class Word:
    """`text` is what the grader reads; it differs from what was typed at `start:end` once spelling is mended."""

    text: str
    start: int
    end: int
    gap: str
    """The spaces and punctuation before it."""

    @property
    def stem(self) -> str:
        return stem(self.text)

    @property
    def is_content(self) -> bool:
        # A capital letter on its own inside a sentence is a name: "bulb A".
        named = self.text == "A" and self.start > 0 and not self.starts_sentence
        return named or self.text.lower().replace("’", "'") not in FUNCTION_WORDS

    @property
    def starts_sentence(self) -> bool:
        return _SENTENCE_GAP.search(self.gap) is not None


def split_words(text: str) -> list[Word]:
    text = _UNPRINTABLE.sub(" ", text)
    words, end = [], 0
    for match in _WORD.finditer(text):
        words.append(Word(match[0], match.start(), match.end(), text[end : match.start()]))
        end = match.end()
    return words


def plain(text: str) -> str:
    """Answers that differ only in spacing, a capital first letter or a full stop are the same answer."""
    text = " ".join(text.split()).rstrip(". ")
    return text[:1].lower() + text[1:]


def content_stems(words: Iterable[Word]) -> set[str]:
    return {word.stem for word in words if word.is_content}


def sentences(words: Sequence[Word], longest: int) -> list[range]:
    """Word positions by sentence. One of over `longest` words is cut into even parts."""
    starts = [index for index, word in enumerate(words) if index == 0 or word.starts_sentence]
    parts: list[range] = []
    for start, stop in zip(starts, [*starts[1:], len(words)], strict=False):
        count = -((start - stop) // longest)
        cuts = [start + (stop - start) * part // count for part in range(count + 1)]
        parts += map(range, cuts, cuts[1:])
    return parts
