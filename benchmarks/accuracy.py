"""Every accuracy figure in docs/model-card.md: `python -m benchmarks.accuracy DATA [PART ...]`.

DATA holds the folders scientsbank, beetle, saf, mohler, khan, lecturers and ists_beetle.
Prints one JSON line for each row.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support

from benchmarks import splits
from grader import Grader, Result, read_table
from grader.cli import grade_in_order
from grader.datasets import Dataset, read_split
from grader.evaluation import agreement, errors, measure, person_score, weighted_f1
from grader.text.words import content_stems, split_words

Rows = Iterator[tuple[str, dict[str, Any]]]
ROOT = Path(__file__).parents[1]


def marked(grader: Grader, data: Dataset) -> list[Result]:
    return list(grade_in_order(grader, data.questions, data.answers))


def suites(grader: Grader, folder: Path) -> Rows:
    for name, data in splits.suites(folder).items():
        yield name, measure(data, marked(grader, data))


def unseen_domains(grader: Grader, folder: Path) -> Rows:
    data = read_split(folder / "scientsbank", "unseen_domains")
    results = marked(grader, data)
    yield "scientsbank unseen_domains", measure(data, results) | {"calibration_error": plot_calibration(data, results)}


def unseen_questions(grader: Grader, folder: Path) -> Rows:
    for corpus in ("scientsbank", "beetle", "saf"):
        data = read_split(folder / corpus, "unseen_questions")
        yield f"{corpus} unseen_questions", measure(data, marked(grader, data))


def unseen_answers(grader: Grader, folder: Path) -> Rows:
    for corpus in ("scientsbank", "beetle"):
        data = read_split(folder / corpus, "unseen_answers")
        yield f"{corpus} unseen_answers", measure(data, marked(grader, data))


def other_classes(grader: Grader, folder: Path) -> Rows:
    for split in (splits.mohler, splits.khan):
        data = split(folder, test=True)
        yield split.__name__, measure(data, marked(grader, data))


def word_overlap(_grader: Grader, folder: Path) -> Rows:
    """A logistic regression on shared stems, fitted to each corpus's own training or development answers.

    Its score is the expected one, over nothing, part marks and full marks.
    """
    pairs = {split.__name__: (split(folder, False), split(folder, True)) for split in (splits.mohler, splits.khan)}
    for corpus, name in (
        ("saf", "unseen_questions"),
        ("scientsbank", "unseen_domains"),
        ("scientsbank", "unseen_questions"),
        ("beetle", "unseen_questions"),
    ):
        pairs[f"{corpus} {name}"] = read_split(folder / corpus, "train"), read_split(folder / corpus, name)
    for name, (training, test) in pairs.items():
        taught, given = (np.array([person_score(data, each) for each in data.answers]) for data in (training, test))
        known, asked = splits.overlaps(training), splits.overlaps(test)
        levels = np.where((taught > 0) & (taught < 1), 1, taught * 2).astype(int)
        by_level = LogisticRegression(max_iter=1000).fit(known, levels)
        ours = by_level.predict_proba(asked) @ [taught[levels == level].mean() for level in by_level.classes_]
        full = LogisticRegression(max_iter=1000).fit(known, taught == 1).predict(asked)
        figures = agreement(given, ours) | errors(given, ours, np.zeros(len(given), bool))
        labels = (np.where(each, "correct", "incorrect") for each in (given == 1, full))
        figures |= {
            "full_marks_agreement": np.mean(full == (given == 1)),
            "weighted_f1_2way": weighted_f1(*labels, "2way"),
        }
        yield f"word overlap, {name}", {key: value and round(value, 4) for key, value in figures.items()}


def missing_terms(grader: Grader, folder: Path) -> Rows:
    """A chunk of the reference is truly missing if people aligned it with nothing in the answer.

    It is reported missing if it holds a word of a missing term; by word overlap, if it holds a content word that the
    answer lacks. Chunks of function words alone are left out.
    """
    questions = read_split(folder / "beetle", "train").questions
    truth, ours, overlap = [], [], []
    for _, pair in read_table(folder / "ists_beetle/test.jsonl", "test.jsonl", []):
        asked = questions[pair["beetle_matches"][0]["question_id"]].question
        (result,) = grader.grade({"question": asked, "references": [pair["reference"]]}, [pair["text"]])
        terms = content_stems(
            split_words(" ".join(term for point in result.key_points for term in point.missing_terms))
        )
        for chunk in dict.fromkeys(each["reference_chunk"] for each in pair["alignments"]):
            if stems := content_stems(split_words(chunk)):
                truth.append(chunk in pair["missing_reference_chunks"])
                ours.append(bool(stems & terms))
                overlap.append(bool(stems - content_stems(split_words(pair["text"]))))
    for name, found in (("keymark", ours), ("word overlap", overlap)):
        precision, recall, _, _ = precision_recall_fscore_support(truth, found, average="binary")
        yield (
            f"missing terms, {name}",
            {"chunks": len(truth), "precision": round(precision, 4), "recall": round(recall, 4)},
        )


def plot_calibration(data: Dataset, results: list[Result]) -> float:
    """Draws docs/images/calibration.png; returns the mean gap between confidence and agreement over ten equal bins."""
    rows = sorted(
        (result.confidence, (result.label == "correct") == (answer.label == "correct"))
        for answer, result in zip(data.answers, results, strict=True)
        if result.label
    )
    confidence, agreement = np.array([part.mean(0) for part in np.array_split(np.array(rows), 10)]).T
    figure = Figure(figsize=(4.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0.5, 1], [0.5, 1], ":", color="grey", label="Perfect calibration")
    axes.plot(confidence, agreement, "o-", label="Keymark, in tenths of the answers")
    axes.set(xlabel="Confidence", ylabel="Agreement with the human marker", title="SciEntsBank, unseen domains")
    axes.legend()
    figure.savefig(ROOT / "docs/images/calibration.png", dpi=110)
    return round(float(np.abs(confidence - agreement).mean()), 4)


PARTS = {
    part.__name__: part
    for part in (
        suites,
        other_classes,
        unseen_domains,
        unseen_questions,
        unseen_answers,
        word_overlap,
        missing_terms,
    )
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--model", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path, parts: tuple[str, ...], model: Path | None) -> None:
    grader = Grader.load(model)
    for part in parts or PARTS:
        for name, figures in PARTS[part](grader, data):
            click.echo(json.dumps({"row": name, **figures}))


if __name__ == "__main__":
    main()
