"""The doctor, readiness, metrics and logs."""

import json
import logging
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr
from sqlalchemy import update

import grader
from lti_tool.attempts import submissions
from lti_tool.operations import heartbeats, logs
from lti_tool.tables.admin import Heartbeat
from lti_tool.tables.base import now
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt
from tests.campus import HALF_RIGHT
from tests.classroom import Classroom
from tests.services import command_line

pytestmark = pytest.mark.one_database
TOKEN = "a token for the monitor"


def test_the_doctor_passes_a_sound_installation_and_names_a_failing_lms(campus, shared_grader, redis):
    known = campus.runtime.settings
    settings = {"data_dir": known.data_dir, "database_url": known.database_url, "public_url": campus.url}
    sound = command_line("doctor", broker_url=redis.url, **settings)
    passed = {line.split()[1] for line in sound.output.splitlines() if line.startswith("ok")}
    assert (sound.exit_code, passed >= {"database", "broker", "web", "LMS", "model", "device"}) == (0, True), (
        sound.output
    )
    campus.lms.faults.fail_next("token", "503")
    failing = command_line("doctor", **settings)
    assert (failing.exit_code, "The LMS had an error" in failing.output) == (1, True), failing.output


def test_the_doctor_tries_the_second_model_only_when_asked_or_a_question_needs_it(campus, shared_grader):
    def tried(*options):
        known = campus.runtime.settings
        output = command_line("doctor", *options, data_dir=known.data_dir, database_url=known.database_url).output
        (line,) = (line for line in output.splitlines() if line.split()[:2] == ["ok", "languages"])
        return "gave a right answer 1 and a wrong one 0" in line

    assert (tried(), tried("--languages")) == (False, True)
    Classroom(campus, [grader.Question(question="Was ist Osmose?", key_points=["Diffusion von Wasser"])])
    assert tried()


def test_the_doctor_reports_every_fault_at_once(tmp_path):
    (tmp_path / "secret.key").touch()
    (tmp_path / "secret.key").chmod(0o644)
    result = command_line(
        "doctor",
        data_dir=tmp_path,
        database_url=f"postgresql://u:hunter2@/x?host={tmp_path}",
        broker_url=f"redis+socket://{tmp_path}/none",
        model_dir=tmp_path,
    )
    failed = {line.split()[1] for line in result.output.splitlines() if line.startswith("FAILED")}
    assert (result.exit_code, failed) == (1, {"settings", "database", "broker", "model"}), result.output
    assert "hunter2" not in result.output


def test_readiness_needs_both_kinds_of_worker(campus, shared_grader):
    def ready():
        reply = campus.client().get("/readyz")
        return reply.status_code, reply.json

    heartbeats.passback(campus.runtime)
    assert ready() == (503, {"grading": False, "passback": True})
    heartbeats.grading(campus.runtime)
    assert ready() == (200, {"grading": True, "passback": True})
    with campus.runtime.transaction() as db:
        db.execute(update(Heartbeat).values(seen_at=now() - heartbeats.SILENCE))
    heartbeats.grading(campus.runtime)
    assert ready() == (503, {"grading": True, "passback": False})


def test_metrics_follow_an_answer_to_the_gradebook(campus, shared_grader, monkeypatch):
    monkeypatch.setattr(campus.runtime.settings, "metrics_token", SecretStr(TOKEN))

    def read(token=TOKEN):
        return campus.client().get("/metrics", headers={"Authorization": f"Bearer {token}"})

    def metric(name, **labels):
        samples = (sample for family in text_string_to_metric_families(read().text) for sample in family.samples)
        return next(each.value for each in samples if (each.name, each.labels) == (f"keymark_{name}", labels))

    def backdate(column, seconds):
        with campus.runtime.transaction() as db:
            db.execute(update(column.class_).values({column: now() - timedelta(seconds=seconds)}))

    assert read("another token").status_code == 401
    quiz, activity = campus.add_quiz()
    campus.open(campus.add_student(), activity).answer(quiz.questions[0], HALF_RIGHT)
    backdate(Attempt.submitted_at, 300)
    assert (metric("answers_waiting"), metric("oldest_answer_seconds")) == (1, pytest.approx(330, abs=30))
    campus.mark()
    backdate(Delivery.created_at, 600)
    assert (metric("answers_waiting"), metric("marking_seconds", quantile="0.5")) == (0, pytest.approx(330, abs=30))
    assert metric("deliveries", state="waiting") == 1
    assert metric("oldest_delivery_seconds") == pytest.approx(630, abs=30)
    campus.deliver()
    assert (metric("deliveries", state="waiting"), metric("oldest_delivery_seconds")) == (0, 0)


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_failure_is_logged_without_the_answer_or_the_token(campus, monkeypatch, capsys, form):
    def quoting(*arguments):
        raise ValueError(arguments[-1])

    quiz, activity = campus.add_quiz()
    tab = campus.open(campus.add_student(), activity)
    monkeypatch.setattr(submissions, "submit", quoting)
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.start(form)
    assert tab.answer(quiz.questions[0], HALF_RIGHT).status_code == 500
    logging.getLogger("waitress").error("Exception while serving %s/quiz", tab.base)
    logged = capsys.readouterr().err
    assert "in quoting" in logged
    assert HALF_RIGHT not in logged
    assert tab.base.rpartition("/")[2] not in logged
    if form == "json":
        [request] = [line for line in map(json.loads, logged.splitlines()) if line["message"] == "request"]
        assert (request["route"], request["status"]) == ("/s/<token>/questions/<int:question_id>/answer", 500)
