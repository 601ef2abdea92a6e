"""The teacher's rules, the reading of model answers, and marked examples, in Moodle's own Quiz."""

import itertools
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import grader
from lti_tool.authoring.importers import read_bank
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG
from tests.moodle.quiz import Quiz
from tests.moodle.site import CRON_SECONDS, wait_for

pytestmark = pytest.mark.usefixtures("_installed")

NUMBERS = itertools.count(1)
DENSITY, LATTICE = (point.text for point in ICE.key_points)
POINTS = {"answer[0]": ICE.references[0].text, "point[0]": DENSITY, "point[1]": LATTICE}
READING = "Model answer 1, as last saved, is marked by"


@pytest.fixture
def new_quiz(teacher, course):
    def create(fields, text=ICE.question, behaviour="deferredfeedback", course=course):
        quiz = Quiz.create(teacher, course, f"Rubric {next(NUMBERS):03}", behaviour)
        quiz.add_question("keymark", "Question", text, fields)
        return quiz

    return create


def preview(quiz, *answers):
    """The marks, out of 1, in Moodle's preview of the question. It is much quicker than an attempt."""
    teacher = quiz.teacher
    address = teacher.go("mod/quiz/edit.php", cmid=quiz.id).locator("li.slot a.preview").first.get_attribute("href")
    marks = []
    for answer in answers:
        teacher.page.goto(f"{address}&marks=2")  # The quiz would hide them until it is finished.
        teacher.page.locator(".que.keymark textarea").fill(answer)
        teacher.press("Submit and finish")
        marks.append(float(teacher.page.locator(".que .info .grade").inner_text().split()[1]))
    return marks


def test_each_rule_changes_the_mark(new_quiz):
    backwards = f"{LATTICE} {DENSITY}"
    quiz = new_quiz(POINTS)
    assert preview(quiz, HALF_RIGHT, backwards) == [0.5, 1]
    quiz.edit_question({"allornothing": True})
    assert preview(quiz, HALF_RIGHT, ALL_RIGHT) == [0, 1]
    quiz.edit_question({"allornothing": False, "inorder": True})
    assert preview(quiz, backwards, ALL_RIGHT) == [0, 1]

    quiz.edit_question({"inorder": False, "pointexact[1]": "lattice", "pointrejected[0]": "Ice holds trapped air."})
    misspelt, hedged = ALL_RIGHT.replace("lattice", "latice"), f"{ALL_RIGHT} Ice holds trapped air."
    assert [mark < 1 for mark in preview(quiz, ALL_RIGHT, misspelt, hedged)] == [False, True, True]


def test_a_point_that_is_nearly_made_says_so_and_earns_half(new_quiz, student):
    point = "Velocity is speed in a given direction."
    quiz = new_quiz({"answer[0]": point, "point[0]": point}, "What is velocity?")
    attempt = quiz.submit(student, "How fast something moves.")
    assert attempt.mark == 0.5
    expect(attempt.question.locator("li.partly")).to_contain_text("Nearly")

    quiz.edit_question({"pointallornothing[0]": True})
    quiz.regrade()
    assert attempt.mark == 0


def test_rules_come_back_in_the_form_and_through_xml(site, new_quiz, teacher, tmp_path):
    rules = {
        "point[0]": "Ice has a density of 917 kg/m3.",
        "pointwordings[0]": "It is 0.917 g/cm3.\nA litre weighs 917 g.",
        "pointrejected[0]": 'Ice is < "air" & café',
        "pointexact[1]": "lattice",
        "pointkeyterms[1]": "hydrogen bonds\nopen",
        "pointtolerance[0]": "0",
        "pointunitsrequired[0]": True,
        "pointallornothing[1]": True,
        "pointgroup[0]": "1",
        "pointgroup[1]": "1",
        "groupneeded[1]": "2",
        "inorder": True,
        "allornothing": True,
    }
    quiz = new_quiz(POINTS | rules, course=site.add_course("Rules", teacher=teacher))
    page = quiz.open_question()
    teacher.settle()
    for name, value in rules.items():
        field = page.locator(f"[name='{name}']").last
        expect(field).to_be_visible()
        assert (field.is_checked() if value is True else field.input_value()) == value
    expect(page.locator("[name='pointexact[0]']")).to_be_hidden()
    quiz.save_question()
    quiz.duplicate()

    (exported,) = quiz.exported_questions()
    quiz.import_questions([exported], tmp_path)
    assert [ElementTree.tostring(each).strip() for each in quiz.exported_questions()] == [
        ElementTree.tostring(exported).strip()
    ] * 2

    bank = ElementTree.Element("quiz")
    bank.append(exported)
    rubric = read_bank("bank.xml", ElementTree.tostring(bank)).items[0].rubric
    first, second = rubric["key_points"]
    assert (rubric["ordered"], rubric["all_or_nothing"], rubric["groups"]) == (True, True, [{"id": "1", "needed": 2}])
    assert (first["tolerance"], first["units_required"], first["rejected"]) == (0, True, [rules["pointrejected[0]"]])
    assert (second["key_terms"], second["exact"]) == (["hydrogen bonds", "open"], ["lattice"])


def test_the_form_explains_bad_rules(teacher, course):
    quiz = Quiz.create(teacher, course, "Bad rules", "deferredfeedback")
    quiz.begin_question("keymark", "Ice", ICE.question)
    bad = {"pointkeyterms[0]": "<b>mass", "pointexact[0]": "x" * 101, "pointtolerance[1]": "a bit", "pointgroup[1]": 1}
    teacher.fill(POINTS | bad | {"groupneeded[1]": 2})
    teacher.press(teacher.page.locator("#id_submitbutton"))
    teacher.settle()
    for message in ('"<b>mass" is not in', "at most 100 characters", "A tolerance must be", "More key points are"):
        expect(teacher.page.locator(".invalid-feedback", has_text=message)).to_be_visible()


