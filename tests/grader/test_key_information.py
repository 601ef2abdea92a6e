import numpy as np
import pytest

from grader.rubric.key_information import rank_words
from grader.text.words import split_words


def vectors(**angles):
    return {word: np.array([np.cos(angle), np.sin(angle)]) for word, angle in angles.items()}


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
    similar = dict(zip(words, np.linalg.cholesky(cosines), strict=True))

    scores = rank_words(split_words(question), list(map(split_words, references)), similar)
    # The sum of the paper's steps 1 and 3 (its printed totals are out by one for three words), with two differences:
    # "not" is no stop word here, and a quarter of these 20 pairs is five, which leaves out (separated, gap).
    expected = {"separated": 4, "connected": 4, "different": 4, "battery": 4, "negative": 3, "electrical": 2}
    assert scores == expected | {"gap": 1, "states": 1, "not": 2}


@pytest.mark.parametrize(
    ("point", "terms"),
    [
        ({"text": "A lookup takes O(log n) time.", "key_terms": ["lookup"]}, ["lookup"]),
        ({"text": "It is O(log n)."}, ["O(log n"]),
        ({"text": "Cafe\u0301   owners tip well", "key_terms": ["owners tip"]}, ["owners tip"]),
    ],
)
def test_key_terms_are_the_teachers_own_or_whole_formulae(trained_grader, point, terms):
    ((shown,),) = trained_grader.propose({"question": "How long?", "key_points": [point]})
    assert [shown.text[slice(*span)] for span in shown.key_terms] == terms


def test_blanks_leave_a_content_word_as_a_frame(trained_grader):
    ((shown,),) = trained_grader.propose({"question": "Why?", "key_points": ["The enzyme changes shape."]})
    blanked = " ".join(shown.text[slice(*span)] for span in shown.key_terms).split()
    assert len({"enzyme", "changes", "shape"} - set(blanked)) == 1
