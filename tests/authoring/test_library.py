"""The page that imports questions."""

from lti_tool.tables.teaching import Draft
from tests.authoring.test_real_banks import case
from tests.campus import ICE, words
from tests.classroom import send_file


def test_a_file_imported_again_adds_only_what_has_changed(campus):
    quiz, activity = campus.add_quiz([ICE])
    teacher = campus.open(campus.teacher, activity)
    sheet = f"question,key points\n{ICE.question},Less dense\nWhy is rust red?,Iron oxide\n"
    assert "Imported 2 drafts." in words(send_file(teacher, "/library", "a.csv", sheet))
    page = words(send_file(teacher, "/library", "a (1).csv", sheet))
    assert "Imported 0 drafts. 2 questions were already among the drafts." in page
    page = words(send_file(teacher, "/library", "a.csv", sheet.replace("Iron oxide", "Iron(III) oxide")))
    assert "Imported 1 draft. 1 question was already" in page
    assert [each.notes for each in campus.rows(Draft)] == [[f"“{quiz.title}” already asks this question."], [], []]

    assert "<mfrac>" in send_file(teacher, "/library", *case("mathjax.xml")).text
    page = words(send_file(teacher, "/library", *case("big_course.imscc")))
    assert "Skipped (500) 500 of them – Its type is multiple choice." in page
