"""Trains the marking model further: `python -m scripts.retrain DATA`.

DATA holds the folders scientsbank, beetle, saf and ists_beetle. The last is not learnt from: it names the Beetle
answers to leave out, so that the missing terms can be scored on it. It uses a GPU if there is one, and goes on from its
last checkpoint if run again. Afterwards, choose the thresholds in model.json anew, by `benchmarks.thresholds`.
"""

from dataclasses import asdict, replace
from pathlib import Path

import click
import torch

from grader import Grader, read_table
from grader.inference.features import Lexicon
from grader.models.base import base_tokenizer, base_weights
from grader.models.exported import cores
from grader.models.folder import SHIPPED, load_model, save_model
from grader.models.saca import EMBEDDINGS
from grader.training.augment import unsplit
from grader.training.corpus import Corpus
from grader.training.loop import Schedule, checkpoint_for
from grader.training.recipe import trained
from grader.training.sources import read_corpus, read_labels

OWN = Path(__file__).parents[1] / "data"
HELD_OUT = {"uni-algorithms", "uni-economics", "uni-physiology"}
"""Subjects of data/student-like that are kept for calibration."""


def student_like(held_out: bool) -> Corpus:
    whole = read_corpus(OWN / "student-like")
    kept = [sample for sample in whole.samples if (whole.modules[sample.question.id] in HELD_OUT) == held_out]
    return replace(whole, samples=kept)


def shipped_corpora(data: Path) -> list[Corpus]:
    """With each corpus's answers to a question in one epoch, which sets the mix."""
    reserved = {
        match["id"]
        for path in (data / "ists_beetle").glob("*.jsonl")
        for _, pair in read_table(path, path.name, [])
        for match in pair["beetle_matches"]
    }
    school, circuits, networks = (read_corpus(data / name) for name in ("scientsbank", "beetle", "saf"))
    circuits = replace(circuits, samples=[sample for sample in circuits.samples if sample.id not in reserved])
    mix = [
        (student_like(held_out=False), 10),
        (read_corpus(OWN / "minimal-pairs"), 10),
        (read_corpus(OWN / "written"), 1),
        (school, 14),
        (circuits, 14),
        (read_labels(school, OWN / "labels/scientsbank"), 20),
        (read_labels(circuits, OWN / "labels/beetle"), 6),
        (read_labels(networks, OWN / "labels/saf"), 20),
    ]
    return [replace(corpus, per_question=count) for corpus, count in mix]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--start", type=click.Path(exists=True, file_okay=False, path_type=Path), default=SHIPPED)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=SHIPPED)
@click.option("--epochs", type=click.IntRange(1), default=1)
@click.option("--learning-rate", type=float, default=8e-4)
@click.option("--seed", type=int, default=0)
@click.option("--unread", is_flag=True, help="Leave each model answer as one key point, without the rubric reader.")
@click.option("--blend", type=click.FloatRange(0, 1), default=0.5, help="The new weights' share; the rest is START's.")
def main(
    data: Path, start: Path, out: Path, epochs: int, learning_rate: float, seed: int, unread: bool, blend: float
) -> None:
    model, schedule = load_model(start), Schedule(epochs, learning_rate, 1536, seed)
    read = unsplit if unread else Grader.load().read
    corpora = [corpus.with_rubrics(read) for corpus in shipped_corpora(data)]
    torch.set_num_threads(cores())  # loading a grader leaves torch one
    architecture = model.config.architecture
    lexicon = Lexicon(base_tokenizer(architecture), base_weights(architecture)[EMBEDDINGS])
    checkpoint = checkpoint_for(out, corpora, schedule, model.version)
    network = trained(corpora, lexicon, architecture, schedule, checkpoint, model)
    run = {"data": {corpus.name: len(corpus.samples) for corpus in corpora}, "schedule": asdict(schedule)}
    config = model.config.model_copy(
        update={"training": run | {"unread": unread, "blend": blend, "before": model.config.training}}
    )
    # Written near misses teach that any changed word is a contradiction. Going back part of the way undoes much of
    # that and keeps the gains (Wortsman et al. 2022).
    weights = {
        name: weight if name.startswith("express.") else torch.lerp(model.weights[name].float(), weight.cpu(), blend)
        for name, weight in network.state_dict().items()
    }
    save_model(out, config, weights)
    checkpoint.unlink()


if __name__ == "__main__":
    main()
