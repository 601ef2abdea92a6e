import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.cli import grade_in_order
from grader.datasets import read_split
from grader.evaluation import measure

FULL = "Its molecules are held far apart in a lattice by hydrogen bonding, which makes it less dense than liquid water."
FILLER = "We talked about this in the lecture on Tuesday, and I read the chapter again on the bus. "


def statuses(result):
    return [point.status for point in result.key_points]


def test_a_partial_answer_shows_its_evidence_and_what_is_missing(trained_grader, ice):
    (result,) = trained_grader.grade(ice, [{"id": "a1", "text": "its less dense"}])
    assert (result.id, result.question_id, result.label, result.score) == (
        "a1",
        "q1",
        "partially_correct_incomplete",
        0.5,
    )
    covered, missing = result.key_points
    assert (covered.status, covered.evidence, covered.missing_terms) == ("covered", [(4, 14)], [])
    assert (missing.status, missing.evidence) == ("missing", [])
    assert {"hydrogen bonds", "lattice"} <= set(missing.missing_terms)


def test_right_wrong_and_empty_answers(trained_grader, ice):
    right, wrong, empty = trained_grader.grade(ice, [FULL, "Ice is denser than water.", " \n"])
    assert (right.label, right.score) == ("correct", 1)
    assert (wrong.label, statuses(wrong)) == ("contradictory", ["contradicted", "missing"])
    assert (empty.label, empty.score, empty.needs_review) == ("non_domain", 0, False)


def test_a_result_does_not_depend_on_its_batch(trained_grader, ice):
    answers = [FULL, "lighter", FILLER * 3, "no idea"]
    assert trained_grader.grade(ice, answers) == [trained_grader.grade(ice, [text])[0] for text in answers]


def test_a_batch_may_hold_answers_to_several_questions(trained_grader, ice):
    ice["key_points"][1] |= {"wordings": ["It expands when it freezes."], "rejected": ["It holds air."]}
    walk = {"id": "walk", "question": "How far?", "key_points": ["She walks 1.5 km."], "misconceptions": ["She runs."]}
    pairs = [(ice, "It expands."), (walk, "1500 metres"), (ice, "x" * 5001), (walk, "She runs."), (ice, FULL)]
    together = list(trained_grader.grade_many(pairs))
    assert together == [trained_grader.grade(question, [text])[0] for question, text in pairs]
    assert [result.question_id for result in together] == ["q1", "walk", "q1", "walk", "q1"]


def test_the_best_of_several_model_answers_counts_and_each_earns_full_marks(trained_grader):
    references = ["To spread the risk of one investment failing.", "x = (a + b) / c^2", "Not quite."]
    question = {"question": "Why diversify?", "references": references}
    results = trained_grader.grade(question, [*references, "it spreads the risk in case an investment fails"])
    assert [result.score for result in results] == [1, 1, 1, 1]
    assert results[-1].reference == 0
    assert not any(result.needs_review for result in results)


def test_the_end_of_a_long_answer_is_read(trained_grader, ice):
    answer = FILLER * 54 + FULL
    found, too_long = trained_grader.grade(ice, [answer, answer * 2])
    assert found.score == 1
    assert all(any(end > len(FILLER) * 54 for _, end in point.evidence) for point in found.key_points)
    assert (too_long.score, too_long.review_reason) == (None, "too_long")


def test_another_language_waits_for_a_person(trained_grader, ice):
    (result,) = trained_grader.grade(ice, ["El hielo es menos denso que el agua."])
    assert (result.score, result.label, result.needs_review, result.review_reason) == (None, None, True, "language")


def test_a_quantity_counts_in_any_unit_and_only_if_right(trained_grader):
    question = {"question": "How far does she walk?", "key_points": ["She walks 1.5 km."]}
    results = trained_grader.grade(question, ["1500 metres", "she walks 1.5 m", "She walks 15 km."])
    assert [result.score for result in results] == [1, 0, 0]
    assert results[0].key_points[0].evidence == [(0, 11)]


def test_any_two_of_a_list(trained_grader):
    question = {"question": "Name any two noble gases.", "references": ["Helium, neon, argon or xenon"]}
    two, one = trained_grader.grade(question, ["argon and helium", "neon"])
    assert (two.score, one.score) == (1, 0.5)
    assert not any(point.missing_terms for point in two.key_points)


def test_other_wordings_and_misconceptions(trained_grader, ice):
    ice["key_points"][1]["wordings"] = ["It expands when it freezes."]
    ice["misconceptions"] = ["Ice has air trapped inside it."]
    reworded, mistaken = trained_grader.grade(ice, ["Water expands as it freezes.", "There is air trapped in the ice."])
    assert (statuses(reworded)[1], reworded.misconceptions, mistaken.misconceptions) == ("covered", [], [0])


