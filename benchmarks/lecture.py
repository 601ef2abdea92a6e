"""Times a running Keymark as a lecture hall uses it: `python -m benchmarks.lecture DATA [PART ...]`.

DATA holds the folders scientsbank and saf; their marks are not read. The server, workers, PostgreSQL, Redis, the LMS
and the students all run on this machine. Prints one JSON line for each row.
"""

import asyncio
import json
import re
import resource
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, nullcontext
from itertools import cycle
from pathlib import Path
from random import Random
from urllib.parse import urlencode, urlsplit

import click
import numpy as np

import grader
from benchmarks.timing import report, seconds, unrepeated
from grader.datasets import read_split
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt
from tests.campus import Campus, Visitor
from tests.lms import running_lms
from tests.services import eventually, free_port, keymark, listening, running_postgres, running_redis

QUESTIONS = 10
ARRIVAL_SECONDS = 30


def percentiles(times: list[float]) -> dict[str, float]:
    return dict(zip(("median_ms", "p95_ms", "worst_ms"), 1000 * np.percentile(times, [50, 95, 100]), strict=True))


class Hall:
    """A deployment, and a quiz of ten questions with as many different answers as are asked for."""

    def __init__(self, stack: ExitStack, data: Path, split: str, embedded: bool = False) -> None:
        folder, self.port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        settings = {"data_dir": folder, "public_url": f"http://localhost:{self.port}"}
        commands = {"web": ("serve", "--port", self.port)}
        if not embedded:
            settings["database_url"] = stack.enter_context(running_postgres(durable=True)).new_database()
            settings["broker_url"] = stack.enter_context(running_redis(folder)).url
            commands |= {queue: ("worker", "--queue", queue) for queue in ("passback", "grading")}
        runtime = stack.enter_context(closing(Runtime(Settings(**settings))))
        for name, command in commands.items():
            self.marker = stack.enter_context(keymark(*command, settings=settings, log=folder / f"{name}.log"))
        self.marker.until(lambda: listening(self.port) and self.starts())
        self.campus = Campus(runtime, stack.enter_context(running_lms()))

        answers = read_split(data, split)
        names = [name for name, _ in Counter(each.question_id for each in answers.answers).most_common(QUESTIONS)]
        rubrics = [grader.Question(**answers.questions[name].model_dump()) for name in names]
        self.quiz, self.activity = self.campus.add_quiz(rubrics)
        self.texts = {
            question.id: unrepeated([each.text for each in answers.answers if each.question_id == name])
            for question, name in zip(self.quiz.questions, names, strict=True)
        }
        self.launch_times: list[float] = []
        self.seen: Counter[str] = Counter()
        self._polling: dict[Visitor, asyncio.Lock] = defaultdict(asyncio.Lock)

    def starts(self) -> int:
        return self.marker.log.read_text().count("The grader is ready")

    def seat(self, count: int) -> list[Visitor]:
        tabs = []
        for _ in range(count):
            student, start = self.campus.add_student(), time.perf_counter()
            tabs.append(self.campus.open(student, self.activity))
            self.launch_times.append(time.perf_counter() - start)
            tabs[-1].client.close()
        return tabs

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

    def rush(self, row: str, students: int, each: int = 1, within: float = ARRIVAL_SECONDS) -> None:
        async def everyone() -> list[float]:
            return await asyncio.gather(*sent)

        random, questions, before = Random(0), cycle(self.texts), len(self.campus.rows(Attempt))
        sent = [
            self.answer(tab, question := next(questions), next(self.texts[question]), random.uniform(0, within))
            for tab in self.seat(students)
            for _ in range(each)
        ]
        self.seen, start = Counter(errors=0), time.perf_counter()
        waits = asyncio.run(everyone())
        whole = time.perf_counter() - start
        eventually(lambda: time.sleep(0.5) or not self.campus.rows(Delivery, state="pending"), 900)
        lost = len(sent) - (sum(attempt.state != "pending" for attempt in self.campus.rows(Attempt)) - before)
        in_gradebook = time.perf_counter() - start
        report(row, **percentiles(waits), lost=lost, **self.seen, all_marked_s=whole, all_posted_s=in_gradebook)


def idle(stack: ExitStack, data: Path) -> None:
    hall, model = Hall(stack, data / "scientsbank", "unseen_domains"), grader.Grader.load()
    waits, extras, tabs = [], [], hall.seat(11)
    for tab in tabs:
        for question in hall.quiz.questions:
            text = next(hall.texts[question.id])
            time.sleep(0.15)
            own = seconds(model.grade, question.current.spec, [text])
            waits.append(asyncio.run(hall.answer(tab, question.id, text, 0.05)))
            extras.append(waits[-1] - own)
    # The first student's answers make the worker read each question, and the web process compile its pages.
    report("first answer to a question", **percentiles(waits[:QUESTIONS]))
    report("submit to feedback", **percentiles(waits[QUESTIONS:]))
    report("of which not the model", **percentiles(extras[QUESTIONS:]))
    report("launch, with the LMS's part", **percentiles(hall.launch_times[1:]))
    report("student page", **percentiles([seconds(tab.get, "/quiz") for tab in tabs * 3][1:]))


def hall_of_400(stack: ExitStack, data: Path) -> None:
    hall = Hall(stack, data / "scientsbank", "unseen_domains")
    hall.rush("400 students, split", 400)
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{hall.marker.child.pid}/status").read_text())
    hall.marker.kill()
    ready = seconds(lambda: hall.marker.start().until(lambda: hall.starts() == 2))
    report("grading worker", ready_s=ready, peak_gb=int(peak[1]) / 2**20)


def hall_of_4000(stack: ExitStack, data: Path) -> None:
    Hall(stack, data / "scientsbank", "unseen_domains").rush("4,000 students, split", 4000)


def embedded(stack: ExitStack, data: Path) -> None:
    Hall(stack, data / "saf", "train", embedded=True).rush("400 students, 10 long answers each", 400, QUESTIONS, 300)


PARTS = {part.__name__: part for part in (idle, hall_of_400, hall_of_4000, embedded)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Path, parts: tuple[str, ...]) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for part in parts or PARTS:
        with ExitStack() as stack:
            PARTS[part](stack, data)


if __name__ == "__main__":
    main()
