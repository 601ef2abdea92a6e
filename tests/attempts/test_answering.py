"""A student's answers: tries, what is revealed, and the total."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import requests
from sqlalchemy import update

from lti_tool.tables.base import now
from lti_tool.tables.courses import Launch
from lti_tool.tables.passback import Delivery
from lti_tool.tables.quizzes import Attempt
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG, words

pytestmark = pytest.mark.usefixtures("shared_grader")
RUSSIAN = "Лёд легче воды, потому что водородные связи удерживают молекулы в решётке."


class Sitting:
    def __init__(self, campus, *arguments, **settings):
        self.campus, self.user = campus, campus.add_student()
        self.quiz, self.activity = campus.add_quiz(*arguments, **settings)
        self.question = self.quiz.questions[0]
        self.tab = campus.open(self.user, self.activity)

    def answer(self, text, number=0):
        """The page once the answer is marked and its score sent."""
        reply = self.tab.answer(self.quiz.questions[number], text)
        assert reply.status_code == 303, words(reply)
        self.campus.mark()
        self.campus.deliver()
        return self.tab.get("/quiz")

    @property
    def grade(self):
        return self.campus.grade(self.activity, self.user)


def test_the_best_of_three_tries_counts_and_the_last_reveals_the_model_answer(campus):
    sitting = Sitting(campus)
    page = sitting.answer(HALF_RIGHT)
    assert "What joins the particles?" in page.text
    assert "lattice" not in page.text.lower()
    assert "An earlier try scored more" in sitting.answer(WRONG).text
    page = sitting.answer("Because it is cold.")
    assert 'class="missed"' in page.text
    assert "lattice" in page.text
    assert sitting.tab.answer(sitting.question, ALL_RIGHT).status_code == 409
    assert sitting.grade == 50


def test_an_empty_or_overlong_answer_uses_no_try_and_stays_in_the_box(campus):
    sitting, long = Sitting(campus), "word " * 1001
    assert sitting.tab.answer(sitting.question, " \r\n").status_code == 400
    reply = sitting.tab.answer(sitting.question, long)
    assert reply.status_code == 400
    assert long in reply.text
    assert not campus.rows(Attempt)
    assert sitting.tab.answer(sitting.question, "a\r\n" * 2500).status_code == 303  # A line break is one character.


def test_a_double_click_makes_one_attempt(campus):
    quiz, activity = campus.add_quiz()
    tab = campus.open(campus.add_student(), activity, client=requests.Session())
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda _: tab.answer(quiz.questions[0], HALF_RIGHT).ok, range(6)))
    assert len(campus.rows(Attempt)) == 1


def test_asking_for_the_model_answer_ends_the_tries(campus):
    sitting = Sitting(campus)
    assert sitting.tab.post(f"/questions/{sitting.question.id}/reveal").status_code == 409
    sitting.answer(HALF_RIGHT)
    sitting.tab.post(f"/questions/{sitting.question.id}/reveal")
    assert "lattice" in sitting.tab.get("/quiz").text
    assert sitting.tab.answer(sitting.question, ALL_RIGHT).status_code == 409


def test_assessed_feedback_is_hidden_until_staff_release_it(campus):
    sitting = Sitting(campus, mode="assessed")
    page = sitting.answer(HALF_RIGHT)
    assert "<mark" not in page.text
    assert "particles" not in page.text
    assert sitting.tab.answer(sitting.question, ALL_RIGHT).status_code == 409
    campus.open(campus.teacher, sitting.activity).post("/release")
    assert "lattice" in sitting.tab.get("/quiz").text


def test_text_that_cannot_be_judged_uses_no_try_and_posts_no_zero(campus):
    sitting = Sitting(campus)
    page = words(sitting.answer(RUSSIAN))
    assert "waits for your teacher" in page
    assert "3 tries left" in page
    assert not campus.rows(Delivery)


@pytest.mark.parametrize(("mode", "posted"), [("practice", 50), ("assessed", None)])
def test_while_an_answer_waits_practice_posts_the_rest_and_assessed_holds(campus, mode, posted):
    sitting = Sitting(campus, [ICE, ICE], mode=mode)
    sitting.answer(RUSSIAN, 1)
    sitting.answer(ALL_RIGHT)
    assert sitting.grade == posted
    assert all("1 answer is still waiting" in each.comment for each in campus.rows(Delivery))

    path = f"/students/{campus.person_id(sitting.user)}/questions/{sitting.quiz.questions[1].id}"
    campus.open(campus.teacher, sitting.activity).post(path, marks="0.5", comment="Half of it is there.")
    campus.deliver()
    assert sitting.grade == 75
    assert "Half of it is there." in sitting.tab.get("/quiz").text


def test_a_preview_posts_nothing(campus):
    quiz, activity = campus.add_quiz()
    teacher = campus.open(campus.teacher, activity)
    teacher.answer(quiz.questions[0], ALL_RIGHT)
    campus.mark()
    assert "1 of 1 mark" in words(teacher.get("/quiz"))
    assert not campus.rows(Delivery)


def test_an_expired_launch_keeps_the_typed_answer_for_the_next(campus):
    sitting = Sitting(campus)
    with campus.runtime.transaction() as db:
        db.execute(update(Launch).values(expires_at=now() - timedelta(seconds=1)))
    assert sitting.tab.get("/quiz").status_code == 401
    reply = sitting.tab.answer(sitting.question, "typed at length", script=True)
    assert (reply.status_code, campus.rows(Attempt)) == (401, [])
    assert "typed at length" in campus.open(sitting.user, sitting.activity).first_page().text


def test_markup_and_nul_stay_text(campus):
    page = Sitting(campus).answer("</textarea><script>x</script> \x00 🧊 " + HALF_RIGHT)
    assert "<script>x" not in page.text
    assert "&lt;script&gt;x&lt;/script&gt; \ufffd 🧊" in page.text
