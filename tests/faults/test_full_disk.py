"""A server whose files cannot grow."""

import resource
from contextlib import closing

from lti_tool.runtime import Runtime
from lti_tool.settings import Settings
from lti_tool.tables.quizzes import Attempt
from tests.campus import ICE, Campus
from tests.lms import running_lms
from tests.services import free_port, keymark, listening

ROOM_BYTES = 100_000


def test_a_full_disk_gives_an_error_and_never_a_false_acknowledgement(tmp_path):
    port = free_port()
    # A broker that is not there keeps workers out of the process, so that only answers are written.
    settings = {
        "data_dir": tmp_path,
        "public_url": f"http://localhost:{port}",
        "broker_url": f"redis+socket://{tmp_path}/none",
    }
    with (
        closing(Runtime(Settings(**settings))) as runtime,
        running_lms() as lms,
        keymark("serve", "--port", port, settings=settings, log=tmp_path / "web.log") as web,
    ):
        campus = Campus(runtime, lms)
        quiz, activity = campus.add_quiz([ICE] * 10)
        web.until(lambda: listening(port))
        tab = campus.open(campus.add_student(), activity)

        def room(size):
            resource.prlimit(web.child.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        def send(question):
            url, answer = f"{tab.base}/questions/{question.id}/answer", {"text": f"{question.id} {'ice ' * 1000}"}
            return tab.client.post(url, answer, allow_redirects=False).status_code

        room((tmp_path / "keymark.db-wal").stat().st_size + ROOM_BYTES)
        replies = {question.id: send(question) for question in quiz.questions}
        assert set(replies.values()) == {303, 503}
        saved = [int(each.text.split()[0]) for each in campus.rows(Attempt)]
        assert saved == [question_id for question_id, status in replies.items() if status == 303]
        room(resource.RLIM_INFINITY)
        assert {send(question) for question in quiz.questions} == {303}
        assert len(campus.rows(Attempt)) == 10
