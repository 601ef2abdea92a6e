"""A database, a backup and a question export that release 0.1.0 wrote all open whole, and work goes on."""

import json
import zipfile

import pytest

import grader
from lti_tool.authoring.importers import read_bank
from lti_tool.migrations import splitter_0_1_0
from lti_tool.tables.quizzes import Attempt, Question, QuestionVersion
from tests.campus import ALL_RIGHT, ICE, contents, words
from tests.classroom import PARAPHRASE, decision
from tests.upgrade.conftest import RELEASE

KEPT = """api_call api_key attempt cell course delivery delivery_try deployment draft extension link marked_answer
membership person platform progress question question_version quiz refusal visit"""
SUMMER = ["The Earth's axis is tilted.", "Sunlight strikes the ground more steeply in summer.", "Week 4 slides."]


def check_nothing_is_lost(campus):
    with zipfile.ZipFile(RELEASE / "backup.zip") as archive:
        before = json.loads(archive.read("keymark-backup.json"))["rows"]
    after = contents(campus.runtime)
    assert {name: len(after[name]) for name in KEPT.split()} == {name: before[name] for name in KEPT.split()}
    marks = [0, 0.75, 0.333333, 0.5, 0.5, 1, 0.75, 1, 1, None, 0.333333, None]
    assert [attempt.mark for attempt in campus.rows(Attempt)] == marks


def check_each_result_follows_from_its_stored_rubric(campus):
    versions = {version.id: version.spec for version in campus.rows(QuestionVersion)}
    assert all(question.rubrics for question in versions.values())
    for attempt in campus.rows(Attempt, state="marked"):
        result = grader.Result.model_validate(attempt.final_result)
        rubric = versions[attempt.version_id].rubrics[result.reference or 0]
        assert [point.text for point in rubric.key_points] == [point.text for point in result.key_points]
        assert grader.tally(rubric, [point.status for point in result.key_points])[0] == attempt.mark


def check_pages(campus, teacher):
    report = words(teacher.get("/class/2"))
    assert all(text in report for text in (*SUMMER, "Summer days are longer."))
    assert "Please read this." in words(teacher.get("/review"))
    assert PARAPHRASE in words(teacher.get("/test/1"))
    assert "would go down" in words(teacher.get("/regrade/4"))
    assert "Why is the sky blue?" in words(teacher.get("/library"))
    assert "Test Student Two" in words(teacher.get("/gradebook"))
    for path in ("/teach", "/quizzes/1/edit", "/results/answers.csv", "/students/3"):
        assert teacher.get(path).status_code == 200
    page = campus.open(campus.students[0], campus.activity).get("/quiz")
    assert "A draft, not yet sent" in page.text
    assert "One more of" in words(page)
    for name, status in [("live", 200), ("revoked", 401)]:
        asked = {
            "json": {"question": ICE.model_dump()},
            "headers": {"Authorization": f"Bearer {campus.api_keys[name]}"},
        }
        assert campus.client().post("/api/v1/key-points", **asked).status_code == status


def test_an_installation_opens_whole_and_work_goes_on(upgraded):
    campus, student = upgraded, upgraded.students[0]
    check_nothing_is_lost(campus)
    check_each_result_follows_from_its_stored_rubric(campus)
    teacher = campus.open(campus.teacher, campus.activity)
    check_pages(campus, teacher)

    assert (
        teacher.post("/review", **decision(teacher.get("/answers?shown=4")) | {"point-2": "partly"}).status_code == 303
    )
    tab, (ice, seasons, *_) = campus.open(student, campus.activity), campus.rows(Question)
    tab.answer(ice, ALL_RIGHT), tab.answer(seasons, seasons.current.spec.references[0].text)
    campus.mark()
    campus.deliver()
    attempts = campus.rows(Attempt)
    assert [attempt.mark for attempt in (attempts[3], *attempts[-3:])] == [
        0.75,
        1,
        1,
        1,
    ]  # One waited over the upgrade.
    assert [point["text"] for point in attempts[-1].result["key_points"]] == SUMMER
    assert campus.grade(campus.activity, student) == 85


def test_an_export_imports_with_all_that_it_held():
    content = (RELEASE / "questions.jsonl").read_bytes()
    bank, lines = read_bank("questions.jsonl", content), list(map(json.loads, content.splitlines()))
    assert [grader.Question(**item.rubric) for item in bank.items] == [
        grader.Question(**line | {"id": ""}) for line in lines
    ]
    assert (len(lines), bank.skipped) == (5, [])


@pytest.mark.parametrize(
    "reference",
    ["?", "x" * 4990 + " and so on", "One. " * 900, "A line long enough to be wrapped by an email program\nhere."],
)
def test_any_model_answer_that_could_be_saved_migrates_to_a_valid_rubric(reference):
    [rubric] = grader.Question(references=[reference], derived=[splitter_0_1_0.rubric("Why?", reference, 0)]).rubrics
    assert rubric.parts
