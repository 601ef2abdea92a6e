import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

from grader import MAX_KEY_POINTS, Question, derive_key_points
from grader.key_information import rank_words
from grader.text.words import split_words


def derived(question, reference):
    (rubric,) = derive_key_points(Question(question=question, references=[reference]))
    return [point.text for point in rubric.key_points], [group.needed for group in rubric.groups]


@pytest.mark.parametrize(
    ("question", "reference", "points", "needed"),
    [
        ("What is the capital of Peru?", "Lima", ["Lima"], []),
        (
            "Why does ice float?",
            "Hydrogen bonds hold its molecules in an open lattice, so it is less dense than water.",
            ["Hydrogen bonds hold its molecules in an open lattice.", "It is less dense than water."],
            [],
        ),
        ("Name the three states of matter.", "Solid, liquid and gas.", ["Solid", "Liquid", "Gas."], []),
        (
            "Give any two renewable sources.",
            "Wind, solar, tidal or biomass",
            ["Wind", "Solar", "Tidal", "Biomass"],
            [2],
        ),
        ("Why do firms merge?", "Any two of:\n- scale\n- new markets\n- tax", ["Scale", "New markets", "Tax"], [2]),
        ("Explain in two sentences why it rusts.", "Iron meets oxygen. Water is present. Salt helps.", None, []),
        ("Can both run?", "No. Only one circuit is complete.", ["No. Only one circuit is complete."], []),
        ("Why is it dark?", "There is a gap between the brass switch and the main battery.", None, []),
    ],
)
def test_key_points_of_a_bare_model_answer(question, reference, points, needed):
    found = derived(question, reference)
    assert found == (points or [sentence + "." for sentence in reference.rstrip(".").split(". ")], needed)


PIECES = [
    "and",
    "so",
    "because",
    ",",
    ".",
    ";",
    ":",
    "\n",
    "- ",
    "(",
    ")",
    "any two",
    "or",
    "Ice",
    "melts fast",
    "1.",
    "é",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(["", "Name two.", "Why?"]),
    st.lists(st.sampled_from(PIECES), max_size=80).map(" ".join).filter(str.strip),
)
def test_any_model_answer_gives_a_usable_rubric(question, reference):
    (rubric,) = derive_key_points(Question(question=question, references=[reference]))
    assert 1 <= len(Question(key_points=rubric.key_points, groups=rubric.groups).key_points) <= MAX_KEY_POINTS


def vectors(**angles):
    keyed = KeyedVectors(2)
    keyed.add_vectors(list(angles), np.array([[np.cos(angle), np.sin(angle)] for angle in angles.values()]))
    return keyed


def test_algorithm_1_adds_similar_pairs_across_references_to_the_counts():
    references = ["The terminal is separated by a gap", "The terminal is disconnected from the battery"]
    similar = vectors(separated=0, disconnected=0.1, gap=1.5, battery=3)
    scores = rank_words(split_words("Why is the terminal dead?"), [split_words(text) for text in references], similar)
    # Four pairs cross the references; the nearest quarter of them is (separated, disconnected).
    assert scores == {"separated": 2, "disconnected": 2, "gap": 1, "battery": 1}


def test_algorithm_1_works_from_one_reference():
    scores = rank_words([], [split_words("hydrogen bonds, lattice")], vectors(hydrogen=0, bonds=0.2, lattice=2))
    assert scores == {"hydrogen": 2, "bonds": 2, "lattice": 1}


def test_algorithm_1_on_the_papers_example():
    question = "Explain why you got a voltage reading of 1.5 for terminal 1 and the positive terminal?"
    references = [
        "Terminal 1 and the positive terminal are separated by the gap",
        "Terminal 1 and the positive terminal are not connected",
        "Terminal 1 is connected to the negative battery terminal",
        "Terminal 1 is not separated from the negative battery terminal",
        "Terminal 1 and the positive battery terminal are in different electrical states",
    ]
    # The paper's six nearest pairs, with their similarities. No other two words are alike.
    nearest = {
        ("battery", "electrical"): 0.30,
        ("separated", "connected"): 0.29,
        ("different", "separated"): 0.29,
        ("different", "negative"): 0.23,
        ("different", "connected"): 0.18,
        ("separated", "gap"): 0.16,
    }
    words = sorted({word for pair in nearest for word in pair})
    cosines = [[nearest.get((a, b), nearest.get((b, a), float(a == b))) for a in words] for b in words]
    similar = KeyedVectors(len(words))
    similar.add_vectors(words, np.linalg.cholesky(cosines))

    scores = rank_words(split_words(question), list(map(split_words, references)), similar)
    # The sum of the paper's steps 1 and 3 (its printed totals are out by one for three words), with two differences:
    # "not" is no stop word here, and a quarter of these 20 pairs is five, which leaves out (separated, gap).
    expected = {"separated": 4, "connected": 4, "different": 4, "battery": 4, "negative": 3, "electrical": 2}
    assert scores == expected | {"gap": 1, "states": 1, "not": 2}
