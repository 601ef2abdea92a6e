"""Mends to a rubric that was read from a model answer."""

import pytest

import grader
from lti_tool.authoring import amendments, parts
from lti_tool.errors import Refused

MODEL = "It is less dense (lighter). It has a lattice."
READ = grader.Question(
    references=[MODEL],
    derived=[
        {
            "reference": 0,
            "key_points": [{"text": "It is less dense", "wordings": ["lighter"]}, {"text": "It has a lattice"}],
            "parts": [
                {"start": 0, "end": 16, "role": "point", "text": "It is less dense", "point": 0},
                {"start": 18, "end": 25, "role": "wording", "text": "lighter", "point": 0},
                {"start": 28, "end": 44, "role": "point", "text": "It has a lattice", "point": 1},
            ],
        }
    ],
)


def test_a_new_wording_is_a_part_that_the_editor_can_take_back():
    [rubric] = amendments.with_wording(READ, "It has a lattice", "It is a crystal").derived
    assert rubric.key_points[1].wordings == ["It is a crystal"]
    place = [part.text for part in parts.of(rubric, MODEL)].index("It is a crystal")
    assert parts.recast(rubric, MODEL, place, "aside").key_points == READ.derived[0].key_points


def test_a_point_is_set_aside_with_its_wordings_but_never_the_last():
    mended = amendments.without_point(READ, "It is less dense")
    assert mended.derived[0].key_points == READ.derived[0].key_points[1:]
    assert [part.role for part in mended.derived[0].parts] == ["aside", "aside", "point"]
    for point, reason in [("It has a lattice", "only key point"), ("It is less dense", "no longer has")]:
        with pytest.raises(Refused, match=reason):
            amendments.without_point(mended, point)
