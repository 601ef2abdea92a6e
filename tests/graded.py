"""A student whose score is set as a teacher's override sets it, so that gradebook tests need no model."""

import json

from sqlalchemy import select

from lti_tool.attempts import submissions
from lti_tool.tables.courses import Course, Link
from lti_tool.tables.passback import Cell, Delivery
from lti_tool.tables.quizzes import Question


class Graded:
    """One student who has opened one activity."""

    def __init__(self, campus, activity=None, name="Test Student", **quiz):
        self.campus, self.lms = campus, campus.lms
        self.activity = activity or campus.add_quiz(**quiz)[1]
        self.user = campus.add_student(name, self.lms.records.courses[self.activity.course_id])
        self.tab = campus.open(self.user, self.activity)
        self.column = self.lms.column_of(self.activity)
        self.person_id = campus.person_id(self.user)
        [course] = campus.rows(Course, platform_id=campus.platform.id, lms_id=self.activity.course_id)
        [self.link] = campus.rows(Link, course_id=course.id, lms_id=self.activity.id)

    def queue(self, score):
        with self.campus.runtime.transaction() as db:
            question = db.scalars(select(Question).filter_by(quiz_id=self.link.quiz_id)).first()
            submissions.override(db, db.get(Link, self.link.id), self.person_id, question, score and score / 100, "")
        return self

    def send(self, score):
        self.queue(score).campus.deliver()
        return self

    @property
    def grade(self):
        return self.campus.grade(self.activity, self.user)

    @property
    def deliveries(self):
        [cell] = self.campus.rows(Cell, link_id=self.link.id, person_id=self.person_id)
        return self.campus.rows(Delivery, cell_id=cell.id)

    @property
    def outcome(self):
        return self.deliveries[-1].state, self.deliveries[-1].cause

    @property
    def posts(self):
        return [json.loads(call.body) for call in self.lms.faults.of("scores")]

    def decide(self, decision, staff=None):
        delivery, staff = self.deliveries[-1], staff or self.campus.open(self.campus.teacher, self.activity)
        return staff.post(f"/gradebook/deliveries/{delivery.id}", decision=decision, seen=repr(delivery.lms_score))
