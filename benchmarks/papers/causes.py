"""The experiments on why the papers' figures do not reproduce, most telling first."""

import json
from functools import cache
from typing import Any

from sklearn.linear_model import Ridge

from benchmarks.papers.runs import Bench, Predictions, Run
from grader.datasets import Dataset
from grader.inference.features import some_words
from grader.papers._gensim import Doc2Vec
from grader.papers.base import Pair, Settings
from grader.papers.marking import PaperGrader
from grader.papers.paragraphs import content, learn_documents
from grader.papers.training import marked_pairs, train_paper_model
from grader.training.sources import as_corpus

SPLITS = ("unseen_answers", "unseen_questions")
"""The thesis chose the checkpoint for each on the other (3.5)."""


def doc2vec_on_all_text(bench: Bench, run: Run, seed: int) -> Predictions:
    """The vectors are learnt from the text of both parts, and the regression from the training part's marks."""
    training, test = (bench.split(run.corpus, name) for name in ("train", "test"))

    def texts(data: Dataset) -> list[list[tuple[str, ...]]]:
        pairs = ((data.questions[answer.question_id].references[0], answer) for answer in data.answers)
        return [[tuple(content(some_words(each.text))) for each in pair] for pair in pairs]

    distinct = list(dict.fromkeys(text for data in (training, test) for pair in texts(data) for text in pair))
    model = Doc2Vec(vector_size=300, workers=1, seed=seed, **run.settings)
    learn_documents(model, distinct)
    vectors = dict(zip(distinct, model.dv.get_normed_vectors(), strict=True))

    def cosines(data: Dataset) -> list[list[float]]:
        return [[float(vectors[reference] @ vectors[answer])] for reference, answer in texts(data)]

    return {"test": Ridge().fit(cosines(training), run.truth(training)).predict(cosines(test)).clip(0, 1).tolist()}


def epoch_by_epoch(bench: Bench, run: Run, seed: int) -> Predictions:
    """Every epoch's labels for both test splits, so that each way of choosing an epoch is applied to the same run."""
    settings = Settings(**run.settings, key_information="supplied", vectors=bench.vectors)
    folder = bench.work / run.name(seed)

    @cache
    def tests(grader: PaperGrader, split: str) -> list[Pair]:
        return marked_pairs(grader, as_corpus(run.corpus, bench.split(run.corpus, split)).samples)

    def watch(grader: PaperGrader, epoch: int, development: float) -> None:
        labels = {split: [each[0] for each in grader.judge(tests(grader, split))] for split in SPLITS}
        (folder / f"epoch-{epoch:03}.json").write_text(json.dumps(labels | {"development": development}))

    train_paper_model([as_corpus(run.corpus, bench.split(run.corpus, "train"))], folder, settings, watch, seed=seed)
    return {"epochs": [json.loads(path.read_text()) for path in sorted(folder.glob("epoch-*.json"))]}


_OURS = {"min_count": 1, "epochs": 200}
DOC2VEC = {"bag of words": {"dm": 0, "sample": 0, **_OURS}, "window": _OURS, "defaults": {}}
_KI, _THESIS = {"model": "saca-ki"}, {"recipe": "thesis"}
NETWORKS: dict[str, dict[str, Any]] = {
    "compact aligned terms": {**_KI, "align_terms": True},
    "thesis saca-ki": {**_KI, **_THESIS},
    "thesis aligned terms": {**_KI, **_THESIS, "align_terms": True},
    "thesis saca": {"model": "saca", **_THESIS},
    "thesis 2-way": {**_KI, **_THESIS, "two_way": True},
    "compact 2-way": {**_KI, "two_way": True},
}
RUNS = [
    *(Run("mohler random", f"doc2vec {row}", doc2vec_on_all_text, options) for row, options in DOC2VEC.items()),
    *(Run(corpus, row, epoch_by_epoch, NETWORKS[row]) for row in NETWORKS for corpus in ("scientsbank", "beetle")),
]
