"""Keymark questions in Moodle's own Quiz. Each quiz is out of 10, shared equally between its questions."""

import io
import itertools
import os
import shutil
import signal
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG
from tests.moodle.quiz import Attempt, Quiz
from tests.moodle.site import CRON_SECONDS, wait_for

pytestmark = pytest.mark.usefixtures("_installed")

FIELDS = {
    "answer[0]": ICE.references[0].text,
    "point[0]": ICE.key_points[0].text,
    "point[1]": ICE.key_points[1].text,
    "pointhint[1]": ICE.key_points[1].hint,
}
TWO_TRIES = {"hint[0][text]": "Think about the structure.", "penalty": "0.2"}
NUMBERS = itertools.count(1)
DOUBTFUL = ALL_RIGHT + " Also, ice is heavier than water."
IN_FRENCH = "La glace flotte parce qu'elle est moins dense que l'eau liquide, à cause de la structure de ses molécules."


@pytest.fixture
def new_quiz(teacher, course):
    def create(behaviour, fields=None, settings=None):
        quiz = Quiz.create(teacher, course, f"Quiz {next(NUMBERS):03}", behaviour, settings)
        quiz.add_question("keymark", "Ice", ICE.question, FIELDS | (fields or {}))
        return quiz

    return create


@pytest.fixture
def mexican_spanish(site):
    """A language pack that translates none of Moodle's own strings, so that its buttons keep their names."""
    data = os.environ.get("MOODLE_DATA_DIR") or pytest.skip("MOODLE_DATA_DIR does not name the site's data folder")
    pack = Path(data) / "lang" / "es_mx"
    pack.mkdir(parents=True)
    (pack / "langconfig.php").write_text("<?php $string['thislanguage'] = 'Spanish, for the tests';")
    site.purge_language_caches()
    yield pack.name
    shutil.rmtree(pack)
    site.purge_language_caches()


def calls_logged(tool_admin):
    return tool_admin.go("admin/api/calls").locator("tbody time").first.get_attribute("datetime")


def test_a_mixed_quiz_from_proposed_key_points_to_the_gradebook(teacher, course, student, tool_admin, picture):
    quiz = Quiz.create(teacher, course, "Water and ice", "interactive")
    quiz.begin_question("keymark", "Ice", ICE.question)
    teacher.fill({"answer[0]": ICE.references[0].text} | TWO_TRIES)
    teacher.press("Propose key points")
    for number, point in enumerate(ICE.key_points, 1):
        assert teacher.page.get_by_label(f"Key point {number}", exact=True).input_value() == point.text.rstrip(".")
    teacher.fill({"pointweight[0]": "3", "pointhint[1]": ICE.key_points[1].hint})
    picture(teacher.page.locator("#id_pointsheader"), "moodle-quiz-form")
    quiz.save_question()
    quiz.add_multiple_choice()

    student.page.set_viewport_size({"width": 1200, "height": 1400})  # Room for both questions.
    attempt = quiz.start(student)
    attempt.check(HALF_RIGHT)
    expect(attempt.question.locator(".text mark.covered").first).to_be_visible()
    expect(attempt.question.locator("li.missing mark.blank").first).to_have_css("border-bottom-style", "dashed")
    expect(attempt.question).to_contain_text(ICE.key_points[1].hint)
    assert "lattice" not in student.page.content()
    picture(student.page.locator("#responseform"), "moodle-quiz")
    student.page.add_style_tag(content=":root { --success: rgb(1, 2, 3); --bs-success: rgb(1, 2, 3); }")
    expect(attempt.question.locator("li.covered strong")).to_have_css("color", "rgb(1, 2, 3)")  # The theme's.
    attempt.press("Try again")
    attempt.check(ALL_RIGHT)
    expect(attempt.question.locator(".text.model")).to_contain_text("open lattice")
    attempt.choose_rightly()
    last_call = calls_logged(tool_admin)
    attempt.finish()

    assert quiz.grade(student) == 9  # The second try costs a fifth of the Keymark question's five.
    expect(attempt.review().locator("li.covered")).to_have_count(2)
    assert calls_logged(tool_admin) == last_call


