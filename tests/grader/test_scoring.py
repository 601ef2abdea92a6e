import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from grader import Group, KeyPoint, Question, Rubric, tally
from grader.inference.decision import Case, decide
from grader.models.calibration import Calibration
from grader.models.likelihood import Layout
from grader.scoring import likeliest_full_marks

quick = settings(derandomize=True, deadline=None, max_examples=100)


@st.composite
def rubrics(draw):
    points = draw(
        st.lists(
            st.builds(
                KeyPoint, text=st.just("x"), weight=st.floats(0.01, 100), group=st.sampled_from([None, "a", "b"])
            ),
            min_size=1,
            max_size=8,
        )
    )
    names = [point.group for point in points if point.group]
    groups = [Group(id=name, needed=draw(st.integers(1, names.count(name)))) for name in sorted(set(names))]
    return Rubric(key_points=points, groups=groups)


def test_the_score_is_the_weighted_share_covered():
    points = [KeyPoint(text="a", weight=3), KeyPoint(text="b"), KeyPoint(text="c")]
    assert tally(Rubric(key_points=points), ["covered", "contradicted", "missing"])[0] == 0.6
    assert tally(Rubric(key_points=points), ["partly", "covered", "missing"])[0] == 0.5


def test_all_or_nothing_gives_no_part_marks():
    points = [KeyPoint(text="a", all_or_nothing=True), KeyPoint(text="b")]
    assert tally(Rubric(key_points=points), ["partly", "partly"])[0] == 0.25
    whole = Rubric(key_points=points, all_or_nothing=True)
    assert [tally(whole, ["covered", last])[0] for last in ("partly", "covered")] == [0, 1]


def test_any_two_of_a_group_earn_its_marks_and_the_rest_are_not_owed():
    points = [KeyPoint(text=text, weight=weight, group="g") for text, weight in zip("abc", [1, 1, 4], strict=True)]
    rubric = Rubric(key_points=points, groups=[Group(id="g", needed=2)])
    assert tally(rubric, ["partly", "partly", "covered"])[0] == 0.75
    score, shares = tally(rubric, ["covered", "covered", "missing"])
    assert (score, [share.required for share in shares]) == (1, [True, True, False])


@quick
@given(rubrics(), st.integers(0, 10_000))
def test_label_score_and_points_never_disagree(rubric, seed):
    logits = 4 * torch.randn(len(rubric.key_points), 4, generator=torch.Generator().manual_seed(seed))
    decision = decide(Case([rubric], logits.softmax(1).tolist(), [0, 0], Calibration()))
    owed = [status for status, share in zip(decision.statuses, decision.shares, strict=True) if share.required]
    assert decision.score == pytest.approx(sum(share.earned for share in decision.shares), abs=1e-5)
    assert (decision.label == "correct") == (decision.score == 1) == all(status == "covered" for status in owed)
    assert (decision.label == "contradictory") == ("contradicted" in decision.statuses and decision.score < 1)
    assert decision.score == 0 or decision.label not in ("irrelevant", "non_domain")
    assert 0 <= decision.confidence <= 1
    assert 0 <= decision.expected_error <= 1 + 1e-6


@quick
@given(rubrics(), st.data())
def test_the_odds_of_certain_verdicts_are_the_score(rubric, data):
    covered = [data.draw(st.booleans()) for _ in rubric.key_points]
    odds = Layout([[rubric]]).odds(torch.tensor([[each, 0, not each, 0] for each in covered]).float())
    score, _ = tally(rubric, ["covered" if each else "missing" for each in covered])
    assert odds.score.item() == pytest.approx(score, abs=1e-4)
    assert odds.labels.sum().item() == pytest.approx(1, abs=1e-4)
    assert (odds.labels[0, 0].item() > 0.5) == (score == 1)


@quick
@given(st.lists(rubrics(), min_size=1, max_size=3), st.integers(0, 10_000))
def test_marking_and_training_agree_on_the_odds_of_full_marks(alternatives, seed):
    count = sum(len(rubric.key_points) for rubric in alternatives)
    verdicts = (3 * torch.randn(count, 4, generator=torch.Generator().manual_seed(seed))).softmax(1)
    full, _ = likeliest_full_marks(alternatives, verdicts[:, 0].tolist())
    assert full == pytest.approx(Layout([alternatives]).odds(verdicts).labels[0, 0].item(), abs=2e-5)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "needs a model answer"),
        ({"references": [" "]}, "at least 1 character"),
        ({"key_points": [{"text": "a", "weight": 0}]}, "greater than 0"),
        ({"key_points": [{"text": "a", "group": "g"}]}, "not in `groups`"),
        ({"key_points": [{"text": "a", "group": "g"}], "groups": [{"id": "g", "needed": 2}]}, "needs 2"),
        ({"references": ["a"], "examples": [{"text": "b"}]}, "needs a label"),
        ({"key_points": [{"text": "a b", "key_terms": ["c"]}]}, "not in the key point"),
        ({"references": ["a" * 4000] * 3}, "more than 10,000"),
    ],
)
def test_a_question_that_cannot_be_marked_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        Question(**fields)


def test_the_version_follows_what_can_change_a_mark(ice):
    version = Question(**ice).version
    ice["key_points"][0]["hint"] = "Another hint."
    assert Question(**ice | {"id": "other"}).version == version
    assert Question(**ice, examples=[{"text": "lighter", "score": 0.5}]).version != version
