"""Answers keep arriving while each part is killed. `--full` sends 1,000, with the trained model and default timings.

Run with `-s` to see the figures.
"""

from contextlib import ExitStack, closing

import pytest

from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from tests.campus import Campus
from tests.faults.drill import Drill
from tests.lms import running_lms
from tests.services import free_port, keymark, listening

BRISK = {"marking_lease_seconds": 3, "lms_timeout_seconds": 1, "sweep_seconds": 0.2, "retry_longest_seconds": 0.5}


class Site:
    def __init__(self, stack, folder, full, **settings):
        self.stack, self.folder, self.full, self.ports = stack, folder, full, [free_port()]
        self.settings = settings | {"data_dir": folder, "public_url": f"http://localhost:{self.ports[0]}"}
        self.settings |= {} if full else BRISK
        self.runtime = stack.enter_context(closing(Runtime(Settings(**self.settings))))

    def start(self, name, *arguments):
        module = "lti_tool" if self.full else "tests.faults.stand_in"
        log = self.folder / f"{name}.log"
        return self.stack.enter_context(keymark(*arguments, settings=self.settings, log=log, module=module))

    def drill(self, graders, faults, short):
        for process in graders:
            process.until(lambda each=process: "The grader is ready" in each.log.read_text())
            process.until(lambda: all(map(listening, self.ports)))
        campus = Campus(self.runtime, self.stack.enter_context(running_lms()))
        drill = Drill(campus, self.ports, 1000 if self.full else short)
        drill.run(faults(drill))
        writers = drill.check()
        assert not self.full or max(drill.resumed().values()) < 30
        return drill, writers


def restart(*processes):
    """SIGKILL, and then what a supervisor does."""

    def strike():
        for process in processes:
            process.kill()
        logged = {process: process.log.stat().st_size for process in processes}
        for process in processes:
            process.start()
        for process, size in logged.items():  # One that met the next fault while starting would need starting again.
            process.until(lambda each=process, size=size: each.log.stat().st_size > size)

    return strike


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def test_split(tmp_path, full, postgres, redis, stack, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # The two grading workers share this machine.
    site = Site(stack, tmp_path, full, database_url=postgres.new_database(), broker_url=redis.url)
    site.ports.append(free_port())
    webs = [site.start(f"web-{port}", "serve", "--port", port) for port in site.ports]
    graders = [site.start(name, "worker", "--queue", "grading") for name in ("first", "second")]
    passback = site.start("passback", "worker", "--queue", "passback")
    lost = slice(None if full else 1)

    drill, writers = site.drill(
        graders,
        lambda drill: {
            "passback worker": (drill.posting, restart(passback)),
            "PostgreSQL": (drill.marking, postgres.crash),
            "Redis": (drill.marking, restart(redis)),  # It saves nothing, so it comes back empty.
            "web": (drill.marking, restart(*webs[lost])),
            "grading worker": (drill.marking, restart(*graders[lost])),
        },
        short=50,
    )
    assert (set(writers), set(drill.acknowledged)) == ({"first", "second"}, set(site.ports))


def test_embedded(tmp_path, full, stack):
    site = Site(stack, tmp_path, full)
    server = site.start("server", "serve", "--port", site.ports[0])

    def faults(drill):
        amid_marking = {"server, marking": (drill.marking, restart(server))}
        return amid_marking | ({"server, posting": (drill.posting, restart(server))} if full else {})

    site.drill([server], faults, short=30)
