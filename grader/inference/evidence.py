"""What a student is told about a key point: the clauses that decided it, and the terms that are missing."""

import re
from collections.abc import Sequence

from grader.inference.features import Statement
from grader.languages import ENGLISH
from grader.schema import Span
from grader.text.normalization import Normalized
from grader.text.term_spans import term_at
from grader.text.wordlists import conjunction
from grader.text.words import Word

_BREAK = re.compile(r"[.!?;:,]\S*\s|\s-\s")
_CONJUNCTIONS = {"and", "but", "so", "because", "whereas", "while", "which", "since", "although", "then", "therefore"}
_LONGEST_CLAUSE = 25
_MARGIN = 4
"""In a run-on clause, evidence takes in this many words on each side."""


def evidence_spans(
    text: Normalized, words: Sequence[Word], clauses: Sequence[range], relevance: Sequence[float]
) -> list[Span]:
    """The clauses that the network points to, as offsets into the typed text. relevance: each word's probability."""
    highest = max(relevance)
    threshold = min(0.5, highest * 0.7)
    runs: list[list[int]] = []
    for clause in clauses:
        pointed = [place for place in clause if relevance[place] >= threshold]
        if len(pointed) * 3 < min(len(clause), 9) and highest not in relevance[clause.start : clause.stop]:
            continue
        if len(clause) > _LONGEST_CLAUSE:
            clause = range(max(clause.start, pointed[0] - _MARGIN), min(clause.stop, pointed[-1] + _MARGIN + 1))
        if runs and runs[-1][-1] + 1 == clause.start and not words[clause.start].starts_sentence:
            runs[-1] += clause
        else:
            runs.append(list(clause))
    # A run starts and ends on a content word, unless there is nothing else to show.
    trimmed = [content for run in runs if (content := [place for place in run if words[place].is_content])]
    return [text.typed((words[run[0]].start, words[run[-1]].end)) for run in trimmed or runs]


def split_clauses(typed: str, text: Normalized, words: Sequence[Word]) -> list[range]:
    joins = _CONJUNCTIONS if words[0].language == ENGLISH else {conjunction(words[0].language)}
    one_line = "\n" not in typed

    def opens(before: Word, word: Word) -> bool:
        if word.text.lower() in joins or (word.gap != " " and _BREAK.search(word.gap)):
            return True
        between = "" if one_line else typed[text.sources[before.end - 1][1] : text.sources[word.start][0]]
        return "\n" in between and bool(between.strip() or not word.text[0].islower())

    starts = [0, *(place for place in range(1, len(words)) if opens(words[place - 1], words[place]))]
    return list(map(range, starts, [*starts[1:], len(words)]))


def missing_terms(
    statement: Statement, answer: Sequence[Word], synonyms: Sequence[bool], at_least_one: bool
) -> list[str]:
    """The key terms with a word that the answer has neither in some form nor by a near synonym."""
    stems = {word.stem for word in answer}

    def expressed(index: int) -> bool:
        word = statement.words[index]
        return word.stem in stems or (synonyms[index] and word.text.isalpha())

    terms = list(zip(statement.key.terms, statement.key_term_spans, strict=False))
    absent = [span for term, span in terms if not all(map(expressed, term))]
    if not absent and at_least_one:
        absent = [span for _, span in terms]
    return list(dict.fromkeys(term_at(statement.point.text, span) for span in absent))
