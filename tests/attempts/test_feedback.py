"""What a student is shown of each key point, from results written by hand."""

import re
from types import SimpleNamespace

import pytest
from flask import get_template_attribute

import grader
from lti_tool.attempts import feedback
from tests.campus import words

pytestmark = pytest.mark.one_database


@pytest.fixture
def show(server):
    def render(*rows, reveal="blanks", needed=0, **rules):
        """A row is a key point with its key terms in *stars*, a status, and then any hint and missing terms."""
        rows = [(*row, "", [])[:4] if len(row) == 2 else (*row, [])[:4] for row in rows]
        question = grader.Question(
            key_points=[
                {"text": text.replace("*", ""), "hint": hint, "group": "g" if needed else None}
                for text, _, hint, _ in rows
            ],
            groups=[{"id": "g", "needed": needed}] if needed else [],
            **rules,
        )
        score, shares = grader.tally(question.rubrics[0], [row[1] for row in rows])
        points = []
        for (text, status, _, missing), share in zip(rows, shares, strict=True):
            found = enumerate(re.finditer(r"\*.*?\*", text))
            spans = [(match.start() - 2 * count, match.end() - 2 * count - 2) for count, match in found]
            judged = {"status": status, "evidence": [], "missing_terms": missing, "key_terms": spans}
            points.append(grader.PointResult(text=text.replace("*", ""), **judged, **vars(share)))
        result = grader.Result.model_construct(score=score, key_points=points, reference=None, needs_review=False)
        with server.app.test_request_context():
            html = get_template_attribute("_feedback.html", "show")(feedback.build(question, "", result, reveal), 2)
        return words(SimpleNamespace(text=str(html))).replace("[hidden term]", "___")

    return render


def test_only_a_missing_points_own_key_terms_are_blanked(show):
    page = show(
        ("The pancreas releases *insulin*.", "covered"),
        ("*Insulin* makes cells take up *glucose*.", "missing"),
        ("The liver stores glucose as *glycogen*.", "missing"),
    )
    assert "Covered The pancreas releases insulin." in page
    assert "Missing ___ makes cells take up ___ ." in page
    assert "Missing The liver stores glucose as ___ ." in page


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("*Osmosis*.", "one word"),
        ("The *cell wall*.", "about 3 words"),
        ("*ATP* (adenosine triphosphate)", "about 3 words"),
        ("*40* %", "about 2 words"),
        (r"\(*x* = a + b\)", "a formula or a value"),
        ("It has no terms.", "about 4 words"),
    ],
)
def test_where_no_frame_is_left_it_says_how_much_is_missing_and_gives_the_hint(show, text, size):
    assert f"Missing Key point 1: {size}. Hint: Week two. 0 of 2" in show((text, "missing", "Week two."))


def test_a_point_nearly_made_earns_half_and_shows_what_it_lacks(show):
    row = ("*Hydrogen bonds* hold an *open lattice*.", "partly", "Its shape?", ["open lattice"])
    assert "Nearly Hydrogen bonds hold an ___ . Hint: Its shape? 1 of 2" in show(row)
    assert "hold an [missed: open lattice ]" in show(row, reveal="points")
    assert "Hydrogen" not in show(row, reveal="counts")


def test_markup_is_typeset_and_a_formula_is_blanked_whole(show):
    row = (r"<u>The *kinetic* energy</u> is \(\frac{1}{7} *m*v^2\), by `dot(v)`.", "missing", r"Try \(x^3\) **now**.")
    assert "Missing The ___ energy is ___ , by dot(v) . Hint: Try x 3 now ." in show(row)
    assert "The [missed: kinetic ] energy is [missed: 1 7 m v 2 ] , by" in show(
        (*row, ["kinetic", "(1/7)mv^2"]), reveal="points"
    )


def test_a_group_asks_for_one_more_and_not_for_all(show):
    others = [("Crush the *sugar*.", "missing"), ("*Stirring*", "missing", "A spoon."), ("*Shaking*", "missing")]
    page = show(("*Heat* the water.", "covered"), *others, needed=2)
    assert "Missing One more of these: Crush the ___ . Hint: A spoon. 1 other, not shown 0 of 1" in page
    assert page.count("Missing") == 1
    assert "Missing Two of these:" in show(*others, needed=2)
    assert "Missing One of 2 possible points. 0 of 2" in show(others[0], others[2], needed=1, reveal="counts")
    assert "Missing" not in show(("*Heat* the water.", "partly"), *others, needed=1)


def test_a_rule_that_may_have_cost_marks_is_stated(show):
    rows = [("First *heat* it.", "covered"), ("Then *cool* it.", "missing")]
    page = show(*rows, ordered=True, all_or_nothing=True)
    assert "in the right order. This question earns full marks or none." in page
    assert "order" not in show(rows[0], ordered=True)
