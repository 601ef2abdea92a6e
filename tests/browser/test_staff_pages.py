"""Staff's and students' pages in Chromium, with real workers. axe-core checks each page in each state it reaches."""

import os
import re
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import grader
from lti_tool.demo.messages import login_fields
from lti_tool.grading import recounts, remarks
from lti_tool.server import Server
from lti_tool.settings import Settings
from lti_tool.tables.base import now
from lti_tool.tables.courses import Link
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt, Progress, QuestionVersion, Quiz
from tests.authoring.test_importers import GIFT
from tests.browser.conftest import new_page  # noqa: F401
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, Campus
from tests.classroom import PARAPHRASE, Classroom
from tests.lms import running_lms
from tests.services import eventually

WCAG_22_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}


@pytest.fixture(scope="module")
def running(tmp_path_factory, trained_grader):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grader.Grader, "load", lambda *_, **__: trained_grader)
        with Server(Settings(data_dir=tmp_path_factory.mktemp("keymark")), port=0) as server:
            yield server


@pytest.fixture
def campus(running):
    """The workers are real, so waiting takes the place of doing their jobs."""
    with running_lms() as lms:
        campus = Campus(running.runtime, lms)
        campus.mark = lambda: eventually(lambda: not campus.rows(Attempt, state="pending"))
        campus.deliver = lambda: None
        yield campus


@pytest.fixture
def visit(campus, new_page):  # noqa: F811
    """The tool in a window of its own, so that axe-core sees its page and not the LMS's."""

    def open_tool(user, activity, **options):
        page = new_page("about:blank", viewport={"width": 1200, "height": 900}, **options)
        page.goto(f"{campus.tool.login_url}?{urlencode(login_fields(campus.lms, campus.launch(user, activity)))}")
        page.wait_for_url("**/s/**")
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    return open_tool


def accessible(page, name):
    """With SCREENSHOTS set to a folder, it also saves the page there, wide and narrow."""
    found = Axe().run(page, options=WCAG_22_AA).response["violations"]
    assert not [(each["id"], [node["html"] for node in each["nodes"]]) for each in found], name
    for width in (320, 1200):
        page.set_viewport_size({"width": width, "height": 900})
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("link", name=name).first.click()


def keys(page, typed):
    expect(page.get_by_role("form", name="Mark these answers")).to_be_focused()
    page.keyboard.type(typed)


def upload(page, name, text):
    page.get_by_label("File", exact=True).set_input_files({"name": name, "mimeType": "", "buffer": text.encode()})


@pytest.fixture
def by_sentence(trained_grader, monkeypatch):
    """A reader that makes each sentence a point and is never sure, so that no test depends on the real one."""

    def rubric(place, text):
        found = enumerate(re.finditer(r"\S.*?\.(?!\d)", text))
        parts = [grader.Part(start=m.start(), end=m.end(), role="point", text=m[0], point=n) for n, m in found]
        return grader.Rubric(key_points=[{"text": p.text} for p in parts], parts=parts, reference=place, unsure=True)

    def read(question):
        asked = grader.Question.model_validate(question)
        derived = asked.derived if asked.rubrics else [rubric(n, each.text) for n, each in enumerate(asked.references)]
        return asked.model_copy(update={"derived": derived})

    monkeypatch.setattr(trained_grader, "read", read)


