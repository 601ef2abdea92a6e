import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

import grader
from lti_tool.api import schema
from lti_tool.tables.api import ApiCall, ApiJob
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG


@pytest.mark.usefixtures("worker")
def test_the_result_is_the_graders_own(api, shared_grader):
    reply = api.grade()
    (expected,) = shared_grader.grade(ICE, [HALF_RIGHT])
    assert grader.Result.model_validate(reply.json) == expected
    assert reply.json["score"] == 0.5


@pytest.mark.usefixtures("worker")
def test_feedback_keeps_to_each_reveal_level(api):
    html = api.grade(reveal=["score", "counts", "blanks", "points", "answer"], marks=4).json["feedback"]
    assert [level for level in html if "lattice" in html[level]] == ["answer", "points"]
    assert [level for level in html if "Model answer" in html[level]] == ["answer"]
    assert "Missing" not in html["score"]
    assert 'class="blank"' in html["blanks"]
    assert "2 of 4 marks" in html["blanks"]
    assert "mark</strong>" not in api.grade(show_score=False).json["feedback"]["blanks"]


@pytest.mark.usefixtures("worker")
def test_any_text_stays_text(api):
    reply = api.grade(HALF_RIGHT + " <img src=x onerror=alert(1)> \x00 \ud800 🧊")
    assert "<img" not in reply.json["feedback"]["blanks"]
    assert "\ufffd \ufffd 🧊" in reply.json["feedback"]["blanks"]


@pytest.mark.usefixtures("worker")
def test_calls_at_once_each_get_their_own_result(api):
    answers = [WRONG, HALF_RIGHT, ALL_RIGHT] * 4
    with ThreadPoolExecutor(12) as pool:
        assert [reply.json["score"] for reply in pool.map(api.grade, answers)] == [0, 0.5, 1] * 4


@pytest.mark.usefixtures("worker")
def test_the_answer_is_not_kept(api, campus):
    assert api.grade("Zebracorns keep it afloat.").status_code == 200
    assert campus.rows(ApiJob) == []
    assert "Zebracorn" not in str([vars(call) for call in campus.rows(ApiCall)])
    assert not any(b"Zebracorn" in file.read_bytes() for file in api.runtime.settings.data_dir.glob("keymark.db*"))


@pytest.mark.usefixtures("worker")
def test_an_answer_that_breaks_the_grader_fails_alone(api, shared_grader, monkeypatch):
    grade_many = shared_grader.grade_many

    def breaking(pairs):
        pairs = list(pairs)
        return 1 / 0 if any(text == WRONG for _, text in pairs) else grade_many(pairs)

    monkeypatch.setattr(shared_grader, "grade_many", breaking)
    with ThreadPoolExecutor(3) as pool:
        assert [reply.status_code for reply in pool.map(api.grade, [HALF_RIGHT, WRONG, ALL_RIGHT])] == [200, 422, 200]


def test_with_no_worker_the_call_fails_and_leaves_nothing(api, campus, monkeypatch, request):
    with monkeypatch.context() as patch:
        patch.setattr(api.runtime.settings, "api_wait_seconds", 0.1)
        reply = api.grade()
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
    assert campus.rows(ApiJob) == []
    request.getfixturevalue("worker")
    assert api.grade().json["score"] == 0.5


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "must be a JSON object"),
        (b"\xff\xfe{", 400, "must be a JSON object"),
        (b"[" * 100_000, 400, "must be a JSON object"),
        ([], 422, "body:"),
        ({"question": {"references": ["A."]}}, 422, "answer: Field required"),
        ({"question": {}, "answer": "A."}, 422, "needs a model answer"),
        ({"question": {"key_points": [{"text": "A.", "weight": 0}]}, "answer": "A."}, 422, "key_points.0.weight"),
        ({"question": {"references": ["A."]}, "answer": "a" * 5001}, 422, "at most 5000 characters"),
        ({"question": {"references": ["A."]}, "answer": "A.", "reveal": "all"}, 422, "'blanks'"),
        ({"padding": "a" * schema.MAX_REQUEST_BYTES}, 413, "over 256,000 bytes"),
    ],
    ids=range(10),
)
def test_a_bad_request_is_explained(api, body, status, words):
    reply = api.post("grade", data=body if isinstance(body, bytes) else json.dumps(body))
    assert reply.status_code == status
    assert words in reply.json["error"]


@pytest.mark.usefixtures("worker")
def test_a_worker_reads_the_first_model_answer_unless_it_has_been_read(api, shared_grader):
    bare = {"question": ICE.question, "references": [ALL_RIGHT, HALF_RIGHT]}
    read = shared_grader.read(bare).model_dump(mode="json")
    assert api.post("key-points", json={"question": bare}).json == read["derived"][0]
    assert "Covered" in api.grade(question=bare).json["feedback"]["blanks"]

    read["derived"] = [{"key_points": [{"text": WRONG}], "reference": place} for place in (0, 1)]
    assert api.post("key-points", json={"question": read}).json["key_points"][0]["text"] == WRONG
    assert [point["text"] for point in api.grade(question=read).json["key_points"]] == [WRONG]


def test_the_openapi_description_covers_the_routes_and_resolves(server):
    described = server.app.test_client().get("/api/v1/openapi.json").json
    routes = {rule.rule for rule in server.app.url_map.iter_rules() if rule.rule.startswith("/api/v1/")}
    assert {f"/api/v1{path}" for path in [*described["paths"], "/openapi.json"]} == routes
    with server.runtime.sessions() as db:
        assert db.scalar(select(ApiCall)) is None  # Anyone may read it, so it must not fill the log.
    named = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(described)))
    assert named == described["components"]["schemas"].keys()


def test_feedback_is_in_the_locale_asked_for(api, worker):
    feedback = {locale: api.grade(locale=locale).json["feedback"]["blanks"] for locale in ("pt_br", "xx")}
    assert all(part in feedback["pt_br"] for part in ('lang="pt-BR"', "Ideias-chave", "0,5 de 1 ponto"))
    assert feedback["xx"] == api.grade().json["feedback"]["blanks"]
    assert "0.5 of 1 mark" in feedback["xx"]
