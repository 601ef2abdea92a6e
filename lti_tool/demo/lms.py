"""The LMS itself: its people, courses, activities and gradebook."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from flask import current_app

from lti_tool.demo.records import (
    GROUPS_VARIABLES,
    Activity,
    Cell,
    Column,
    Course,
    Json,
    Mode,
    Records,
    Role,
    Tool,
    User,
)
from lti_tool.demo.signing import Signer, Tickets, ToolKeys


class Lms:
    """With a `folder`, records and key survive a restart; without, they live in memory."""

    def __init__(self, url: str, mode: Mode = "moodle", *, issuer: str | None = None, folder: Path | None = None):
        self.url = url
        self.mode = mode
        self.issuer = issuer or url
        self.auth_url = f"{url}/lti/auth"
        self.token_url = f"{url}/lti/token"
        self.token_audience = "https://api.brightspace.com/auth/token" if mode == "brightspace" else self.token_url
        self.jwks_url = f"{url}/lti/jwks"
        self.signer = Signer(folder / "key.pem" if folder else None)
        self.tool_keys = ToolKeys()
        self.tickets = Tickets()
        self._lock = threading.RLock()
        self._file = folder / "records.json" if folder else None
        self.records = Records()
        if self._file and self._file.exists():
            self.records = Records.model_validate_json(self._file.read_bytes())

    @contextmanager
    def changing(self) -> Iterator[Records]:
        with self._lock:
            yield self.records
            if self._file:
                draft = self._file.with_suffix(".tmp")
                draft.write_text(self.records.model_dump_json(), encoding="utf-8")
                draft.replace(self._file)

    def add_tool(self, url: str, **settings: Any) -> Tool:
        """Register the Keymark at `url` by hand. `settings` are fields of `Tool`."""
        launch_url = f"{url}/lti/launch"
        with self.changing() as records:
            defaults = {
                "client_id": secrets.token_hex(8),
                "deployment_id": records.new_id("deployment"),
                "login_url": f"{url}/lti/login",
                "launch_url": launch_url,
                "deep_link_url": launch_url,
                "redirect_uris": [launch_url],
                "jwks_url": f"{url}/lti/jwks",
                "custom": {"context_history": "$Context.id.history"}
                | ({"groups": GROUPS_VARIABLES[self.mode]} if self.mode in GROUPS_VARIABLES else {}),
            }
            tool = Tool.model_validate(defaults | settings)
            records.tools[tool.client_id] = tool
        return tool

    def move_tool(self, client_id: str, url: str) -> Tool:
        """The Keymark with this client id, and its activities, are now at `url`."""
        with self.changing() as records:
            kept = records.tools[client_id].model_dump(include={"name", "client_id", "deployment_id", "custom"})
            tool = self.add_tool(url, **kept)
            for activity in records.activities.values():
                if activity.client_id == client_id:
                    activity.url = tool.launch_url
        return tool

    def add_course(self, title: str, label: str = "") -> Course:
        with self.changing() as records:
            course = Course(id=records.new_id("course"), title=title, label=label)
            records.courses[course.id] = course
        return course

    def add_user(self, name: str, course: Course | None = None, role: Role = "Learner", *, admin: bool = False) -> User:
        with self.changing() as records:
            user = User(id=records.new_id("user"), name=name, is_admin=admin)
            records.users[user.id] = user
            if course:
                course.members[user.id] = role
        return user

    def add_activity(self, course: Course, tool: Tool, item: Json) -> Activity:
        """Place a deep-linking content item in the course. Its `lineItem`, if any, becomes a gradebook column."""
        with self.changing() as records:
            activity = Activity(
                id=records.new_id("activity"),
                course_id=course.id,
                client_id=tool.client_id,
                title=item.get("title") or tool.name,
                url=item.get("url") or tool.launch_url,
                custom={name: str(value) for name, value in item.get("custom", {}).items()},
            )
            records.activities[activity.id] = activity
            if line_item := item.get("lineItem"):
                self.add_column(course, tool, line_item | {"label": activity.title, "resourceLinkId": activity.id})
        return activity

    def add_column(self, course: Course, tool: Tool, line_item: Json, *, tool_created: bool = False) -> Column:
        with self.changing() as records:
            column = Column(
                id=records.new_id("column"),
                course_id=course.id,
                client_id=tool.client_id,
                label=line_item["label"],
                maximum=line_item["scoreMaximum"],
                activity_id=line_item.get("resourceLinkId"),
                tool_created=tool_created,
                resource_id=line_item.get("resourceId"),
                tag=line_item.get("tag"),
                submission_review=line_item.get("submissionReview"),
            )
            records.columns[column.id] = column
        return column

    def activities(self, course: Course) -> list[Activity]:
        return [each for each in list(self.records.activities.values()) if each.course_id == course.id]

    def columns(self, course: Course) -> list[Column]:
        return [each for each in list(self.records.columns.values()) if each.course_id == course.id]

    def column_of(self, activity: Activity) -> Column | None:
        """The activity's own column."""
        columns = self.columns(self.records.courses[activity.course_id])
        return next((each for each in columns if each.activity_id == activity.id and not each.tool_created), None)

    def edit_grade(self, column: Column, user: User, score: float | None) -> None:
        """A teacher types a grade, or empties the cell."""
        with self.changing():
            cell = column.cells.setdefault(user.id, Cell())
            cell.score = score
            cell.result = None if score is None else (score, column.maximum)
            cell.edited = score is not None
            if self.mode == "moodle":  # Canvas leaves the stamp alone, so nothing protects the edit there.
                cell.stamp = datetime.now(UTC)

    def excuse(self, column: Column, user: User) -> None:
        """Canvas empties the score, and the tool's next one ends the excusal."""
        with self.changing():
            self.edit_grade(column, user, None)
            column.cells[user.id].excused = True

    def copy_activity(self, activity: Activity, into: Course) -> Activity:
        """Duplicate or import: a new link and column with the same URL and parameters, and no word of the source."""
        with self.changing() as records:
            copy = activity.model_copy(update={"id": records.new_id("activity"), "course_id": into.id}, deep=True)
            records.activities[copy.id] = copy
            for column in self.columns(records.courses[activity.course_id]):
                if column.activity_id == activity.id:
                    self._copy_column(column, into, copy.id)
        return copy

    def copy_course(self, course: Course, title: str) -> Course:
        """A new course with the same members and activities, an empty gradebook, and its source in its history."""
        with self.changing():
            copy = self.add_course(title, course.label)
            copy.members = dict(course.members)
            copy.history = [course.id, *course.history]
            for activity in self.activities(course):
                self.copy_activity(activity, copy)
            for column in self.columns(course):
                if column.activity_id is None:
                    self._copy_column(column, copy, None)
        return copy

    def _copy_column(self, column: Column, into: Course, activity_id: str | None) -> None:
        place = {"id": self.records.new_id("column"), "course_id": into.id, "activity_id": activity_id}
        copy = column.model_copy(update={**place, "cells": {}})
        self.records.columns[copy.id] = copy

    def line_item_url(self, course_id: str, column: Column | None = None) -> str:
        """One column's URL, or the course's list. Moodle's carry a query, which `/scores` must go before."""
        path = f"{self.url}/courses/{course_id}/lineitems" + (f"/{column.id}" if column else "")
        return path + ("?type_id=1" if self.mode == "moodle" else "")


def current_lms() -> Lms:
    return current_app.extensions["lms"]
