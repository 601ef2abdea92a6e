"""When a student gets a question's explanation."""

import pytest

from lti_tool.tables.quizzes import Progress
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE

pytestmark = pytest.mark.one_database
EXPLAINED = ICE.model_copy(update={"explanation": r"See [chapter 4](https://example.org/4), on \(\rho\)."})


def is_explained(student):
    return "example.org/4" in student.tab.get("/quiz").text


@pytest.mark.parametrize("reveal", ["less", "normal", "more"])
def test_in_practice_it_comes_with_the_last_try_and_then_no_try_is_given_back(new_room, campus, reveal):
    room = new_room([EXPLAINED], tries=2, reveal=reveal)
    student = room.student(HALF_RIGHT)
    assert not is_explained(student)
    page = student.answer(f"I think {HALF_RIGHT}").tab.get("/quiz").text
    assert '<a href="https://example.org/4" target="_blank" rel="noopener noreferrer">chapter 4</a>, on <math' in page
    assert campus.rows(Progress)[0].revealed_at


def test_in_an_assessed_quiz_it_waits_for_the_release(new_room):
    room = new_room([EXPLAINED], mode="assessed")
    student, absent = room.student(ALL_RIGHT), room.student()
    assert not is_explained(student)
    room.teacher.form_on("/teach", "Close and release")()
    assert is_explained(student) and is_explained(absent)
