"""Trains the model for languages other than English: `python -m scripts.train_multilingual DATA`.

DATA holds the folders scientsbank, german and indonesian. It starts from the shipped English model, takes 75 minutes
of one core, and goes on from its last checkpoint if run again. Afterwards, choose the thresholds in model.json anew, by
`benchmarks.languages`.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from random import Random
from typing import cast

import click
import torch
from tqdm import tqdm

from benchmarks import splits
from grader import Grader, Question
from grader.inference.features import Lexicon
from grader.languages import ENGLISH
from grader.models.base import base_tokenizer, base_weights
from grader.models.calibration import Calibration
from grader.models.encoder import Encoder
from grader.models.exported import ExportedEncoder, cores
from grader.models.folder import (
    MULTILINGUAL,
    MULTILINGUAL_ARCHITECTURE,
    SHIPPED,
    ModelConfig,
    load_model,
    save_model,
)
from grader.models.running import merged_encoder
from grader.models.saca import EMBEDDINGS, SacaKi
from grader.training.augment import epoch_samples, unsplit
from grader.training.corpus import Corpus
from grader.training.loop import Schedule, checkpoint_for
from grader.training.points import fit, prepare
from grader.training.sources import as_corpus, read_corpus, read_labels
from grader.training.transfer import PartlyFrozenEncoder, copy_head

OWN = Path(__file__).parents[1] / "data"
_HEAD_SAMPLES = 360
_HELD_OUT_EVERY = 8
"""Of the model-written questions in each file."""


def in_language(corpus: Corpus, language: Callable[[Question], str]) -> Corpus:
    questions = {each.question.id: each.question for each in corpus.samples}
    stated = {name: each.model_copy(update={"language": language(each)}) for name, each in questions.items()}
    return replace(corpus, samples=[replace(each, question=stated[each.question.id]) for each in corpus.samples])


def model_written(held_out: bool) -> Corpus:
    whole = in_language(read_corpus(OWN / "multilingual"), lambda question: question.id[:2])
    held = [int(each.question.id.rpartition("-")[2]) % _HELD_OUT_EVERY == 0 for each in whole.samples]
    return replace(whole, samples=[each for each, out in zip(whole.samples, held, strict=True) if out == held_out])


def english_corpora(data: Path) -> list[Corpus]:
    """With each corpus's answers to a question, which sets the mix."""
    school = read_corpus(data / "scientsbank")
    mix = [
        (read_corpus(OWN / "written"), 2),
        (read_corpus(OWN / "student-like"), 3),
        (read_labels(school, OWN / "labels/scientsbank"), 20),
        (school, 16),
    ]
    return [
        replace(in_language(corpus.with_rubrics(unsplit), lambda _: ENGLISH), per_question=count)
        for corpus, count in mix
    ]


def other_corpora(data: Path) -> list[Corpus]:
    read = Grader.load(MULTILINGUAL).read
    written = replace(model_written(held_out=False).with_rubrics(unsplit), per_question=12)
    classes = [
        replace(as_corpus(name, splits.other_language(data, name, "train")).with_rubrics(read), per_question=count)
        for name, count in (("german", 200), ("indonesian", 55))
    ]
    return [written, *classes]


def start_from_english(network: SacaKi, corpora: Sequence[Corpus], ours: Lexicon) -> None:
    shipped, random = load_model(SHIPPED), Random(0)
    base = base_weights(shipped.config.architecture)
    theirs = Lexicon(base_tokenizer(shipped.config.architecture), base[EMBEDDINGS])
    encoder = ExportedEncoder(shipped.weights_version, lambda: merged_encoder(shipped, base))
    teacher = SacaKi(shipped.config.architecture, base, encoder)
    teacher.load_state_dict(shipped.weights, strict=False)
    samples = [each for corpus in corpora for each in epoch_samples(corpus, random) if len(each.text) < 200]
    samples = tqdm(random.sample(samples, _HEAD_SAMPLES), "Copying the head")
    copy_head(teacher, network, ((prepare([each], theirs), prepare([each], ours)) for each in samples))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="Where to write the model."
)
@click.option("--epochs", type=click.IntRange(1), default=1)
@click.option("--limit", type=click.IntRange(1), help="Use at most this many answers an epoch.")
@click.option("--learning-rate", type=float, default=1e-3)
@click.option("--seed", type=int, default=0)
@click.option("--start", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Train this one further.")
@click.option("--blend", type=click.FloatRange(0, 1), default=1.0, help="The new weights' share; the rest is START's.")
def main(
    data: Path,
    out: Path,
    epochs: int,
    limit: int | None,
    learning_rate: float,
    seed: int,
    start: Path | None,
    blend: float,
) -> None:
    if blend < 1 and not start:
        raise click.UsageError("--blend needs --start")
    architecture, schedule = MULTILINGUAL_ARCHITECTURE, Schedule(epochs, learning_rate, 1280, seed, limit)
    base, config = base_weights(architecture), ModelConfig(architecture=architecture, calibration=Calibration())
    lexicon = Lexicon(base_tokenizer(architecture), base[EMBEDDINGS])
    torch.manual_seed(schedule.seed)
    network = SacaKi(architecture, base)
    if start:
        earlier = load_model(start)
        config = earlier.config.model_copy(update={"architecture": architecture})
        network.load_state_dict(network.state_dict() | earlier.weights)  # it may have tuned fewer layers
    first = deepcopy(network.state_dict())
    in_english = english_corpora(data)
    corpora = in_english + other_corpora(data)
    torch.set_num_threads(cores())  # loading a model leaves torch one

    whole = cast(Encoder, network.encoder)
    network.encoder = PartlyFrozenEncoder(architecture, base, whole)
    checkpoint = checkpoint_for(out, corpora, schedule, config)
    if not start and not checkpoint.exists():
        start_from_english(network, in_english, lexicon)
    fit(network, corpora, lexicon, schedule, checkpoint)
    network.encoder = whole

    training = {
        "before": config.training or {"english": load_model(SHIPPED).version},
        "data": {corpus.name: len(corpus.samples) for corpus in corpora},
        "schedule": asdict(schedule),
        "blend": blend,
    }
    weights = {name: torch.lerp(first[name], weight, blend) for name, weight in network.state_dict().items()}
    save_model(out, config.model_copy(update={"training": training}), weights)
    checkpoint.unlink()


if __name__ == "__main__":
    main()
