"""The rules round the network: those that Keymark guesses, and those that a teacher states."""

import csv
import json
import textwrap
import unicodedata
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from grader.cli import grade_in_order
from grader.datasets import read_split
from lti_tool.cli import main

HERE = Path(__file__).parent


def scores(grader, question, answers):
    return [result.score for result in grader.grade(question, answers)]


@pytest.mark.parametrize(
    ("question", "model_answer", "right", "wrong"),
    [
        ("What is low blood potassium called?", "Hypokalaemia", ["hypokalemia"], ["Hyperkalaemia", "Hyponatraemia"]),
        ("Which hydrocarbons have a double bond?", "Alkenes", ["alkenes."], ["Alkanes"]),
        ("Which ion is iron(II)?", "ferrous", ["ferous"], ["ferric"]),
        ("Who grants a mortgage?", "mortgagor", ["the morgagor"], ["mortgagee"]),
        ("What is the last part of the small intestine?", "The ileum", ["ileum"], ["the ilium"]),
        ("What is a heterozygote's genotype?", "Bb", ["it is Bb"], ["bb", "BB"]),
        ("What is the symbol for a megawatt?", "MW", ["1) MW"], ["mW"]),
        ("How long does binary search take?", "O(log n)", ["O(log(n))"], ["O(n log n)"]),
        ("Which function gives a list's length?", "len()", ["Using len() function"], ["size()"]),
        ("What happens when DNA is heated?", "The 2 strands separate.", ["1) The strands separate."], []),
        ("Which system did Adam Smith favour?", "Laissez-faire capitalism", ["laissez faire capitalism"], []),
        (
            "List the phases of mitosis in order.",
            "Prophase, metaphase, anaphase, telophase",
            ["prophase then metaphase then anaphase then telophase"],
            ["prophase, anaphase, metaphase, telophase"],
        ),
    ],
)
def test_near_misses_earn_nothing_and_other_forms_full_marks(trained_grader, question, model_answer, right, wrong):
    asked = {"question": question, "references": [model_answer]}
    assert scores(trained_grader, asked, right + wrong) == [1] * len(right) + [0] * len(wrong)


@pytest.mark.parametrize("case", ["line_break", "decimal_comma", "minus", "nbsp"])
def test_the_field_cases(shared_grader, case):
    questions, answers = (HERE / "field-cases" / f"{case}.{name}" for name in ("questions.jsonl", "answers.csv"))
    printed = CliRunner().invoke(main, ["grade", str(questions), str(answers)], catch_exceptions=False).stdout
    with answers.open(encoding="utf-8", newline="") as file:
        right = [float(row["right_score"]) for row in csv.DictReader(file)]
    assert [json.loads(line)["score"] for line in printed.splitlines()] == right


def test_the_near_misses_suite_meets_its_floors(trained_grader):
    suite = read_split(HERE / "near-misses", "answers")
    pairs = list(zip(suite.answers, grade_in_order(trained_grader, suite.questions, suite.answers), strict=True))
    wrong = [(answer, result) for answer, result in pairs if result.score != answer.score]
    assert len(wrong) <= 0.07 * len(pairs)
    assert sum(not result.needs_review for _, result in wrong) <= 3
    assert not [answer.text for answer, _ in wrong if answer.kind == "misspelling"]


def test_blanked_feedback_sent_back_earns_nothing_and_nor_does_junk(trained_grader, ice):
    assert (
        scores(trained_grader, ice, ["Ice is than water. hold the in an open.", "ice", "asdf qwer", "=1+1"]) == [0] * 4
    )


@pytest.mark.parametrize(
    ("question", "point", "answer"),
    [
        (
            "A tank holds 80 litres before any leaks, and v(t) is the water remaining after t hours. What is v(0)?",
            "It starts with 80 litres of water inside",
            "It holds 80 litres of water before any leaks.",
        ),
        ("Which of the dimensions must be given?", "All the dimensions, except the first one", "all but the first"),
        ("Why write a library?", "reusability", "Re-usability"),
    ],
)
def test_a_right_answer_with_no_new_word_is_not_taken_for_copied_feedback(trained_grader, question, point, answer):
    assert scores(trained_grader, {"question": question, "key_points": [point]}, [answer]) == [1]


def test_a_look_alike_elsewhere_in_a_long_answer_costs_nothing(trained_grader):
    point = "Frames from two hidden stations may collide at the receiver without either sender knowing"
    answer = "Hidden stations cause collisions: their frames hit the receiver together and neither sender knows it."
    assert scores(
        trained_grader, {"question": "What is the hidden terminal problem?", "key_points": [point]}, [answer]
    ) == [1]


