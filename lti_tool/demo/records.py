"""What the LMS remembers. Ids are small integers in strings, as Moodle's are, so they collide between sites."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

Mode = Literal["moodle", "canvas", "sakai", "brightspace", "blackboard"]
Role = Literal["Learner", "Instructor"]
Json = dict[str, Any]

AGS_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
LINE_ITEM_SCOPE = AGS_SCOPE + "lineitem"
READ_LINE_ITEM_SCOPE = AGS_SCOPE + "lineitem.readonly"
RESULT_SCOPE = AGS_SCOPE + "result.readonly"
SCORE_SCOPE = AGS_SCOPE + "score"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCOPES = [LINE_ITEM_SCOPE, READ_LINE_ITEM_SCOPE, RESULT_SCOPE, SCORE_SCOPE, ROSTER_SCOPE]
GROUPS_VARIABLES = {"moodle": "$Moodle.Person.userGroupIds", "canvas": "$Canvas.course.sectionIds"}


class Tool(BaseModel):
    client_id: str
    deployment_id: str
    name: str = "Keymark"
    login_url: str
    launch_url: str
    deep_link_url: str
    redirect_uris: list[str]
    jwks_url: str
    jwks: Json | None = None
    """A pasted key set, used in place of fetching `jwks_url`."""
    scopes: list[str] = SCOPES
    custom: dict[str, str] = {}
    shares_names: bool = True


class User(BaseModel):
    id: str
    name: str
    is_admin: bool = False
    locale: str | None = None
    """With none, Keymark follows the browser."""


class Course(BaseModel):
    id: str
    title: str
    label: str
    members: dict[str, Role] = {}
    groups: dict[str, list[str]] = {}
    """The user ids in each group, or in Canvas each section, by its id."""
    concluded: bool = False
    """Canvas then sends no course role."""
    history: list[str] = []
    """The courses this one was copied from, newest first."""


class Activity(BaseModel):
    id: str
    course_id: str
    client_id: str
    title: str
    url: str
    custom: dict[str, str] = {}


class Cell(BaseModel):
    """One student's place in a gradebook column."""

    score: float | None = None
    """Out of the column's maximum."""
    result: tuple[float, float] | None = None
    """Score and maximum as the results service reports them."""
    stamp: datetime | None = None
    comments: list[str] = []
    edited: bool = False
    """Whether a teacher typed the score."""
    excused: bool = False
    submissions: int = 0
    submitted_at: datetime | None = None


class Column(BaseModel):
    """A gradebook column; to a tool, a line item."""

    id: str
    course_id: str
    client_id: str
    label: str
    maximum: float
    activity_id: str | None = None
    tool_created: bool = False
    resource_id: str | None = None
    tag: str | None = None
    submission_review: Json | None = None
    cells: dict[str, Cell] = {}
    clearable: bool = True
    """AGS lets a platform ignore a post with no score."""
    locked: bool = False
    """Moodle only, like the one below."""
    multiplier: float = 1
    published: bool = True
    """Canvas only, like the three below."""
    allowed_attempts: int | None = None
    due_at: datetime | None = None
    late_penalty: float = 0
    """The share of the maximum taken off late work."""


class Records(BaseModel):
    last_ids: dict[str, int] = {}
    tools: dict[str, Tool] = {}
    users: dict[str, User] = {}
    courses: dict[str, Course] = {}
    activities: dict[str, Activity] = {}
    columns: dict[str, Column] = {}

    def new_id(self, kind: str) -> str:
        self.last_ids[kind] = self.last_ids.get(kind, 0) + 1
        return str(self.last_ids[kind])
