"""A class that keeps answering while parts of a deployment are killed, and the check of what became of each answer."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import requests
from sqlalchemy import func, select, text

from lti_tool.tables.base import now
from lti_tool.tables.courses import Person
from lti_tool.tables.passback import Delivery, DeliveryTry
from lti_tool.tables.quizzes import Attempt, Progress
from tests.campus import ICE
from tests.faults.stand_in import SCORES
from tests.services import eventually

QUESTIONS = 5
PATIENCE_SECONDS = 300
_NOTE = "CREATE TRIGGER note_mark AFTER UPDATE OF score ON attempt FOR EACH ROW"
_WITNESS = {
    "sqlite": [f"{_NOTE} BEGIN INSERT INTO witness VALUES (NEW.id, 'embedded'); END"],
    "postgresql": [
        "CREATE FUNCTION note_mark() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN INSERT INTO witness VALUES (NEW.id, current_setting('application_name')); RETURN NEW; END $$",
        f"{_NOTE} EXECUTE FUNCTION note_mark()",
    ],
}
"""The database itself notes each time that a mark is written, and by which process."""


class Drill:
    def __init__(self, campus, ports, answers):
        self.campus, self.runtime, self.ports = campus, campus.runtime, ports
        self.quiz, self.activity = campus.add_quiz([ICE] * QUESTIONS)
        self.students = [campus.add_student(f"Student {number}") for number in range(answers // QUESTIONS)]
        self.tabs = {user.id: campus.open(user, self.activity) for user in self.students}
        chance = random.Random(0)
        self.answers = [
            (user.id, question.id, chance.choice(list(SCORES)))
            for user in self.students
            for question in self.quiz.questions
        ]
        chance.shuffle(self.answers)
        self.acknowledged, self._faults = [], {}
        with self.runtime.transaction() as db:
            for statement in ["CREATE TABLE witness (attempt INTEGER, worker TEXT)", *_WITNESS[db.bind.name]]:
                db.execute(text(statement))

    def count(self, table, *where):
        with self.runtime.sessions() as db:
            return db.scalar(select(func.count()).select_from(table).where(*where))

    def marking(self):
        return self.count(Attempt, Attempt.state == "pending", Attempt.due_at > now())

    def posting(self):
        recent = DeliveryTry.started_at > now() - timedelta(seconds=2)
        return self.count(DeliveryTry, DeliveryTry.cause == "unfinished", recent)

    def run(self, faults):
        """`faults` maps a name to the moment to wait for, and the deed. Each strikes amid its share of the answers."""
        shares = [self.answers[start :: 2 * len(faults)] for start in range(2 * len(faults))]
        with ThreadPoolExecutor(6) as pool:
            for name, (moment, strike) in faults.items():
                sent = [pool.submit(self._send, *answer) for answer in shares.pop()]
                sent[len(sent) // 2].result()
                eventually(lambda due=moment, last=sent[-1]: due() or (last.done() and self._idle()), PATIENCE_SECONDS)
                struck = now()
                strike()
                self._faults[name] = struck, now()
                for each in sent + [pool.submit(self._send, *answer) for answer in shares.pop()]:
                    each.result()
                # Let the queue empty, but for a dead worker's claim, so that the next fault is timed alone.
                self._until(lambda: not self.count(Attempt, Attempt.state == "pending", Attempt.due_at <= now()))

    def resumed(self):
        """For each fault, the seconds until an answer had been saved again and then a mark."""
        attempts, seconds = self.campus.rows(Attempt), {}
        for name, (struck, over) in self._faults.items():
            saved = min(each.submitted_at for each in attempts if each.submitted_at > over)
            marked = min(each.marked_at for each in attempts if each.marked_at > saved)
            seconds[name] = round((marked - struck).total_seconds(), 1)
        return seconds

    def _idle(self):
        return not any(self.count(table, table.state == "pending") for table in (Attempt, Delivery))

    def _until(self, condition):
        eventually(lambda: time.sleep(0.1) or condition(), PATIENCE_SECONDS)

    def _send(self, user, question_id, answer):
        """As a student does: press the button again after an error, and never after an acknowledgement."""
        tab, deadline = self.tabs[user], time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            port = random.choice(self.ports)
            url = f"http://localhost:{port}{tab.base.removeprefix(self.campus.url)}/questions/{question_id}/answer"
            try:
                status = tab.client.post(url, {"text": answer}, allow_redirects=False, timeout=60).status_code
            except requests.RequestException:
                status = 503
            if status == 303:
                self.acknowledged.append(port)
                return
            assert status == 503
            time.sleep(0.2)
        raise TimeoutError

    def check(self):
        """Returns how many marks each process wrote."""
        self._until(self._idle)
        with self.runtime.sessions() as db:
            query = select(Person.lms_id, Progress.question_id, Attempt.text, Attempt.score)
            saved = db.execute(query.select_from(Attempt).join(Progress).join(Person, Person.id == Progress.person_id))
            assert sorted(map(tuple, saved)) == sorted((*each, SCORES[each[-1]]) for each in self.answers)
            marks = db.execute(text("SELECT attempt, worker FROM witness")).all()
        assert len(marks) == len({attempt for attempt, _ in marks}) == len(self.acknowledged) == len(self.answers)
        totals = Counter()
        for user, _, answer in self.answers:
            totals[user] += 100 * SCORES[answer] / QUESTIONS
        assert {user.id: self.campus.grade(self.activity, user) for user in self.students} == totals

        attempts, writers = self.campus.rows(Attempt), Counter(worker for _, worker in marks)
        longest = max((each.marked_at - each.submitted_at).total_seconds() for each in attempts)
        print(f"\n{len(marks)} answers marked once each, {dict(writers)}; {len(totals)} totals in the gradebook")
        print(f"Taken by each web process: {sorted(Counter(self.acknowledged).values())}")
        print(f"Seconds until marking resumed: {self.resumed()}")
        print(f"{sum(each.claims > 1 for each in attempts)} claims taken over; the longest wait was {longest:.0f} s")
        return writers
