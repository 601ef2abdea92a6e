"""Whose value a gradebook cell holds: Keymark's, which it may replace, or a teacher's, which it may not."""

from lti_tool.lti.services import Result
from lti_tool.tables.passback import Cell, Delivery


def is_ours(cell: Cell, result: Result) -> bool:
    return result.shows(cell.sent_score) or result.shows(cell.shown_score) or _arrived(cell, result) is not None


def shows_total(cell: Cell, result: Result, score: float) -> bool:
    """Whether the gradebook shows `score`, or what the LMS was seen to make of it."""
    return result.shows(score) or (cell.sent_score == score and result.shows(cell.shown_score))


def judge(cell: Cell, delivery: Delivery, result: Result) -> str | None:
    """The cause that ends a try without a post, if there is one. Notes in `cell` any lost post that did arrive."""
    ours, earlier = is_ours(cell, result), cell.sent_score
    if (index := _arrived(cell, result)) is not None:
        score = cell.unconfirmed[index]
        # An unchanged score is no sign that its new comment arrived.
        if score != earlier or result.comment == delivery.comment:
            cell.sent_score, cell.shown_score, cell.unconfirmed = score, result.score, cell.unconfirmed[index + 1 :]
            cell.sent_comment = delivery.comment if score == delivery.score else ""
    if result.score is None or result.shows(cell.replace_score):
        return None
    if shows_total(cell, result, delivery.score) and (not ours or cell.sent_comment == delivery.comment):
        return "present"
    if result.shows(cell.kept_score):
        return "kept"
    return None if ours else "edited"


def _arrived(cell: Cell, result: Result) -> int | None:
    """Which unconfirmed post the gradebook shows, allowing for the late penalty it took off the one before."""
    penalty = 0.0 if cell.sent_score is None or cell.shown_score is None else cell.sent_score - cell.shown_score
    for index, score in reversed(list(enumerate(cell.unconfirmed))):
        if result.shows(score) or result.shows(score - penalty):
            return index
    return None
