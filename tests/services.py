"""Real PostgreSQL, Redis and Keymark processes, on free loopback ports."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner

from lti_tool.cli import main


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=60):
    """Waits for `condition()` to be true, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.03)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(*names):
    """Debian keeps PostgreSQL's server programs off the PATH."""
    folders = [os.environ["PATH"], *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)]
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return found
    return pytest.fail(f"{names[0]} is not installed; `make test` installs it")


class Process:
    """A child process that can be killed and started again. Its output goes to `log`."""

    def __init__(self, command, log, stop_signal=signal.SIGTERM, **options):
        self.command, self.log, self.stop_signal, self.options = command, Path(log), stop_signal, options

    def start(self):
        with self.log.open("ab") as output:
            self.child = subprocess.Popen(self.command, stdout=output, stderr=subprocess.STDOUT, **self.options)
        return self

    def until(self, condition, seconds=120):
        eventually(lambda: self.child.poll() is not None or condition(), seconds)
        assert self.child.poll() is None, self.log.read_text()
        return self

    @property
    def cpu_seconds(self):
        """Unlike the clock, other work on the machine adds little to it. Linux only, as is `peak_bytes`."""
        fields = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    @property
    def peak_bytes(self):
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.child.pid}/status").read_text())[1])

    def kill(self):
        self.child.kill()
        self.child.wait()

    def stop(self):
        self.child.send_signal(self.stop_signal)
        try:
            self.child.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


def environment(settings):
    """`settings` are named without their KEYMARK_ prefix."""
    return {f"KEYMARK_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


def command_line(*arguments, **settings):
    """Runs the `keymark` command in this process."""
    return CliRunner().invoke(main, list(map(str, arguments)), env=environment(settings), catch_exceptions=False)


def keymark(*arguments, settings, log, module="lti_tool"):
    """The `keymark` command as a `Process`. PostgreSQL knows it by the name of its log."""
    variables = environment(settings) | {"PGAPPNAME": Path(log).stem}
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return Process(command, log, env=os.environ | variables, cwd=Path(__file__).parent.parent)


class Postgres:
    def __init__(self, process, port):
        self.process = process
        self.url = f"postgresql://keymark@127.0.0.1:{port}"

    def ready(self):
        try:
            psycopg.connect(f"{self.url}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def crash(self):
        """Stops with no checkpoint, so that the next start has to recover."""
        self.process.child.send_signal(signal.SIGQUIT)
        self.process.child.wait()
        self.process.start().until(self.ready)

    def new_database(self, options=""):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{self.url}/{name}"


@contextmanager
def running_postgres(durable=False):
    with tempfile.TemporaryDirectory(prefix="keymark-postgres-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        create = [program("initdb"), "data", "-U", "keymark", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N"]
        subprocess.run(create, check=True, capture_output=True, **options)
        port = free_port()
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        command += [] if durable else ["-F"]  # No waiting for the disk.
        with Process(command, f"{folder}/log", signal.SIGINT, **options) as process:
            server = Postgres(process, port)
            process.until(server.ready)
            yield server


@contextmanager
def running_redis(folder):
    """Yields a `Process` with a `.url` and a `.ready()`."""
    port = free_port()
    command = [program("redis-server", "valkey-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with Process(command, folder / "redis.log", cwd=folder) as process:
        process.url = f"redis://127.0.0.1:{port}/0"
        process.ready = lambda: listening(port)
        yield process.until(process.ready)
