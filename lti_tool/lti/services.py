"""The LMS's gradebook (AGS) and roster (NRPS) services, with cached access tokens."""

import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AwareDatetime, Field, ValidationError, field_validator

from lti_tool.lti import names, quirks
from lti_tool.lti.claims import Id, Message, Url
from lti_tool.lti.http import Http, LmsError, LmsResponse
from lti_tool.lti.keys import Keyring
from lti_tool.tables.courses import Course
from lti_tool.tables.platforms import Platform

MAX_PAGES = 2000
Item = TypeVar("Item", bound=Message)
Pages = Iterator[tuple[LmsResponse, list[Item]]]


class Token(Message):
    access_token: str = Field(min_length=1, repr=False)
    expires_in: float = 3600
    scope: str | None = None


class AgsResult(Message):
    user: Id = Field(alias="userId")
    points: float | None = Field(None, alias="resultScore")
    maximum: float = Field(1, alias="resultMaximum")
    comment: str = ""
    timestamp: AwareDatetime | None = None
    """Moodle's addition: it refuses any score stamped no later than this."""

    @field_validator("timestamp", mode="wrap")
    @classmethod
    def _ignore_unreadable(cls, value: Any, read: Any) -> Any:
        try:
            return read(value)
        except ValidationError:
            return None

    @classmethod
    def empty(cls, user: str) -> Self:
        return cls.model_validate({"userId": user})

    @property
    def score(self) -> float | None:
        """Out of 100, whatever the column's own maximum."""
        return None if self.points is None else self.points * names.MAXIMUM / (self.maximum or names.MAXIMUM)

    def shows(self, score: float | None) -> bool:
        """Whether this is `score`, allowing for an LMS that rounds to two decimals of its own scale."""
        if self.score is None or score is None:
            return self.score == score
        return abs(self.score - score) <= 0.0051 * names.MAXIMUM / max(self.maximum, 1)


class LineItem(Message):
    id: Url = Field(min_length=1)
    resource_id: str = Field("", alias="resourceId")
    resource_link_id: str = Field("", alias="resourceLinkId")
    tag: str = ""


class Member(Message):
    user_id: Id
    roles: list[str] = Field(default_factory=list)
    status: str = "Active"
    name: str = ""
    email: str = ""


@dataclass(frozen=True)
class Score:
    user: str
    given: float | None
    """None clears the cell."""
    comment: str
    submitted_at: datetime
    new_submission: bool
    review_url: str


@dataclass(frozen=True)
class ResultLookup:
    result: AgsResult
    reply: LmsResponse
    filtered: bool
    """False if the LMS ignored `user_id` and sent the class, as Sakai does."""


def may_read(course: Course) -> bool:
    """Whether the course's launches offer the results service. AGS lets a platform grant scores alone."""
    return names.RESULTS in course.scopes or names.SCORE not in course.scopes


def _grade_scopes(course: Course) -> tuple[str, ...]:
    return (names.RESULTS, names.SCORE) if may_read(course) else (names.SCORE,)