@pytest.mark.usefixtures("by_sentence")
def test_from_a_pasted_model_answer_to_a_right_rubric(campus, visit):
    page = visit(campus.teacher, None)
    page.get_by_label("Title").fill("Kidneys")
    page.get_by_label("Question", exact=True).fill("What do the kidneys do when ADH rise?")
    texts = ["They reabsorb more water.", "Urine gets more concentrated.", "Blood pressure falls.", "Week 4 slides."]
    page.get_by_label("Model answer", exact=True).fill(" ".join(texts))
    expect(page.get_by_text("unsure how to read this model answer")).to_be_visible()
    accessible(page, "reading-unsure")
    press(page.get_by_role("group", name=texts[1]), "Another wording")
    press(page.get_by_role("group", name=texts[2]), "Rejected")
    aside = page.get_by_role("group", name=texts[3]).get_by_role("button", name="Set aside")
    aside.press("Enter")
    expect(page.locator(".parts [aria-pressed=true]")).to_have_text(
        ["Point", "Another wording", "Rejected", "Set aside"]
    )
    expect(aside).to_be_focused()
    expect(page.locator(".ways mark.set-aside")).to_contain_text(texts[3])
    accessible(page, "reading")
    press(page.get_by_role("group", name=texts[0]), "Set aside")
    press(page.get_by_role("group", name=texts[1]), "Set aside")
    expect(page.get_by_text("A model answer needs a point")).to_be_visible()
    press(page.get_by_role("group", name=texts[0]), "Another wording")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/quizzes/new", lose_the_reply, times=1)
    page.get_by_label("Question", exact=True).fill("What do the kidneys do when ADH rises?")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    press(page, "Save")
    expect(page.get_by_text("Saved. That was already done")).to_be_visible()
    [rubric] = campus.rows(QuestionVersion)[-1].spec.rubrics
    assert rubric.key_points == [grader.KeyPoint(text=texts[1], wordings=texts[:1], rejected=texts[2:3])]
    assert len(campus.rows(Quiz, title="Kidneys")) == 1
    go(page, "Edit")
    expect(page.locator(".parts [aria-pressed=true]")).to_have_text(
        ["Another wording", "Point", "Rejected", "Set aside"]
    )
    press(page, "Read it again")
    expect(page.locator(".parts [aria-pressed=true]")).to_have_text(["Point"] * 4)
    press(page, "Save")
    page.wait_for_url("**/choose/**")
    page.go_back()
    expect(page.get_by_role("button", name="Add to course")).to_be_visible()


def test_a_named_group_a_removed_question_and_warnings_that_outlast_the_progress_bar(campus, visit, monkeypatch):
    points = [{"text": text, "group": "reasons"} for text in ("It is less dense.", "Ice floats.")]
    choice = grader.Question(question=ICE.question, key_points=points, groups=[{"id": "reasons", "needed": 1}])
    room = Classroom(campus, [choice, ICE])
    room.student(WRONG), room.student(WRONG)
    room.save(questions=room.draft()["questions"][:1])
    page = visit(campus.teacher, room.activity)
    go(page, "Questions")
    press(page, "Add a key point")
    page.keyboard.type("It has an open lattice.")
    page.get_by_role("combobox", name="Group").last.select_option("reasons")
    page.get_by_text("Removed questions").click()
    press(page, "Bring back")
    expect(page.get_by_role("button", name="Bring back")).to_be_hidden()

    step, held = recounts.step, [True]
    monkeypatch.setattr(recounts, "step", lambda *call: not held and step(*call))
    press(page, "Save")
    expect(page.get_by_role("progressbar")).to_be_visible()
    held.clear()
    expect(page.get_by_role("progressbar")).to_be_hidden()
    expect(page.get_by_text("only repeats the question")).to_be_visible()
    first, second = room.draft()["questions"]
    assert [point["group"] for point in first["rubric"]["key_points"]] == ["reasons"] * 3
    assert second["id"] == room.quiz.questions[1].id


