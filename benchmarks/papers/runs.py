"""Every run of the comparison. A run returns its predictions for each test split: labels, or on Mohler scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from benchmarks.splits import overlaps
from grader import read_table
from grader.cli import grade_in_order
from grader.datasets import Dataset, read_split
from grader.papers import NAMES
from grader.papers.base import Settings
from grader.papers.training import train_paper_model
from grader.training.sources import as_corpus

SPLITS = {
    "beetle": ("unseen_answers", "unseen_questions"),
    "scientsbank": ("unseen_answers", "unseen_questions", "unseen_domains"),
    "mohler random": ("test",),
    "mohler questions": ("test",),
}
SUPPLIED_TERMS = Path(__file__).parent / "key-information.csv"
TERM_COUNTS = (1, 3, 5)
Predictions = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    vectors: str | None
    bert: str | None

    def split(self, corpus: str, name: str) -> Dataset:
        if corpus.startswith("mohler"):
            return self._mohler("id" if corpus == "mohler random" else "question_id", name == "test")
        data = read_split(self.data / corpus, name)
        for _, row in read_table(SUPPLIED_TERMS, SUPPLIED_TERMS.name, ["id", "terms"]):
            if question := data.questions.get(row["id"]):
                data.questions[question.id] = question.model_copy(update={"key_information": row["terms"].split()})
        return data

    def _mohler(self, unit: str, test: bool) -> Dataset:
        """A quarter of the answers, or of the questions, is the test part."""
        data = read_split(self.data / "mohler", "answers")
        units = sorted({getattr(answer, unit) for answer in data.answers})
        held = set(Random(0).sample(units, len(units) // 4))
        return replace(data, answers=[answer for answer in data.answers if (getattr(answer, unit) in held) == test])

    def on_tests(self, run: "Run", predicted: Callable[[Dataset], list]) -> Predictions:
        return {name: predicted(self.split(run.corpus, name)) for name in SPLITS[run.corpus]}


@dataclass(frozen=True)
class Run:
    corpus: str
    row: str
    method: Callable[[Bench, "Run", int], Predictions]
    settings: dict[str, Any] = field(default_factory=dict)
    seeded: bool = False

    @property
    def scored(self) -> bool:
        return self.corpus.startswith("mohler")

    def name(self, seed: int) -> str:
        return f"{self.corpus} {self.row} {seed}".replace(" ", "_")

    def truth(self, data: Dataset) -> list:
        return [data.share(answer) if self.scored else answer.label for answer in data.answers]

    def marks(self, grader: Any, data: Dataset) -> list:
        results = grade_in_order(grader, data.questions, data.answers)
        return [result.score or 0 if self.scored else str(result.label) for result in results]


def _baseline(bench: Bench, run: Run, estimator: Any) -> Predictions:
    """For labels it is fitted twice, and the predictions of the 2-way fit are kept under "2way"."""
    training = bench.split(run.corpus, "train")

    def fitted(truth: list) -> Predictions:
        estimator.fit(overlaps(training), truth)
        return bench.on_tests(run, lambda data: estimator.predict(overlaps(data)).tolist())

    truth = run.truth(training)
    two_way = [label if label == "correct" else "incorrect" for label in truth]
    return fitted(truth) | ({} if run.scored else {"2way": fitted(two_way)})


def constant(bench: Bench, run: Run, _seed: int) -> Predictions:
    return _baseline(bench, run, DummyRegressor() if run.scored else DummyClassifier())


def word_overlap(bench: Bench, run: Run, _seed: int) -> Predictions:
    return _baseline(bench, run, Ridge() if run.scored else LogisticRegression(max_iter=1000))


def paper_model(bench: Bench, run: Run, seed: int) -> Predictions:
    name = run.settings["model"]
    stand_ins = {"vectors": bench.vectors} if "vectors" in NAMES[name] else {}
    settings = Settings(**run.settings, **stand_ins, encoder=bench.bert if "bert" in name else None)
    grader = train_paper_model(
        [as_corpus(run.corpus, bench.split(run.corpus, "train"))], bench.work, settings, seed=seed
    )
    found = {"development": grader.card.training.get("development_f1")}
    # The number of terms is compared on the development part alone.
    return found if "terms" in run.settings else found | bench.on_tests(run, lambda data: run.marks(grader, data))


def _trained(corpus: str, row: str, model: str, **settings: Any) -> Run:
    return Run(corpus, row, paper_model, {"model": model, **settings}, seeded=model != "sentence-encoder")


def _all_runs() -> list[Run]:
    runs = []
    for corpus in SPLITS:
        runs += [Run(corpus, method.__name__, method) for method in (constant, word_overlap)]
        if corpus.startswith("mohler"):
            names = ("word-sum", "elmo", "doc2vec", "infersent", "skip-thought", "sentence-encoder")
            runs += [_trained(corpus, name, name) for name in names]
            continue
        runs += [_trained(corpus, name, name) for name in ("aca", "saca", "saca-ki", "complex", "bert")]
        runs += [_trained(corpus, f"{kind} KI", "saca-ki", key_information=kind) for kind in ("supplied", "random")]
        runs.append(_trained(corpus, "mtl-bert", "mtl-bert", key_information="supplied"))
    return runs + [_trained("beetle", f"{count} terms", "saca-ki", terms=count) for count in TERM_COUNTS]


RUNS = _all_runs()
