"""The demo's simulated class. The answers were written for the demo, and the real grader marks them as it starts."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from random import Random

from sqlalchemy.orm import Session

from lti_tool import courses
from lti_tool.attempts import ledger
from lti_tool.database import wake
from lti_tool.demo import records
from lti_tool.demo.lms import Lms
from lti_tool.grading import bench
from lti_tool.tables.base import now
from lti_tool.tables.courses import Course, Link, Person, Visit
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Progress, Quiz

STUDENTS = 24
ABSENT = 3
NAME = "Simulated student"
ANSWERS = [
    [
        [
            "Because it has air bubbles trapped inside.",
            "It has air trapped inside it.",
            "Ice is denser than water.",
            "Because it is cold.",
            "It weighs less than the same amount of water.",
        ],
        [
            "It is less dense than water.",
            "ice is less dense than the water around it",
            "Water expands when it freezes.",
            "Water expands as it freezes so it takes up more room.",
            "The molecules are further apart in ice.",
        ],
        [
            "Hydrogen bonds keep the molecules in an open lattice, so it is less dense than water.",
            "The molecules bond into a spacious crystal, which lowers its density.",
            "Its less dense because H bonds space the molecules out.",
        ],
    ],
    [
        [
            "The pancreas releases glucagon.",
            "The pancreas releases glucagon into the blood.",
            "The liver makes insulin.",
            "You burn it off.",
            "The kidneys filter the sugar out.",
        ],
        [
            "The pancreas releases insulin.",
            "Insulin is released.",
            "Insulin gets released and lowers it.",
            "Insulin from the pancreas lets sugar into the cells.",
            "The extra sugar is stored in the liver.",
        ],
        [
            "The pancreas secretes insulin, so cells absorb glucose and the liver stores it as glycogen.",
            "Insulin from the pancreas moves glucose into cells, and the liver saves the rest for later.",
        ],
    ],
    [
        ["Use cold water.", "Use colder water.", "Add more sugar.", "Wait longer."],
        ["Stir it.", "Use hot water.", "Shake it.", "Shake it up a lot.", "Use icing sugar."],
        ["Warm the water and stir.", "Grind it up and use hot water.", "Boil it and shake it."],
    ],
]
"""For each question of the sample quiz: weak answers, partial ones and strong ones."""
ICE_MARKS = [0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1, 1, 1]
REQUESTS = {
    "It weighs less than the same amount of water.": "Isn't that enough for both marks?",
    "Use icing sugar.": "Icing sugar is sugar in smaller pieces.",
}


def enrol(lms: Lms, course: records.Course, db: Session, known: Course, tutor: records.User) -> list[Person]:
    """Returns those who take part. They are in two groups, of which `tutor` has the first."""
    course.groups, present = {"1": [tutor.id], "2": []}, []
    for number in range(1, STUDENTS + 1):
        user, group = lms.add_user(f"{NAME} {number:02}", course), "1" if number % 2 else "2"
        course.groups[group].append(user.id)
        person = courses.person_for(db, known.platform, user.id, user.name)
        membership = courses.membership_for(db, known, person)
        membership.role = "student"
        if number <= STUDENTS - ABSENT:
            membership.launched_at = now()
            courses.set_groups(db, membership, {group})
            present.append(person)
    return present


def add_answers(db: Session, link: Link, quiz: Quiz, people: Sequence[Person], revising: bool = False) -> None:
    """The quiz starts with the same questions as `ANSWERS`. Those who revise start better, and ask for nobody."""
    random, unasked = Random(7), {} if revising else dict(REQUESTS)
    for number, person in enumerate(people, 1):
        db.add(Visit(link_id=link.id, person_id=person.id))
        for question, levels in zip(quiz.questions, ANSWERS, strict=False):
            first = random.choice([0, 1, 1, 2, 2, 2] if revising else [0, 0, 0, 1, 1, 2])
            texts = [random.choice(level) for level in levels[first : first + random.choice([1, 2, 2, 3])]]
            progress = Progress(link_id=link.id, person_id=person.id, question=question)
            for place, text in enumerate(texts, 1):
                sent = now() - timedelta(minutes=2 * number + 10 - place)
                attempt = Attempt(version=question.current, number=place, text=text, submitted_at=sent)
                if place == len(texts) and text in unasked:
                    attempt.requested_at, attempt.request_note = sent, unasked.pop(text)
                progress.attempts.append(attempt)
            db.add(progress)
            db.flush()
            ledger.summarise(progress)
    wake(db, "mark")


def add_marked_answers(db: Session, quiz: Quiz) -> None:
    # Their marks are model-labelled, so they fill the Test page but teach the grader nothing.
    ice, marks = quiz.questions[0], zip(chain(*ANSWERS[0]), ICE_MARKS, strict=True)
    db.add_all(LabelledAnswer(question_id=ice.id, text=text, score=mark, taught=False) for text, mark in marks)
    bench.start(db, ice)
