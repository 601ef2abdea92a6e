"""Whose a gradebook cell is: Keymark's, which it may write, or a teacher's, which it may not.

A score of None is an empty cell. Once a teacher is seen to have changed or emptied a cell it stays theirs, whatever
they type next, until staff choose to send Keymark's.
"""

from datetime import datetime

from lti_tool.lti import quirks
from lti_tool.lti.services import AgsResult
from lti_tool.tables.passback import Cell, Delivery


def is_ours(cell: Cell, result: AgsResult) -> bool:
    return _arrived(cell, result) is not None or (not cell.edited and shows_total(cell, result, cell.sent_score))


def shows_total(cell: Cell, result: AgsResult, score: float | None) -> bool:
    """Whether the gradebook shows `score`, or what the LMS was seen to make of it."""
    adjusted = cell.sent_score == score and cell.shown_score is not None
    return result.shows(score) or (adjusted and result.shows(cell.shown_score))


def decided(cell: Cell, result: AgsResult) -> str:
    """What staff chose for this value: "keep", "replace" or nothing."""
    return cell.decision if result.shows(cell.decided_score) else ""


def may_hold_our_score(cell: Cell) -> bool:
    return any(score is not None for score in (cell.sent_score, *cell.unconfirmed))


def judge(cell: Cell, delivery: Delivery, result: AgsResult | None) -> str | None:
    """The cause that ends a try without a post, if there is one. Notes in `cell` what the gradebook turned out to hold.

    `result` is None where the LMS lets no tool read the gradebook.
    """
    if result is None:
        return {"keep": "kept", "replace": None}.get(cell.decision, "edited") if cell.edited else None
    if (index := _arrived(cell, result)) is not None:
        score, later = cell.unconfirmed[index], cell.unconfirmed[index + 1 :]
        # An unchanged score is no sign that its new comment arrived.
        if score != cell.sent_score or result.comment == delivery.comment:
            if not later or cell.submitted_at is None:
                _note_submission(cell)
            _own(cell, score, delivery.comment if score == delivery.score else "", result.score)
            cell.unconfirmed = later
    if decided(cell, result) == "replace":
        return None
    present = shows_total(cell, result, delivery.score)
    if is_ours(cell, result):
        return "present" if present and cell.sent_comment == delivery.comment else None
    concede(cell)
    if present:
        return "present"
    return "kept" if decided(cell, result) else "emptied" if result.score is None else "edited"


def confirm(cell: Cell, delivery: Delivery, before: AgsResult | None, after: AgsResult | None, stamp: datetime) -> str:
    """The LMS took a post. `after` is what it then showed, if it was read. Returns the try's cause."""
    cause = _effect(cell, delivery, before, after, stamp)
    _note_submission(cell)
    cell.unconfirmed = []
    if cause in ("edited", "emptied", "overridden"):
        concede(cell)
        cell.decision = ""
    elif cause == "adjusted" and after:
        _own(cell, delivery.score, delivery.comment, after.score)
    elif cause in ("accepted", "unread"):
        guess = None if after or delivery.score is None else delivery.score + _adjustment(cell)
        _own(cell, delivery.score, delivery.comment, guess)
    return cause


def concede(cell: Cell) -> None:
    _note_submission(cell)  # A post in doubt may lie under the teacher's value, and must not use a second attempt.
    cell.sent_score, cell.shown_score, cell.sent_comment, cell.unconfirmed, cell.edited = None, None, "", [], True


def forget(cell: Cell) -> None:
    """The cell is now in another column."""
    _own(cell, None, "", None)
    cell.unconfirmed, cell.submitted_at, cell.unconfirmed_submission = [], None, None


def _effect(cell: Cell, delivery: Delivery, before: AgsResult | None, after: AgsResult | None, stamp: datetime) -> str:
    platform = cell.link.course.platform
    if before is None:
        return "unread"
    if after is None or after.shows(delivery.score):
        return "accepted"
    unchanged = after.shows(before.score) and not shows_total(cell, after, delivery.score)
    if unchanged and delivery.score is None and is_ours(cell, after):
        return "not_cleared"
    if quirks.may_ignore_scores(platform) and (unchanged or after.score is None):
        return "not_stored" if after.score is None else "overridden"
    if quirks.is_adjustment(platform, after.timestamp, stamp) and delivery.score is not None:
        return "adjusted"
    if unchanged and not quirks.is_canvas(platform):
        return "accepted"  # AGS lets results lag behind scores. Canvas's do not.
    return "emptied" if after.score is None else "edited"


def _own(cell: Cell, score: float | None, comment: str, shown: float | None) -> None:
    cell.sent_score, cell.sent_comment, cell.shown_score = score, comment, None if shown == score else shown
    cell.edited, cell.decision = False, ""


def _note_submission(cell: Cell) -> None:
    cell.submitted_at, cell.unconfirmed_submission = cell.unconfirmed_submission or cell.submitted_at, None


def _adjustment(cell: Cell) -> float:
    """What the LMS added to the last score, which is the best guess for the next."""
    return 0.0 if cell.sent_score is None or cell.shown_score is None else cell.shown_score - cell.sent_score


def _arrived(cell: Cell, result: AgsResult) -> int | None:
    """Which unconfirmed post the gradebook shows."""
    for index, score in reversed(list(enumerate(cell.unconfirmed))):
        if result.shows(score) or (score is not None and result.shows(score + _adjustment(cell))):
            return index
    return None
