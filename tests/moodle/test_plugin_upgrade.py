"""What release 0.1 of the plugins stored opens whole in this one. It runs before any other test installs them."""

import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lti_tool.api.moodle import PLUGINS
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE
from tests.moodle.quiz import Attempt, Quiz
from tests.moodle.site import CRON_SECONDS, wait_for

RELEASE = "a81223f"
BARE = {"answer[0]": ICE.references[0].text}
POINTS = {"point[0]": ICE.key_points[0].text, "pointweight[0]": "3", "point[1]": ICE.key_points[1].text}
HINT = ICE.key_points[1].hint


def released(plugin, folder):
    path = folder / f"{plugin}.zip"
    command = ["git", "archive", "--prefix=keymark/", f"--output={path}", f"{RELEASE}:deploy/moodle/{plugin}"]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    return path


def contents(questions):
    """The parts of an export that release 0.1 had."""
    paths = ("name/text", "questiontext/text", "answer/text", "keypoint", "keypoint/*", "needed", "holdunsure")
    return sorted(
        str([((part.text or "").strip(), part.attrib) for path in paths for part in each.findall(path)])
        for each in questions
    )


def test_questions_attempts_backups_and_exports_survive(site, install, course, teacher, student, tmp_path, request):
    if site.has_file("question/type/keymark/pix/icon.svg"):
        pytest.skip("Moodle cannot go back to an earlier release, so this needs a site that never had the plugins")
    install(released(plugin, tmp_path) for plugin in PLUGINS)
    quiz = Quiz.create(teacher, course, "With key points", "deferredfeedback")
    quiz.add_question("keymark", "Ice", ICE.question, BARE | POINTS | {"pointhint[1]": HINT})
    attempt = quiz.submit(student, HALF_RIGHT)
    bare = Quiz.create(teacher, course, "Bare", "deferredfeedback")
    bare.add_question("keymark", "Bare ice", ICE.question, BARE)
    exported = quiz.exported_questions()
    site.back_up(course, tmp_path / "course.mbz")

    request.getfixturevalue("_installed")

    expect(attempt.review().locator("li.missing")).to_contain_text(HINT)
    expect(quiz.open_question().get_by_label("Weight of point 1", exact=True)).to_have_value("3")
    quiz.regrade()
    assert quiz.grade(student) == 7.5
    assert contents(quiz.exported_questions()) == contents(exported)
    wait_for(lambda: bare.open_question().get_by_text("as last saved, is marked by").count(), 1, CRON_SECONDS)
    assert bare.submit(student, ALL_RIGHT).mark == 1

    other = site.add_course("Restored after the upgrade", teacher=teacher, student=student)
    site.restore(tmp_path / "course.mbz", other)
    restored = Quiz.find(teacher, other, quiz.name)
    expect(Attempt.last(restored, student).review().locator("li.missing")).to_contain_text(HINT)
    restored.regrade()
    assert restored.grade(student) == 7.5
    assert contents(restored.exported_questions()) == contents(exported)

    site.restore(tmp_path / "course.mbz", course)
    assert contents(quiz.exported_questions()) == contents(exported)  # Not twice: Moodle knew them for the same.

    quiz.import_questions(exported, tmp_path)
    assert contents(quiz.exported_questions()) == contents(exported * 2)
