"""How a try can end, what that means for its delivery, and the cause and remedy in plain words."""

from typing import NamedTuple

from lti_tool.i18n import N_
from lti_tool.lti.http import LmsError


class Cause(NamedTuple):
    state: str
    """What the delivery becomes. "pending" means that it is tried again."""
    what: str
    remedy: str = ""


_WAIT = N_("Keymark tries again by itself.")
CAUSES = {
    "accepted": Cause("delivered", N_("The LMS accepted the score.")),
    "adjusted": Cause("delivered", N_("The LMS accepted the score and adjusted it, as for a multiplier.")),
    "unread": Cause(
        "delivered",
        N_("The LMS accepted the score. It does not let Keymark read the gradebook, so no teacher's edit can be seen."),
        N_("To protect such edits, let Keymark read results in the LMS's settings for the tool."),
    ),
    "late_unrecorded": Cause(
        "delivered",
        N_("The score is in the gradebook, but Canvas had no attempt left to record that its answer was late."),
        N_("Mark the submission late in Canvas, and set the assignment's attempts to Unlimited."),
    ),
    "present": Cause("delivered", N_("The gradebook already shows this score.")),
    "replaced": Cause("superseded", N_("A newer total took this one's place.")),
    "withdrawn": Cause("superseded", N_("The total was withdrawn or held before it was sent.")),
    "edited": Cause(
        "conflict",
        N_("The gradebook holds a grade that Keymark did not send, so it was left alone."),
        N_("Keep that grade, or send Keymark's."),
    ),
    "emptied": Cause(
        "conflict",
        N_("The gradebook's cell was emptied, or the student excused, so it was left alone."),
        N_("Keep it empty, or send Keymark's grade."),
    ),
    "overridden": Cause(
        "conflict",
        N_("Moodle took the score but still shows a teacher's override."),
        N_("Untick Overridden for this grade in Moodle's gradebook and send Keymark's again, or keep the override."),
    ),
    "kept": Cause("kept", N_("Staff chose to keep the gradebook's own grade.")),
    "no_column": Cause(
        "skipped",
        N_("The activity has no gradebook column."),
        N_("If it should be graded, let it accept grades in the LMS and open it once. Its scores are then sent."),
    ),
    "unfinished": Cause("pending", N_("This try is still running, or its worker was stopped."), _WAIT),
    "column_busy": Cause("pending", N_("Another worker is setting up the gradebook column."), _WAIT),
    "no_reply": Cause(
        "pending",
        N_("The LMS did not answer."),
        N_("Keymark tries again by itself. If it lasts, check that this server can reach the LMS."),
    ),
    "throttled": Cause("pending", N_("The LMS asked Keymark to slow down."), _WAIT),
    "lms_error": Cause(
        "pending",
        N_("The LMS had an error."),
        N_("Keymark tries again by itself. Moodle also answers 500 for a locked grade: unlock it."),
    ),
    "unreadable": Cause(
        "pending",
        N_("The LMS sent a redirect or a page, not the data asked for."),
        N_(
            "Keymark tries again by itself. If it lasts, look for maintenance mode, a login proxy or a changed address."
        ),
    ),
    "stale": Cause(
        "pending",
        N_("The LMS already has a grade with a later time."),
        N_("Keymark reads the gradebook again and settles it. If it lasts, check both servers' clocks."),
    ),
    "unauthorised": Cause(
        "pending",
        N_("The LMS refused a fresh access token."),
        N_(
            "Keymark tries again by itself. If it lasts, check that Keymark is switched on in the LMS and installed in "
            "this course."
        ),
    ),
    "our_keys": Cause(
        "pending",
        N_("The LMS could not fetch or use Keymark's public keys."),
        N_(
            "Check that the LMS's server can reach /lti/jwks. "
            "By default Moodle blocks private addresses and every port "
            "but 80 and 443: see Site administration, Security, HTTP security."
        ),
    ),
    "clock": Cause("pending", N_("The LMS finds Keymark's clock wrong."), N_("Set both servers' clocks by NTP.")),
    "scope": Cause(
        "pending",
        N_("The LMS does not grant Keymark a service that it needs."),
        N_("In the LMS's settings for the tool, allow grade sync with column management, and reading the roster."),
    ),
    "token": Cause(
        "pending",
        N_("The LMS refused to issue an access token."),
        N_(
            "Check the client ID, that the token URL is exact to the last slash, and that the tool is switched on. "
            "Brightspace also needs its OAuth2 Audience as the token audience."
        ),
    ),
    "unpublished": Cause(
        "pending", N_("The assignment is not published."), N_("Publish it. Keymark tries again by itself.")
    ),
    "not_student": Cause(
        "failed",
        N_("The LMS does not count this person as a student of the course."),
        N_("If they should be graded, enrol them as a student, then resend."),
    ),
    "attempts": Cause(
        "failed", N_("The student has used up the assignment's attempts in Canvas."), N_("Allow one more, then resend.")
    ),
    "concluded": Cause("failed", N_("The course has ended in the LMS."), N_("Reopen it, then resend.")),
    "gone": Cause(
        "failed",
        N_("The gradebook column or the course no longer exists, or the course has ended."),
        N_("Restore it, open the activity once, then resend."),
    ),
    "other_tool": Cause(
        "failed",
        N_("The gradebook column belongs to another tool or activity."),
        N_("Link the assignment to Keymark again, open it once, then resend."),
    ),
    "not_stored": Cause(
        "failed",
        N_("Moodle took the score but shows no grade."),
        N_("Give the activity a whole-number maximum grade and remove any empty override, then resend."),
    ),
    "not_cleared": Cause(
        "failed",
        N_("Keymark withdrew its grade, but the LMS would not clear it. It is still in the gradebook."),
        N_("Empty the cell in the LMS, then resend."),
    ),
    "refused": Cause(
        "failed", N_("The LMS refused the score."), N_("Its reply is in the log. Mend the cause, then resend.")
    ),
    "fault": Cause(
        "pending",
        N_("Keymark itself had an error."),
        N_("Keymark tries again by itself. The worker's log has the details."),
    ),
    "gave_up": Cause(
        "failed", N_("Keymark stopped after days of failed tries."), N_("Mend the cause of the last try, then resend.")
    ),
}