def test_a_mark_scheme_is_proposed_with_its_rules(teacher, course):
    quiz = Quiz.create(teacher, course, "Proposed", "deferredfeedback")
    quiz.begin_question("keymark", "Gases", "Name two noble gases.")
    teacher.fill({"answer[0]": "Any two of: helium, neon, argon. Do not accept nitrogen. See the week 4 slides."})
    teacher.press("Propose key points")
    expect(teacher.page.locator("[name=needed]")).to_have_value("2")
    expect(teacher.page.locator("#fitem_id_remarks p", has_text="slides")).to_contain_text("Set aside")
    rejected = teacher.page.locator("textarea[name^=pointrejected]:visible")
    expect(rejected).to_have_value("nitrogen")
    quiz.save_question()
    assert preview(quiz, "Argon and helium.", "Neon.") == [1, 0.5]

    quiz.begin_question("keymark", "Gases and ice", "Name two noble gases.")
    teacher.fill({"answer[0]": "Any two of: helium, neon, argon.", "point[0]": DENSITY})
    teacher.press("Propose key points")
    shown = ["needed", "groupneeded[1]", "point[0]", "pointgroup[0]", "pointgroup[3]"]
    assert [teacher.page.locator(f"[name='{name}']").input_value() for name in shown] == ["0", "2", DENSITY, "", "1"]
    quiz.save_question()


def test_model_answers_are_read_once_even_if_keymark_was_away(new_quiz, teacher, tool, tool_admin):
    def readings():
        """Among the latest calls, newest first: the page holds no more."""
        return tool_admin.go("admin/api/calls").get_by_role("row").filter(has_text="key-points").all_inner_texts()

    with tool.stopped():
        quiz = new_quiz({"answer[0]": ICE.references[0].text})
        expect(teacher.page.locator(".alert", has_text="will be read when Keymark is back")).to_be_visible()
    wait_for(lambda: quiz.open_question().get_by_text(READING).count(), 1, CRON_SECONDS)
    expect(teacher.page.locator("#fitem_id_readas0")).to_contain_text("less dense than liquid water")

    before = readings()
    quiz.edit_question({"name": "Renamed"})
    assert preview(quiz, HALF_RIGHT) == [0.5]
    assert (now := readings()) == before[: len(now)]
    quiz.edit_question({"answer[0]": DENSITY})
    assert readings()[1] == before[0]
    assert preview(quiz, HALF_RIGHT) == [1]


def test_a_stated_language_mends_a_short_question_and_travels_with_it(site, new_quiz, teacher, student, tmp_path):
    answer, unsure = "Es la sal de mesa que usamos para cocinar.", "Keymark is unsure of this reading"
    course = site.add_course("Química", teacher=teacher, student=student)
    quiz = new_quiz({"answer[0]": "La sal de mesa"}, "NaCl", course=course)
    quiz.submit(student, answer)
    assert quiz.grade(student) is None  # The question was taken for English.
    page = quiz.open_question()
    expect(page.locator("#fitem_id_readas0")).to_contain_text(unsure)
    offered = page.locator("[name=language] option").evaluate_all("options => options.map(each => each.value)")
    assert sorted(offered) == ["", *sorted(grader.LANGUAGES)]

    quiz.edit_question({"language": "es"})
    wait_for(lambda: quiz.open_question().get_by_text(READING).count(), 1, CRON_SECONDS)  # A second model has to load.
    expect(page.get_by_text(unsure)).to_have_count(0)
    teacher.press("Propose key points")
    expect(page.locator("[name='point[0]']")).to_have_value("La sal de mesa")
    expect(page.get_by_text(unsure)).to_have_count(0)
    quiz.edit_question({"name": "A later version"})
    quiz.regrade()
    assert quiz.grade(student) == 10

    quiz.duplicate()
    (exported,) = quiz.exported_questions()
    quiz.import_questions([exported], tmp_path)
    copied = Quiz.find(teacher, site.copy_course(course, user_data=False), quiz.name)
    assert [each.findtext("language") for each in copied.exported_questions()] == ["es", "es"]
    assert preview(copied, answer) == [1]


def test_a_teachers_mark_teaches_until_it_is_withdrawn(site, new_quiz, course, teacher, student):
    unusual = "The frozen stuff is puffier, cage-like."
    quiz = new_quiz(POINTS)
    attempt = quiz.submit(student, unusual)
    untaught = attempt.mark
    assert untaught < 1

    marker = site.add_user("marker")
    site.enrol(course, marker, "marker")
    page = marker.go("mod/quiz/comment.php", attempt=attempt.id, slot=1)
    expect(page.locator("input[name$='-mark']")).to_be_visible()
    expect(page.get_by_text("Similar answers earn")).to_have_count(0)  # They may not edit the question.

    quiz.teach(attempt, "1.0")
    assert attempt.mark == untaught
    quiz.edit_question({"name": "A later version"})
    quiz.regrade()
    assert preview(quiz, unusual, WRONG) == [1, 0]
    page = teacher.go("mod/quiz/report.php", id=quiz.id, mode="overview")
    teacher.press(page.get_by_role("link", name="Marked answers that Keymark learns from: 1"))
    expect(page.get_by_role("row").filter(has_text=unusual)).to_contain_text("100%")

    quiz.teach(attempt, "")
    assert preview(quiz, unusual) == [untaught]
