"""What the network is bad at: exact terms, symbols, quantities, formulae and order.

A rule that the teacher stated decides. One that Keymark guessed is only evidence: where it goes against the network,
the answer is flagged for a person.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import pairwise

from grader.inference.features import Featurizer, Reading, Statement
from grader.languages import ENGLISH
from grader.text.figures import Comparison
from grader.text.normalization import normalize
from grader.text.spelling import is_real, is_technical, may_be_another_term
from grader.text.terms import case_differs, identifiers, look_alike
from grader.text.words import Word, content_stems, is_ordinary, split_words, stem

_TERM_WORDS = 3
"""A point with no more key words than this names a thing, so one wrong symbol or term is the whole point."""
_ASKS_FOR_ORDER = re.compile(
    r"\bin(?:to)? (?:the |their )?(?:correct |right |chronological |[ai]\w+ing |de\w+ing )?(?:order|sequence)\b"
    r"(?! (?:to|for)\b)",
    re.IGNORECASE,
)
_REORDERING = re.compile(
    r"\b(?:before|after(?! (?:that|this|which)\b)|preced\w+|follows|following|reverse|backwards)\b", re.IGNORECASE
)


class Finding(IntEnum):
    """In rising order of force."""

    NONE = 0
    SLIGHT = 1
    """It says too little for part marks, which the network gives to what it cannot place."""
    DOUBT = 2
    """Credit stands, and is flagged."""
    AGAINST = 3
    """Credit is withheld, and that is flagged."""
    UNMET = 4
    """The teacher's rule: the point is missing."""
    BROKEN = 5
    """The teacher's rule: the point is contradicted."""


class Checks:
    def __init__(self, featurizer: Featurizer) -> None:
        self._statements, self._given = featurizer.statements, featurizer.given
        self._language = featurizer.language
        words = [word for statement in self._statements for word in statement.words]
        self._stems, self._spellings = content_stems(words), {word.text for word in words}
        self._vocabulary = {word.stem for word in words}
        self._names = [identifiers(statement.text.text) for statement in self._statements]
        self._known_names = identifiers(" ".join([featurizer.question, *(each.text.text for each in self._statements)]))
        self.asks_for_order = self._language == ENGLISH and bool(_ASKS_FOR_ORDER.search(featurizer.question))

    def findings(self, reading: Reading) -> list[Finding]:
        stems = content_stems(reading.words) | _compounds(reading.words)
        new = [word for word in reading.words if word.is_content and word.stem not in self._stems]
        unknown = defaultdict(list)
        for spelling in {word.text for word in reading.words} - self._spellings:
            unknown[spelling.lower()].append(spelling)
        return [
            max(
                self._hollow(statement, reading, new),
                _quantities(statement, figures),
                _formulae(statement, reading),
                self._terms(statement, reading, stems, new),
                self._symbols(statement, reading, unknown) or self._names_in_code(statement, reading, names),
                self._sequence(statement, reading) if self.asks_for_order else Finding.NONE,
            )
            for statement, names, figures in zip(self._statements, self._names, reading.figures, strict=True)
        ]

    def distinctive(self, place: int) -> set[str]:
        """The stems that tell one statement from the others."""
        others = content_stems(
            word for index, each in enumerate(self._statements) if index != place for word in each.words
        )
        own = content_stems(self._statements[place].words) - others
        return own - self._given or own

    def _hollow(self, statement: Statement, reading: Reading, new: Sequence[Word]) -> Finding:
        """With no word of the student's own, nothing can stand for key information that is absent.

        Right answers are often put together from the question's words, so only the rubric's own count as copied.
        """
        if any(is_real(word.text, self._language) for word in new if word.stem not in self._given):
            return Finding.NONE
        said, keys = {word.stem for word in reading.words}, {place for term in statement.key.terms for place in term}
        weights = [(statement.key.weights[place], statement.words[place].stem in said) for place in keys]
        present = sum(weight for weight, there in weights if there) / (sum(weight for weight, _ in weights) or 1)
        present = max(present, sum(there for _, there in weights) / len(weights))  # one rare word is not all of it
        frame = [word.stem in said for place, word in enumerate(statement.words) if place not in keys]
        unfilled = len(frame) > 1 and sum(frame) >= 0.7 * len(frame) and present < 0.5
        if said <= self._vocabulary and len(reading.words) > 2 and (unfilled or not present):
            return Finding.AGAINST
        return Finding.SLIGHT if present < 0.25 else Finding.NONE

    def _terms(self, statement: Statement, reading: Reading, stems: set[str], new: Sequence[Word]) -> Finding:
        bare = sum(word.stem not in self._given for word in new) <= 2 and _names_a_thing(statement)
        language = self._language
        for wanted in statement.key_words:
            # In a sentence of an inflected language, two rare words that look alike are most often forms of one.
            if wanted.stem not in stems and (bare or (language == ENGLISH and is_technical(wanted.text))):
                rivals = (word for word in new if bare or is_technical(word.text))
                alike = [word for word in rivals if look_alike(wanted.text, word.text, language)]
                around = _neighbours(wanted, statement.words) if alike else set()
                if any(_names_a_thing(statement) or around & _neighbours(word, reading.words) for word in alike):
                    return Finding.AGAINST
        if not reading.mended:
            return Finding.NONE
        keys = content_stems(statement.key_words) - content_stems(reading.typed_words)
        guessed = any(
            read.stem in keys and may_be_another_term(typed.text, read.text, language) for typed, read in reading.mended
        )
        return Finding.DOUBT if guessed and _names_a_thing(statement) else Finding.NONE

    def _symbols(self, statement: Statement, reading: Reading, unknown: Mapping[str, Sequence[str]]) -> Finding:
        """unknown: the answer's spellings that no statement has, by their lower case."""
        for wanted in statement.key_words:
            variants = unknown.get(wanted.text.lower())
            if variants and all(word.text != wanted.text for word in reading.words):
                if any(case_differs(wanted.text, word, self._language) for word in variants):
                    return Finding.AGAINST
                if len(wanted.text) == 2 and not (wanted.text.isupper() or is_ordinary(wanted.text, self._language)):
                    return Finding.DOUBT
        return Finding.NONE

    def _names_in_code(self, statement: Statement, reading: Reading, names: set[str]) -> Finding:
        absent = [name for name in names if name not in reading.text.text.lower()]
        if absent and identifiers(reading.text.text) - self._known_names:
            return Finding.AGAINST if _names_a_thing(statement) else Finding.DOUBT
        return Finding.NONE

    def _sequence(self, statement: Statement, reading: Reading) -> Finding:
        """For a whole sequence written as one key point."""
        steps = re.split(r",|;|→|->|>|\bthen\b", statement.text.text)
        stems = [content_stems(split_words(step)) for step in steps]
        places = [
            first_mention(own.difference(*stems[:index], *stems[index + 1 :], self._given), reading.words)
            for index, own in enumerate(stems)
        ]
        found = [place for place in places if place is not None]
        if found == sorted(found):
            return Finding.NONE
        return Finding.DOUBT if may_reorder(reading) else Finding.AGAINST


