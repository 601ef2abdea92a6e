"""Every accuracy figure in docs/model-card.md: `python -m benchmarks.accuracy DATA [PART ...]`.

DATA holds the folders scientsbank, beetle, saf, mohler and ists_beetle. Prints one JSON line for each row.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_fscore_support

from grader import Grader, Result, read_table
from grader.cli import grade_in_order
from grader.datasets import Dataset, read_split, with_examples
from grader.evaluation import measure
from grader.text.words import content_stems, split_words

Rows = Iterator[tuple[str, dict[str, Any]]]
ROOT = Path(__file__).parents[1]


def marked(grader: Grader, data: Dataset) -> list[Result]:
    return list(grade_in_order(grader, data.questions, data.answers))


def behaviour(grader: Grader, folder: Path) -> Rows:
    data = read_split(ROOT / "tests/grader/behaviour", "answers")
    yield "behaviour", measure(data, marked(grader, data))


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
        data, training = (read_split(folder / corpus, split) for split in ("unseen_answers", "train"))
        for name, each in (("", data), (" with examples", with_examples(data, training, 500))):
            yield f"{corpus} unseen_answers{name}", measure(each, marked(grader, each))


def mohler(grader: Grader, folder: Path) -> Rows:
    data = read_split(folder / "mohler", "answers")
    yield "mohler", measure(data, marked(grader, data))


def teacher_marks(grader: Grader, folder: Path) -> Rows:
    """On questions never trained on: 20 answers to each are set aside as examples, and the rest are scored."""
    for corpus in ("scientsbank", "beetle"):
        data = read_split(folder / corpus, "unseen_questions")
        by_question = [[answer for answer in data.answers if answer.question_id == name] for name in data.questions]
        shuffled = [[own[n] for n in np.random.default_rng(0).permutation(len(own))] for own in by_question]
        pool = replace(data, answers=[answer for own in shuffled for answer in own[:20]])
        rest = replace(data, answers=[answer for own in shuffled for answer in own[20:]])
        for count in (0, 5, 10, 20):
            taught = with_examples(rest, pool, count)
            yield f"{corpus} with {count} marks", measure(taught, marked(grader, taught))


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
    for part in (behaviour, unseen_domains, unseen_questions, unseen_answers, mohler, teacher_marks, missing_terms)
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
