"""One activity, its teacher, and students who answer it."""

import html
import io
import json
import re

from sqlalchemy import update

from lti_tool.attempts import ledger
from lti_tool.authoring import quizzes
from lti_tool.grading import remarks, runner
from lti_tool.tables.base import now
from lti_tool.tables.quizzes import Progress, Question, Quiz
from lti_tool.tables.teaching import BackgroundJob
from tests.campus import ICE, words

RUSSIAN = "Лёд легче воды, потому что водородные связи удерживают молекулы в решётке."
PARAPHRASE = "The purple giraffe hums at midnight."
"""No grader would credit it, so it shows whether a teacher's example was learned."""


class Student:
    def __init__(self, room, name):
        self.room, self.user = room, room.campus.add_student(name)
        self.tab = room.campus.open(self.user, room.activity)
        self.id = room.campus.person_id(self.user)

    def answer(self, *texts, number=0):
        for text in texts:
            reply = self.tab.answer(self.room.quiz.questions[number], text)
            assert reply.status_code < 400, words(reply)
            self.room.campus.mark()
        return self

    def move_to(self, room):
        """They open another activity of the course."""
        self.room, self.tab = room, room.campus.open(self.user, room.activity)
        return self

    def can_answer(self):
        return "<textarea" in self.tab.get("/quiz").text

    def ask(self, note=""):
        self.tab.post(f"/questions/{self.room.question.id}/review", note=note)
        return self

    @property
    def attempts(self):
        [progress] = self.room.campus.rows(Progress, person_id=self.id, question_id=self.room.question.id)
        return progress.attempts

    @property
    def page(self):
        return words(self.tab.get("/quiz"))

    @property
    def grade(self):
        self.room.campus.deliver()
        return self.room.campus.grade(self.room.activity, self.user)


class Classroom:
    def __init__(self, campus, rubrics=(ICE,), **settings):
        self.campus = campus
        self.quiz, self.activity = campus.add_quiz(rubrics, **settings)
        self.question = self.quiz.questions[0]
        self.teacher = campus.open(campus.teacher, self.activity)

    def student(self, *texts, name="Test Student"):
        return Student(self, name).answer(*texts)

    def assistant(self, name="Test Assistant"):
        return self.campus.open(self.campus.lms.add_user(name, self.campus.course, "Instructor"), self.activity)

    def doubt(self):
        """Makes the grader unsure of every mark so far, which no wording can be relied on to do."""
        with self.campus.runtime.transaction() as db:
            work = ledger.locked(db, Progress.question_id == self.question.id)
            for attempt in (attempt for progress in work for attempt in progress.attempts):
                attempt.needs_review = True
            ledger.record(db, work)

    def draft(self):
        with self.campus.runtime.sessions() as db:
            draft = quizzes.draft_of(db.get(Quiz, self.quiz.id))
        return draft.model_dump(mode="json", exclude={"questions": {"__all__": {"rubric": {"derived"}}}})

    def save(self, draft=None, **changes):
        return send_json(self.teacher, f"/quizzes/{self.quiz.id}/edit", (draft or self.draft()) | changes)

    def do_jobs(self):
        while runner.step(self.campus.runtime):
            pass

    def remark(self, quiet=remarks.OTHERS_AFTER):
        """Does the jobs as they would be done once staff had taught nothing for this long."""
        with self.campus.runtime.transaction() as db:
            db.execute(update(Question).values(taught_at=now() - quiet))
            db.execute(update(BackgroundJob).values(due_at=now()))
        self.do_jobs()


def send_json(tab, path, body):
    return tab.client.post(tab.base + path, data=json.dumps(body), headers={"X-Requested-With": "fetch"})


def send_file(tab, path, name, content, **form):
    content = content.encode() if isinstance(content, str) else content
    return tab.client.post(tab.base + path, data=form | {"file": (io.BytesIO(content), name)}, follow_redirects=True)


def decision(page):
    """The review form as the browser would send it untouched."""
    fields = {}
    for tag in re.findall(r"<input[^>]*>", page.text):
        name, value = (re.search(rf'{key}="([^"]*)"', tag) for key in ("name", "value"))
        if value and ("checked" in tag or not re.search("radio|checkbox", tag)):
            fields.setdefault(name[1], []).append(html.unescape(value[1]))
    return fields
