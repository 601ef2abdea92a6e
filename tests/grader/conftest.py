import pytest


@pytest.fixture
def ice():
    return {
        "id": "q1",
        "question": "Why does ice float?",
        "references": [
            {"text": "Hydrogen bonds hold its molecules in an open lattice, so it is less dense than water."}
        ],
        "key_points": [
            {"text": "Ice is less dense than liquid water.", "weight": 1, "hint": "Compare equal volumes."},
            {"text": "Hydrogen bonds hold the molecules in an open lattice."},
        ],
    }
