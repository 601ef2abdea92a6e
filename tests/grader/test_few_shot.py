"""What a teacher's examples change: marks, and how sure they are."""

import numpy as np
import pytest

from benchmarks import replay
from grader import KeyPoint, Question, Rubric
from grader.inference.decision import Case, decide
from grader.inference.precedents import Precedents
from grader.models.calibration import Calibration

ALARM = {"question": "What should you do when the alarm sounds?", "key_points": ["Go to the assembly point."]}
OAK = ["Walk to the old oak.", "Head for the old oak tree", "meet at the oak", "We gather by the old oak."]
SURE, LEANING, MISSED = [0.85, 0.05, 0.05, 0.05], [0.65, 0.05, 0.25, 0.05], [0.05, 0.05, 0.85, 0.05]


def test_a_teachers_marks_teach_it(trained_grader):
    examples = [{"text": text, "label": "correct"} for text in OAK] + [{"text": "Carry on working.", "score": 0}]
    answers = ["go to the old oak", "Phone a friend.", OAK[0]]
    before, after = (trained_grader.grade(ALARM | {"examples": each}, answers) for each in ([], examples))
    assert [result.score for result in after] == [1, 0, 1]
    assert before[0].score < 1
    assert before[0].rubric_version != after[0].rubric_version


@pytest.mark.parametrize("score", [0, 0.1, 0.5, 0.9, 1])
def test_the_very_answer_that_a_teacher_marked_gets_that_mark(trained_grader, ice, score):
    question = ice | {"examples": [{"text": "It is less dense.", "score": score}]}
    for asked in (question, question | {"key_points": ice["key_points"][:1]}):
        (result,) = trained_grader.grade(asked, ["it is less dense"])
        assert (result.score, result.needs_review) == (score, False)
        assert sum(point.earned for point in result.key_points) == pytest.approx(score)
        assert all(0 <= point.earned <= point.worth for point in result.key_points)


def test_marks_that_only_raise_give_nothing_to_an_answer_in_other_words(trained_grader):
    question = ALARM | {"examples": [{"text": text, "score": 1} for text in OAK]}
    results = trained_grader.grade(question, ["Finish your sandwich.", "Sort the list in place", "no idea"])
    assert [result.score for result in results] == [0, 0, 0]


def test_verdicts_on_the_points_read_from_a_model_answer_are_kept(trained_grader):
    rubric = Rubric(key_points=[KeyPoint(text="Ice is less dense."), KeyPoint(text="It has a lattice.")], reference=0)
    example = {"text": "It is less dense.", "points": ["missing", "covered"]}
    question = {"references": ["Ice is less dense, and has a lattice."], "derived": [rubric], "examples": [example]}
    (result,) = trained_grader.grade(question, [example["text"]])
    assert [point.status for point in result.key_points] == example["points"]


@pytest.mark.parametrize(
    ("verdict", "untaught", "extra_claim", "examples", "reason"),
    [  # An example is its similarity, its score, and whether it raised the doubt of an extra claim.
        (LEANING, LEANING, False, [(0.05, 1, False)], "unsure"),
        (LEANING, LEANING, False, [(0.8, 1, False)], None),
        (LEANING, LEANING, False, [(0.8, 1, False), (0.8, 0, False)], "unsure"),
        (SURE, SURE, False, [(0.8, 0, False)], "unsure"),
        (SURE, SURE, True, [(0.8, 1, False)], "extra_claim"),
        (SURE, SURE, True, [(0.8, 1, True)], None),
        (SURE, MISSED, False, [(0.6, 1, False)], "unsure"),
        (SURE, MISSED, False, [(0.95, 1, False)], None),
        (SURE, MISSED, False, [(0.6, 1, False)] * 8, None),
    ],
)
def test_like_examples_bear_a_score_out_or_go_against_it(verdict, untaught, extra_claim, examples, reason):
    similarity, scores, doubts = map(np.array, zip(*examples, strict=True))
    precedents = Precedents(similarity, scores, np.stack([doubts & False, doubts], 1), [untaught])
    rubric, flags = Rubric(key_points=[KeyPoint(text="A point.")]), [5 if extra_claim else -5] * 2
    decision = decide(Case([rubric], [verdict], flags, Calibration(), precedents))
    assert (decision.score, decision.review_reason) == (1, reason)


def test_a_replayed_teacher_decides_each_text_once_until_the_class_agrees(trained_grader):
    texts, given = [*OAK[:2], OAK[0], "Carry on working."], np.array([1.0, 1, 1, 0])
    first, *_, last = markings = list(replay.replay(trained_grader, Question(**ALARM), texts, given))
    assert len(markings) == 4
    assert first.agreement < last.agreement == 1
    assert 1 <= replay.milestones(iter(markings))[2] <= 2
