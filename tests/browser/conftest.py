"""A whole Keymark, with its workers, and pages in Chromium."""

from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from lti_tool.runtime import Runtime
from lti_tool.server import Server
from lti_tool.settings import Settings
from tests.campus import Campus
from tests.lms import running_lms
from tests.services import free_port, keymark, listening, running_redis

expect.set_options(timeout=30_000)

NO_SWEEP = 600  # So that only a Celery message can wake a worker in time.


@pytest.fixture
def embedded(tmp_path, shared_grader):
    """The runtime of a default installation."""
    with Server(Settings(data_dir=tmp_path, sweep_seconds=NO_SWEEP), port=0) as server:
        yield server.runtime


@pytest.fixture(scope="session")
def _split_redis(tmp_path_factory):
    with running_redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def split(tmp_path_factory, postgres, _split_redis):
    """A runtime on the same database as a web process, a grading worker and a passback worker."""
    port, tmp_path = free_port(), tmp_path_factory.mktemp("split")
    settings = {
        "data_dir": tmp_path,
        "public_url": f"http://localhost:{port}",
        "database_url": postgres.new_database(),
        "broker_url": _split_redis.url,
        "sweep_seconds": NO_SWEEP,
    }
    with (
        keymark("serve", "--port", port, settings=settings, log=tmp_path / "web.log") as web,
        keymark("worker", "--queue", "grading", settings=settings, log=tmp_path / "grading.log") as grading,
        keymark("worker", "--queue", "passback", settings=settings, log=tmp_path / "passback.log"),
        closing(Runtime(Settings(**settings))) as runtime,
    ):
        web.until(lambda: listening(port))
        grading.until(lambda: "The grader is ready" in grading.log.read_text())
        yield runtime


@pytest.fixture
def connect():
    """`connect(runtime, "canvas")` registers a new LMS with a running Keymark, and returns its `Campus`."""
    with ExitStack() as stack:
        yield lambda runtime, mode="moodle": Campus(runtime, stack.enter_context(running_lms(mode)))


@pytest.fixture
def new_page(chromium):
    """A page in a browser of its own. A script error or a breach of the content security policy fails the test."""
    errors = []
    with ExitStack() as stack:

        def open_page(url, **options):
            page = stack.enter_context(chromium.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
            page.goto(url)
            return page

        yield open_page
    assert not errors
