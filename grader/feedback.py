"""What a student is told about a key point: the words that decided it, and the terms that are missing."""

from collections.abc import Sequence

from grader.key_information import span_of
from grader.reading import Point
from grader.schema import Span
from grader.text.words import Word

_BRIDGE = 2
"""Evidence runs on over at most this many words that are not evidence."""
_SAME_MEANING = 0.6
"""A word this near to one of the answer's, by the cosine of their embeddings, counts as expressed."""


def evidence_spans(words: Sequence[Word], relevance: Sequence[float]) -> list[Span]:
    """The runs of words that the network points to. relevance: a probability for each word."""
    threshold = min(0.5, max(relevance) * 0.7)
    runs: list[list[int]] = []
    for index in (index for index, value in enumerate(relevance) if value >= threshold):
        between = words[runs[-1][-1] + 1 : index + 1] if runs else []
        if between and len(between) <= _BRIDGE + 1 and not any(word.starts_sentence for word in between):
            runs[-1].append(index)
        else:
            runs.append([index])
    # A run starts and ends on a content word, unless there is nothing else to show.
    trimmed = [content for run in runs if (content := [index for index in run if words[index].is_content])]
    return [(words[run[0]].start, words[run[-1]].end) for run in trimmed or runs]


def missing_terms(
    text: str, point: Point, answer: Sequence[Word], likeness: Sequence[float], at_least_one: bool
) -> list[str]:
    """The key terms with a word that the answer has neither in some form nor by a near synonym."""
    stems = {word.stem for word in answer}

    def expressed(index: int) -> bool:
        word = point.words[index]
        return word.stem in stems or (likeness[index] >= _SAME_MEANING and word.text.isalpha())

    absent = [term for term in point.terms if not all(map(expressed, term))]
    if not absent and at_least_one:
        absent = point.terms
    return list(dict.fromkeys(text[slice(*span_of(point.words, term))].lower() for term in absent))
