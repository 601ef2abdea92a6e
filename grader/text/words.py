"""Words and sentences, each knowing its place in the text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import regex
import Stemmer
from snowballstemmer.ukrainian_stemmer import UkrainianStemmer

from grader.languages import ENGLISH, language_name
from grader.text.markup import Rewording
from grader.text.normalization import normalize
from grader.text.numerals import number_words
from grader.text.wordlists import fold, function_words, without_clitics, zipf_in

# Negations and comparatives ("not", "less") are left out: they are often the key information.
FUNCTION_WORDS = frozenset(
    """a about also am an and another any are as at be because been being both but by can could did do does doing
    e each eg either etc for from g get gets got had has have having he hence her here hers him his how i ie if in into
    is it it's its itself just let may me might must my of on onto or other our own s shall she should since so some
    such than that that's the their them themselves then there therefore these they this those thus to upon us very was
    we were what when where whereas whether which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
_SHORT_WORDS = FUNCTION_WORDS - {"a", "s", "e"} | {"no", "up", "go", "ok"}
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:['’][^\W\d_]+)*|[=<>+%°→↑↓$£€]")
# An apostrophe parts words ("l'eau"), a vowel sign does not, and Chinese characters stand alone.
_WORD_ELSEWHERE = regex.compile(
    r"""\d+(?:[.,]\d+)+ | \p{Han} | \p{Hiragana}+ | [\p{Katakana}ー]+ | [=<>+%°→↑↓$£€]
    | [[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]][[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}]]*""",
    regex.VERBOSE | regex.V1,
)
_STEMMED_AS = {"ms": "id", "hr": "sr", "bs": "sr", "gl": "pt", "af": "nl"}
_ALGORITHMS = frozenset(Stemmer.algorithms())
_EVERYDAY = 4.0
"""On the Zipf scale."""
_FIRST_WORD = re.compile(r"\w*")
_SENTENCE_GAP = re.compile(r"[.!?;:]\S*\s|\n")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = ENGLISH) -> str:
    word = word.lower().replace("’", "'")
    if language == ENGLISH:
        return _snowball(word, language)
    word = without_clitics(word.replace("i\u0307", "i"), language)  # Python lowers a Turkish İ to two characters
    if (
        language == "ar"
    ):  # Its stemmer is consistent only on definite nouns. Students leave the dots off a feminine ending
        word = "ال" + re.sub("ه$", "ة", word) if len(word) > 2 else word
    return fold(_snowball(word, language), language)


def _snowball(word: str, language: str) -> str:
    """A stemmer holds state, so threads cannot share one."""
    if language == "uk":  # Snowball has it only in its slower, Python build.
        return UkrainianStemmer().stemWord(word)
    algorithm = language_name(_STEMMED_AS.get(language, language)).lower()
    if algorithm not in _ALGORITHMS:
        return word
    return Stemmer.Stemmer(algorithm, 0).stemWord(word.encode(errors="replace")).decode()


@lru_cache(maxsize=50_000)
def is_function_word(word: str, language: str = ENGLISH) -> bool:
    if language == ENGLISH:
        return word.lower().replace("’", "'") in FUNCTION_WORDS
    return (folded := fold(word, language)) in function_words(language) and folded not in number_words(language)


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one is several times slower to make
class Word:
    """`text` is what the grader reads; it differs from what was typed at `start:end` once spelling is mended."""

    text: str
    start: int
    end: int
    gap: str
    """The spaces and punctuation before it."""
    language: str = ENGLISH
    root: str | None = None
    """The stem of another word that it is a form of."""
    stem: str = field(init=False)
    is_content: bool = field(init=False)
    starts_sentence: bool = field(init=False)

    def __post_init__(self) -> None:
        text, language = self.text, self.language
        self.stem = self.root or stem(text, language)
        self.starts_sentence = self.gap != " " and _SENTENCE_GAP.search(self.gap) is not None
        # A capital letter on its own inside a sentence is a name: "bulb A".
        letter = text == "A" if language == ENGLISH else len(text) == 1 and text.isupper()
        named = letter and self.start > 0 and not self.starts_sentence
        self.is_content = named or not is_function_word(text, language)


def split_words(text: str, language: str = ENGLISH) -> list[Word]:
    text = _UNPRINTABLE.sub(" ", text)
    words, end = [], 0
    for match in (_WORD if language == ENGLISH else _WORD_ELSEWHERE).finditer(text):
        start, stop = match.span()
        words.append(Word(match[0], start, stop, text[end:start], language))
        end = stop
    return words


def plain(text: str) -> str:
    """Answers that differ only in typing, a sentence's capital letter or a full stop are the same answer."""
    text = normalize(text).text.rstrip(". ")
    first = _FIRST_WORD.match(text)[0]  # type: ignore[index]
    return text[:1].lower() + text[1:] if is_ordinary(first) else text


def is_ordinary(word: str, language: str = ENGLISH) -> bool:
    """Whether a capital on it means nothing, as it does on a symbol: Bb, mW, Co."""
    if language != ENGLISH:
        everyday = len(word) == 2 and (is_function_word(word, language) or zipf_in(word, language) >= _EVERYDAY)
        return word.lower() == word.upper() or (word[1:].islower() and (len(word) > 2 or everyday))
    return word.lower() in _SHORT_WORDS or (len(word) > 2 and word[1:].islower())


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


def reworded(words: Sequence[Word], rewordings: Iterable[Rewording]) -> list[Word]:
    """The words with each stretch read as its rewording, unless it is part of a longer word, as in "3rd"."""
    result, place = list[Word](), 0
    for start, end, wording in sorted(rewordings):
        while place < len(words) and words[place].end <= start:
            result.append(words[place])
            place += 1
        stop = place
        while stop < len(words) and words[stop].start < end:
            stop += 1
        new = [replace(word, start=start, end=end) for word in split_words(wording, words[0].language)]
        if new and stop > place and words[place].start >= start and words[stop - 1].end <= end:
            first = words[place]
            new[0] = replace(new[0], gap=first.gap[: len(first.gap) - (first.start - start)] + new[0].gap)
            result += new
            place = stop
    return [*result, *words[place:]]