def test_a_mended_technical_term_is_credited_but_flagged_if_it_may_be_another(trained_grader):
    question = {"question": "Which alcohol is in wine?", "references": ["Ethanol"]}
    slip, other = trained_grader.grade(question, ["ethnaol", "ethanal"])
    assert (slip.score, slip.needs_review, other.needs_review) == (1, False, True)


def test_a_class_in_a_language_that_cannot_be_marked_is_treated_alike(trained_grader):
    question = {"question": "Pam mae iâ yn arnofio ar ddŵr?", "references": ["Oherwydd ei fod yn llai dwys na dŵr."]}
    results = trained_grader.grade(question, ["dwysedd", "Oherwydd ei fod yn llai dwys na dŵr.", "Mae o yn ysgafnach"])
    assert {(result.score, result.review_reason) for result in results} == {(None, "language")}


@pytest.mark.parametrize(
    ("point", "earning", "not_earning"),
    [
        ({"text": "Water moves by osmosis.", "exact": ["osmosis"]}, "By Osmosis.", "Water moves by osmosys."),
        ({"text": "It falls 20 m.", "units_required": True}, "2000 cm", "It falls 20."),
        ({"text": "It falls 20 m.", "tolerance": 0.5}, "It falls 20.4 m.", "It falls 20.6 m."),
        (
            {"text": "The enzyme stops working.", "rejected": ["The enzyme is killed."]},
            "Then the enzyme stops working.",
            "The enzyme is killed and stops working.",
        ),
    ],
)
def test_a_teachers_rule_decides(trained_grader, point, earning, not_earning):
    results = trained_grader.grade({"question": "What happens?", "key_points": [point]}, [earning, not_earning])
    assert [(result.score, result.needs_review) for result in results] == [(1, False), (0, False)]


def test_steps_out_of_order_earn_nothing_and_an_order_that_may_be_reworded_is_flagged(trained_grader):
    question = {
        "question": "What are the steps of PCR?",
        "key_points": ["denaturation", "annealing", "extension"],
        "ordered": True,
    }
    answers = [
        "denaturation, annealing, extension",
        "denaturation, extension, annealing",
        "Annealing comes after denaturation, then extension.",
    ]
    right, wrong, reworded = trained_grader.grade(question, answers)
    assert (right.score, wrong.score, wrong.needs_review, reworded.needs_review) == (1, 0, False, True)
    assert [point.status for point in wrong.key_points] == ["covered", "contradicted", "contradicted"]


@pytest.fixture(scope="module")
def behaviour():
    suite = read_split(HERE / "behaviour", "answers")
    return [(suite.questions[answer.question_id], answer.text) for answer in suite.answers if answer.text.strip()]


def outcome(grader, question, text):
    (result,) = grader.grade(question, [text])
    return result.score, [point.status for point in result.key_points]


def test_wrapping_numbering_and_unicode_form_never_change_a_score(trained_grader, behaviour, examples):
    @examples(30)
    @given(
        st.sampled_from(behaviour),
        st.integers(8, 60),
        st.sampled_from(["\n", "\r\n", " \n  "]),
        st.sampled_from(["", "1) ", "(a) ", "Q7: ", "12. ", "• "]),
        st.sampled_from(["NFC", "NFD", "NFKD"]),
        st.sampled_from([{}, {32: "\u00a0", 39: "’"}, {code: code + 0xFEE0 for code in range(0x41, 0x5B)}]),
    )
    def check(pair, width, line_end, number, form, lookalikes):
        question, text = pair[0], f"{pair[1]} Voilà."
        wrapped = line_end.join(textwrap.wrap(number + text, width, break_long_words=False))
        retyped = unicodedata.normalize(form, wrapped).translate(lookalikes)
        assert outcome(trained_grader, question, retyped) == outcome(trained_grader, question, text)

    check()


def test_listed_misconceptions_and_wordings_move_no_other_point(trained_grader, behaviour, examples):
    @examples(20)
    @given(
        st.sampled_from(behaviour), st.lists(st.sampled_from([text for _, text in behaviour]), min_size=1, max_size=3)
    )
    def check(pair, listed):
        question, text = pair[0].model_dump(), pair[1]
        score, statuses = outcome(trained_grader, question, text)
        assert outcome(trained_grader, question | {"misconceptions": listed}, text) == (score, statuses)
        question["key_points"][0]["wordings"] = listed
        assert outcome(trained_grader, question, text)[1][1:] == statuses[1:]

    check()
