"""The tagger can change its mind along a list. This makes each list of one kind."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from grader.rubric.tagger import Tagged

_BULLET = regex.compile(r"(?:^|[\n.;:،؛]|\s\s)\s*(?:\(?\d{1,2}[.)-]|[-•*])\s*$")
"""At the end of the text before an item. On one line it needs a stop before it, to tell it from a dash."""
_STOP = regex.compile(r"[.:!?۔।。](?<!\d\.)")


def _as_role(tagged: Tagged, role: str) -> Tagged:
    return tagged._replace(role=role + tagged.role[1:])


def _lists(stated: Sequence[Tagged], answer: str) -> list[list[Tagged]]:
    """Runs of stretches with only commas, brackets or a conjunction between them, or with a bullet before each.

    Where most bullets are points, one that is tagged as another wording is taken for a point too.
    """
    runs: list[list[Tagged]] = []
    bullets = [each.role[0] for each in stated if _is_bulleted(each, answer)]
    strays = 2 * bullets.count("w") < len(bullets)
    for each in stated:
        gap = answer[runs[-1][-1].span[1] : each.span[0]] if runs else ""
        apart = _STOP.search(gap) or len(regex.findall(r"\p{L}+", gap)) > 1
        if runs and ":" not in gap and _is_bulleted(each, answer) and _is_bulleted(runs[-1][0], answer):
            apart = False
            if strays and each.role == "w":
                each = _as_role(each, runs[-1][0].role[0].replace("g", "o"))
        if not runs or apart or each.role[0] == "g":
            runs.append([])
        runs[-1].append(each)
    return runs


def _is_bulleted(tagged: Tagged, answer: str) -> bool:
    start = tagged.span[0]
    return tagged.role[0] in "pogw" and bool(_BULLET.search(answer, max(0, start - 12), start))


def _of_one_kind(run: Sequence[Tagged], is_choice: bool) -> list[Tagged]:
    changes = {"p": "o"} if is_choice else {"o": "p", "g": "p"}
    return [_as_role(each, changes.get(each.role[0], each.role[0])) for each in run]


def mend_lists(tagged: Sequence[Tagged], answer: str) -> list[Tagged]:
    """A list may go from required points to options, but not back and forth. It is a choice if a count is given."""
    mended, counted = [each for each in tagged if each.in_question], any(each.role == "n" for each in tagged)
    for run in _lists([each for each in tagged if not each.in_question], answer):
        required = [each.role[0] == "p" for each in run if each.role[0] in "pog"]
        wavers = sum(first != second for first, second in pairwise(required)) > 1
        mended += _of_one_kind(run, counted) if wavers else run
    return mended
