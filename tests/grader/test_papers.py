import json
from dataclasses import replace

import numpy as np
import pytest
import torch

pytest.importorskip("gensim", reason="gensim has no build for Python 3.14")

from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from grader import Answer, Grader, InputError
from grader.datasets import TermedQuestion
from grader.models.likelihood import Mark
from grader.papers import NAMES
from grader.papers.base import Pair, Settings
from grader.papers.batching import counted_plan
from grader.papers.density import HermitianLog, density, divergence
from grader.papers.marking import PaperGrader
from grader.papers.training import PATIENCE, train_paper_model
from grader.papers.vectors import load_vectors
from grader.text.words import split_words
from grader.training.corpus import Corpus, Sample
from grader.training.loop import Schedule
from tests.services import command_line

SMALL_BERT = "sentence-transformers/all-MiniLM-L6-v2"
QUESTION = TermedQuestion(
    id="q",
    question="Why is the bulb off?",
    references=["There is a gap in the circuit.", "The circuit is open."],
    key_information=["gap", "open"],
)
MARKED = {
    "there is a gap in the circuit": "correct",
    "The circuit is open. It has a gap.": "correct",
    "a gap in the circuit": "correct",
    "something in the circuit wire": "partially_correct_incomplete",
    "the wire is closed": "contradictory",
    "my cat likes toast": "irrelevant",
    "no idea": "non_domain",
}
ANSWERS = [Answer(text=text) for text in MARKED]
CORPUS = Corpus("tiny", "label", [Sample(QUESTION, text, Mark(labels=(MARKED[text],))) for text in MARKED], {})


@pytest.fixture(scope="module")
def vectors():
    texts = [*MARKED, QUESTION.question, *(reference.text for reference in QUESTION.references)]
    words = sorted({word.text.lower() for text in texts for word in split_words(text)} - {"toast"})
    made = KeyedVectors(32)
    made.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 32)))
    return made


