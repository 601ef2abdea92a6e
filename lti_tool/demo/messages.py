"""The launches that the LMS sends: resource link, deep linking and submission review."""

import time
from dataclasses import dataclass

from lti_tool.demo.lms import Lms
from lti_tool.demo.records import AGS_SCOPE, GROUPS_VARIABLES, ROSTER_SCOPE, Activity, Course, Json, Tool, User

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
ROSTER_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/"
STORAGE_FRAME = "post_message_forwarding"


@dataclass(frozen=True)
class Launch:
    """Opens `activity`; or, with `for_user`, that student's work in it; or, with no activity, deep linking."""

    tool: Tool
    user: User
    course: Course
    activity: Activity | None = None
    for_user: User | None = None
    placement: str = "assignment_selection"
    """Where Canvas started deep linking. From `editor_button`, a line item is not honoured."""

    @property
    def target(self) -> str:
        return self.activity.url if self.activity else self.tool.deep_link_url


def storage_offer(lms: Lms) -> dict[str, str]:
    return {"lti_storage_target": STORAGE_FRAME} if lms.mode == "canvas" else {}


def submission_launch(tool: Tool, user: User, course: Course, url: str) -> Launch:
    """Canvas opens a submission's URL, for its student or in SpeedGrader, as a link that is only the course."""
    link = Activity(id=course.id, course_id=course.id, client_id=tool.client_id, title=course.title, url=url)
    return Launch(tool, user, course, link)


def login_fields(lms: Lms, launch: Launch) -> dict[str, str]:
    """What the browser posts to the tool's login URL. The message hint works once."""
    return {
        "iss": lms.issuer,
        "client_id": launch.tool.client_id,
        "lti_deployment_id": launch.tool.deployment_id,
        "login_hint": launch.user.id,
        "lti_message_hint": lms.tickets.issue("launch", launch),
        "target_link_uri": launch.target,
    } | storage_offer(lms)


def launch_claims(lms: Lms, launch: Launch, nonce: str) -> Json:
    tool, user, course = launch.tool, launch.user, launch.course
    now = int(time.time())
    claims: Json = {
        "iss": lms.issuer,
        "aud": tool.client_id,
        "sub": user.id,
        "iat": now,
        "exp": now + 60,
        "nonce": nonce,
        CLAIM + "version": "1.3.0",
        CLAIM + "deployment_id": tool.deployment_id,
        CLAIM + "target_link_uri": launch.target,
        CLAIM + "roles": _roles(lms, launch),
        CLAIM + "context": {"id": course.id, "label": course.label, "title": course.title},
        CLAIM + "tool_platform": {"guid": lms.issuer, "name": "Demo LMS", "product_family_code": lms.mode},
        CLAIM + "launch_presentation": {"document_target": "iframe", "locale": user.locale},
        CLAIM + "custom": _custom(lms, launch),
    }
    if lms.mode == "canvas":
        claims["azp"] = tool.client_id
    if tool.shares_names:
        claims |= personal_details(user)
    message = _resource_link(launch, launch.activity) if launch.activity else _deep_linking(lms, launch)
    return claims | _services(lms, launch) | message


def personal_details(user: User) -> Json:
    given, _, family = user.name.partition(" ")
    return {"name": user.name, "given_name": given, "family_name": family, "email": f"user{user.id}@example.com"}


def _roles(lms: Lms, launch: Launch) -> list[str]:
    role = launch.course.members.get(launch.user.id)
    roles = [f"membership#{role}"] if role and not launch.course.concluded else []
    if launch.user.is_admin:
        roles += ["institution/person#Administrator", "system/person#Administrator"]
        if lms.mode == "moodle" and role != "Instructor":
            roles.append("membership#Instructor")
    if lms.mode == "canvas":
        roles.append("system/person#User")
        # Canvas adds roles from outside the course: a student here may teach elsewhere.
        if any(course.members.get(launch.user.id) == "Instructor" for course in list(lms.records.courses.values())):
            roles.append("institution/person#Instructor")
    return [ROLE + role for role in roles]


def _custom(lms: Lms, launch: Launch) -> dict[str, str]:
    """A variable that the LMS does not know arrives as its literal `$Name`."""
    variables = {"$Context.id": launch.course.id, "$Context.id.history": ",".join(launch.course.history)}
    if groups := GROUPS_VARIABLES.get(lms.mode):
        variables[groups] = ",".join(group for group, users in launch.course.groups.items() if launch.user.id in users)
    custom = launch.tool.custom | (launch.activity.custom if launch.activity else {})
    return {name: variables.get(value, value) for name, value in custom.items()}


def _services(lms: Lms, launch: Launch) -> Json:
    claims: Json = {}
    if scopes := [scope for scope in launch.tool.scopes if scope.startswith(AGS_SCOPE)]:
        claims[AGS_CLAIM] = {"scope": scopes, "lineitems": lms.line_item_url(launch.course.id)}
        if launch.activity:
            claims[AGS_CLAIM] |= _line_item(lms, launch.course, launch.activity)
    if ROSTER_SCOPE in launch.tool.scopes:
        url = f"{lms.url}/courses/{launch.course.id}/members"
        claims[ROSTER_CLAIM] = {"context_memberships_url": url, "service_versions": ["2.0"]}
    return claims


def _line_item(lms: Lms, course: Course, activity: Activity) -> dict[str, str]:
    own = lms.column_of(activity)
    if lms.mode == "moodle":
        # Moodle drops the claim when a link has two columns, and sends it empty when the tool made the only one.
        attached = [column for column in lms.columns(course) if column.activity_id == activity.id]
        if len(attached) != 1:
            return {}
        if own is None:
            return {"lineitem": ""}
    return {"lineitem": lms.line_item_url(course.id, own)} if own else {}


def _resource_link(launch: Launch, activity: Activity) -> Json:
    link = {CLAIM + "resource_link": {"id": activity.id, "title": activity.title}}
    if launch.for_user:
        return link | {
            CLAIM + "message_type": "LtiSubmissionReviewRequest",
            CLAIM + "for_user": {"user_id": launch.for_user.id},
        }
    return link | {CLAIM + "message_type": "LtiResourceLinkRequest"}


def _deep_linking(lms: Lms, launch: Launch) -> Json:
    ticket = lms.tickets.issue("deep link", launch)
    settings = {
        "deep_link_return_url": f"{lms.url}/lti/deep-link?ticket={ticket}",
        "accept_types": ["ltiResourceLink"],
        "accept_presentation_document_targets": ["iframe", "window"],
        "accept_multiple": lms.mode == "moodle",
    }
    claims = {CLAIM + "message_type": "LtiDeepLinkingRequest", DEEP_LINKING_CLAIM + "deep_linking_settings": settings}
    if lms.mode == "canvas":
        settings["data"] = ticket
        claims["https://www.instructure.com/placement"] = launch.placement
    return claims