def test_deferred_feedback_keeps_to_the_review_options(new_quiz, student):
    hidden = {f"rightanswer{when}": False for when in ("immediately", "open")}
    quiz = new_quiz("deferredfeedback", {"pointweight[0]": "3"}, hidden)
    attempt = quiz.start(student)
    attempt.type(HALF_RIGHT + " <script>alert(1)</script> 🧊")
    attempt.finish()
    expect(attempt.review().locator("li.missing mark.blank").first).to_be_visible()
    expect(attempt.question.locator(".text")).to_contain_text("<script>alert(1)</script> 🧊")
    assert "lattice" not in student.page.content()
    assert quiz.grade(student) == 7.5

    quiz.change({f"specificfeedback{when}": False for when in ("immediately", "open")})
    expect(attempt.review().locator(".keymark-feedback")).to_have_count(0)


def test_feedback_is_in_the_students_language_whoever_regrades(new_quiz, site, course, mexican_spanish):
    student = site.add_user("student")
    site.enrol(course, student, "student")
    student.go("user/editor.php", lang=mexican_spanish)
    quiz = new_quiz("deferredfeedback")
    attempt = quiz.start(student)
    expect(attempt.question).to_contain_text("Responde con tus propias palabras")
    attempt.type(HALF_RIGHT)
    attempt.finish()
    expect(attempt.review().locator("li.missing .point > strong")).to_have_text("Falta")

    quiz.edit_question({"pointweight[0]": "3"})
    quiz.regrade()  # The teacher works in English.
    assert quiz.grade(student) == 7.5
    expect(attempt.review().locator("li.missing .point > strong")).to_have_text("Falta")


def test_adaptive_mode_keeps_the_best_try(new_quiz, student):
    quiz = new_quiz("adaptive", {"penalty": "0.1"})
    attempt = quiz.start(student)
    attempt.check(HALF_RIGHT)
    expect(attempt.question.locator("li.missing")).to_have_count(1)
    attempt.check(ALL_RIGHT)
    attempt.check(WRONG)
    attempt.finish()
    assert quiz.grade(student) == 9


def test_an_outage_costs_no_try_and_no_mark_in_any_mode(teacher, course, student, tool):
    quizzes = {}
    for mode in ("deferredfeedback", "immediatefeedback", "interactive", "adaptive"):
        quizzes[mode] = Quiz.create(teacher, course, f"Outage in {mode}", mode)
        quizzes[mode].add_question("keymark", "Ice", ICE.question, FIELDS | TWO_TRIES)
    with tool.stopped():
        for mode, quiz in quizzes.items():
            attempt = quiz.start(student)
            if mode != "deferredfeedback":
                attempt.check(WRONG)
                expect(attempt.question).to_contain_text("No try was used")
                expect(attempt.question.locator("textarea")).to_have_value(WRONG)
            attempt.type(ALL_RIGHT)
            attempt.finish()
            expect(attempt.question).to_contain_text("Waiting to be marked")
            assert quiz.grade(student) is None
        expect(teacher.go("mod/quiz/view.php", id=quiz.id).get_by_text("answers to check: 1")).to_be_visible()

    wait_for(lambda: [quiz.grade(student) for quiz in quizzes.values()], [10] * 4, CRON_SECONDS)
    expect(attempt.review().locator("li.covered")).to_have_count(2)


def test_a_hung_keymark_times_out_and_the_next_check_is_the_first_try(new_quiz, student, tool):
    quiz = new_quiz("interactive", TWO_TRIES)
    attempt = quiz.start(student)
    tool.process.child.send_signal(signal.SIGSTOP)
    try:
        attempt.check(HALF_RIGHT)
    finally:
        tool.process.child.send_signal(signal.SIGCONT)
    expect(attempt.question).to_contain_text("Saved, not checked")
    attempt.check(ALL_RIGHT)
    attempt.finish()
    assert quiz.grade(student) == 10
    quiz.regrade()
    assert quiz.grade(student) == 10


def test_a_regrade_in_an_outage_keeps_the_mark_and_is_completed_later(new_quiz, student, tool):
    quiz = new_quiz("immediatefeedback")
    attempt = quiz.start(student)
    attempt.check(HALF_RIGHT)
    attempt.finish()
    quiz.edit_question({"pointweight[0]": "3"})
    with tool.stopped():
        quiz.regrade()
        assert quiz.grade(student) == 5
        expect(attempt.review().locator("li.covered")).to_have_count(1)
    wait_for(lambda: quiz.grade(student), 7.5, CRON_SECONDS)