def first_mention(stems: set[str], words: Sequence[Word]) -> int | None:
    return next((place for place, word in enumerate(words) if word.stem in stems), None)


def may_reorder(reading: Reading) -> bool:
    """Whether the answer has words by which things need not be named in the order that they happen."""
    return reading.words[0].language == ENGLISH and bool(_REORDERING.search(reading.text.text))


def holds_exactly(text: str, term: str) -> bool:
    """Capitals count only where they can change the meaning."""
    term = normalize(term).text
    any_case = all(is_ordinary(word.text) or not word.text.isalpha() for word in split_words(term))
    return bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text, re.IGNORECASE if any_case else 0))


def _compounds(words: Sequence[Word]) -> set[str]:
    """The stems that hyphenated words have when written as one: re-usability."""
    return {stem(first.text + second.text, first.language) for first, second in pairwise(words) if second.gap == "-"}


def _neighbours(word: Word, words: Sequence[Word]) -> set[tuple[int, str]]:
    """The content words on either side. A rival term that stands in a key term's place shares one."""
    content = [each for each in words if each.is_content or each is word]
    place = content.index(word)
    return {(side, content[place + side].stem) for side in (-1, 1) if 0 <= place + side < len(content)}


def _names_a_thing(statement: Statement) -> bool:
    return len(statement.key_words) <= _TERM_WORDS


def _quantities(statement: Statement, figures: Comparison) -> Finding:
    if figures.wrong_value:
        if statement.point.tolerance is not None:
            return Finding.BROKEN
        return Finding.AGAINST if _names_a_thing(statement) or figures.measured else Finding.DOUBT
    return Finding.UNMET if figures.lacks_unit and statement.point.units_required else Finding.NONE


def _formulae(statement: Statement, reading: Reading) -> Finding:
    if reading.states_formula(statement):
        return Finding.NONE
    rivals = [given for wanted in statement.formulae for given in reading.formulae if given.rivals(wanted)]
    if not rivals:
        return Finding.NONE
    inside = sum(each.start <= word.start < each.end for word in statement.key_words for each in statement.formulae)
    return Finding.AGAINST if inside and len(statement.key_words) - inside <= _TERM_WORDS else Finding.DOUBT