@pytest.mark.usefixtures("by_sentence")
def test_writing_a_question(campus, visit):
    room = Classroom(campus)
    page = visit(campus.teacher, room.activity, timezone_id="Asia/Tokyo")
    go(page, "Questions")
    press(page, "Add a question")
    card = page.locator(".question-card").last
    card.get_by_label("Question", exact=True).fill("Give **two** facts about a falling stone.")
    card.get_by_label("Model answer", exact=True).fill("It accelerates at 9.8 m/s². Gravity pulls it. Drag slows it.")
    expect(card.locator(".ways li")).to_have_count(3)
    expect(card.locator(".ways mark.term").first).to_be_visible()
    press(card, "Edit the key points")
    point = card.locator(".point-row").first
    point.get_by_label("Hint").fill("How fast?")
    point.get_by_label("Weight").fill("2")
    point.get_by_text("Other wordings and rules").click()
    point.get_by_label("Other accepted wordings").fill("It gains 9.8 m/s each second.")
    point.get_by_label("Tolerance").fill("0.3")
    point.get_by_label("Rejected statements").fill("It falls at a steady speed.\nIt floats.")
    point.get_by_label("Exact terms").fill("9.8")
    point.get_by_label("Key terms").fill("accelerates")
    point.get_by_label("Units required").check()
    point.get_by_label("No half marks").check()
    card.get_by_text("Order and part marks").click()
    card.get_by_label("Full marks or none").check()
    press(card, "Move down key point 1")
    for group in card.get_by_role("combobox", name="Group").all():
        group.select_option("A")
    card.get_by_label("Points needed from group A").fill("4")
    card.get_by_text("Known misconceptions").click()
    press(card, "Add a misconception")
    card.get_by_label("Misconception 1").fill("Heavy things fall faster.")
    card.get_by_label("Its feedback").fill("Think of the Moon.")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Question 2: group 'A' needs 4 key points but has 3")
    card.get_by_label("Points needed from group A").fill("2")

    card.get_by_text("Try an answer").click()
    card.get_by_label("Trial answer").fill("Gravity pulls it. Heavy things fall faster.")
    press(card, "See what a student would")
    trial = card.locator(".trial-result .outcome").first
    expect(trial).to_contain_text("Think of the Moon.")
    expect(trial).to_contain_text("Hint: How fast?")
    expect(trial.locator("mark.blank").first).to_be_visible()
    expect(card.locator(".trial-result .prompt strong")).to_have_text("two")

    page.locator(".question-card").first.get_by_label("Model answer", exact=True).fill(HALF_RIGHT)
    page.get_by_text("Dates, scoring").click()
    page.get_by_label("Which try counts").select_option("last")
    page.get_by_label("Closes").fill("2999-06-01T09:00")
    accessible(page, "editor")
    press(page, "Save")
    expect(page.get_by_text("would not earn full marks")).to_be_visible()
    accessible(page, "saved")

    [quiz], rubric = campus.rows(Quiz, id=room.quiz.id), campus.rows(QuestionVersion)[-1].spec
    assert (quiz.counts, quiz.closes_at.isoformat()) == ("last", "2999-06-01T00:00:00+00:00")
    assert rubric.key_points[1] == grader.KeyPoint(
        text="It accelerates at 9.8 m/s².",
        weight=2,
        hint="How fast?",
        group="A",
        wordings=["It gains 9.8 m/s each second."],
        tolerance=0.3,
        rejected=["It falls at a steady speed.", "It floats."],
        exact=["9.8"],
        key_terms=["accelerates"],
        units_required=True,
        all_or_nothing=True,
    )
    assert (rubric.ordered, rubric.all_or_nothing) == (False, True)
    assert rubric.groups == [grader.Group(id="A", needed=2)]
    versions = len(campus.rows(QuestionVersion))
    go(page, "Questions")
    expect(page.get_by_text("Version 2")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert len(campus.rows(QuestionVersion)) == versions


def test_a_student_keeps_a_draft_sees_what_improved_and_follows_a_request(campus, visit):
    room, user = Classroom(campus), campus.add_student()
    page = visit(user, room.activity)
    accessible(page, "quiz")
    page.context.set_offline(True)
    page.get_by_label("Your answer").fill(WRONG)
    press(page, "Check")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.route("**/draft", lambda route: route.abort())
    page.context.set_offline(False)
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value(WRONG)
    page.unroute("**/draft")
    page.evaluate("window.dispatchEvent(new Event('online'))")
    expect(page.get_by_text("Draft saved")).to_be_visible()
    assert WRONG in campus.open(user, room.activity).get("/quiz").text  # As on another device.

    press(page, "Check")
    expect(page.get_by_role("status")).to_contain_text("Missing")
    press(page, "Try again")
    expect(page.get_by_role("alert")).to_contain_text("did not use a try")
    page.get_by_label("Improve your answer").fill(HALF_RIGHT)
    press(page, "Try again")
    expect(page.get_by_role("status")).to_contain_text("Up 0.5 on try 1, with 1 key point newly covered")
    expect(page.get_by_role("status")).to_contain_text("[hidden term]")
    page.get_by_text("Earlier tries (1)").click()
    expect(page.locator(".earlier")).to_contain_text(WRONG)
    page.get_by_text("Ask for a person to check").click()
    page.get_by_label("What should they look at?").fill("Is that not enough?")
    accessible(page, "feedback")
    press(page, "Send the request")
    expect(page.get_by_role("status")).to_contain_text("Their reply will appear here")

    teacher = visit(campus.teacher, room.activity)
    go(teacher, "Review (1)")
    expect(teacher.get_by_text("Is that not enough?")).to_be_visible()
    keys(teacher, "m0.75")
    teacher.keyboard.press("Escape")
    teacher.keyboard.type("cSay why, too.\n")
    expect(teacher.get_by_text("Saved 1 answer")).to_be_visible()
    page.reload()
    expect(page.locator(".outcome")).to_contain_text("gave it 0.75 of 1 mark. Say why, too.")
    page.get_by_text("Show the model answer").click()
    press(page, "End my tries and show it")
    expect(page.locator(".text.model")).to_be_visible()
    accessible(page, "model-answer")


def test_reviewing_teaching_regrading_and_releasing(campus, visit, trained_grader, monkeypatch):
    monkeypatch.setattr(remarks, "QUEUED_AFTER", timedelta(hours=1))  # So that the queue holds still.
    room, grade = Classroom(campus, mode="assessed"), trained_grader.grade_many
    texts = [PARAPHRASE, HALF_RIGHT, HALF_RIGHT, "Ice is less dense than water.", ALL_RIGHT]
    with pytest.MonkeyPatch.context() as patch:
        unsure = {"needs_review": True}
        patch.setattr(
            trained_grader, "grade_many", lambda *call: [each.model_copy(update=unsure) for each in grade(*call)]
        )
        students = [room.student(text, name=f"Student {number}") for number, text in enumerate(texts)]
    twin = room.student(PARAPHRASE, name="Twin")
    page = visit(campus.teacher, room.activity)
    accessible(page, "results")
    page.goto(page.url.replace("/teach", f"/answers?shown={students[0].attempts[0].id}"))
    keys(page, "a\n")
    expect(page.get_by_text("3 like answers")).to_be_visible()
    expect(page.get_by_text("Keymark learns from it")).to_be_visible()
    keys(page, "22")
    expect(page.locator("output")).to_have_text("0.75")
    keys(page, "22t")
    expect(page.locator("output")).to_have_text("1")
    page.get_by_text("What the first student saw").click()
    page.get_by_text("Why: the alignment heat map").click()
    expect(page.locator(".heat").first.get_by_role("columnheader", name="dense")).to_be_visible()
    page.locator(".answer input").last.uncheck()
    accessible(page, "review")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved 2 answers")).to_be_visible()
    eventually(lambda: [student.grade for student in students] == [100, 100, 100, None, None])

    go(page, "Results")
    press(page, "Release held scores")
    eventually(lambda: [student.grade for student in students[3:]] == [50, 100])
    go(page, "Questions")
    go(page, "Regrade")
    waiting = room.student()
    waiting.tab.post(f"/questions/{room.question.id}/draft", text="")
    with campus.runtime.transaction() as db:  # An answer that stays pending holds the regrade at its start.
        held = Attempt(version_id=room.question.current.id, number=1, text=WRONG, due_at=now() + timedelta(hours=1))
        held.progress_id = campus.rows(Progress, person_id=waiting.id)[0].id
        db.add(held)
    press(page, "Preview a regrade")
    expect(page.get_by_role("progressbar")).to_be_visible()
    accessible(page, "regrading")
    room.teacher.post(f"/students/{waiting.id}/reset", question="all")
    expect(page.get_by_role("row").filter(has_text="Twin")).to_contain_text(PARAPHRASE)
    accessible(page, "regrade")
    press(page, "Apply the regrade")
    expect(page.get_by_text("The regrade was applied")).to_be_visible()
    assert twin.attempts[0].score == 1
    assert [student.attempts[0].mark for student in students[:3]] == [1, 1, 1]
    go(page, "Results")
    press(page, "Close and release feedback")
    expect(page.get_by_text("feedback released")).to_be_visible()
    assert "lattice" in students[3].page


def test_a_mark_reaches_the_class_and_suggests_mends(campus, visit, monkeypatch):
    for wait in ("QUEUED_AFTER", "OTHERS_AFTER"):
        monkeypatch.setattr(remarks, wait, timedelta(seconds=0.2))
    room = Classroom(campus)
    students = [
        room.student(text) for text in [PARAPHRASE] * 2 + [HALF_RIGHT] * 2 + ["Ice has air trapped inside."] * 3
    ]
    page = visit(campus.teacher, room.activity)
    answers = page.url.replace("/teach", "/answers?shown=")
    for student, typed in [(students[0], "1\n"), (students[2], "n\n")]:
        page.goto(f"{answers}{student.attempts[0].id}")
        keys(page, typed)
        expect(page.get_by_text("Keymark learns from it")).to_be_visible()
    eventually(lambda: students[1].grade == 50 and students[3].attempts[0].proposal)
    go(page, "Learning")
    accessible(page, "learning")
    go(page, "Q1")
    accessible(page, "lessons")
    press(page, "Lower those ticked")
    eventually(lambda: students[3].grade == 0)
    press(page.locator("form", has_text="Accept it as a wording?"), "Preview this mend")
    expect(page.get_by_text("What would change")).to_be_visible()
    accessible(page, "mend")
    press(page, "Save the mend and regrade")
    expect(page.get_by_text("The regrade was applied")).to_be_visible()


def test_seeing_the_class_and_helping_one_student(campus, visit):
    room = Classroom(campus, tries=2)
    stuck = room.student(WRONG, "Ice is denser than liquid water.", name="Stuck")
    room.student(WRONG, ALL_RIGHT), room.student(name="Absent")
    room.save(closes_at=(now() - timedelta(hours=1)).isoformat())
    page = visit(campus.teacher, room.activity)
    go(page, "Class")
    expect(page.get_by_role("row").filter(has_text="less dense")).to_contain_text("0 of 2 missed, 1 contradicted")
    expect(page.get_by_role("row").filter(has_text="2 students")).to_contain_text("0% to 50%")
    expect(page.locator(".histogram li")).to_contain_text(["under 10%: 1", "Full marks: 1"])
    accessible(page, "class-overview")
    go(page, "Q1")
    expect(page.locator(".wrong li")).to_contain_text(f"2 answers {WRONG}")
    accessible(page, "class")
    go(page, WRONG)
    expect(page.get_by_text("2 like answers")).to_be_visible()
    go(page, "Results")
    go(page, "Class")
    go(page, "see who")
    expect(page.get_by_role("rowheader")).to_have_text(["Absent"])
    with page.expect_download() as download:
        go(page, "Download every answer")
    assert "denser than" in Path(download.value.path()).read_text()

    go(page, "Results")
    go(page, "Stuck")
    page.get_by_text("More time, more tries").click()
    page.get_by_label("Open until").fill("2999-01-01T12:00")
    press(page, "Give more time")
    page.get_by_text("More time, more tries").click()
    assert not stuck.can_answer()
    # The reply is lost, so the teacher presses again. A 204 leaves the page as it was.
    page.route("**/tries", lambda route: (route.fetch(max_redirects=0), route.fulfill(status=204)), times=1)
    with page.expect_response("**/tries"):
        page.get_by_role("button", name="Give more tries").click(no_wait_after=True)
    press(page, "Give more tries")
    expect(page.get_by_text("That was already done")).to_be_visible()
    expect(page.get_by_text("1 try left")).to_be_visible()
    assert stuck.can_answer()
    for summary in ("More time, more tries", "What the student sees", "Set the question's mark"):
        page.get_by_text(summary).click()
    accessible(page, "student")
    press(page, "Reset")
    expect(page.get_by_text("Not answered.")).to_be_visible()


def test_a_tutor_works_across_the_course(campus, visit):
    first, second = (Classroom(campus, title=title) for title in ("Week 1", "Week 2, on water and its odd properties"))
    ada, bo = first.student(HALF_RIGHT, name="Ada").ask(), first.student(WRONG, name="Bo").ask()
    campus.course.groups = {"7": [campus.teacher.id, ada.user.id]}
    ada.move_to(second).answer(HALF_RIGHT).ask()
    page = visit(campus.teacher, first.activity)
    press(page, "Keep to my groups")
    page.locator(".switcher summary").click()
    accessible(page, "choosing-a-quiz")
    go(page, "All quizzes")
    expect(page.get_by_role("rowheader")).to_have_text(["Ada"])
    accessible(page, "course-results")
    go(page, "Ada")
    expect(page.get_by_role("heading", name="Progress over the term")).to_be_visible()
    accessible(page, "term")
    go(page, "Class")
    accessible(page, "course-class")

    go(page, "Review (2)")
    keys(page, "cName the bonds.\n")
    expect(page.get_by_role("heading", name=second.quiz.title)).to_be_visible()
    keys(page, "a")
    expect(page.locator("output")).to_have_text("1")
    page.keyboard.press("r")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Comment for the student")).to_have_value("Name the bonds.")
    accessible(page, "course-review")
    page.keyboard.press("Escape")
    keys(page, "\n")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert [each.attempts[0].staff_comment for each in (ada, bo)] == ["Name the bonds.", ""]

    go(page, "Questions")
    page.get_by_role("searchbox").fill("odd ice")
    press(page, "Search")
    page.get_by_label(ICE.question).check()
    accessible(page, "bank")
    press(page, "Add copies to the quiz")
    expect(page.get_by_label("Title")).to_have_value("Week 1")
    expect(page.get_by_label("Question", exact=True)).to_have_count(2)


def test_the_remaining_pages_are_accessible(campus, visit):
    room = Classroom(campus)
    student = room.student(ALL_RIGHT)
    eventually(lambda: student.grade)
    delivery, link = campus.rows(Delivery)[-1], campus.rows(Link, quiz_id=room.quiz.id)[0]
    gradebook = ["", f"/deliveries/{delivery.id}", f"/activities/{link.id}/compare", "/students?q=test"]
    inside = ["/quiz", "/regrade", "/review", "/students/0", f"/gradebook/students/{student.id}"]
    orphan = campus.lms.add_activity(campus.course, campus.tool, {"custom": {"keymark_quiz": "unknown"}})
    for activity, paths in [
        (room.activity, inside + [f"/gradebook{path}" for path in gradebook]),
        (None, ["/choose", f"/choose/{room.quiz.id}"]),
        (orphan, ["/empty"]),
    ]:
        page = visit(campus.teacher, activity)
        base = re.match(".*/s/[^/]+", page.url)[0]
        for path in paths:
            assert page.goto(base + path).ok == (path != "/students/0")
            accessible(page, re.sub(r"\W+", "-", path).strip("-"))


def test_importing_testing_and_exporting(campus, visit):
    room = Classroom(campus)
    page = visit(campus.teacher, room.activity)
    go(page, "Questions")
    go(page, "Test")
    upload(page, "marked.csv", f"Week 1\n\nAnswer;Mark\n{ALL_RIGHT};1\n{PARAPHRASE};1\n{WRONG};0\n{HALF_RIGHT};0,5\n")
    page.get_by_label("Its marks are out of").fill("1")
    press(page, "Upload and test")
    expect(page.get_by_role("row").filter(has_text="All answers")).to_contain_text("75% 3 of 4")
    expect(page.get_by_role("row").filter(has_text=PARAPHRASE)).to_contain_text("False rejection")
    page.get_by_text("4 marked answers: 3 taught, 1 kept back").click()
    accessible(page, "test")

    go(page, "Questions")
    go(page, "Import questions")
    upload(page, "bank.gift", GIFT)
    press(page, "Import as drafts")
    expect(page.get_by_role("status")).to_have_text("Imported 3 drafts.")
    expect(page.get_by_role("listitem").filter(has_text="Its type is multiple choice").first).to_be_visible()
    accessible(page, "import")
    page.get_by_label("Explain tides").check()
    press(page, "Add drafts to the quiz")
    expect(page.get_by_text("taken from its general feedback")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()

    go(page, "Questions")
    with page.expect_download() as download:
        go(page, "Export questions")
    assert [ICE.question in line for line in Path(download.value.path()).read_text().splitlines()] == [True, False]
    go(page, "Reuse questions")
    page.get_by_label(ICE.question).check()
    press(page, "Add copies to the quiz")
    expect(page.get_by_label("Question", exact=True)).to_have_count(3)