def test_half_a_point_is_partly_and_says_what_is_lacking(trained_grader):
    point = {"text": "Velocity is speed in a given direction."}
    question = {"question": "What is velocity?", "key_points": [point]}
    (result,) = trained_grader.grade(question, ["How fast something moves."])
    assert (result.score, statuses(result)) == (0.5, ["partly"])
    assert "given direction" in result.key_points[0].missing_terms
    point["all_or_nothing"] = True
    assert trained_grader.grade(question, ["How fast something moves."])[0].score == 0


def test_a_true_sentence_added_contradicts_nothing_and_evidence_is_whole_clauses(trained_grader, ice):
    first = "Frozen water has a lower density than the liquid"
    second = "Hydrogen bonding locks the molecules into a spread-out crystal structure"
    answer = f"{first}. {second}."
    (result,) = trained_grader.grade(ice, [answer])
    assert result.score >= 0.75
    assert [[answer[slice(*span)] for span in point.evidence] for point in result.key_points] == [[first], [second]]


def test_one_phrase_earns_one_of_several_like_points(trained_grader):
    reasons = ["lower running costs", "lower staff costs", "lower building costs", "wider reach"]
    question = {
        "question": "Give three reasons to sell online.",
        "key_points": [{"text": text, "group": "any"} for text in reasons],
        "groups": [{"id": "any", "needed": 3}],
    }
    assert 0 < trained_grader.grade(question, ["It is cheaper."])[0].score < 0.34


def test_the_real_grader_says_when_it_is_unsure_and_when_a_false_claim_is_added(trained_grader, ice):
    vague = [
        "It expands into a crystal with gaps.",
        "Density, and the bonds in the lattice.",
        "It is lighter, as the molecules are held further apart.",
        "Something about hydrogen bonds and how dense it is.",
    ]
    answers = [FULL, FULL + " Ice also contains helium, which makes it magnetic.", *vague]
    right, false_claim, *others = (result.review_reason for result in trained_grader.grade(ice, answers))
    assert (right, false_claim) == (None, "extra_claim")
    assert "unsure" in others  # Which of them is a matter of rounding.


def test_the_heat_map_has_a_distribution_for_each_word(trained_grader, ice):
    first, _ = trained_grader.align(ice, "its less dense")
    assert first.answer_words == ["its", "less", "dense"]
    assert [sum(row) for row in first.weights] == pytest.approx([1] * len(first.point_words))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text(st.characters(), max_size=40).map(lambda text: f"{text} less dense [SEP] {text}") | st.text(max_size=20))
def test_any_text_gives_a_consistent_result(trained_grader, text):
    (result,) = trained_grader.grade({"question": "Why does ice float?", "references": ["It is less dense."]}, [text])
    assert (result.score is None) == (result.label is None)
    assert result.score is not None or result.needs_review
    assert all(0 <= start < end <= len(text) for point in result.key_points for start, end in point.evidence)


def test_the_behaviour_suite_meets_its_floors(trained_grader):
    suite = read_split(Path(__file__).parent / "behaviour", "answers")
    figures = measure(suite, list(grade_in_order(trained_grader, suite.questions, suite.answers)))
    assert min(figures["in_band"], figures["point_accuracy"]) >= 0.93
    common = [kind for kind in figures["in_band_by_kind"] if sum(answer.kind == kind for answer in suite.answers) >= 10]
    assert min(figures["in_band_by_kind"][kind] for kind in common) >= 0.7


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import grader, grader.cli", ["torch"]),
        ("import grader.marking, grader.training.recipe", ["flask", "celery", "sqlalchemy"]),
    ],
)
def test_what_the_library_does_not_import(statement, absent):
    script = f"{statement}; import sys; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("answer", ["a b " * 995, "1km " * 1250, "%$" * 2500, "x" * 5000, FILLER * 50 + FULL])
def test_no_pass_of_the_network_is_longer_than_a_fixed_limit(trained_grader, ice, monkeypatch, answer):
    runner, sizes = trained_grader._engine.runner, []
    run = runner._run
    monkeypatch.setattr(runner, "_run", lambda items: sizes.extend(item.size for item in items) or run(items))
    ice["key_points"] += [{"text": f"The bus covers {number} km. {FILLER}"} for number in range(2, 22)]
    (result,) = trained_grader.grade(ice, [answer])
    assert max(sizes, default=0) < 900
    assert result.score is None or len(result.key_points) == 22
    assert not answer.endswith(FULL) or statuses(result)[:2] == ["covered", "covered"]
