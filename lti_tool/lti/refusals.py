"""Why a launch is refused, and what to do about it, in the words shown to the visitor and the administrator."""

from typing import NamedTuple

from lti_tool.errors import Refused
from lti_tool.i18n import N_, STAFF_, gettext
from lti_tool.tables.platforms import Platform

_AGAIN = N_("Go back to your course and open the activity again.")
_TELL = N_("Tell your teacher or LMS administrator, who can see the details in Keymark's list of refused launches.")


class RefusalCause(NamedTuple):
    what: str
    visitor: str
    admin: str


CAUSES = {
    "incomplete": RefusalCause(
        N_("This address works only when an LMS sends you to it."),
        N_("Open the activity from your course."),
        STAFF_("Usually a bookmark. Otherwise check the login and redirect URLs entered in the LMS."),
    ),
    "old_version": RefusalCause(
        N_("This activity is set up with LTI 1.1, and Keymark needs LTI 1.3."),
        N_("Ask your teacher or LMS administrator to add Keymark as an LTI 1.3 tool."),
        STAFF_("Remove the tool that has a consumer key and secret, and connect the LMS under Platforms."),
    ),
    "unknown_platform": RefusalCause(
        N_("This LMS is not connected to Keymark."),
        _TELL,
        STAFF_("Connect it under Platforms, with exactly this issuer and client ID."),
    ),
    "disabled": RefusalCause(
        N_("Keymark is switched off for this LMS."), _TELL, STAFF_("Switch it on under Platforms.")
    ),
    "state": RefusalCause(
        N_("This launch has expired or was already used."),
        _AGAIN,
        STAFF_("Usually the Back button or a slow sign-in. Nothing to do unless it is frequent."),
    ),
    "browser": RefusalCause(
        N_("Keymark could not confirm that this launch began in your browser."),
        N_(
            "Go back to your course and open the activity again. "
            "If it happens again, allow cookies for Keymark or open the activity in a new window."
        ),
        STAFF_("Check that KEYMARK_PUBLIC_URL is the https address that the LMS uses."),
    ),
    "keys": RefusalCause(
        N_("Keymark could not fetch your LMS's public keys."),
        N_(
            "Try again in a minute. If it still fails, tell your teacher or LMS administrator, "
            "who can see the details in Keymark's list of refused launches."
        ),
        STAFF_("Run the connection test under Platforms."),
    ),
    "signature": RefusalCause(
        N_("The launch's signature is not valid."), _TELL, STAFF_("Check the platform's key set URL under Platforms.")
    ),
    "clock": RefusalCause(
        N_("The launch is too old, or dated in the future."),
        _AGAIN,
        STAFF_("If it is frequent, the clocks of the LMS and Keymark differ by over a minute."),
    ),
    "audience": RefusalCause(
        N_("The launch was meant for another tool, or came from another LMS."),
        _TELL,
        STAFF_("Check the issuer and client ID against the LMS's."),
    ),
    "nonce": RefusalCause(
        N_("The launch does not belong to this sign-in."), _AGAIN, STAFF_("A replay, or a fault in the LMS.")
    ),
    "deployment": RefusalCause(
        N_("Keymark does not know this installation of it in your LMS."),
        _TELL,
        STAFF_("The LMS's signature was good. If you expect this deployment, allow it."),
    ),
    "message": RefusalCause(
        N_("The LMS sent a launch that is not valid LTI 1.3."),
        _TELL,
        STAFF_(
            "The detail names what is wrong. Check that the tool is set up as LTI 1.3 and that the user is signed in."
        ),
    ),
    "submission": RefusalCause(
        N_("Keymark cannot find the activity that this submission belongs to."),
        N_("Open the assignment itself from your course."),
        STAFF_(
            "A submission opens an activity of its own course, and for a student only one that they have opened before."
        ),
    ),
    "not_enrolled": RefusalCause(
        N_("You administer this LMS, but are not enrolled in this course."),
        N_("Add yourself to the course as a teacher, or act as one of its teachers, and open the activity again."),
        STAFF_("Only course roles give rights, also for an administrator of the LMS."),
    ),
    "no_role": RefusalCause(
        N_("You are neither a student nor a teacher in this course."),
        N_(
            "If you should be, have your enrolment checked. If the course has concluded, your role ended with it: "
            "ask your LMS administrator to reopen the course or restore your enrolment."
        ),
        STAFF_(
            "Only course roles give rights. Observers and guests have none, and in Canvas nor do concluded enrolments."
        ),
    ),
    "not_staff": RefusalCause(
        N_("Only the course's teachers can add Keymark activities."),
        N_("If you teach this course, ask your LMS administrator to check your role in it."),
        STAFF_("Only course roles give rights, also for an administrator of the LMS."),
    ),
}


class LaunchRefused(Refused):
    """`detail` is for the administrator alone, and never holds a token."""

    def __init__(self, cause: str, detail: str = "", platform: Platform | None = None) -> None:
        self.what, self.advice = gettext(CAUSES[cause].what), gettext(CAUSES[cause].visitor)
        super().__init__(f"{self.what} {self.advice}", 403 if cause == "not_staff" else 400)
        self.cause = cause
        self.detail = detail
        self.platform_id = platform.id if platform else None
        self.person = ""
        self.person_lms_id: str | None = None
        self.deployment = ""
