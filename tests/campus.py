"""Keymark connected to the test LMS, and people who use it without a browser."""

import html
import re
from functools import partial
from unittest.mock import patch
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup
from sqlalchemy import select
from werkzeug.security import generate_password_hash

import grader
from lti_tool import courses
from lti_tool.admin import accounts
from lti_tool.authoring import library, quizzes
from lti_tool.authoring.quizzes import QuestionDraft, QuizDraft
from lti_tool.demo.messages import Launch
from lti_tool.grading import marking, queue, rpc
from lti_tool.launch import platforms
from lti_tool.passback.dispatch import deliver_next
from lti_tool.tables.base import Base
from lti_tool.tables.courses import Person
from lti_tool.tables.passback import Delivery
from lti_tool.tables.platforms import Platform
from tests.lms import hidden_fields, open_launch

PASSWORD = "a password for the tests"
ICE = grader.Question(
    question="Why does ice float?",
    references=["Ice is less dense than liquid water. Hydrogen bonds hold the molecules in an open lattice."],
    key_points=[
        {"text": "Ice is less dense than liquid water."},
        {"text": "Hydrogen bonds hold the molecules in an open lattice.", "hint": "What joins the particles?"},
    ],
)
HALF_RIGHT = "Ice is less dense than liquid water."
ALL_RIGHT = "Ice is less dense than liquid water because hydrogen bonds hold the molecules in an open lattice."
WRONG = "I had toast for breakfast."
_quick_hash = partial(generate_password_hash, method="pbkdf2:sha256:1")


