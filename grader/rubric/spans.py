"""Mends the edges of tagged stretches, so that a slip of the tagger does not leave half a phrase as a key point."""

import re
from collections.abc import Iterator, Sequence

from grader.rubric.tagger import Tagged

_BRACKETS = {")": "(", "]": "["}
_UNFINISHED = re.compile(r"\b(?:an?|the|of|is|are|was|were|not|that|than|its|their)$")
_REST_OF_CLAUSE = re.compile(r"[^.,;:(\n]*[^\s.,;:(]")
# A blank line, or a new line that starts with no ordinary word and follows a line too short to have been wrapped.
_NEW_ITEM = re.compile(r"\s*\n\s*\n\s*|(?<=\S)[ \r]*\n[ ]*(?![a-z]{2}|[aA] |[A-Z][a-z])")
_NEW_SENTENCE = re.compile(r"(?<=[a-z]{3})\.\s+(?=[A-Z][a-z])")
_SHORTEST_WRAP = 28


def mend_spans(answer: str, tagged: Sequence[Tagged]) -> list[Tagged]:
    limits = [*(each.span[0] for each in tagged[1:]), len(answer)]
    return [
        piece
        for each, limit in zip(tagged, limits, strict=False)
        for piece in (_items(answer, _finished(answer, each, limit)) if each.role[0] in "pogwr" else [each])
    ]


def _finished(answer: str, tagged: Tagged, limit: int) -> Tagged:
    """Runs on past a dangling "of" or "a", and takes in the closing brackets that belong to it, as in "O(log n)"."""
    start, end = tagged.span
    if (
        _UNFINISHED.search(answer[start:end])
        and end - start > 3
        and (rest := _REST_OF_CLAUSE.match(answer, end, limit))
    ):
        end = rest.end()
    while end < limit and (closer := answer[end]) in _BRACKETS:
        if answer.count(_BRACKETS[closer], start, end) <= answer.count(closer, start, end):
            break
        end += 1
    return tagged._replace(span=(start, end))


def _items(answer: str, tagged: Tagged) -> Iterator[Tagged]:
    """Whole sentences are separate points, and values listed one to a line are separate items."""
    (start, end), role = tagged.span, tagged.role
    for gap in _NEW_SENTENCE.finditer(answer, start, end) if role[0] == "p" else ():
        if min(len(answer[start : gap.start()].split()), len(answer[gap.end() : end].split())) > 3:
            yield Tagged(role, (start, gap.start()), False)
            start, role = gap.end(), "p"
    for gap in _NEW_ITEM.finditer(answer, start, end):
        line = gap.start() - answer.rfind("\n", 0, gap.start()) - 1
        if tagged.role[0] in "ogw" and (line < _SHORTEST_WRAP or gap[0].count("\n") > 1):
            yield Tagged(role, (start, gap.start()), False)
            start, role = gap.end(), role.replace("g", "o")
    yield Tagged(role, (start, end), False)
