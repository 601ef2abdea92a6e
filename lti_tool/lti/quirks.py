"""Where Moodle and Canvas depart from the specifications, or from each other."""

from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from lti_tool.lti import names
from lti_tool.lti.claims import Claims
from lti_tool.tables.platforms import Platform

CANVAS_ISSUERS = {f"https://canvas{site}.instructure.com" for site in ("", ".beta", ".test")}
"""Shared by every school, so these never match the host that serves a school's configuration."""


def is_canvas(platform: Platform) -> bool:
    return platform.family == "canvas" or platform.issuer in CANVAS_ISSUERS


def may_ignore_scores(platform: Platform) -> bool:
    """Moodle answers 200 and changes nothing when a grade is overridden, or its column holds only text."""
    return platform.family == "moodle"


def custom_parameters(canvas: bool) -> dict[str, str]:
    """Moodle has no variable for an activity's dates."""
    parameters = {names.HISTORY_PARAMETER: "$Context.id.history"}
    if canvas:
        parameters |= {
            "student_view": "$com.instructure.User.student_view",
            "unlock_at": "$Canvas.assignment.unlockAt.iso8601",
            "due_at": "$Canvas.assignment.dueAt.iso8601",
            "lock_at": "$Canvas.assignment.lockAt.iso8601",
        }
    return parameters


def score_extension(platform: Platform, first: bool, submitted_at: datetime) -> dict[str, Any]:
    """Canvas counts each post as a new submission, made now, unless told otherwise: it uses an attempt and is late."""
    if not is_canvas(platform):
        return {}
    submission = {"new_submission": first, "submitted_at": submitted_at.isoformat(timespec="milliseconds")}
    return {"https://canvas.instructure.com/lti/submission": submission}


def takes_line_item(claims: Claims) -> bool:
    """Content placed from Canvas's editor cannot carry a grade, and not every version says so in its request."""
    return bool(claims.deep_linking and claims.deep_linking.accept_lineitem and claims.placement != "editor_button")


def link_id(claims: Claims, given: str) -> str:
    """A link that has only its course's id, as Canvas gives to launches that are not stored links, is not unique."""
    content = claims.parameter(names.CONTENT_PARAMETER)[:64]
    shared = claims.context and given == claims.context.id and claims.product.product_family_code == "canvas"
    return f"{given}/{content}" if shared and content else given


def service_url(line_item_url: str, service: str) -> str:
    """Moodle's line item URLs have a query string, which must stay last."""
    parts = urlsplit(line_item_url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{service}").geturl()