def words(reply):
    """A page's text, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", reply.text)).split())


class Visitor:
    """One browser tab, inside a launch (`base` is /s/<token>) or in /admin."""

    def __init__(self, client, base, landing=None, form=None):
        self.client, self.base, self.landing, self.form = client, base, landing, form or {}

    def get(self, path="", **options):
        return self.client.get(self.base + path, **options)

    def post(self, path, script=False, **form):
        headers = {"X-Requested-With": "fetch"} if script else {}
        return self.client.post(self.base + path, data=self.form | form, headers=headers)

    def follow(self, reply):
        """The page that a post led to."""
        return self.client.get(urljoin(self.base, reply.headers["Location"])) if reply.status_code == 303 else reply

    def form_on(self, path, button):
        """The form with this button, as a function that sends it, however often, and gives the page that follows."""
        page = BeautifulSoup(self.get(path).text, "html.parser")
        pressed = next(each for each in page.select("form button") if each.text.strip().startswith(button))
        form = pressed.find_parent("form")
        fields = {each["name"]: each.text.removeprefix("\n") for each in form.select("textarea[name]")}
        for each in [*form.select("input[name]:is([checked], :not([type=checkbox], [type=radio]))"), pressed]:
            fields |= {each["name"]: each.get("value", "")} if each.has_attr("name") else {}
        url = urljoin(self.base + path, pressed.get("formaction") or form.get("action", ""))
        return lambda **typed: self.follow(self.client.post(url, data=fields | typed))

    def first_page(self):
        return self.client.get(self.landing, follow_redirects=True)

    def answer(self, question, text, script=False):
        return self.post(f"/questions/{question.id}/answer", script, text=text)


class Campus:
    """An LMS registered with Keymark, with one course and its teacher. `client` makes a new browser."""

    def __init__(self, runtime, lms, client=requests.Session, **tool_settings):
        self.runtime, self.lms, self.client, self.url = runtime, lms, client, runtime.public_url
        self.tool = lms.add_tool(self.url, **tool_settings)
        self.course = lms.add_course("Chemistry 101")
        self.teacher = lms.add_user("Test Teacher", self.course, "Instructor")
        self.details = platforms.Details(
            issuer=lms.issuer,
            client_id=self.tool.client_id,
            deployment_ids=[self.tool.deployment_id],
            auth_url=lms.auth_url,
            token_url=lms.token_url,
            jwks_url=lms.jwks_url,
        )
        with runtime.transaction() as db:
            self.platform = platforms.add(db, self.details)

    def add_student(self, name="Test Student", course=None):
        return self.lms.add_user(name, course or self.course, "Learner")

    def add_quiz(self, rubrics=(ICE,), course=None, title="Ice", maximum=100, custom=None, **settings):
        """Returns the quiz and its activity. With `maximum=None` the activity has no gradebook column."""
        course = course or self.course
        draft = QuizDraft(title=title, questions=[QuestionDraft(rubric=each) for each in rubrics], **settings)
        with self.runtime.transaction() as db:
            quiz = quizzes.create(db, courses.course_for(db, self.platform, course.id, course.title), draft)
            assert quiz.questions  # Loaded now, to outlive the session.
        item = {"title": title, "custom": {"keymark_quiz": quiz.content_id} | (custom or {})}
        if maximum:
            item["lineItem"] = {"scoreMaximum": maximum}
        return quiz, self.lms.add_activity(course, self.tool, item)

    def launch(self, user, activity=None, course=None, **options):
        """What the LMS sends. With no activity, deep linking."""
        course = course or (self.lms.records.courses[activity.course_id] if activity else self.course)
        return Launch(self.tool, user, course, activity, **options)

    def open(self, user, activity=None, client=None, **options):
        client = client or self.client()
        reply = open_launch(self.lms, self.launch(user, activity, **options), client)
        reply = reply.history[0] if reply.history else reply
        assert reply.status_code == 303, words(reply)
        landing = self.url + reply.headers["Location"]
        return Visitor(client, re.match(r".*/s/[^/]+", landing)[0], landing)

    def admin(self):
        with self.runtime.transaction() as db, patch.object(accounts, "generate_password_hash", _quick_hash):
            accounts.set_password(db, PASSWORD)
        client = self.client()
        client.post(
            f"{self.url}/admin/login", data=csrf(client.get(f"{self.url}/admin/login")) | {"password": PASSWORD}
        )
        return Visitor(client, f"{self.url}/admin", form=csrf(client.get(f"{self.url}/admin")))

    def place(self, teacher, quiz, **form):
        """Finishes deep linking, as the teacher's browser does. Returns the new activity."""
        action, fields = hidden_fields(teacher.post(f"/choose/{quiz.id}", **form).text)
        reply = requests.post(action, data=fields, timeout=10)
        assert reply.ok, reply.text
        return list(self.lms.records.activities.values())[-1]

    def mark(self):
        """Does the grading worker's job, here and now."""
        while queue.step(self.runtime, marking.QUICK) | queue.step(self.runtime, marking.SLOW):
            pass

    def read_drafts(self):
        while queue.step(self.runtime, library.UNREAD):
            pass

    def deliver(self):
        """Does the passback worker's job: one try for each delivery that is due."""
        while deliver_next(self.runtime, self.platform.id):
            pass

    def retry(self):
        """As `deliver`, without waiting out any backoff."""
        with self.runtime.transaction() as db:
            db.get(Platform, self.platform.id).paused_until = None
            for delivery in db.scalars(select(Delivery).filter_by(state="pending")):
                delivery.due_at = delivery.created_at
        self.deliver()

    def grade(self, activity, user):
        """What the LMS's gradebook shows."""
        cell = self.lms.column_of(activity).cells.get(user.id)
        return cell and cell.score

    def rows(self, table, **where):
        with self.runtime.sessions() as db:
            return db.scalars(select(table).filter_by(**where).order_by(table.id)).all()

    def person_id(self, user):
        return self.rows(Person, platform_id=self.platform.id, lms_id=user.id)[0].id


def answer_calls(runtime):
    """Does the grading worker's job for the API and the editor."""
    while queue.step(runtime, rpc.QUICK) | queue.step(runtime, rpc.SLOW):
        pass


def contents(runtime):
    """Every row of every table."""
    with runtime.sessions() as db:
        return {
            table.name: {repr(tuple(row)) for row in db.execute(select(table))} for table in Base.metadata.sorted_tables
        }


def csrf(page):
    return {"csrf": re.search(r'name="csrf" value="([^"]+)"', page.text)[1]}
