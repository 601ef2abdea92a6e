"""A model folder as the first release wrote it, read from the repository's history."""

import subprocess
from pathlib import Path

from grader import Grader

RELEASE = "a81223f"


def test_a_folder_of_format_1_marks_as_it_did(tmp_path, ice):
    for name in ("model.json", "weights.safetensors"):
        command = ["git", "show", f"{RELEASE}:grader/weights/{name}"]
        (tmp_path / name).write_bytes(subprocess.check_output(command, cwd=Path(__file__).parent))
    released = Grader.load(tmp_path)
    results = released.grade(ice, ["its less dense", "Ice is denser than water.", "It has an open H-bonded lattice."])
    assert [[point.status for point in result.key_points] for result in results] == [
        ["covered", "missing"],
        ["contradicted", "missing"],
        ["missing", "covered"],
    ]
    assert (
        released.grade({"question": "Why does ice float?", "references": ["It is less dense."]}, ["lower density"])[
            0
        ].score
        == 1
    )
