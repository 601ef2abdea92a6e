"""Real PostgreSQL, Redis, Chromium and the trained model, each started once and only if a test asks for it."""

import os
from contextlib import ExitStack
from functools import cache, partial
from itertools import count

import hypothesis
import pytest
from sqlalchemy import delete

import grader
from lti_tool.attempts import standing
from lti_tool.demo.signing import Signer
from lti_tool.grading import runner
from lti_tool.grading.model import LazyGrader
from lti_tool.lti.key_sets import KeySets
from lti_tool.lti.services import Services
from lti_tool.server import Server
from lti_tool.settings import Settings
from lti_tool.tables.base import Base
from lti_tool.tables.platforms import SigningKey
from lti_tool.views.access import RateLimiter
from tests import services
from tests.campus import Campus
from tests.classroom import Classroom
from tests.graded import Graded
from tests.lms import running_lms


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="faults and fuzzing at full size, and all on both databases")


def pytest_configure(config):
    config.addinivalue_line("markers", "one_database: without --full, runs only on PostgreSQL, the stricter one")


def pytest_collection_modifyitems(config, items):
    def repeats(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        return item.get_closest_marker("one_database") and params.get("database") == "sqlite"

    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=list(filter(repeats, items)))
        items[:] = [item for item in items if not repeats(item)]


@pytest.fixture(scope="session")
def full(request):
    return request.config.getoption("--full")


@pytest.fixture(scope="session")
def examples(full):
    """`@examples(20)` above `@given` runs that many seeded cases, or twenty times as many with --full."""
    return lambda count: hypothesis.settings(
        max_examples=count * (20 if full else 1),
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )


@pytest.fixture(scope="session", autouse=True)
def _no_real_installation():
    """Settings in the developer's shell must not point a test at real data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in Settings.model_fields:
            patch.delenv(f"KEYMARK_{name.upper()}", raising=False)
        patch.setitem(os.environ, "NO_PROXY", "localhost,127.0.0.1")
        yield


@pytest.fixture(scope="session")
def postgres():
    with services.running_postgres() as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with services.running_redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def trained_grader():
    return grader.Grader.load()


@pytest.fixture
def shared_grader(trained_grader, monkeypatch):
    """Workers in this process use the model that is already loaded."""
    monkeypatch.setattr(grader.Grader, "load", lambda *_, **__: trained_grader)
    return trained_grader


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def database(request):
    """A test that uses this, or anything built on it, runs on both."""
    return request.param


@pytest.fixture(scope="session")
def new_database_url(database, request):
    return request.getfixturevalue("postgres").new_database if database == "postgresql" else lambda: None


@pytest.fixture(scope="session")
def _idle_server(new_database_url, tmp_path_factory):
    settings = Settings(data_dir=tmp_path_factory.mktemp("keymark"), database_url=new_database_url())
    with Server(settings, port=0, workers=False) as server:
        yield server


@pytest.fixture
def server(_idle_server):
    """An empty Keymark with no workers: `campus.mark()` and `campus.deliver()` do their jobs when a test chooses."""
    runtime = _idle_server.runtime
    with runtime.transaction() as db:
        for table in reversed(Base.metadata.sorted_tables):
            if table is not SigningKey.__table__:
                db.execute(delete(table))
    runtime.key_sets, runtime.services = KeySets(runtime.http), Services(runtime.http, runtime.keyring)
    for part in (LazyGrader, RateLimiter):
        runtime.singleton(part).__init__(runtime)
    return _idle_server


@cache
def _signer(_number):
    """Making a key takes longer than most tests, so each test's first LMS has the same one, and so on."""
    return Signer()


@pytest.fixture
def new_campus(server, monkeypatch):
    """Connects another LMS: `new_campus("canvas")`."""
    signers = map(_signer, count())
    monkeypatch.setattr("lti_tool.demo.lms.Signer", lambda _file: next(signers))
    with ExitStack() as stack:

        def connect(mode="moodle", issuer=None, **tool_settings):
            lms = stack.enter_context(running_lms(mode, issuer))
            return Campus(server.runtime, lms, server.app.test_client, **tool_settings)

        yield connect


@pytest.fixture
def campus(new_campus):
    return new_campus()


@pytest.fixture(scope="session")
def chromium():
    """Third-party cookies are blocked, as they are in Safari and in private windows."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = services.program("chromium", "chromium-browser", "google-chrome")
        yield playwright.chromium.launch(executable_path=path, args=["--test-third-party-cookie-phaseout"])


@pytest.fixture
def graded():
    return Graded


@pytest.fixture(params=["moodle", "canvas"])
def either(request, new_campus):
    """A campus in each mode."""
    return new_campus(request.param)


@pytest.fixture
def new_room(campus, shared_grader, monkeypatch):
    """No answer is drawn for the random sample, so that the queue holds only what a test puts there."""
    monkeypatch.setattr(standing, "SAMPLE_ONE_IN", 2**32)
    monkeypatch.setattr(runner, "PAUSE_SECONDS", 0)
    return partial(Classroom, campus)


@pytest.fixture
def room(new_room):
    return new_room()
