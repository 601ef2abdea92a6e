"""Marks short free-text answers, key point by key point.

    results = Grader.load().grade(question, answers)

Importing this package does not import torch; the first use of `Grader` does.
"""

from typing import TYPE_CHECKING

from grader.errors import InputError, explain, problems
from grader.files import decode, read_table
from grader.schema import (
    MAX_ANSWER_CHARS,
    MAX_EXAMPLES,
    MAX_KEY_POINTS,
    MAX_REFERENCES,
    Alignment,
    Answer,
    Example,
    FeatureStore,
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
from grader.text.suitability import suits
from grader.text.words import content_stems, plain, split_words

if TYPE_CHECKING:
    from grader.marking import Grader

__all__ = [
    "MAX_ANSWER_CHARS",
    "MAX_EXAMPLES",
    "MAX_KEY_POINTS",
    "MAX_REFERENCES",
    "Alignment",
    "Answer",
    "Example",
    "FeatureStore",
    "Grader",
    "Group",
    "InputError",
    "KeyPoint",
    "Label",
    "Misconception",
    "Part",
    "PointResult",
    "Question",
    "Reference",
    "Result",
    "Rubric",
    "Share",
    "Span",
    "Status",
    "content_stems",
    "decode",
    "explain",
    "label_for",
    "plain",
    "problems",
    "read_table",
    "split_words",
    "suits",
    "tally",
]


def __getattr__(name: str) -> object:
    if name == "Grader":
        from grader.marking import Grader

        return Grader
    raise AttributeError(name)
