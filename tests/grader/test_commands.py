import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from grader import Grader
from grader.models.folder import SHIPPED, load_model
from grader.models.saca import CONTRADICTED, COVERED, MISSING
from grader.training.sources import read_corpus
from lti_tool.cli import main

ANSWERS = [
    {"id": "a1", "question_id": "q1", "text": "Ice is denser than water.", "label": "contradictory"},
    {"id": "a2", "question_id": "q2", "text": "It is Lima", "label": "correct"},
    {"id": "a3", "question_id": "q1", "text": "its less dense", "label": "partially_correct_incomplete"},
]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture
def folder(tmp_path, ice):
    write(
        tmp_path / "questions.jsonl",
        [ice, {"id": "q2", "question": "What is Peru's capital?", "references": [{"text": "Lima"}]}],
    )
    write(tmp_path / "train.jsonl", ANSWERS)
    return tmp_path


def keymark(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_grade_prints_a_line_for_each_answer_in_order(shared_grader, folder, ice):
    run = keymark("grade", folder / "questions.jsonl", folder / "train.jsonl")
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(line["id"], line["label"]) for line in lines] == [(answer["id"], answer["label"]) for answer in ANSWERS]
    assert lines[2] == shared_grader.grade(ice, [ANSWERS[2]])[0].model_dump(mode="json")
    assert "Marking" in run.stderr


def test_grade_names_the_line_of_an_unknown_question_before_marking_anything(folder):
    write(folder / "bad.jsonl", [ANSWERS[0], {"question_id": "q9", "text": "x"}])
    run = keymark("grade", folder / "questions.jsonl", folder / "bad.jsonl")
    assert (run.exit_code, run.stdout) == (1, "")
    assert "line 2: there is no question with the id 'q9'" in run.stderr


def test_a_folder_that_is_no_model_is_refused(folder):
    run = keymark("grade", folder / "questions.jsonl", folder / "train.jsonl", "--model", folder)
    assert (run.exit_code, "not a model folder" in run.stderr) == (1, True)


def test_evaluate_reports_false_credit_and_false_rejection_apart(shared_grader, folder):
    write(folder / "check.jsonl", [*ANSWERS, ANSWERS[0] | {"label": "correct"}])
    figures = json.loads(keymark("evaluate", "--data", folder, "--split", "check").stdout)
    assert (figures["answers"], figures["false_credit"], figures["false_rejection"]) == (4, 0, 0.5)


def test_marks_are_read_in_any_case_and_examples_need_no_ids(shared_grader, folder):
    (folder / "train.jsonl").unlink()
    (folder / "train.csv").write_text("question_id,text,label\nq2,It lies on the coast,Correct\nq2,Cusco,INCORRECT\n")
    (folder / "check.csv").write_text("question_id,text,label\nq2,Cusco.,Incorrect\nq2,It lies on the coast.,correct\n")
    runs = [keymark("evaluate", "--data", folder, "--split", "check", "--examples", count) for count in (0, 5)]
    assert [json.loads(run.stdout)["false_rejection"] for run in runs] == [1, 0]


@pytest.mark.parametrize(("mark", "cause"), [({"score": 4}, "a `max_score`"), ({"label": "corect"}, "line 1: label")])
def test_a_mark_that_cannot_be_right_is_refused(folder, mark, cause):
    write(folder / "check.jsonl", [ANSWERS[0] | mark])
    run = keymark("evaluate", "--data", folder, "--split", "check")
    assert (run.exit_code, cause in run.stderr) == (1, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"notes", "has neither"), (b"Q: \xe9", "not UTF-8"), (b"Q: Why?\n1: A\nok: a", "model answer")],
)
def test_inline_marks_that_cannot_be_read_are_explained(tmp_path, content, cause):
    (tmp_path / "s.txt").write_bytes(content)
    run = keymark("train", "--data", tmp_path, "--out", tmp_path / "model")
    assert (run.exit_code, cause in run.stderr) == (1, True)


def test_training_from_the_base_encoder_changes_it(folder, ice):
    out = folder / "model"
    ice["key_points"][0]["wordings"], ice["misconceptions"] = ["It is lighter."], ["It holds air."]
    write(folder / "questions.jsonl", [ice])
    write(folder / "train.jsonl", ANSWERS[::2])
    assert keymark("train", "--data", folder, "--out", out, "--epochs", 1, "--limit", 4).exit_code == 0
    assert sorted(path.name for path in out.iterdir()) == ["model.json", "weights.safetensors"]
    assert load_model(out).weights["encoder.layers.11.out_proj.up"].abs().sum() > 0  # it starts at zero


def test_an_adapted_model_learns_the_new_marks_and_keeps_what_it_knew(folder, ice, trained_grader):
    out, lenient = folder / "model", "Its capital lies on the coast"
    write(folder / "train.jsonl", [*ANSWERS, {"question_id": "q2", "text": lenient, "label": "correct"}])
    assert keymark("train", "--adapt", "--data", folder, "--out", out, "--epochs", 8).exit_code == 0
    adapted, peru = Grader.load(out), {"question": "What is Peru's capital?", "references": ["Lima"]}
    assert [each.grade(peru, [lenient])[0].score for each in (trained_grader, adapted)] == [0, 1]
    (result,) = adapted.grade(ice, ["Ice has a lower density than water"])
    assert [point.status for point in result.key_points] == ["covered", "missing"]
    assert result.model_version == load_model(out).version != load_model(SHIPPED).version


def test_inline_marks_become_verdicts_and_evidence(tmp_path):
    (tmp_path / "s.txt").write_text("Q: Why?\nR: A, b, c.\n1: A\n2: B\n3: C\nmixed: so [1+ yes] but [2- no]\n")
    (sample,) = read_corpus(tmp_path).samples
    assert (sample.text, sample.evidence) == ("so yes but no", [[(3, 6)], [(11, 13)], []])
    assert sample.mark.points == [(COVERED,), (CONTRADICTED,), (MISSING,)]


def test_held_out_subjects_share_no_question_with_the_rest():
    corpus = read_corpus(Path(__file__).parents[2] / "data" / "written")
    kept, held = ({corpus.modules[sample.question.id] for sample in part.samples} for part in corpus.split(1))
    assert held and kept and not held & kept
