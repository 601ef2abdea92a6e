"""Times staff's pages for a large class, and students' marking during a regrade.

    python -m benchmarks.staff_pages --students 400 [--postgresql] [--regrade]

The class is synthetic: the demo's answers, marked by the real grader, with words added so that no two are the same.
"""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

import click
from sqlalchemy import delete, insert, select, text

import grader
from benchmarks.timing import in_letters, report
from lti_tool.attempts import ledger
from lti_tool.demo.sample import QUIZ
from lti_tool.demo.simulated import ANSWERS
from lti_tool.grading.marking import columns_for
from lti_tool.grading.model import LazyGrader
from lti_tool.jobs import background
from lti_tool.server import Server
from lti_tool.settings import Settings
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link, Membership, Person
from lti_tool.tables.passback import Cell, Delivery
from lti_tool.tables.quizzes import Attempt, LabelledAnswer, Progress, Quiz
from lti_tool.tables.teaching import BackgroundJob, Regraded
from lti_tool.workers import Workers
from tests.campus import Campus
from tests.classroom import Classroom, decision
from tests.lms import running_lms
from tests.services import eventually, running_postgres

QUESTIONS, TRIES, RUNS = 10, 3, 7
UNSURE = 0.15
PATTERNS = 40
"""Different sequences of tries for each question, which the students share out."""
FILLERS = ["I think", "maybe", "probably", "as we saw", "in short", "basically", "from my notes", "I believe"]


def columns(row):
    return {column.key: getattr(row, column.key) for column in row.__table__.columns if column.key != "id"}


def patterns(db, link, question, levels, model, random):
    """Rows as Keymark itself writes them, to be copied for many students."""
    texts = [text for level in levels for text in level]
    results = dict(zip(texts, model.grade(question.current.spec, texts), strict=True))
    for _ in range(PATTERNS):
        progress = Progress(link_id=link.id, person_id=db.scalar(select(Person.id).limit(1)), question=question)
        for number, level in enumerate(levels[:TRIES], 1):
            answer = random.choice(level if number < TRIES else texts)
            marked = columns_for(results[answer]) | {"needs_review": random.random() < UNSURE, "marked_at": now()}
            progress.attempts.append(Attempt(version=question.current, number=number, text=answer, **marked))
        db.add(progress)
        db.flush()
        ledger.summarise(progress)
        yield columns(progress), [columns(attempt) for attempt in progress.attempts]
        db.flush()
        db.execute(delete(Progress.__table__).filter_by(id=progress.id))
        for row in (*progress.attempts, progress):
            db.expunge(row)


def add_rows(db, table, rows):
    return db.scalars(insert(table).returning(table.id, sort_by_parameter_order=True), rows).all()


def fill(room, students, model):
    random, platform_id = Random(0), room.campus.platform.id
    with room.campus.runtime.transaction() as db:
        link, quiz = db.scalars(select(Link)).one(), db.get(Quiz, room.quiz.id)
        names = [f"Student {number:04}" for number in range(students)]
        people = add_rows(db, Person, [{"platform_id": platform_id, "lms_id": name, "name": name} for name in names])
        add_rows(db, Membership, [{"course_id": link.course_id, "person_id": one, "role": "student"} for one in people])
        for place, question in enumerate(quiz.questions):
            choices = list(patterns(db, link, question, ANSWERS[place % len(ANSWERS)], model, random))
            chosen = [random.choice(choices) for _ in people]
            work = [row | {"person_id": person} for person, (row, _) in zip(people, chosen, strict=True)]
            attempts = [
                row | {"progress_id": each, "text": f"{row['text']} ({random.choice(FILLERS)}, {in_letters(each)})"}
                for each, (_, rows) in zip(add_rows(db, Progress, work), chosen, strict=True)
                for row in rows
            ]
            db.execute(insert(Attempt.__table__), attempts)
        sent = {"platform_id": platform_id, "score": 50, "comment": "", "submitted_at": now(), "state": "delivered"}
        cells = add_rows(db, Cell, [{"link_id": link.id, "person_id": person} for person in people])
        deliveries = [
            sent | {"cell_id": cell, "latest": number == QUESTIONS - 1, "cause": "accepted"}
            for cell in cells
            for number in range(QUESTIONS)
        ]
        db.execute(insert(Delivery.__table__), deliveries)

        # A full test bench, and a finished regrade in which every mark would change.
        first = quiz.questions[0]
        tested = {"version": first.current.id, "untaught": 0.5, "taught": 0.5}
        examples = [
            {"question_id": quiz.questions[-1].id, "text": f"Answer {number}", "score": number % 2, "tested": tested}
            | {"taught": number % 3 > 0}
            for number in range(grader.MAX_EXAMPLES)
        ]
        add_rows(db, LabelledAnswer, examples)
        job = background.add(db, "regrade", quiz.id, first.current.id)
        job.state = "done"
        marks = db.execute(select(Progress.id, Progress.score).filter_by(question_id=first.id))
        changes = [{"progress_id": each, "before": score, "after": 0.9, "results": {}} for each, score in marks]
        add_rows(db, Regraded, [row | {"job_id": job.id} for row in changes])
        if db.get_bind().dialect.name == "postgresql":
            db.execute(text("ANALYZE"))  # As autovacuum would have by now.
    return people