def test_a_teachers_mark_survives_a_regrade_that_reopens_the_question(new_quiz, student):
    quiz = new_quiz("interactive", TWO_TRIES | {"needed": 1})
    attempt = quiz.start(student)
    attempt.check(HALF_RIGHT)
    attempt.finish()
    assert quiz.grade(student) == 10
    quiz.override(attempt, 1, 0.8)
    quiz.edit_question({"needed": 0})
    quiz.regrade()
    assert quiz.grade(student) == 8


def test_text_that_keymark_cannot_judge_waits_for_the_teacher(new_quiz, teacher, student, picture):
    quiz = new_quiz("interactive", TWO_TRIES)
    attempt = quiz.start(student)
    attempt.check("x" * 5001)
    expect(attempt.question.locator(".validationerror")).to_contain_text("5000")
    attempt.check(IN_FRENCH)
    expect(attempt.question).to_contain_text("no try was used")
    attempt.finish()
    assert quiz.grade(student) is None

    page = teacher.go("mod/quiz/report.php", id=quiz.id, mode="overview")
    teacher.press(page.get_by_role("link", name="Keymark answers to check: 1"))
    expect(page.get_by_role("row").filter(has_text=student.name)).to_contain_text("cannot mark that language")
    review_list = page.url
    quiz.override(attempt, 1, 0.5)
    assert quiz.grade(student) == 5
    page.goto(review_list)
    expect(page.get_by_text("No answer needs a look")).to_be_visible()
    student.page.goto(review_list)
    expect(student.page.locator("#region-main")).to_contain_text("do not currently have permissions")


def test_unsure_marks_are_listed_and_may_be_held(new_quiz, teacher, student):
    quiz = new_quiz("immediatefeedback")
    attempt = quiz.start(student)
    attempt.check(DOUBTFUL)
    expect(attempt.question).to_contain_text("The automatic marker is unsure")
    attempt.finish()
    assert quiz.grade(student) == 10
    expect(attempt.review(teacher)).to_contain_text("Please check this answer")
    page = teacher.go("mod/quiz/view.php", id=quiz.id)
    teacher.press(page.get_by_role("link", name="Keymark answers to check: 1"))
    expect(page.get_by_role("row").filter(has_text=student.name)).to_contain_text("1.00 / 1.00")

    quiz = new_quiz("immediatefeedback", {"holdunsure": True})
    attempt = quiz.start(student)
    attempt.check(DOUBTFUL)
    attempt.finish()
    assert quiz.grade(student) is None
    expect(attempt.review()).to_contain_text("A teacher will mark it")
    expect(attempt.question.locator(".keymark-feedback")).to_have_count(0)
    quiz.override(attempt, 1, 0.5)
    assert quiz.grade(student) == 5


def test_moodles_reports_and_preview_work(new_quiz, teacher, student):
    quiz = new_quiz("immediatecbm")
    quiz.add_multiple_choice()
    attempt = quiz.start(student)
    attempt.question.locator(".certaintychoices input[value='1']").check()
    attempt.check(HALF_RIGHT)
    attempt.finish()
    assert quiz.grade(student) == 2.5
    for mode, shown in {"responses": HALF_RIGHT, "statistics": "Ice", "grading": "Ice"}.items():
        page = teacher.go("mod/quiz/report.php", id=quiz.id, mode=mode, includeauto=1)
        expect(page.locator("#region-main")).to_contain_text(shown)
    expect(attempt.review(teacher).locator(".history")).to_contain_text(f"Submit: {HALF_RIGHT}")
    page = teacher.go("mod/quiz/reviewquestion.php", attempt=attempt.id, slot=1, step=0)
    expect(page.locator(".que.keymark textarea")).to_be_empty()

    page = teacher.go("mod/quiz/edit.php", cmid=quiz.id)
    page.goto(page.locator("li.slot a.preview").first.get_attribute("href"))
    teacher.press("Fill in correct responses")
    teacher.press("Submit and finish")
    expect(page.locator(".que.keymark li.covered")).to_have_count(2)


