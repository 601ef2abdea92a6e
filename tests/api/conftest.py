import threading
import time

import pytest

from lti_tool.api import callers, calls
from lti_tool.grading import rpc
from tests.campus import HALF_RIGHT, ICE, answer_calls


class Api:
    def __init__(self, server):
        self.server, self.runtime = server, server.runtime
        with self.runtime.transaction() as db:
            self.key = callers.create_key(db, "Test script")

    def post(self, endpoint, token=None, **options):
        headers = {"Authorization": f"Bearer {self.key if token is None else token}"}
        return self.server.app.test_client().post(f"/api/v1/{endpoint}", headers=headers, **options)

    def grade(self, answer=HALF_RIGHT, token=None, **fields):
        return self.post("grade", token, json={"question": ICE.model_dump(), "answer": answer} | fields)

    def key_points(self, token=None):
        """With the key points given it needs no worker, so it serves to test who is let in."""
        return self.post("key-points", token, json={"question": ICE.model_dump()})


@pytest.fixture
def api(server):
    """The API with no grading worker."""
    for part in (rpc._CircuitBreaker, calls._Refusals):
        server.runtime.singleton(part).__init__(server.runtime)
    return Api(server)


@pytest.fixture
def worker(server, shared_grader):
    """The grading worker's job, run in a loop."""
    done = threading.Event()

    def work():
        while not done.is_set():
            answer_calls(server.runtime)
            time.sleep(0.01)

    thread = threading.Thread(target=work)
    thread.start()
    yield
    done.set()
    thread.join()
