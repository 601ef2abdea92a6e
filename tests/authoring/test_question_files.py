"""`keymark questions`, and `keymark grade` on the same files."""

import json

import pytest

from tests.authoring.test_importers import GIFT, MOODLE
from tests.campus import ALL_RIGHT, HALF_RIGHT, ICE, WRONG
from tests.services import command_line

pytestmark = pytest.mark.usefixtures("shared_grader")
LINES = [
    {"id": "one", "question": ICE.question, "references": [ALL_RIGHT], "examples": [{"text": WRONG, "score": 1}]},
    {"id": "two", "references": [ALL_RIGHT, HALF_RIGHT], "ordered": True},
    ICE.model_dump() | {"id": "own"},
]
FILES = {
    "bank.jsonl": ("\n".join(map(json.dumps, LINES)), ["one", "two", "own"]),
    "bank.csv": (
        f'id,question,key points\nice,Why?,"{HALF_RIGHT}\nIt has an open lattice."\n,Why not?,No',
        ["ice", "q2"],
    ),
    "bank.gift": (GIFT, ["q1", "q2", "q3"]),
    "bank.xml": (MOODLE, ["q1", "q2", "q4"]),
}


def printed(*arguments):
    result = command_line(*arguments)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("name", FILES)
def test_each_line_is_a_question_that_is_marked_as_the_file_is(tmp_path, name):
    (content, ids), bank, lines, answers = FILES[name], tmp_path / name, tmp_path / "read.jsonl", tmp_path / "a.jsonl"
    bank.write_text(content)
    questions = printed("questions", bank)
    assert [each["id"] for each in questions] == ids
    assert [each["id"] for each in questions if "key_points" not in each] == ["two"] * name.endswith("jsonl")
    assert all(("derived" in each) != ("key_points" in each) for each in questions)
    lines.write_text("\n".join(map(json.dumps, questions)))
    assert printed("questions", lines) == questions

    answers.write_text(
        json.dumps([{"question_id": each, "text": text} for each in ids for text in (HALF_RIGHT, WRONG)])
    )
    direct, through = (
        [(each["score"], each["label"], each["key_points"]) for each in printed("grade", file, answers)]
        for file in (bank, lines)
    )
    assert (len(direct), direct) == (2 * len(ids), through)


def test_what_cannot_be_used_is_reported_on_standard_error(tmp_path):
    file = tmp_path / "bank.jsonl"
    file.write_text("\n".join(map(json.dumps, [LINES[2], {"question": "Why?"}, LINES[2]])))
    result = command_line("questions", file)
    assert len(result.stdout.splitlines()) == 1
    assert "Skipped line 2: a question needs a model answer" in result.stderr
    assert "Skipped own: Its id is already used." in result.stderr
    for name, content, message in [
        ("a.jsonl", "{", "not valid JSON"),
        ("a.gift", "Essay {}", "no question that it can"),
    ]:
        (tmp_path / name).write_text(content)
        result = command_line("questions", tmp_path / name)
        assert (result.exit_code, result.stdout, message in result.stderr) == (1, "", True)
