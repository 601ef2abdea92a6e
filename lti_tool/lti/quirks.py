"""Where LMSs depart from the specifications, or from each other."""

from datetime import datetime, timedelta
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from lti_tool.lti import names
from lti_tool.lti.claims import Claims
from lti_tool.tables.platforms import Platform

CANVAS_ISSUERS = {f"https://canvas{site}.instructure.com" for site in ("", ".beta", ".test")}
"""Shared by every school, so these never match the host that serves a school's configuration."""
BLACKBOARD_ISSUER = "https://blackboard.com"
BLACKBOARD_PORTALS = {"https://developer.blackboard.com", "https://developer.anthology.com"}
BRIGHTSPACE_AUDIENCE = "https://api.brightspace.com/auth/token"


def may_claim_issuer(issuer: str, configuration_url: str, canvas: bool) -> bool:
    """A configuration must come from its issuer's own site, but for the issuers that every school shares."""
    served = urlsplit(configuration_url)
    if issuer == BLACKBOARD_ISSUER:
        return f"{served.scheme}://{served.netloc}" in BLACKBOARD_PORTALS
    return (canvas and issuer in CANVAS_ISSUERS) or urlsplit(issuer)[:2] == served[:2]


def is_canvas(platform: Platform) -> bool:
    return platform.family == "canvas" or platform.issuer in CANVAS_ISSUERS


def may_ignore_scores(platform: Platform) -> bool:
    """Moodle answers 200 and changes nothing when a grade is overridden, or its column holds only text."""
    return platform.family == "moodle"


def is_adjustment(platform: Platform, changed_at: datetime | None, stamp: datetime) -> bool:
    """Whether another value, read just after a post stamped `stamp`, is the LMS's own doing and not a teacher's.

    Moodle may apply a column's multiplier, and gives the time of the last change. Canvas's results hold the score
    before any late penalty, so there and elsewhere another value is a teacher's.
    """
    return platform.family == "moodle" and changed_at is not None and abs(changed_at - stamp) < timedelta(seconds=1)


def token_audience(platform: Platform) -> str:
    """Brightspace refuses its own token URL."""
    brightspace = urlsplit(platform.token_url).hostname == "auth.brightspace.com"
    return platform.token_audience or (BRIGHTSPACE_AUDIENCE if brightspace else platform.token_url)


def custom_parameters(canvas: bool) -> dict[str, str]:
    """Moodle has no variable for an activity's dates, and gives groups only in a launch: its roster has none.

    In Canvas a tutor is enrolled in sections, which are what Moodle's groups are. Its own groups are students' teams.
    """
    parameters = {
        names.HISTORY_PARAMETER: "$Context.id.history",
        names.GROUPS_PARAMETER: "$Canvas.course.sectionIds" if canvas else "$Moodle.Person.userGroupIds",
    }
    if canvas:
        parameters |= {
            "student_view": "$com.instructure.User.student_view",
            "unlock_at": "$Canvas.assignment.unlockAt.iso8601",
            "due_at": "$Canvas.assignment.dueAt.iso8601",
            "lock_at": "$Canvas.assignment.lockAt.iso8601",
        }
    return parameters


def score_extension(platform: Platform, new: bool, submitted_at: datetime, review_url: str) -> dict[str, Any]:
    """Canvas counts each post as a new submission, made now, unless told otherwise: it uses an attempt and is late.

    It has no submission review message either. SpeedGrader launches the submission's URL instead.
    """
    if not is_canvas(platform):
        return {}
    submission = {"new_submission": new, "submitted_at": submitted_at.isoformat(timespec="milliseconds")}
    if new:
        submission |= {"submission_type": "basic_lti_launch", "submission_data": review_url}
    return {"https://canvas.instructure.com/lti/submission": submission}


def review_url(public_url: str, link: str, user: str) -> str:
    return f"{public_url}/lti/launch?{urlencode({'activity': link, 'student': user})}"


def under_review(claims: Claims) -> tuple[str, str]:
    """The LMS's ids for the link and the student whose work this launch asks to see. Either may be empty."""
    if claims.message_type == "LtiSubmissionReviewRequest" and claims.for_user:
        return "", claims.for_user.user_id
    query = dict(parse_qsl(claims.target_link_uri.partition("?")[2]))
    return query.get("activity", ""), query.get("student", "")


def opens_submission(claims: Claims) -> bool:
    """Canvas launches a submission's URL with the course's id as the link, and none of the link's parameters."""
    unlinked = claims.context and claims.resource_link and claims.resource_link.id == claims.context.id
    return bool(unlinked and under_review(claims)[0] and not claims.choosing_content)


def takes_line_item(claims: Claims) -> bool:
    """Content placed from Canvas's editor cannot carry a grade, and not every version says so in its request."""
    return bool(claims.deep_linking and claims.deep_linking.accept_lineitem and claims.placement != "editor_button")


def link_id(claims: Claims, given: str) -> str:
    """An id that is only the course's would be shared by everything embedded in it, so the content tells them apart."""
    embedded = claims.parameter(names.GRADING_PARAMETER) in ("own", "none")
    if embedded and claims.product.product_family_code == "canvas" and claims.context and given == claims.context.id:
        return f"{given}/{claims.parameter(names.CONTENT_PARAMETER)[:64]}"
    return given


def service_url(line_item_url: str, service: str) -> str:
    """Moodle's line item URLs have a query string, which must stay last."""
    parts = urlsplit(line_item_url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{service}").geturl()
