"""Times a running Keymark as a lecture hall uses it: `python -m benchmarks.lecture DATA [PART ...]`.

DATA holds the folders scientsbank, saf and indonesian; their marks are not read. The server, workers, PostgreSQL,
Redis, the LMS and the students all run on this machine. Prints one JSON line for each row.
"""

import asyncio
import json
import re
import resource
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from itertools import cycle, islice
from pathlib import Path
from random import Random
from urllib.parse import urlencode, urlsplit

import click
import numpy as np

import grader
from benchmarks import timed_server
from benchmarks.timing import report, seconds, unrepeated
from grader.datasets import read_split
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt
from lti_tool.tables.teaching import BackgroundJob
from tests.campus import Campus, Visitor
from tests.lms import running_lms
from tests.services import eventually, free_port, keymark, listening, running_postgres, running_redis

QUESTIONS = 10
ARRIVAL_SECONDS = 30


def percentiles(times: list[float]) -> dict[str, float]:
    return dict(zip(("median_ms", "p95_ms", "worst_ms"), 1000 * np.percentile(times, [50, 95, 100]), strict=True))


class Hall:
    """A deployment, and a quiz of ten questions with as many different answers as are asked for."""

    def __init__(self, stack: ExitStack, data: Path, split: str, embedded: bool = False, timed: bool = False) -> None:
        folder, self.port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        settings = {"data_dir": folder, "public_url": f"http://localhost:{self.port}"}
        commands = {"web": ("serve", "--port", self.port)}
        if not embedded:
            settings["database_url"] = stack.enter_context(running_postgres(durable=True)).new_database()
            settings["broker_url"] = stack.enter_context(running_redis(folder)).url
            commands |= {queue: ("worker", "--queue", queue) for queue in ("passback", "grading")}
        runtime = stack.enter_context(closing(Runtime(Settings(**settings))))
        modules = dict.fromkeys(commands, "lti_tool") | ({"grading": timed_server.__name__} if timed else {})
        self.processes = {
            name: stack.enter_context(
                keymark(*command, settings=settings, log=folder / f"{name}.log", module=modules[name])
            )
            for name, command in commands.items()
        }
        self.marker = self.processes["web" if embedded else "grading"]
        self.marker.until(lambda: listening(self.port) and self.starts())
        self.campus = Campus(runtime, stack.enter_context(running_lms()))
        self.set_quiz(data, split)

    def set_quiz(self, data: Path, split: str) -> None:
        answers = read_split(data, split)
        names = [name for name, _ in Counter(each.question_id for each in answers.answers).most_common(QUESTIONS)]
        rubrics = [grader.Question(**answers.questions[name].model_dump()) for name in names]
        self.quiz, self.activity = self.campus.add_quiz(rubrics)
        self.texts = {
            question.id: unrepeated([each.text for each in answers.answers if each.question_id == name])
            for question, name in zip(self.quiz.questions, names, strict=True)
        }
        self.tabs: list[Visitor] = []
        self.rushes = 0
        self.launch_times: list[float] = []
        self.seen: Counter[str] = Counter()
        self._polling: dict[Visitor, asyncio.Lock] = defaultdict(asyncio.Lock)
        # As in a real course, the questions were saved, and so read and checked, before the lecture.
        eventually(lambda: time.sleep(0.2) or not self.campus.rows(BackgroundJob, state="running"), 600)

    def starts(self) -> int:
        return self.marker.log.read_text().count("The grader is ready")

    def last_marking(self) -> float:
        """Seconds that the grader took, in a `timed` hall."""
        return float(self.marker.log.read_text().rpartition(timed_server.PREFIX)[2].split()[0])

    def seat(self, count: int) -> list[Visitor]:
        while len(self.tabs) < count:
            student, start = self.campus.add_student(), time.perf_counter()
            self.tabs.append(self.campus.open(student, self.activity))
            self.launch_times.append(time.perf_counter() - start)
            self.tabs[-1].client.close()
        return self.tabs[:count]

    def cpu_seconds(self) -> dict[str, float]:
        own = {"lms_and_students": time.process_time()}
        return {name: process.cpu_seconds for name, process in self.processes.items()} | own

    async def _ask(self, tab: Visitor, path: str, body: str = "") -> str:
        """By hand, since a client library would take more of the processor than the server does."""
        cookies = "; ".join(f"{cookie.name}={cookie.value}" for cookie in tab.client.cookies)
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(
            f"{'POST' if body else 'GET'} {urlsplit(tab.base).path}{path} HTTP/1.0\r\nHost: localhost:{self.port}\r\n"
            f"Cookie: {cookies}\r\nX-Requested-With: fetch\r\nContent-Type: application/x-www-form-urlencoded\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head, _, reply = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        if head.split()[1:2] != [b"200"]:
            raise ConnectionError(head[:40])
        return json.loads(reply)["question"]

    async def answer(self, tab: Visitor, question: int, text: str, after: float = 0) -> float:
        """Seconds from pressing Check to the feedback, polling as templates/static/quiz.js does."""
        await asyncio.sleep(after)
        start, queued = time.perf_counter(), False
        try:
            card = await self._ask(tab, f"/questions/{question}/answer", urlencode({"text": text}))
            replied = time.perf_counter()
            async with self._polling[tab] if "data-wait" in card else nullcontext():
                while wait := re.search(r'data-wait="(\d+)"', card):
                    queued |= "queued" in card.lower()
                    await asyncio.sleep(replied + int(wait[1]) / 1000 - time.perf_counter())
                    card, replied = await self._ask(tab, f"/questions/{question}"), time.perf_counter()
        except OSError:
            self.seen["errors"] += 1
        self.seen["shown_queued"] += queued
        return time.perf_counter() - start

    def rush(self, row: str, students: int, within: float = ARRIVAL_SECONDS) -> None:
        async def everyone() -> list[float]:
            return await asyncio.gather(*sent)

        # Each rush gives a student another question.
        questions = islice(cycle(self.texts), self.rushes, None)
        random, before, self.rushes = Random(0), len(self.campus.rows(Attempt)), self.rushes + 1
        self._polling.clear()
        sent = [
            self.answer(tab, question := next(questions), next(self.texts[question]), random.uniform(0, within))
            for tab in self.seat(students)
        ]
        self.seen, used, start = Counter(errors=0), self.cpu_seconds(), time.perf_counter()
        waits = asyncio.run(everyone())
        whole = time.perf_counter() - start
        eventually(lambda: time.sleep(0.5) or not self.campus.rows(Delivery, state="pending"), 900)
        lost = len(sent) - (sum(attempt.state != "pending" for attempt in self.campus.rows(Attempt)) - before)
        in_gradebook = time.perf_counter() - start
        report(row, **percentiles(waits), lost=lost, **self.seen, all_marked_s=whole, all_posted_s=in_gradebook)
        each_ms = {name: 1000 * (spent - used[name]) / len(sent) for name, spent in self.cpu_seconds().items()}
        report("processor time for one answer, ms", **each_ms)


def idle(stack: ExitStack, data: Path, _: Sequence[int]) -> None:
    hall = Hall(stack, data / "scientsbank", "unseen_domains", timed=True)
    waits, extras, tabs = [], [], hall.seat(21)
    for tab in tabs:
        for question, texts in hall.texts.items():
            waits.append(asyncio.run(hall.answer(tab, question, next(texts), after=0.2)))
            extras.append(waits[-1] - hall.last_marking())
    # The first student's answers make the worker prepare each question, and the web process compile its pages.
    report("first answer to a question", **percentiles(waits[:QUESTIONS]))
    report("submit to feedback", **percentiles(waits[QUESTIONS:]))
    report("of which not the model", **percentiles(extras[QUESTIONS:]))
    report("launch, with the LMS's part", **percentiles(hall.launch_times[1:]))
    report("student page", **percentiles([seconds(tab.get, "/quiz") for tab in tabs * 3][1:]))


def sentences(stack: ExitStack, data: Path, classes: Sequence[int]) -> None:
    hall = Hall(stack, data / "scientsbank", "unseen_domains")
    for students in classes:
        hall.rush(f"{students} students, a sentence or two each in 30 s", students)
    peak = hall.marker.peak_bytes
    hall.marker.kill()
    ready = seconds(lambda: hall.marker.start().until(lambda: hall.starts() == 2))
    report("grading worker", ready_s=ready, peak_gb=peak / 10**9)


def paragraphs(stack: ExitStack, data: Path, classes: Sequence[int]) -> None:
    hall = Hall(stack, data / "saf", "train")
    for students in classes:
        hall.rush(f"{students} students, a paragraph each in 60 s", students, within=60)


def embedded(stack: ExitStack, data: Path, classes: Sequence[int]) -> None:
    hall = Hall(stack, data / "scientsbank", "unseen_domains", embedded=True)
    for students in classes:
        hall.rush(f"{students} students, a sentence or two each in 30 s, embedded", students)


def languages(stack: ExitStack, data: Path, _: Sequence[int]) -> None:
    hall = Hall(stack, data / "scientsbank", "unseen_domains")
    hall.rush("50 students, in English", 50, within=5)
    hall.set_quiz(data / "indonesian", "answers")
    hall.rush("50 students, in Indonesian", 50, within=10)
    report("grading worker with both models", peak_gb=hall.marker.peak_bytes / 10**9)


PARTS = {part.__name__: part for part in (idle, sentences, paragraphs, embedded, languages)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--students", "classes", default=[400], multiple=True, help="The class's size. May be repeated.")
def main(data: Path, parts: tuple[str, ...], classes: tuple[int, ...]) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for part in parts or PARTS:
        with ExitStack() as stack:
            PARTS[part](stack, data, classes)


if __name__ == "__main__":
    main()
