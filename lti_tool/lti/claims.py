"""A launch's claims, typed. Anything that is optional in LTI may be absent or null."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from lti_tool.lti import names
from lti_tool.lti.names import CLAIM

Id = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00]+$")]
Url = Annotated[str, Field(pattern=r"^(https?://[^\s\x00]+)?$", max_length=4000)]
Role = Literal["student", "staff", "guest"]

_COURSE_ROLE = re.compile(r"http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/](\w+)(?:#\w+)?")
_SHORT_ROLES = {"Learner", "Instructor", "ContentDeveloper", "TeachingAssistant"}
"""The deprecated short forms. A bare "Administrator" does not say of what, so it grants nothing."""
_STAFF_ROLES = {"Instructor", "ContentDeveloper", "TeachingAssistant", "Administrator", "Manager"}
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
_TIME = TypeAdapter(AwareDatetime)


def course_role(roles: list[str]) -> Role:
    """Institution and system roles are ignored: someone who teaches elsewhere can be a student here."""
    held = {match[1] for match in map(_COURSE_ROLE.fullmatch, roles) if match} | (_SHORT_ROLES & set(roles))
    return "staff" if held & _STAFF_ROLES else "student" if "Learner" in held else "guest"


class Message(BaseModel):
    """JSON from an LMS, where null means absent and an id may come as a number."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Named(Message):
    id: Id
    title: str = ""
    label: str = ""


class Gradebook(Message):
    scope: list[str] = []
    lineitem: Url = ""
    lineitems: Url = ""


class Roster(Message):
    context_memberships_url: Url = ""


class Product(Message):
    product_family_code: str = ""


class ForUser(Message):
    user_id: Id


class DeepLinking(Message):
    deep_link_return_url: Url = Field(min_length=1)
    accept_lineitem: bool = True
    accept_presentation_document_targets: list[str] = []
    data: Any = None


class Claims(Message):
    sub: Id
    name: str = ""
    given_name: str = ""
    family_name: str = ""
    email: str = ""
    message_type: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest", "LtiSubmissionReviewRequest"] = Field(
        validation_alias=CLAIM + "message_type"
    )
    deployment: Id = Field(validation_alias=CLAIM + "deployment_id")
    target_link_uri: str = Field("", validation_alias=CLAIM + "target_link_uri")
    roles: list[str] = Field(validation_alias=CLAIM + "roles")
    context: Named | None = Field(None, validation_alias=CLAIM + "context")
    resource_link: Named | None = Field(None, validation_alias=CLAIM + "resource_link")
    custom: dict[str, Any] = Field({}, validation_alias=CLAIM + "custom")
    product: Product = Field(Product(), validation_alias=CLAIM + "tool_platform")
    for_user: ForUser | None = Field(None, validation_alias=CLAIM + "for_user")
    gradebook: Gradebook = Field(Gradebook(), validation_alias=names.GRADEBOOK_CLAIM)
    roster: Roster = Field(Roster(), validation_alias=names.ROSTER_CLAIM)
    deep_linking: DeepLinking | None = Field(None, validation_alias=names.DEEP_LINKING + "deep_linking_settings")
    placement: str = Field("", validation_alias="https://www.instructure.com/placement")

    @model_validator(mode="before")
    @classmethod
    def _allow_empty_custom(cls, data: Any) -> Any:
        """PHP writes an empty map as `[]`."""
        return {**data, CLAIM + "custom": data.get(CLAIM + "custom") or {}}

    @property
    def choosing_content(self) -> bool:
        return self.message_type == "LtiDeepLinkingRequest"

    @property
    def role(self) -> Role:
        return course_role(self.roles)

    @property
    def administers_lms(self) -> bool:
        """It gives no rights in a course."""
        return any(role.endswith(("/person#Administrator", "/person#SysAdmin")) for role in self.roles)

    @property
    def full_name(self) -> str:
        return self.name.strip() or f"{self.given_name} {self.family_name}".strip()

    @property
    def test_student(self) -> bool:
        return _TEST_USER in self.roles or self.parameter("student_view").lower() == "true"

    @property
    def course_history(self) -> list[str]:
        """The courses this one was copied from, newest first."""
        return self._ids(names.HISTORY_PARAMETER)

    @property
    def groups(self) -> set[str]:
        """The ids of this person's groups or sections in the course."""
        return set(self._ids(names.GROUPS_PARAMETER))

    def _ids(self, name: str) -> list[str]:
        return self.parameter(name).replace(",", " ").split()

    def parameter(self, name: str) -> str:
        """A custom parameter. A variable that the LMS does not know arrives as its own `$name`, and counts as empty."""
        value = self.custom.get(name)
        return "" if value is None or str(value).startswith("$") else str(value).strip()[:2000]

    def time(self, name: str) -> datetime | None:
        try:
            return _TIME.validate_python(self.parameter(name))
        except ValidationError:
            return None