def timed(request, prepare=lambda: None, runs=RUNS):
    """Milliseconds, after one run that compiles the template and the queries."""
    walls, cpus = [], []
    for _ in range(runs + 1):
        prepared = prepare()
        wall, cpu = time.perf_counter(), time.process_time()
        reply = request(prepared)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
        assert reply.status_code < 400, reply.text
    figures = {"median": statistics.median(walls[1:]), "worst": max(walls[1:]), "cpu": statistics.median(cpus[1:])}
    return {name: round(value) for name, value in figures.items()}


def pages(room, people):
    teacher, first, last = room.teacher, room.question.id, room.quiz.questions[-1].id
    paths = {
        "Results": "/teach",
        "Results, last page": f"/teach?page={len(people) // 50 - 1}",
        "Results, search": "/teach?search=student+03",
        "Who has not answered": "/teach?show=unfinished",
        "One student": f"/students/{people[-1]}",
        "Review": "/review",
        "Class, whole quiz": "/class",
        "Class, one question": f"/class/{first}",
        "Editor": f"/quizzes/{room.quiz.id}/edit",
        "Import or reuse": f"/library?source={room.quiz.id}",
        "Test, 500 answers": f"/test/{last}",
        "Regrade preview": f"/regrade/{first}",
        "Preview": "/quiz",
        "Gradebook": "/gradebook",
        "Gradebook, find a student": "/gradebook/students?q=student",
    }
    for name, path in paths.items():
        yield name, timed(lambda _, path=path: teacher.get(path))
    yield (
        f"Saving a review of {decision(teacher.get('/review'))['shown'][0].count(',') + 1}",
        timed(
            lambda form: teacher.client.post(f"{teacher.base}/review", data=form, allow_redirects=False),
            lambda: decision(teacher.get("/review")),
        ),
    )
    yield "Saving the quiz", timed(room.save, lambda: room.draft() | {"tries": room.draft()["tries"] + 1})
    for name in ("marks", "answers"):
        yield f"Download {name}", timed(lambda _, name=name: teacher.get(f"/results/{name}.csv"), runs=1)


def marking_times(room, answers):
    """From sending an answer to having its feedback, as the student's page does it."""
    times = []
    for number in range(answers):
        tab, question = room.student().tab, room.quiz.questions[1]
        started = time.perf_counter()
        reply = tab.answer(question, f"Insulin is released, {number} minutes or so after eating.", script=True)
        while "data-poll" in reply.text:
            reply = tab.get(f"/questions/{question.id}", headers={"X-Requested-With": "fetch"})
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(0.2)
    return {"median": round(statistics.median(times)), "worst": round(max(times))}


def regrade(room, answers=20):
    def finish():
        eventually(lambda: time.sleep(0.5) or not room.campus.rows(BackgroundJob, state="running"), 3600)

    with room.campus.runtime.transaction() as db:
        db.execute(delete(BackgroundJob))  # Those that timing the saves left behind.
    marking_times(room, 1)
    yield "Marking, before the regrade", marking_times(room, answers)
    path, started = f"/regrade/{room.question.id}", time.perf_counter()
    room.teacher.post(path, action="preview")
    yield "Marking, during the preview", marking_times(room, answers)
    assert room.campus.rows(BackgroundJob, state="running"), "the preview ended too soon to measure; use more students"
    finish()
    yield "The preview", {"seconds": round(time.perf_counter() - started)}
    started = time.perf_counter()
    room.teacher.post(path, action="apply", **decision(room.teacher.get(path)))
    yield "Marking, while it is applied", marking_times(room, answers // 2)
    finish()
    yield "Applying it", {"seconds": round(time.perf_counter() - started)}
    yield "Marking, after the regrade", marking_times(room, answers)


@click.command()
@click.option("--students", default=400, show_default=True)
@click.option("--postgresql", is_flag=True, help="Start a PostgreSQL server and use it in place of SQLite.")
@click.option("--regrade", "with_regrade", is_flag=True, help="Also regrade one question while students answer.")
def main(students, postgresql, with_regrade):
    with ExitStack() as stack:
        url = stack.enter_context(running_postgres()).new_database() if postgresql else None
        settings = Settings(data_dir=Path(stack.enter_context(tempfile.TemporaryDirectory())), database_url=url)
        runtime = stack.enter_context(Server(settings, port=0, workers=False)).runtime
        rubrics = [QUIZ.questions[number % len(QUIZ.questions)].rubric for number in range(QUESTIONS)]
        room = Classroom(Campus(runtime, stack.enter_context(running_lms())), rubrics)
        for row, figures in pages(room, fill(room, students, runtime.singleton(LazyGrader).get())):
            report(row, **figures)
        if with_regrade:
            stack.enter_context(Workers(runtime, ["grading"]))
            for row, figures in regrade(room):
                report(row, **figures)


if __name__ == "__main__":
    main()