# The first whose status matches and whose words are in the reply. Canvas's bodies have several JSON shapes.
_TOKEN_RULES = [
    ("jwks", "our_keys"),
    ("jwk error", "our_keys"),
    ("signature", "our_keys"),
    ("invalid_scope", "scope"),
    ("expired", "clock"),
    ("iat ", "clock"),
]
_SERVICE_RULES = [
    (409, "", "stale"),
    (400, "before last updated", "stale"),
    (400, "in the future", "clock"),
    (400, "incorrect score received", "not_student"),  # Moodle's words for a user that it cannot grade.
    (400, "user could not be found", "not_student"),  # Blackboard.
    (403, "is not enrolled", "not_student"),  # Brightspace, like the next.
    (404, "user in requested score", "not_student"),
    (401, "", "unauthorised"),
    (403, "", "unauthorised"),
    (404, "", "gone"),
    (410, "", "gone"),
    (412, "", "other_tool"),
    (422, "unpublished", "unpublished"),
    (422, "concluded", "concluded"),
    (422, "attempts", "attempts"),
    (422, "not a student", "not_student"),
    (422, "user not found", "not_student"),
]


def of(error: LmsError) -> str:
    status, words = error.reply.status, error.reply.summary.lower()
    if status in (None, 408):
        return "no_reply"
    if status == 429 or (status == 403 and "rate limit" in words):
        return "throttled"
    if status is None or status < 400:
        return "unreadable"
    if status >= 500:
        return "lms_error"
    if error.step == "token":
        return next((cause for sign, cause in _TOKEN_RULES if sign in words), "token")
    return next((cause for code, sign, cause in _SERVICE_RULES if code == status and sign in words), "refused")
