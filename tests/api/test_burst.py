"""Many calls at once, over real connections, while the grading worker is busy."""

import socket
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
import requests

from lti_tool import dispatcher
from lti_tool.grading.model import LazyGrader
from lti_tool.tables.api import ApiJob
from tests.campus import HALF_RIGHT, ICE, answer_calls
from tests.faults.stand_in import StandIn
from tests.services import eventually

pytestmark = pytest.mark.one_database
QUEUED = 8


@pytest.fixture
def answer_all(api, monkeypatch):
    """Until it is called, no worker answers, and no call gives up."""
    monkeypatch.setattr(api.runtime.settings, "api_wait_seconds", 30)
    monkeypatch.setattr(api.runtime.singleton(LazyGrader), "_grader", StandIn())

    def work(calls):
        eventually(lambda: answer_calls(api.runtime) or all(call.done() for call in calls))
        return [call.result() for call in calls]

    return work


def open_quiz(campus, user, activity):
    """As a browser does it, through the web server."""
    browser = requests.Session()
    tab = campus.open(user, activity, browser)
    assert "Why does ice float?" in tab.get("/quiz").text
    return tab


def test_launches_go_on_during_a_burst_and_every_queued_call_is_answered(api, campus, answer_all, monkeypatch):
    monkeypatch.setattr(dispatcher, "MAX_QUEUED_CALLS", QUEUED)
    threads, activity = api.runtime.settings.web_threads, campus.add_quiz()[1]
    body, headers = {"question": ICE.model_dump(), "answer": HALF_RIGHT}, {"Authorization": f"Bearer {api.key}"}
    calls = []
    with ThreadPoolExecutor(threads + QUEUED + 1) as pool:
        for number in range(1, threads + QUEUED + 2):
            calls.append(pool.submit(requests.post, f"{campus.url}/api/v1/grade", json=body, headers=headers))
            eventually(lambda number=number: len(campus.rows(ApiJob)) == min(number, threads))
        refused = next(as_completed(calls)).result()
        open_quiz(campus, campus.add_student(), activity)
        assert sum(call.done() for call in calls) == 1
        replies = answer_all(calls)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    assert "again later" in refused.json()["error"]
    assert [reply.json()["score"] for reply in replies if reply is not refused] == [0.5] * (threads + QUEUED)


def test_launches_go_on_while_editors_wait_for_the_grader(api, campus, answer_all):
    threads, activity = api.runtime.settings.web_threads, campus.add_quiz()[1]
    teacher = open_quiz(campus, campus.teacher, activity)
    trial = {"question": {"rubric": ICE.model_dump()}, "text": HALF_RIGHT}
    with ThreadPoolExecutor(threads) as pool:
        calls = [pool.submit(teacher.client.post, f"{teacher.base}/quizzes/trial", json=trial) for _ in range(threads)]
        eventually(lambda: len(campus.rows(ApiJob)) >= threads // 4)
        open_quiz(campus, campus.add_student(), activity)
        assert not any(call.done() for call in calls)
        assert len(campus.rows(ApiJob)) == threads // 4
        assert {reply.status_code for reply in answer_all(calls)} == {200}


def test_a_request_with_no_path_is_refused(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
        connection.sendall(b"nonsense\r\n\r\n")
        assert b" 400 " in connection.recv(100)