def test_a_privacy_export_holds_the_answer(new_quiz, site, course):
    registry = site.admin.go("admin/tool/dataprivacy/pluginregistry.php")
    assert "Answers are sent to your institution" in registry.content()
    switches = ("contactdataprotectionofficer", "automaticdataexportapproval")
    site.admin.go("admin/settings.php", section="privacysettings")
    site.admin.fill({f"s_tool_dataprivacy_{name}": True for name in switches})
    site.admin.press("Save changes")
    student = site.add_user("student")
    site.enrol(course, student, "student")
    attempt = new_quiz("immediatefeedback").start(student)
    attempt.check(HALF_RIGHT)
    attempt.finish()

    student.go("admin/tool/dataprivacy/createdatarequest.php", type=1)
    student.press("Save changes")
    link = student.page.locator("a[href*='tool_dataprivacy/export']")
    wait_for(lambda: student.go("admin/tool/dataprivacy/mydatarequests.php") and link.count(), 1, CRON_SECONDS)
    with zipfile.ZipFile(io.BytesIO(student.page.request.get(link.get_attribute("href")).body())) as export:
        assert any(HALF_RIGHT.encode() in export.read(name) for name in export.namelist() if "steps" in name)


def test_backup_and_restore_keep_questions_marks_and_feedback(site, teacher, student):
    course = site.add_course("To be restored", teacher=teacher, student=student)
    quiz = Quiz.create(teacher, course, "Restored", "immediatefeedback")
    quiz.add_question("keymark", "Ice", ICE.question, FIELDS | {"pointweight[0]": "3"})
    attempt = quiz.start(student)
    attempt.check(HALF_RIGHT)
    attempt.finish()
    quiz.duplicate()
    assert len(quiz.exported_questions()) == 1  # Restoring into the same course found the question it already had.

    restored = Quiz.find(teacher, site.copy_course(course, user_data=True), "Restored")
    assert restored.grade(student) == 7.5
    expect(Attempt.last(restored, student).review().locator("li.missing")).to_contain_text(ICE.key_points[1].hint)
    restored.regrade()
    assert restored.grade(student) == 7.5
    again = restored.start(student)
    again.check(ALL_RIGHT)
    again.finish()
    assert (restored.grade(student), quiz.grade(student)) == (10, 7.5)


def test_moodle_xml_round_trips(site, teacher, tmp_path):
    first, second = (site.add_course(name, teacher=teacher) for name in ("Exports", "Imports"))
    quiz = Quiz.create(teacher, first, "Source", "deferredfeedback")
    awkward = {"pointweight[0]": "0.5", "pointhint[0]": 'a < b & "é" 🧊', "needed": 1, "holdunsure": True}
    quiz.add_question("keymark", "Ice", ICE.question, FIELDS | TWO_TRIES | awkward)
    (exported,) = quiz.exported_questions()
    point = exported.find("keypoint")
    assert (point.get("weight"), point.findtext("hint")) == ("0.5", awkward["pointhint[0]"])

    target = Quiz.create(teacher, second, "Target", "deferredfeedback")
    target.import_questions([exported], tmp_path)
    assert [ElementTree.tostring(each) for each in target.exported_questions()] == [ElementTree.tostring(exported)]


def test_the_form_explains_a_bad_rubric_and_keeps_what_was_typed(teacher, course):
    quiz = Quiz.create(teacher, course, "Bad rubric", "deferredfeedback")
    quiz.begin_question("keymark", "Ice", ICE.question)
    teacher.press("Propose key points")
    expect(teacher.page.locator("#region-main")).to_contain_text("Give at least one model answer")
    teacher.fill({"point[0]": "A point.", "pointweight[0]": "-1", "needed": 2})
    teacher.press("Blanks for more key points")
    teacher.press(teacher.page.locator("#id_submitbutton"))
    for message in ("Give at least one model answer", "A weight must be", "More key points are needed"):
        expect(teacher.page.locator("#region-main")).to_contain_text(message)
    expect(teacher.page.get_by_label("Key point 1", exact=True)).to_have_value("A point.")
    expect(teacher.page.get_by_label("Key point 4", exact=True)).to_be_visible()
    teacher.fill({f"point[{row}]": "x" * 5000 for row in range(4)})
    teacher.press(teacher.page.locator("#id_submitbutton"))
    expect(teacher.page.locator("#region-main")).to_contain_text("Together these can have at most")
