"""What structured attention and key information are each worth: `python -m benchmarks.ablation DATA WORK`.

Trains the shipped recipe six times, so it wants a GPU: whole and without each part, on two development folds of the
training data. No test split is read. Checkpoints are kept in the folder WORK. Prints one JSON line for each row.
"""

from pathlib import Path

import click

from benchmarks.timing import report
from grader.decisions import Calibration, decide
from grader.evaluation import WAYS, weighted_f1
from grader.models.base import base_tokenizer, base_weights
from grader.models.saca import EMBEDDINGS, Architecture
from grader.outcomes import Layout
from grader.reading import Lexicon
from grader.training.loop import Schedule, checkpoint_for
from grader.training.points import prepare
from grader.training.recipe import predict, trained
from scripts.retrain import shipped_corpora

VARIANTS = {
    "whole": Architecture(),
    "no structured attention": Architecture(structured_attention=False),
    "no key information": Architecture(key_information=False),
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--limit", type=click.IntRange(1), help="Use at most this many answers, for a quick trial.")
def main(data: Path, work: Path, limit: int | None) -> None:
    corpora, schedule = shipped_corpora(data), Schedule(limit=limit)
    lexicon = Lexicon(base_tokenizer(Architecture()), base_weights(Architecture())[EMBEDDINGS])
    for fold in (1, 2):
        kept, held = zip(*(corpus.split(fold) for corpus in corpora), strict=True)
        for name, architecture in VARIANTS.items():
            network = trained(kept, lexicon, architecture, schedule, checkpoint_for(work, kept, architecture, schedule))
            for corpus in (corpus for corpus in held if corpus.marked_by == "label"):
                rows = predict(network, prepare(corpus.samples[:limit], lexicon))
                given = [row.mark.labels[0] for row in rows]
                ours = [decide(r.rubrics, Layout([r.rubrics]), r.logits, r.flags, Calibration()).label for r in rows]
                figures = {way: weighted_f1(given, ours, way) for way in WAYS}
                report(f"{name}, {corpus.name}, fold {fold}", answers=len(rows), **figures)


if __name__ == "__main__":
    main()
