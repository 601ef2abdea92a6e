"""The figures for languages other than English in docs/model-card.md: `python -m benchmarks.languages DATA`.

DATA holds the folders german, indonesian, portuguese and mohler. Prints one JSON line for each row. Choose settings
with --development, which reads no test split.
"""

import json
import resource
from dataclasses import replace
from pathlib import Path
from random import Random

import click

from benchmarks import splits
from benchmarks.accuracy import marked
from grader import Grader, Result
from grader.datasets import Dataset, read_split
from grader.evaluation import agreement, measure
from grader.models.folder import MULTILINGUAL

TESTS = Path(__file__).parents[1] / "tests"
FIGURES = (
    "answers",
    "unjudged",
    "pearson_r",
    "denied",
    "credited",
    "review",
    "in_band",
    "on_other_topics",
    "in_band_by_kind",
)

TRAINED_TOPICS = (
    "glucose",
    "rainshadow",
    "versailles",
    "concrete",
    "catalyst",
    "evaporation",
    "stackqueue",
    "resistance",
)
"""The behaviour suite's questions that data/multilingual has a like question to."""


def sampled(data: Dataset, most: int | None) -> Dataset:
    return replace(data, answers=Random(0).sample(data.answers, min(most or len(data.answers), len(data.answers))))


def unstated(data: Dataset) -> Dataset:
    """So that the proposal of a language is measured too."""
    return replace(
        data, questions={name: each.model_copy(update={"language": None}) for name, each in data.questions.items()}
    )


def overlap(data: Dataset) -> float | None:
    """Pearson's r for the share of the model answer's runs of four characters that the answer has."""

    def pieces(text: str) -> set[str]:
        text = " ".join(text.lower().split())
        return {text[start : start + 4] for start in range(len(text) - 3)}

    wanted = {name: [pieces(each.text) for each in question.references] for name, question in data.questions.items()}
    shares = [max(len(pieces(each.text) & own) / len(own) for own in wanted[each.question_id]) for each in data.answers]
    r = agreement([data.share(each) for each in data.answers], shares)["pearson_r"]
    return r and round(r, 4)


def on_other_topics(suite: Dataset, results: list[Result]) -> dict[str, float]:
    kept = [
        pair for pair in zip(suite.answers, results, strict=True) if not pair[0].question_id.endswith(TRAINED_TOPICS)
    ]
    figures = measure(replace(suite, answers=[answer for answer, _ in kept]), [result for _, result in kept])
    return {"on_other_topics": figures["in_band"]}


def development_sets(data: Path) -> dict[str, Dataset]:
    """Mohler stands for a class in a subject that was never trained on; the model was trained on English too."""
    sets = {name: splits.other_language(data, name, "development") for name in ("german", "indonesian")}
    return sets | {"mohler": splits.mohler(data, test=False)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--development", is_flag=True)
@click.option("--sample", type=click.IntRange(2), help="Mark this many answers of each class, drawn with the seed 0.")
def main(data: Path, model: Path | None, development: bool, sample: int | None) -> None:
    if development:
        grader, classes = Grader.load(model or MULTILINGUAL), development_sets(data)
        suites = {"behaviour": TESTS / "grader/behaviour"}
    else:
        grader = Grader.load(model)
        classes = {name: splits.other_language(data, name, "test") for name in ("german", "portuguese", "indonesian")}
        suites = {path.name: path for path in sorted(TESTS.glob("data/behaviour-*"))}
        grader.grade({"question": "Why does ice float?", "references": ["It is less dense than water."]}, ["Light"])
    rows = {name: sampled(each, sample) for name, each in classes.items()}
    for name, each in (rows | {name: read_split(path, "answers") for name, path in suites.items()}).items():
        results = marked(grader, unstated(each))
        figures = measure(each, results) | ({} if name in classes else on_other_topics(each, results))
        baseline = (
            {"overlap_r": overlap(each), "overlap_r_unsampled": overlap(classes[name])} if name in classes else {}
        )
        click.echo(json.dumps({"row": name, **{key: figures[key] for key in FIGURES if key in figures}, **baseline}))
    click.echo(json.dumps({"row": "memory", "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}))


if __name__ == "__main__":
    main()
