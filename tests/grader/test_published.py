import pytest

from grader import InputError
from grader.datasets import read_split
from grader.training.sources import read_corpus

XML = """<?xml version="1.0"?>
<question id="{id}" module="M"><questionText>Why is it off?</questionText>
<referenceAnswers><referenceAnswer id="r">A gap &amp; no path</referenceAnswer></referenceAnswers>
<studentAnswers><studentAnswer id="a" accuracy="correct">a gap</studentAnswer>
<studentAnswer id="b" accuracy="incorrect">toast</studentAnswer>
<studentAnswer id="c" accuracy="contradictory">no gap</studentAnswer></studentAnswers></question>"""


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


@pytest.fixture
def semeval(tmp_path):
    files = {"training/3way/beetle/1.xml": "seen", "test/3way/beetle/test-unseen-questions/2.xml": "unseen"}
    return write(tmp_path, {name: XML.format(id=question) for name, question in files.items()})


@pytest.mark.parametrize("folder", ["training/3way/beetle", "test/3way/beetle"])
def test_either_semeval_folder_leads_to_every_split(semeval, folder):
    for split, name in (("train", "seen"), ("unseen_questions", "unseen"), ("test-unseen-questions", "unseen")):
        data = read_split(semeval / folder, split)
        assert data.questions[name].references[0].text == "A gap & no path"
        assert [(each.question_id, each.text, each.label) for each in data.answers][1] == (name, "toast", "incorrect")


def test_incorrect_in_three_way_labels_is_not_contradictory(semeval):
    mark = read_corpus(semeval / "training/3way/beetle").samples[1].mark
    assert set(mark.labels) == {"irrelevant", "partially_correct_incomplete"}


def test_a_wrong_folder_or_split_is_explained(semeval):
    with pytest.raises(InputError, match=r"several corpora.*beetle"):
        read_split(semeval, "train")
    with pytest.raises(InputError, match="It has: train, unseen_questions"):
        read_split(semeval / "training/3way/beetle", "unseen_domains")


def test_a_test_folder_is_never_taken_for_training_data(semeval):
    with pytest.raises(InputError, match="It has: unseen_questions"):
        read_corpus(semeval / "test/3way/beetle/test-unseen-questions")


def test_mohler_leaves_out_what_its_authors_do(tmp_path):
    files = {
        "data/docs/files": "1.1\n#1.2\n",
        "data/raw/questions": "1.1 What is a stack?\n1.2 Put these in order.\n",
        "data/raw/answers": "1.1 Last in, first out. \n1.2 b, a\n",
        "data/raw/1.1": "1.1 LIFO<br><br>list\n1.1 A queue\n",
        "data/scores/1.1/ave": "5\n2.5\n",
    }
    data = read_split(write(tmp_path, files), "answers")
    assert list(data.questions) == ["1.1"]
    assert [(each.text, data.share(each)) for each in data.answers] == [("LIFO list", 1), ("A queue", 0.5)]
    with pytest.raises(InputError, match="not a whole copy"):
        read_split(write(tmp_path, {"data/scores/1.1/ave": "5\n"}), "answers")