@dataclass
class _Cached:
    token: str = ""
    until: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Services:
    def __init__(self, http: Http, keyring: Keyring) -> None:
        self._http = http
        self._keyring = keyring
        self._tokens: dict[tuple, _Cached] = defaultdict(_Cached)

    def request_token(self, platform: Platform, scopes: tuple[str, ...], deployment: str = "") -> Token:
        issued = int(time.time())
        assertion = {
            "iss": platform.client_id,
            "sub": platform.client_id,
            "aud": quirks.token_audience(platform),
            "iat": issued - 60,  # Moodle allows no clock skew.
            "exp": issued + 240,
            "jti": uuid.uuid4().hex,
        } | ({names.CLAIM + "deployment_id": deployment} if deployment else {})
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": self._keyring.sign(assertion),
            "scope": " ".join(scopes),
        }
        reply = self._http.call("token", "POST", platform.token_url, data=form)
        return _parse(Token, reply.json(), "token", replace(reply, body=b"with no usable access token"))

    def result(self, course: Course, line_item_url: str, user: str) -> ResultLookup:
        """One student's result, with no score if the gradebook has none."""
        found, filtered = None, True
        for reply, results in self._results(course, line_item_url, {"user_id": user}):  # noqa: B007
            filtered &= all(result.user == user for result in results)
            if found := next((result for result in results if result.user == user), None):
                break
        return ResultLookup(found or AgsResult.empty(user), reply, filtered)

    def results(self, course: Course, line_item_url: str) -> dict[str, AgsResult]:
        return {result.user: result for result in _all(self._results(course, line_item_url, _page_size(course)))}

    def post_score(self, course: Course, line_item_url: str, score: Score, stamp: datetime) -> LmsResponse:
        body: dict[str, Any] = {
            "userId": score.user,
            "comment": score.comment,
            "timestamp": stamp.isoformat(timespec="milliseconds"),
        }
        if score.given is None:  # In AGS, a post with no score clears the earlier one.
            body |= {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
        else:
            body |= {
                "scoreGiven": score.given,
                "scoreMaximum": names.MAXIMUM,
                "activityProgress": "Submitted",
                "gradingProgress": "FullyGraded",  # Moodle erases the grade for any other.
                "submission": {"submittedAt": score.submitted_at.isoformat(timespec="milliseconds")},
            }
        body |= quirks.score_extension(course.platform, score.new_submission, score.submitted_at, score.review_url)
        url, kind = quirks.service_url(line_item_url, "scores"), "application/vnd.ims.lis.v1.score+json"
        return self._call("post", course, _grade_scopes(course), "POST", url, json=body, headers={"Content-Type": kind})

    def line_items(self, course: Course) -> list[LineItem]:
        scope = names.LINE_ITEMS if names.LINE_ITEMS in course.scopes else names.LINE_ITEMS_READ
        kind = "application/vnd.ims.lis.v2.lineitemcontainer+json"
        return _all(self._pages("column", course, (scope,), course.line_items_url, kind, LineItem, _page_size(course)))

    def create_line_item(self, course: Course, label: str, resource_id: str, tag: str) -> LineItem:
        kind = "application/vnd.ims.lis.v2.lineitem+json"
        body = {"label": label, "scoreMaximum": names.MAXIMUM, "resourceId": resource_id, "tag": tag}
        headers = {"Content-Type": kind, "Accept": kind}
        reply = self._call(
            "column", course, (names.LINE_ITEMS,), "POST", course.line_items_url, json=body, headers=headers
        )
        return _parse(LineItem, reply.json(), "column", reply)

    def members(self, course: Course) -> list[Member]:
        kind = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        return _all(self._pages("roster", course, (names.ROSTER,), course.roster_url, kind, Member, {}, "members"))

    def _results(self, course: Course, line_item_url: str, query: dict[str, str]) -> Pages[AgsResult]:
        url, kind = quirks.service_url(line_item_url, "results"), "application/vnd.ims.lis.v2.resultcontainer+json"
        return self._pages("read", course, _grade_scopes(course), url, kind, AgsResult, query)

    def _pages(
        self,
        step: str,
        course: Course,
        scopes: tuple[str, ...],
        url: str,
        kind: str,
        model: type[Item],
        query: dict[str, str],
        inside: str = "",
    ) -> Pages[Item]:
        for _ in range(MAX_PAGES):
            reply = self._call(step, course, scopes, "GET", url, params=query, headers={"Accept": kind})
            page = reply.json()
            items = page.get(inside) if isinstance(page, dict) else page
            if not isinstance(items, list):
                raise LmsError(step, reply)
            yield reply, [_parse(model, item, step, reply) for item in items]
            if not reply.next_url:
                return
            if urlsplit(reply.next_url)[:2] != urlsplit(url)[:2]:
                raise LmsError(
                    step, LmsResponse(reply.status, "The next page is on another host, which gets no token.")
                )
            url, query = reply.next_url, {}
        raise LmsError(step, LmsResponse(200, f"The list has over {MAX_PAGES} pages."))

    def _call(
        self, step: str, course: Course, scopes: tuple[str, ...], method: str, url: str, **options: Any
    ) -> LmsResponse:
        token = self._token(course, scopes)
        try:
            return self._http.call(step, method, url, token, **options)
        except LmsError as error:
            if error.reply.status != 401:
                raise
        return self._http.call(step, method, url, self._token(course, scopes, refused=token), **options)

    def _token(self, course: Course, scopes: tuple[str, ...], refused: str = "") -> str:
        platform = course.platform
        cached = self._tokens[platform.id, platform.token_url, course.deployment, scopes]
        with cached.lock:
            if cached.token == refused or time.monotonic() >= cached.until:
                cached.until = 0
                token = self.request_token(platform, scopes, course.deployment)
                cached.token, cached.until = token.access_token, time.monotonic() + 0.9 * token.expires_in
            return cached.token


def _all(pages: Pages[Item]) -> list[Item]:
    return [item for _, items in pages for item in items]


def _page_size(course: Course) -> dict[str, str]:
    """Canvas pages by ten. Moodle sends everything unless given a limit, and then its next link is malformed."""
    return {"limit": "100"} if quirks.is_canvas(course.platform) else {}


def _parse(model: type[Item], data: Any, step: str, reply: LmsResponse) -> Item:
    try:
        return model.model_validate(data)
    except ValidationError:
        raise LmsError(step, reply) from None