@pytest.fixture(scope="module")
def vectors_file(vectors, tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "words.txt"
    vectors.save_word2vec_format(path)
    return str(path)


@pytest.fixture(scope="module", params=list(NAMES))
def trained(request, vectors_file, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp("model")
    settings = Settings(model=name, vectors=vectors_file, encoder=SMALL_BERT, key_information="supplied")
    grader = train_paper_model([CORPUS], folder, settings, epochs=20 if "bert" in name else 40)
    grader.save(folder)
    return grader, folder


def test_each_model_learns_a_tiny_set_and_keeps_it_in_its_folder(trained):
    grader, folder = trained
    results = PaperGrader.load(folder).grade(QUESTION, ANSWERS)
    assert [each.score for each in results] == pytest.approx(
        [each.score for each in grader.grade(QUESTION, ANSWERS)], abs=0.03
    )
    if "development_f1" in grader.card.training:
        assert [result.label for result in results] == list(MARKED.values())
    elif grader.card.model == "skip-thought":  # it learns to write the neighbouring sentences, whatever the marks
        pairs = list(map(grader.pairing(QUESTION), MARKED))
        assert grader.network.summed_loss(pairs) < PaperGrader(grader.card).network.summed_loss(pairs) / 5
    else:
        assert min(result.score for result in results[:3]) > max(result.score for result in results[4:])
    assert sorted(path.name for path in folder.iterdir()) == ["model.json", "weights.safetensors"]


@torch.no_grad()
def test_padding_and_batching_change_nothing(trained):
    grader, _ = trained
    pairs = list(map(grader.pairing(QUESTION), [*MARKED, "", "🙂", "The gap. " * 20, "wire " * 50]))
    alone = torch.cat([grader.network([pair]) for pair in pairs])
    torch.testing.assert_close(grader.network(pairs), alone, atol=1e-3, rtol=1e-3)


def by_the_thesis(vectors_file, **settings):
    return Settings(model="saca-ki", vectors=vectors_file, key_information="supplied", recipe="thesis", **settings)


def test_the_thesis_recipe_learns_two_labels_and_stops_once_it_has_converged(vectors_file, tmp_path):
    scores, corpus = [], replace(CORPUS, samples=CORPUS.samples * 2)
    settings = by_the_thesis(vectors_file, two_way=True, align_terms=True)
    train_paper_model([corpus], tmp_path, settings, lambda _, epoch, f1: scores.append(f1)).save(tmp_path)
    assert len(scores) == scores.index(1) + 1 + PATIENCE
    assert [each.score for each in PaperGrader.load(tmp_path).grade(QUESTION, ANSWERS)] == [1, 1, 1, 0, 0, 0, 0]


def test_an_interrupted_run_of_the_thesis_recipe_ends_as_an_unbroken_one_does(vectors_file, tmp_path):
    settings, seen = by_the_thesis(vectors_file), []

    def watch(grader, epoch, _):
        seen.append((epoch, grader.network.attend[1].weight.sum().item()))
        if len(seen) == 5:
            raise KeyboardInterrupt

    train_paper_model([CORPUS], tmp_path, settings, watch, epochs=3)
    with pytest.raises(KeyboardInterrupt):
        train_paper_model([CORPUS], tmp_path, settings, watch, epochs=3)
    train_paper_model([CORPUS], tmp_path, settings, watch, epochs=3)
    assert seen[5:] == seen[1:3]
    assert seen[1][1] != seen[2][1]


@pytest.mark.parametrize("aligned", [False, True])
def test_only_aligned_terms_depend_on_the_answer(aligned, vectors_file, tmp_path):
    grader = train_paper_model([CORPUS], tmp_path, by_the_thesis(vectors_file, align_terms=aligned), epochs=1)
    pairs, joined = list(map(grader.pairing(QUESTION), ["a gap", "the wire is closed"])), []
    grader.network.classify.register_forward_pre_hook(lambda _, inputs: joined.append(inputs[0]))
    grader.judge(pairs)
    grader.judge(pairs[:1])
    first, second = joined[0].chunk(2, 1)[1]  # the two texts, then the two terms
    assert torch.allclose(first, second, atol=1e-5) != aligned
    torch.testing.assert_close(joined[1][0], joined[0][0], atol=1e-4, rtol=1e-4)


def test_counted_batches_hold_every_pair_once_and_mix_references():
    references = [split_words(f"reference {number}") for number in range(10)]
    pairs = [Pair([], references[number % 10], [], [], score=number) for number in range(70)]
    first, second = counted_plan(pairs, Schedule(epochs=2), 32)
    assert list(map(len, first)) == [32, 32, 6]
    assert sorted(pair.score for batch in first for pair in batch) == list(range(70))
    assert len({id(pair.reference) for pair in first[0]}) >= 5
    assert first != second


def test_the_thesis_chooses_an_epoch_on_the_other_test_split():
    pytest.importorskip("matplotlib")
    from benchmarks.papers.causes_report import DEVELOPMENT, ITSELF, OTHER, chosen_epoch

    right, wrong = ["correct", "irrelevant"], ["irrelevant", "correct"]
    truths = {"unseen_answers": right, "unseen_questions": right}
    epochs = [
        {"development": 0.9, "unseen_answers": wrong, "unseen_questions": wrong},
        {"development": 0.1, "unseen_answers": wrong, "unseen_questions": right},
        {"development": 0.2, "unseen_answers": right, "unseen_questions": wrong},
    ]
    assert [chosen_epoch(epochs, truths, "unseen_answers", on, "5way") for on in (DEVELOPMENT, OTHER, ITSELF)] == epochs


def random_density(words, width=6, seed=0):
    states = torch.randn(1, words, width, dtype=torch.complex128, generator=torch.Generator().manual_seed(seed))
    return density(torch.nn.functional.normalize(states, dim=-1), torch.ones(1, words, dtype=torch.float64))[0]


@pytest.mark.parametrize("words", [1, 3, 20])
def test_a_density_matrix_is_hermitian_and_positive_with_trace_one(words):
    matrix = random_density(words)
    torch.testing.assert_close(matrix, matrix.mH)
    assert matrix.trace().real == pytest.approx(1)
    assert torch.linalg.eigvalsh(matrix).min() > -1e-9


@pytest.mark.parametrize("seed", range(5))
def test_a_text_diverges_least_from_itself(seed):
    first, second = random_density(4, seed=seed), random_density(4, seed=seed + 100)
    assert divergence(first, first).sum() < divergence(first, second).sum()


def test_the_matrix_logarithm_inverts_exp_and_has_a_gradient_where_eigenvalues_repeat():
    matrix = random_density(2) + 0.1 * torch.eye(6)
    torch.testing.assert_close(torch.matrix_exp(HermitianLog.apply(matrix)), matrix)
    assert torch.autograd.gradcheck(lambda each: HermitianLog.apply((each + each.mH) / 2), matrix.requires_grad_())


@pytest.mark.parametrize(
    ("source", "count", "expected"), [("supplied", 1, {"gap"}), ("algorithm", 3, {"gap", "circuit", "open"})]
)
def test_the_source_and_number_of_terms_are_settings(source, count, expected, vectors_file, tmp_path):
    settings = Settings(model="saca-ki", vectors=vectors_file, key_information=source, terms=count)
    assert set(train_paper_model([CORPUS], tmp_path, settings, epochs=1).pairing(QUESTION)("x").terms) == expected


def test_bert_learns_to_tag_the_key_information(tmp_path):
    settings = Settings(model="mtl-bert", encoder=SMALL_BERT, key_information="supplied")
    grader = train_paper_model([CORPUS], tmp_path, settings, epochs=20)
    states, tags = grader.network.read([grader.pairing(QUESTION)("there is a gap in the circuit")])
    assert (tags == 1).sum() == 2
    assert torch.equal(grader.network.tag(states).argmax(2)[tags >= 0], tags[tags >= 0])


@pytest.mark.parametrize(
    ("name", "options"), [("a.vec", {}), ("a.bin.gz", {"binary": True}), ("glove.txt", {"write_header": False})]
)
def test_word_vector_files_load_in_each_format(name, options, vectors, tmp_path):
    vectors.save_word2vec_format(str(tmp_path / name), **options)
    assert load_vectors(str(tmp_path / name))["gap"] == pytest.approx(vectors["gap"])


def test_a_fasttext_model_loads(tmp_path):
    model = FastText([text.split() for text in MARKED], vector_size=8, min_count=1, bucket=50)
    save_facebook_model(model, str(tmp_path / "cc.bin"))
    assert load_vectors(str(tmp_path / "cc.bin"))["gap"] == pytest.approx(model.wv["gap"], abs=1e-5)


def test_the_commands_train_grade_and_evaluate_with_the_default_vectors(tmp_path):
    (tmp_path / "questions.jsonl").write_text(QUESTION.model_dump_json())
    (tmp_path / "train.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in MARKED.items()))
    out = tmp_path / "model"
    assert command_line("train", "--model", "aca", "--data", tmp_path, "--out", out, "--epochs", 40).exit_code == 0
    figures = json.loads(command_line("evaluate", "--model", out, "--data", tmp_path, "--split", "train").stdout)
    assert figures["weighted_f1_5way"] == 1
    lines = command_line("grade", tmp_path / "questions.jsonl", tmp_path / "train.csv", "--model", out).stdout
    assert [json.loads(line)["label"] for line in lines.splitlines()] == list(MARKED.values())
    with pytest.raises(InputError, match="gives no verdicts on key points"):
        Grader.load(out)


def test_an_option_of_another_model_is_refused(tmp_path):
    run = command_line("train", "--model", "aca", "--data", tmp_path, "--out", tmp_path, "--terms", 3)
    assert (run.exit_code, "--terms does not apply to the model aca" in run.stderr) == (2, True)
