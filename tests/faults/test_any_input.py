"""Any text from a student, and any reply from an LMS."""

import csv
import html
import io
import json
import re
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

import grader
from lti_tool.attempts import feedback
from lti_tool.launch import registration
from lti_tool.lti.http import LmsError, LmsResponse
from lti_tool.passback import causes
from lti_tool.tables.quizzes import Attempt
from tests.campus import HALF_RIGHT, ICE
from tests.graded import Graded

AWKWARD = ["\x00", "\U0001f9ca", "\u202eالجليد", "<script>x</script>", "&amp;", "=1+1", '"', "\r\n", "\r", "İß", " "]
TEXTS = st.lists(st.text(max_size=8) | st.sampled_from([*AWKWARD, HALF_RIGHT, HALF_RIGHT]), min_size=1, max_size=6).map(
    "".join
)
NAMES = [
    "userId",
    "resultScore",
    "resultMaximum",
    "timestamp",
    "access_token",
    "expires_in",
    "scope",
    "keys",
    "kty",
    "kid",
    "n",
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | st.just("RSA"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4),
    max_leaves=8,
)


def test_any_text_survives_answer_highlight_storage_and_export(campus, shared_grader, examples):
    (quiz, activity), admin = campus.add_quiz(), campus.admin()

    @examples(6)
    @given(TEXTS.filter(str.strip))
    @example("".join(AWKWARD) + HALF_RIGHT + "".join(AWKWARD))
    def check(typed):
        stored = typed.replace("\x00", "\ufffd").replace("\r\n", "\n")
        student = Graded(campus, activity, name=f"={typed}")
        assert student.tab.answer(quiz.questions[0], typed).status_code == 303
        campus.mark()
        attempt, page = campus.rows(Attempt)[-1], student.tab.get("/quiz").text
        assert (attempt.text, attempt.claims) == (stored, 1)
        result = grader.Result.model_validate(attempt.result)
        assert "".join(piece.text for piece in feedback.build(ICE, stored, result, "answer").answer) == stored
        assert "<script>x" not in page
        assert stored in html.unescape(re.sub(r'<span class="unseen">.*?</span>|<[^>]*>', "", page))

        exported = admin.post(f"/students/{student.person_id}/export").json["records"]
        assert exported["attempt"][0]["text"] == stored
        student.queue(40)
        log = admin.get(f"/deliveries.csv?student={student.person_id}").text
        assert {row["student"] for row in csv.DictReader(io.StringIO(log, newline=""))} == {
            "'" + exported["person"][0]["name"]
        }

    check()


def test_any_reply_from_an_lms_is_read_or_explained(campus, examples, monkeypatch):
    student, runtime = Graded(campus), campus.runtime
    with runtime.sessions() as db:
        link = db.merge(student.link)
        course, platform = link.course, link.course.platform
        assert platform.deployments
    runtime.services.result(course, link.line_item_url, student.user.id)  # The token is now cached.

    @examples(60)
    @given(
        st.sampled_from([200, 200, 200, 302, 400, 422, 429, 500]),
        st.binary(max_size=30) | VALUES.map(lambda value: json.dumps(value).encode()),
        st.text(max_size=12) | st.sampled_from(["²", "9" * 400, "Wed, 21 Oct 99999999999999999999 07:28:00 GMT"]),
    )
    def check(status, body, wait):
        reply = LmsResponse(status, "", body, {"Retry-After": wait})
        monkeypatch.setattr(runtime.http, "_send", lambda *_, **__: reply)
        assert causes.of(LmsError("read", reply)) in causes.CAUSES
        assert isinstance(reply.retry_after, float | None)
        assert not registration.check_connection(runtime, platform)[0].passed
        for read in (runtime.services.members, runtime.services.line_items):
            with suppress(LmsError):
                assert isinstance(read(course), list)
        with suppress(LmsError):
            assert isinstance(runtime.services.results(course, link.line_item_url), dict)

    check()
