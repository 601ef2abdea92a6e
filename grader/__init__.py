"""Marks short free-text answers, key point by key point.

    results = Grader.load().grade(question, answers)

Importing this package does not import torch; the first use of `Grader` does.
"""

from typing import TYPE_CHECKING

from grader.caching import SizedCache
from grader.errors import InputError, ModelLoading, explain, problems
from grader.files import column_key, decode, read_table
from grader.languages import ENGLISH, LANGUAGES, is_right_to_left, language_name
from grader.schema import (
    MAX_ANSWER_CHARS,
    MAX_EXAMPLES,
    MAX_GLOSSARY_ENTRIES,
    MAX_KEY_POINTS,
    MAX_REFERENCES,
    Alignment,
    Answer,
    Example,
    FeatureStore,
    GlossaryEntry,
    Group,
    KeyPoint,
    Label,
    Misconception,
    Part,
    PointResult,
    Question,
    Reference,
    Result,
    Rubric,
    Span,
    Status,
)
from grader.scoring import Share, label_for, tally
from grader.text.glossary import entries_for
from grader.text.identification import language_of, marking_language
from grader.text.markdown import markdown_parser, plain_question
from grader.text.markup import cut, find_markup, widened
from grader.text.normalization import unformatted
from grader.text.suitability import suits
from grader.text.term_spans import find_terms, term_at
from grader.text.tex import MATHS, parse_tex
from grader.text.wordlists import is_pivotal
from grader.text.words import content_stems, plain, split_words

if TYPE_CHECKING:
    from grader.marking import Grader

__all__ = [
    "ENGLISH",
    "LANGUAGES",
    "MATHS",
    "MAX_ANSWER_CHARS",
    "MAX_EXAMPLES",
    "MAX_GLOSSARY_ENTRIES",
    "MAX_KEY_POINTS",
    "MAX_REFERENCES",
    "Alignment",
    "Answer",
    "Example",
    "FeatureStore",
    "GlossaryEntry",
    "Grader",
    "Group",
    "InputError",
    "KeyPoint",
    "Label",
    "Misconception",
    "ModelLoading",
    "Part",
    "PointResult",
    "Question",
    "Reference",
    "Result",
    "Rubric",
    "Share",
    "SizedCache",
    "Span",
    "Status",
    "column_key",
    "content_stems",
    "cut",
    "decode",
    "entries_for",
    "explain",
    "find_markup",
    "find_terms",
    "is_pivotal",
    "is_right_to_left",
    "label_for",
    "language_name",
    "language_of",
    "markdown_parser",
    "marking_language",
    "parse_tex",
    "plain",
    "plain_question",
    "problems",
    "read_table",
    "split_words",
    "suits",
    "tally",
    "term_at",
    "unformatted",
    "widened",
]


def __getattr__(name: str) -> object:
    if name == "Grader":
        from grader.marking import Grader

        return Grader
    raise AttributeError(name)
