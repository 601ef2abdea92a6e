"""Scores to a Moodle and a Canvas, while 30% of calls fail, workers are killed, and teachers edit grades.

`--full` sends 2,000. Run with `-s` to see the figures.
"""

import random
import time
from collections import Counter
from contextlib import ExitStack, closing

from sqlalchemy import func, literal, select

from lti_tool import courses
from lti_tool.app import create_app
from lti_tool.database import lock
from lti_tool.passback import outbox
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.passback import Cell, Delivery, DeliveryTry
from tests.campus import Campus
from tests.lms import FAULTS, running_lms
from tests.services import eventually, keymark


class Cohort:
    def __init__(self, campus, seed, students):
        self.campus, self.random = campus, random.Random(seed)
        quiz, self.activity = campus.add_quiz(maximum=20)
        campus.open(campus.teacher, self.activity)
        campus.tool.jwks = self._key_set()
        self.column, self.expected, self.edited, self.people = campus.lms.column_of(self.activity), {}, set(), {}
        self.users = [campus.add_student(f"Student {number}") for number in range(students)]
        with campus.runtime.transaction() as db:
            link = db.scalars(select(Link).filter_by(quiz_id=quiz.id)).one()
            self.link_id = link.id
            for user in self.users:
                person = courses.person_for(db, link.course.platform, user.id, user.name)
                courses.membership_for(db, link.course, person).role = "student"
                self.people[user.id] = person.id

    def _key_set(self):
        with self.campus.runtime.sessions() as db:
            return self.campus.runtime.keyring.key_set(db)

    def score(self, user, wave):
        score = self.random.randrange(101)
        with self.campus.runtime.transaction() as db:
            whose = select(literal(self.link_id).label("link_id"), literal(self.people[user.id]).label("person_id"))
            cell = db.scalars(outbox.lock_cells("postgresql", whose.subquery())).one()
            outbox.record(db, cell, outbox.latest(db, cell), outbox.Grade(score, lambda: f"Try {wave}", now()), "en")
        if user.id not in self.edited:
            self.expected[user.id] = score / 5

    def edit(self, user):
        """AGS has no conditional write, so an edit is safe except between a try's read and its post."""
        with self.campus.runtime.transaction() as db:
            cell = lock(db, db.scalars(select(Cell).filter_by(person_id=self.people[user.id])).one())
            if cell.leased_until > now():
                return False
            self.expected[user.id] = self.random.randrange(100) / 5 + 0.1
            self.campus.lms.edit_grade(self.column, user, self.expected[user.id])
        self.edited.add(user.id)
        return True


def test_every_cell_ends_right(tmp_path, postgres, redis, full):
    students, kills_per_wave = (500, 2) if full else (30, 1)  # Each LMS has this many students, with two scores each.
    edited = students // 10
    settings = {
        "data_dir": tmp_path,
        "database_url": postgres.new_database(),
        "broker_url": redis.url,
        "lms_timeout_seconds": 1,
        "retry_first_seconds": 0.02,
        "retry_longest_seconds": 0.3,
        "sweep_seconds": 0.1,
        "lms_connections": 6,
    }
    with ExitStack() as stack:
        runtime = stack.enter_context(closing(Runtime(Settings(**settings))))
        client = create_app(runtime).test_client
        cohorts = [
            Cohort(Campus(runtime, stack.enter_context(running_lms(mode)), client), seed, students)
            for seed, mode in enumerate(("moodle", "canvas"))
        ]
        for seed, cohort in enumerate(cohorts):
            cohort.campus.lms.faults.stall_seconds = 1.1
            cohort.campus.lms.faults.fail_randomly(0.3, (*FAULTS, "late", "throttle"), seed=seed)
        workers = [
            stack.enter_context(
                keymark("worker", "--queue", "passback", settings=settings, log=tmp_path / f"{name}.log")
            )
            for name in ("first", "second")
        ]

        def count(table, *where):
            time.sleep(0.2)
            with runtime.sessions() as db:
                return db.scalar(select(func.count()).select_from(table).where(*where))

        def run_until(pending):
            eventually(lambda: count(Delivery, Delivery.state == "pending") <= pending, seconds=400)

        started = time.monotonic()
        for wave in (1, 2):
            for users in zip(*(cohort.users for cohort in cohorts), strict=True):
                for cohort, user in zip(cohorts, users, strict=True):
                    cohort.score(user, wave)
            for kill in range(kills_per_wave):
                run_until(pending=students * (1.2 - 0.5 * kill))
                workers[kill].kill()
                workers[kill].start()
            if wave == 1:
                run_until(pending=0.4 * students)  # The second wave then meets posts that are still in doubt.
                for cohort in cohorts:
                    for user in cohort.random.sample(cohort.users, students):
                        if len(cohort.edited) < edited:
                            cohort.edit(user)
        run_until(pending=0)

        calls = [call for cohort in cohorts for call in cohort.campus.lms.faults.calls]
        failed = sum(bool(call.fault) for call in calls)
        cut_short = count(DeliveryTry, DeliveryTry.cause == "unfinished")
        print(f"{count(DeliveryTry)} tries, {cut_short} cut short; {failed} of {len(calls)} calls failed")
        print(f"settled in {time.monotonic() - started:.0f} s")
        assert count(Delivery) == 4 * students
        assert 0.25 < failed / len(calls) < 0.35
        assert cut_short
        assert not count(DeliveryTry, DeliveryTry.cause == "fault")
        for cohort in cohorts:
            cells = cohort.column.cells
            assert {user: round(cell.score, 3) for user, cell in cells.items()} == {
                user: round(score, 3) for user, score in cohort.expected.items()
            }
            states = Counter(
                each.state for each in cohort.campus.rows(Delivery, platform_id=cohort.campus.platform.id, latest=True)
            )
            assert states == {"delivered": students - edited, "conflict": edited}
            assert max(cell.submissions for cell in cells.values()) <= 1
