"""A split deployment whose Redis goes away and comes back empty."""

from contextlib import closing

import pytest
from redis import Redis

from lti_tool import broker
from lti_tool.app import create_app
from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from tests.campus import Campus
from tests.graded import Graded
from tests.lms import running_lms
from tests.services import eventually, keymark


@pytest.fixture
def deployment(tmp_path, redis):
    settings = {"data_dir": tmp_path, "broker_url": redis.url}
    with closing(Runtime(Settings(**settings))) as runtime, running_lms() as lms, runtime.sessions() as db:
        campus = Campus(runtime, lms, create_app(runtime).test_client, jwks=runtime.keyring.key_set(db))

        def worker(sweep_seconds):
            timed = settings | {"sweep_seconds": sweep_seconds}
            return keymark("worker", "--queue", "passback", settings=timed, log=tmp_path / "worker.log")

        yield Graded(campus), worker


def test_scores_are_sent_while_the_broker_is_down(deployment, redis):
    student, worker = deployment
    with worker(sweep_seconds=0.2):
        student.queue(10)
        eventually(lambda: student.grade == 10)
        redis.kill()
        student.queue(20)
        eventually(lambda: student.grade == 20)


def test_wake_ups_work_again_once_it_is_back(deployment, redis, monkeypatch):
    student, worker = deployment
    monkeypatch.setattr(broker, "REST_SECONDS", 0)
    with worker(sweep_seconds=600), Redis.from_url(redis.url) as client:

        def listening():
            return any(each["cmd"] == "brpop" for each in client.client_list())

        student.queue(10)
        eventually(lambda: student.grade == 10 and listening())
        redis.kill()
        student.queue(20)
        redis.start().until(redis.ready)
        eventually(listening)
        student.queue(30)
        eventually(lambda: student.grade == 30)
