"""Retrains the shipped weights: `python -m scripts.retrain DATA`.

DATA holds the folders scientsbank, beetle, saf and ists_beetle. The last is not learnt from: it names the Beetle
answers to leave out, so that the missing terms can be scored on it.
"""

from dataclasses import replace
from pathlib import Path

import click

from grader import read_table
from grader.models.folder import SHIPPED
from grader.models.saca import Architecture
from grader.training.corpus import Corpus
from grader.training.loop import Schedule
from grader.training.recipe import train_model
from grader.training.sources import read_corpus

WRITTEN = Path(__file__).parents[1] / "data/written"


def shipped_corpora(data: Path) -> list[Corpus]:
    reserved = {
        match["id"]
        for path in (data / "ists_beetle").glob("*.jsonl")
        for _, pair in read_table(path, path.name, [])
        for match in pair["beetle_matches"]
    }
    beetle = read_corpus(data / "beetle")
    beetle = replace(beetle, samples=[sample for sample in beetle.samples if sample.id not in reserved])
    return [read_corpus(data / "scientsbank"), beetle, read_corpus(data / "saf"), read_corpus(WRITTEN)]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=SHIPPED)
@click.option("--without", type=click.Choice(["structured_attention", "key_information"]), help="Leave a part out.")
def main(data: Path, out: Path, without: str | None) -> None:
    train_model(shipped_corpora(data), out, Architecture(**({without: False} if without else {})), Schedule())


if __name__ == "__main__":
    main()
