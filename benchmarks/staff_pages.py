"""Times staff's pages for a large course, and students' marking during a regrade.

    python -m benchmarks.staff_pages --quizzes 12 --students 400 [--postgresql] [--regrade]

Each row has the median and worst time on the clock, and the median processor time, with PostgreSQL's. Linux only.
"""

import os
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import product
from pathlib import Path

import click
from sqlalchemy import delete

from benchmarks import synthetic_course
from benchmarks.timing import report
from lti_tool.grading.model import LazyGrader
from lti_tool.server import Server
from lti_tool.settings import Settings
from lti_tool.tables.teaching import BackgroundJob
from lti_tool.workers import Workers
from tests.campus import Campus
from tests.classroom import decision
from tests.lms import running_lms
from tests.services import eventually, running_postgres

RUNS = 5


def cpu_seconds(pid="self"):
    """This process's and its descendants'. It shows what a page costs even while the machine is busy."""
    with suppress(FileNotFoundError, ProcessLookupError):  # A database process may end at any time.
        own = time.process_time() if pid == "self" else int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
        children = Path(f"/proc/{pid}/task/{os.getpid() if pid == 'self' else pid}/children").read_text().split()
        return own + sum(map(cpu_seconds, children))
    return 0


def timed(request, prepare=lambda: None, runs=RUNS):
    """Milliseconds, after one run that compiles the template and the queries."""
    walls, cpus = [], []
    for _ in range(runs + 1):
        prepared = prepare()
        cpu, wall = cpu_seconds(), time.perf_counter()
        reply = request(prepared)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (cpu_seconds() - cpu))
        assert reply.status_code < 400, reply.text
    figures = {"median": statistics.median(walls[1:]), "worst": max(walls[1:]), "cpu": statistics.median(cpus[1:])}
    return {name: round(value) for name, value in figures.items()}


def pages(room, people):
    teacher, first, last = room.teacher, room.question.id, room.quiz.questions[-1].id
    listings = {
        "Results": "/teach?",
        "Results, last page": f"/teach?page={len(people) // 50 - 1}&",
        "Results, search": "/teach?search=student+03&",
        "Who has not answered": "/teach?show=unfinished&",
        "One student": f"/students/{people[-1]}?",
        "Review": "/review?",
        "Learning": "/learning?",
        "Class": "/class?",
    }
    paths = {
        f"{name}, {scope}": f"{path}quiz={quiz}"
        for name, path in listings.items()
        for scope, quiz in (("one quiz", room.quiz.id), ("all quizzes", "all"))
    } | {
        "Class, one question": f"/class/{first}",
        "Learning, one question": f"/learning/{first}",
        "Editor": f"/quizzes/{room.quiz.id}/edit",
        "Question bank": "/bank",
        "Question bank, search": "/bank?search=insulin+liver",
        "Test, 500 answers": f"/test/{last}",
        "Regrade preview": f"/regrade/{first}",
        "Preview": "/quiz",
        "Gradebook": "/gradebook",
        "Gradebook, find a student": "/gradebook/students?q=student",
    }
    for name, path in paths.items():
        yield name, timed(lambda _, path=path: teacher.get(path))
    teacher.post("/groups", groups="own")
    for name in ("Results", "Review", "Class"):
        yield f"{name}, all quizzes, own groups", timed(lambda _, name=name: teacher.get(f"{listings[name]}quiz=all"))
    teacher.post("/groups", groups="all")
    yield (
        f"Saving a review of {decision(teacher.get('/review'))['shown'][0].count(',') + 1}",
        timed(
            lambda form: teacher.client.post(f"{teacher.base}/review", data=form, allow_redirects=False),
            lambda: decision(teacher.get("/review")),
        ),
    )
    yield "Saving the quiz", timed(room.save, lambda: room.draft() | {"tries": room.draft()["tries"] + 1})
    for name, quiz in product(("marks", "answers"), (room.quiz.id, "all")):
        row = f"Download {name}, {'all quizzes' if quiz == 'all' else 'one quiz'}"
        yield row, timed(lambda _, path=f"/results/{name}.csv?quiz={quiz}": teacher.get(path), runs=1)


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
@click.option("--quizzes", default=12, show_default=True)
@click.option("--students", default=400, show_default=True)
@click.option("--postgresql", is_flag=True, help="Start a PostgreSQL server and use it in place of SQLite.")
@click.option("--regrade", "with_regrade", is_flag=True, help="Also regrade one question while students answer.")
def main(quizzes, students, postgresql, with_regrade):
    with ExitStack() as stack:
        url = stack.enter_context(running_postgres()).new_database() if postgresql else None
        settings = Settings(data_dir=Path(stack.enter_context(tempfile.TemporaryDirectory())), database_url=url)
        runtime = stack.enter_context(Server(settings, port=0, workers=False)).runtime
        campus = Campus(runtime, stack.enter_context(running_lms()))
        room, people = synthetic_course.build(campus, quizzes, students, runtime.singleton(LazyGrader).get())
        for row, figures in pages(room, people):
            report(row, **figures)
        if with_regrade:
            stack.enter_context(Workers(runtime, ["grading"]))
            for row, figures in regrade(room):
                report(row, **figures)


if __name__ == "__main__":
    main()
