"""Which language a question is in, and whether an answer is in another."""

from collections.abc import Sequence
from functools import cache, lru_cache

import regex
from wordfreq import available_languages, get_frequency_dict

from grader.languages import ENGLISH, LANGUAGES, language_code, script_of
from grader.schema import Question
from grader.text.markdown import plain_question
from grader.text.normalization import normalize, unformatted
from grader.text.spelling import USED_IN_ENGLISH, Speller, zipf
from grader.text.wordlists import has_frequencies, zipf_in
from grader.text.words import FUNCTION_WORDS, Word, split_words

_FUNCTION_WORD = 0.003
"""Only words such as "de" and "ist" make up this share of a language."""
_ONLY_ENGLISH = {word for word in FUNCTION_WORDS if len(word) > 2} - {"also", "was", "has", "her", "will", "are", "for"}
_FAR_LIKELIER = 10
"""In log-likelihood. Misspelt text is often a little nearer to some other language; a real other one is far nearer."""
_CANDIDATES = 4
_UNLISTED = 2.0
"""The Zipf frequency that a word is taken to have where a short list lacks it."""
_ANY_LANGUAGE = "und"
_SAME_IN_WRITING = ({"id", "ms"}, {"hr", "bs", "sr"}, {"no", "da"}, {"es", "gl"}, {"pt", "gl"}, {"nl", "af"})
"""A short answer in one can pass for the other."""
_SCRIPTS = {"Hans": r"\p{Han}", "Jpan": r"\p{Han}\p{Hiragana}\p{Katakana}ー", "Kore": r"\p{Hangul}\p{Han}"}


def language_of(question: Question) -> str:
    """The code of the language that the question states, or else of the one that its text is in."""
    statements = question.references or question.key_points
    return question.language or propose_language(question.question, " ".join(each.text for each in statements))


def marking_language(question: Question) -> str:
    """Whose words and model it is read with. For a language that Keymark cannot mark, nothing more is loaded."""
    return language if (language := language_of(question)) in LANGUAGES else ENGLISH


@lru_cache(maxsize=1024)
def propose_language(question: str, statements: str) -> str:
    """The statements alone seldom decide against English, as an English question may ask for foreign words."""
    question, statements = plain_question(question), unformatted(statements).text
    if _is_english(split_words(question), split_words(statements)):
        return ENGLISH
    return _likeliest(split_words(normalize(f"{question} {statements}").text, _ANY_LANGUAGE))


def _is_english(asked: Sequence[Word], stated: Sequence[Word]) -> bool:
    words = [word for word in (*asked, *stated) if word.text[0].isalpha()]
    if _reads_as_english(asked) or _reads_as_english(words):
        return True
    speller = Speller([])
    if _is_not_english(asked or stated, speller):
        return False
    if all(map(speller.knows, words)):
        return True
    # Too short for statistics: it takes a word that is plainly the likeliest language's own, or none that is English.
    language = next(name for name in _ranking(words) if name in available_languages())
    if language == ENGLISH:
        return True
    frequencies = get_frequency_dict(language, "small")
    spelt = [word.text.lower() for word in asked if len(word.text) > 1]  # "y" is a variable too
    if any(frequencies.get(word, 0) >= _FUNCTION_WORD and word not in FUNCTION_WORDS for word in spelt):
        return False
    english = any(len(word) > 2 and word.isalpha() and zipf(word) > zipf_in(word, language, "small") for word in spelt)
    return english or not _is_not_english(words, speller)


def _likeliest(words: Sequence[Word]) -> str:
    """Letter statistics name a few candidates, and word frequencies tell near neighbours apart.

    A language without frequencies must be far likelier than these, as short Spanish often looks like Galician.
    """
    ranking = {name: score for name, score in _ranking(words).items() if name != ENGLISH}
    listed = [name for name in ranking if name in LANGUAGES and has_frequencies(name)][:_CANDIDATES]
    if ranking[best := next(iter(ranking))] - ranking[listed[0]] > _FAR_LIKELIER:
        return best
    return max(listed, key=lambda name: ranking[name] + sum(_commonness(word, name) for word in words))


def _commonness(word: Word, language: str) -> float:
    return max(zipf_in(word.text, language, "small"), _UNLISTED)


def is_foreign(words: Sequence[Word], speller: Speller) -> bool:
    """Whether an answer is plainly not in the speller's language. The question's own words never make it so."""
    if (language := speller.language) == ENGLISH:
        return _is_not_english(words, speller)
    spelt = [word for word in words if word.text[0].isalpha()]
    own = [word for word in spelt if not speller.was_given(word) and not word.root]
    letters = sum(len(word.text) for word in spelt)
    if sum(len(_foreign_letter(language).findall(word.text)) for word in own) * 2 > max(letters, 2):
        return True
    if len(own) < 2:
        return False
    ranking = _ranking(spelt)
    other = next(iter(ranking))
    if other == language or {language, other} in _SAME_IN_WRITING:
        return False
    lead = ranking[other] - ranking[language]
    if has_frequencies(other):
        theirs = sum(_commonness(word, other) > _commonness(word, language) + 0.7 for word in own)
    else:
        theirs = sum(not zipf(word.text, language) for word in own) * (lead > 3 * _FAR_LIKELIER)
    # Where students mix English terms into their own script, those alone do not make an answer English.
    share = 1 / 3 if script_of(other) == script_of(language) else 2 / 3
    return lead > _FAR_LIKELIER / 2 and theirs >= max(2, share * len(spelt))


@cache
def _foreign_letter(language: str) -> regex.Pattern[str]:
    """Latin and Greek letters are symbols and names everywhere."""
    own = _SCRIPTS.get(script_of(language), rf"\p{{Script_Extensions={script_of(language)}}}")
    return regex.compile(rf"[\p{{L}}--[{own}\p{{Latin}}\p{{Greek}}]]", regex.V1)


def _reads_as_english(words: Sequence[Word]) -> bool:
    return sum(word.text.lower() in _ONLY_ENGLISH for word in words) * 6 >= max(len(words), 1)


def _is_not_english(words: Sequence[Word], speller: Speller) -> bool:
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
    return max(ranking.values()) - ranking[ENGLISH] > _FAR_LIKELIER


def _ranking(words: Sequence[Word]) -> dict[str, float]:
    """Languages with their log-likelihoods, likeliest first."""
    import py3langid  # slow to load, and seldom needed

    ranking: dict[str, float] = {}
    for name, score in py3langid.rank(" ".join(word.text for word in words).lower()):
        if code := _code(name):
            ranking.setdefault(code, score)
    return ranking


@cache
def _code(name: str) -> str | None:
    """None for "zxx", which is no language, and for a few that the CLDR cannot name."""
    try:
        return None if name == "zxx" else language_code(name)
    except ValueError:
        return None
