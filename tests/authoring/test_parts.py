"""Changing what a part of a model answer is read as."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import grader
from lti_tool.authoring import parts
from lti_tool.errors import Refused
from lti_tool.grading import readings

TEXT = "Heat it (accept warm it), because stir it; 4. Not freeze it.\nSee week 4. Crush it!"


def part(text, role, point):
    return {"start": TEXT.index(text), "end": TEXT.index(text) + len(text), "role": role, "text": text, "point": point}


RUBRIC = grader.Rubric(
    key_points=[
        {"text": "Heat it", "weight": 2, "wordings": ["warm it"], "group": "g"},
        {"text": "stir it", "weight": 2, "rejected": ["freeze it"], "group": "g"},
        {"text": "4", "units_required": True},
    ],
    groups=[{"id": "g", "needed": 2}],
    parts=[
        part("Heat it", "point", 0),
        part("warm it", "wording", 0),
        part("stir it", "point", 1),
        part("4", "point", 2),
        part("freeze it", "rejected", 1),
        part("See week 4.", "aside", None),
        part("Crush it!", "aside", None),
    ],
    reference=0,
    unsure=True,
)
TEXTS = ["Heat it", "warm it", "stir it", "4", "freeze it", "See week 4.", "Crush it!"]


def recast(*changes, rubric=RUBRIC):
    for text, role in changes:
        rubric = parts.recast(rubric, TEXT, [each.text for each in parts.of(rubric, TEXT)].index(text), role)
    return rubric


def summary(rubric):
    return [(point.text, *point.wordings, *(f"not {text}" for text in point.rejected)) for point in rubric.key_points]


def test_an_imported_rubric_with_missing_or_false_parts_still_shows_every_point():
    false = [part("4", "wording", 9), part("4", "point", 0) | {"end": 999}]
    rubric = grader.Rubric(key_points=[{"text": "One"}, {"text": "Two"}], parts=false)
    assert [(each.text, each.role) for each in parts.of(rubric, "Else")] == [
        ("One", "point"),
        ("Two", "point"),
    ]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (("Crush it!", "point"), [("Heat it", "warm it"), ("stir it", "not freeze it"), ("4",), ("Crush it!",)]),
        (("Crush it!", "wording"), [("Heat it", "warm it"), ("stir it", "not freeze it"), ("4", "Crush it!")]),
        (("warm it", "point"), [("Heat it",), ("warm it",), ("stir it", "not freeze it"), ("4",)]),
        (("warm it", "rejected"), [("Heat it", "not warm it"), ("stir it", "not freeze it"), ("4",)]),
        (("Heat it", "aside"), [("warm it",), ("stir it", "not freeze it"), ("4",)]),
        (("Heat it", "wording"), [("stir it", "warm it", "Heat it", "not freeze it"), ("4",)]),
        (("stir it", "wording"), [("Heat it", "warm it", "stir it", "not freeze it"), ("4",)]),
        (("freeze it", "aside"), [("Heat it", "warm it"), ("stir it",), ("4",)]),
    ],
)
def test_one_change_does_just_that(change, expected):
    rubric = recast(change)
    assert summary(rubric) == expected
    assert [point.text for point in rubric.key_points if point.units_required] == ["4"]
    assert not rubric.unsure


def test_a_new_point_joins_its_neighbours_group_and_a_group_never_needs_more_than_it_has():
    assert recast(("warm it", "point")).key_points[1] == grader.KeyPoint(text="warm it", weight=2, group="g")
    assert recast(("stir it", "aside")).groups == [grader.Group(id="g", needed=1)]
    with pytest.raises(Refused, match="needs a point"):
        recast(*((text, "aside") for text in TEXTS[:4]))


def test_after_any_changes_the_parts_and_the_key_points_agree(examples):
    @examples(60)
    @given(st.lists(st.tuples(st.sampled_from(TEXTS), st.sampled_from(["point", "wording", "rejected", "aside"]))))
    def check(changes):
        try:
            rubric = recast(*changes)
        except Refused as refusal:
            assert "needs a point" in str(refusal)
            return
        listed = parts.of(rubric, TEXT)
        assert [each.text for each in listed] == TEXTS
        assert not changes or listed[TEXTS.index(changes[-1][0])].role == changes[-1][1]
        assert {(each.point, each.role, each.text) for each in listed if each.role != "aside"} == {
            (place, role, text)
            for place, point in enumerate(rubric.key_points)
            for role, texts in [("point", [point.text]), ("wording", point.wordings), ("rejected", point.rejected)]
            for text in texts
        }

    check()


def test_a_correction_outlives_edits_to_anything_but_its_own_model_answer():
    def read(question):
        points = [{"text": f"{question.question} {each.text}"} for each in question.references]
        derived = [grader.Rubric(key_points=[point], reference=place) for place, point in enumerate(points)]
        return question.model_copy(update={"derived": derived})

    def revised(question, *references):
        result = readings.revised(grader.Question(question=question, references=list(references)), earlier, read)
        return [rubric.key_points[0].text for rubric in grader.Question(**result.model_dump()).rubrics]

    earlier = read(grader.Question(question="Why", references=["a", "b"]))
    earlier.derived[0] = grader.Rubric(key_points=[{"text": "Corrected"}], reference=0)
    assert revised("How", "b", "a") == ["How b", "Corrected"]
    assert revised("Why", "c", "a") == ["Why c", "Corrected"]
    assert revised("Why", "a!", "b") == ["Why a!", "Why b"]
