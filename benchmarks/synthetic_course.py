"""A term's course for `staff_pages`: the demo's answers, marked by the real grader, with words added to each."""

from random import Random

from sqlalchemy import delete, insert, select, text

import grader
from benchmarks.timing import in_letters
from lti_tool.attempts import ledger
from lti_tool.demo.sample import QUIZ
from lti_tool.demo.simulated import ANSWERS
from lti_tool.grading.marking import columns_for
from lti_tool.jobs import background
from lti_tool.tables.base import now
from lti_tool.tables.courses import GroupMembership, Link, Membership, Person
from lti_tool.tables.passback import Cell, Delivery
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Progress, QuestionVersion, Quiz
from lti_tool.tables.teaching import Regraded
from tests.classroom import Classroom

QUESTIONS, TRIES, VERSIONS, GROUPS = 10, 3, 3, 16
UNSURE, REVIEWED = 0.15, 0.05
PATTERNS = 40
"""Different sequences of tries for each of the demo's questions, which the students share out."""
FILLERS = ["I think", "maybe", "probably", "as we saw", "in short", "basically", "from my notes", "I believe"]


def build(campus, quizzes, students, model):
    """Returns the first quiz's classroom, and the students' ids."""
    campus.course.groups = {"0": [campus.teacher.id]}
    rooms = [Classroom(campus, list(specs(week)), title=f"Week {week}") for week in range(1, quizzes + 1)]
    random, teacher_id = Random(0), campus.person_id(campus.teacher)
    with campus.runtime.transaction() as db:
        links = db.scalars(select(Link).order_by(Link.id)).all()
        first = db.get(Quiz, rooms[0].quiz.id)
        sequences = [
            list(patterns(db, links[0], question, levels, teacher_id, model, random))
            for question, levels in zip(first.questions, ANSWERS, strict=False)
        ]
        people = enrol(db, links[0].course, students)
        for link in links:
            for place, question in enumerate(db.get(Quiz, link.quiz_id).questions):
                add_work(db, link, question, people, sequences[place % len(sequences)], random)
            add_deliveries(db, link, people)
        add_bench_and_regrade(db, first)
        if db.get_bind().dialect.name == "postgresql":
            db.execute(text("ANALYZE"))  # As autovacuum would have by now.
    return rooms[0], people


def specs(week):
    for number in range(QUESTIONS):
        spec = QUIZ.questions[number % len(QUIZ.questions)].rubric
        yield spec.model_copy(update={"question": f"{spec.question} ({week}.{number + 1})"})


def columns(row):
    return {column.key: getattr(row, column.key) for column in row.__table__.columns if column.key != "id"}


def add_rows(db, table, rows):
    return db.scalars(insert(table).returning(table.id, sort_by_parameter_order=True), rows).all()


def patterns(db, link, question, levels, teacher_id, model, random):
    """Rows as Keymark itself writes them, to be copied for many students."""
    texts = [text for level in levels for text in level]
    results = dict(zip(texts, model.grade(question.current.spec, texts), strict=True))
    for _ in range(PATTERNS):
        progress = Progress(link_id=link.id, person_id=teacher_id, question=question)
        for number, level in enumerate(levels[:TRIES], 1):
            answer = random.choice(level if number < TRIES else texts)
            marked = columns_for(results[answer]) | {"needs_review": random.random() < UNSURE, "marked_at": now()}
            if random.random() < REVIEWED:
                marked |= {"staff_score": 0.5, "staff_id": teacher_id, "checked_at": now()}
                marked |= {"staff_comment": f"Comment {random.randrange(100)}"}
            progress.attempts.append(Attempt(version=question.current, number=number, text=answer, **marked))
        db.add(progress)
        db.flush()
        ledger.summarise(progress)
        yield columns(progress), [columns(attempt) for attempt in progress.attempts]
        db.flush()
        db.execute(delete(Progress.__table__).filter_by(id=progress.id))
        for row in (*progress.attempts, progress):
            db.expunge(row)


def enrol(db, course, students):
    names = [f"Student {number:04}" for number in range(students)]
    people = add_rows(db, Person, [{"platform_id": course.platform_id, "lms_id": name, "name": name} for name in names])
    member = {"course_id": course.id, "role": "student", "launched_at": now()}
    members = add_rows(db, Membership, [member | {"person_id": person} for person in people])
    add_rows(db, GroupMembership, [{"membership_id": each, "lms_id": str(each % GROUPS)} for each in members])
    return people


def add_work(db, link, question, people, sequences, random):
    """The question has since been saved again."""
    chosen, where = [random.choice(sequences) for _ in people], {"link_id": link.id, "question_id": question.id}
    work = [row | where | {"person_id": person} for person, (row, _) in zip(people, chosen, strict=True)]
    db.execute(insert(Progress.__table__), work)
    ids = db.scalars(select(Progress.id).filter_by(question_id=question.id).order_by(Progress.person_id))
    attempts = [
        row
        | {"progress_id": each, "version_id": question.current.id}
        | {"text": f"{row['text']} ({random.choice(FILLERS)}, {in_letters(each)})"}
        for each, (_, rows) in zip(ids, chosen, strict=True)
        for row in rows
    ]
    db.execute(insert(Attempt.__table__), attempts)
    add_rows(db, QuestionVersion, [columns(question.current)] * (VERSIONS - 1))
    db.expire(question, ["versions"])


def add_deliveries(db, link, people):
    sent = {"platform_id": link.course.platform_id, "score": 50, "comment": "", "submitted_at": now()}
    cells = add_rows(db, Cell, [{"link_id": link.id, "person_id": person} for person in people])
    deliveries = [
        sent | {"cell_id": cell, "latest": number == QUESTIONS - 1, "state": "delivered", "cause": "accepted"}
        for cell in cells
        for number in range(QUESTIONS)
    ]
    db.execute(insert(Delivery.__table__), deliveries)


def add_bench_and_regrade(db, quiz):
    """A full test bench on the last question, and on the first a finished regrade in which every mark would change."""
    first, last = quiz.questions[0], quiz.questions[-1]
    tested = {"version": last.current.id, "untaught": 0.5, "taught": 0.5}
    examples = [
        {"question_id": last.id, "text": f"Answer {number}", "score": number % 2, "tested": tested}
        | {"taught": number % 3 > 0}
        for number in range(grader.MAX_EXAMPLES)
    ]
    add_rows(db, LabelledAnswer, examples)
    job = background.add(db, "regrade", quiz.id, first.current.id)
    job.state = "done"
    marks = db.execute(select(Progress.id, Progress.score).filter_by(question_id=first.id))
    changes = [{"progress_id": each, "before": score, "after": 0.9, "results": {}} for each, score in marks]
    add_rows(db, Regraded, [row | {"job_id": job.id} for row in changes])
