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
from grader import Question
from grader.inference.features import Lexicon
from grader.languages import ENGLISH
from grader.loading import Models
from grader.models.base import base_tokenizer, base_weights
from grader.models.calibration import Calibration
from grader.models.encoder import Encoder
from grader.models.exported import ExportedEncoder, cores
from grader.models.folder import (
    MULTILINGUAL_ARCHITECTURE,
    SHIPPED,
    Checkpoint,
    ModelConfig,
    load_model,
    save_model,
    save_weights,
)
from grader.models.running import CpuRunner, merged_encoder
from grader.models.saca import EMBEDDINGS, SacaKi
from grader.rubric.bridge import BRIDGE_FILE, load_bridge
from grader.rubric.reader import RubricReader
from grader.rubric.tagger import tokenize
from grader.training.augment import epoch_samples, unsplit
from grader.training.corpus import Corpus
from grader.training.loop import Schedule, checkpoint_for, optimise
from grader.training.model_answers import read_model_answers
from grader.training.points import batch_loss, plan_epoch, prepare, run
from grader.training.sources import as_corpus, read_corpus, read_labels
from grader.training.transfer import PartlyFrozenEncoder, copy_head, fit_bridge

OWN = Path(__file__).parents[1] / "data"
_BRIDGE_TEXTS, _HEAD_SAMPLES = 400, 360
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
        (read_corpus(OWN / "written"), 4),
        (read_corpus(OWN / "student-like"), 2),
        (read_labels(school, OWN / "labels/scientsbank"), 20),
        (school, 6),
    ]
    return [
        replace(in_language(corpus.with_rubrics(unsplit), lambda _: ENGLISH), per_question=count)
        for corpus, count in mix
    ]


def other_corpora(data: Path, reader: RubricReader) -> list[Corpus]:
    def read(question: Question) -> Question:
        return question.model_copy(update={"derived": reader.read(question)})

    written = replace(model_written(held_out=False).with_rubrics(unsplit), per_question=11)
    classes = [
        replace(as_corpus(name, splits.other_language(data, name, "train")).with_rubrics(read), per_question=count)
        for name, count in (("german", 170), ("indonesian", 40))
    ]
    return [written, replace(written, per_question=7), *classes]  # twice, varied in two ways


def bridged_reader(english: Models, untuned: Checkpoint, out: Path) -> RubricReader:
    """The tuning leaves the lower half of the encoder alone, so the reader can be made first."""
    architecture = untuned.config.architecture
    ours = base_tokenizer(architecture), CpuRunner(untuned, base_weights(architecture)).halfway_states
    theirs = english.chosen.lexicon.tokenizer, english.chosen.runner.halfway_states
    if not (out / BRIDGE_FILE).exists():
        texts = Random(0).sample(read_model_answers(OWN / "model-answers"), _BRIDGE_TEXTS)
        pairs = [
            (tokenize(each.question, each.answer, *ours), tokenize(each.question, each.answer, *theirs))
            for each in tqdm(texts, "Bridging")
        ]
        save_weights(out / BRIDGE_FILE, vars(fit_bridge(pairs)))
    return english.reader(ENGLISH).bridged(load_bridge(out), *ours)


def start_from_english(network: SacaKi, corpora: Sequence[Corpus], theirs: Lexicon, ours: Lexicon) -> None:
    shipped, random = load_model(SHIPPED), Random(0)
    base = base_weights(shipped.config.architecture)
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
    architecture, schedule = MULTILINGUAL_ARCHITECTURE, Schedule(epochs, learning_rate, 640, seed, limit)
    base, config = base_weights(architecture), ModelConfig(architecture=architecture, calibration=Calibration())
    lexicon = Lexicon(base_tokenizer(architecture), base[EMBEDDINGS])
    torch.manual_seed(schedule.seed)
    network = SacaKi(architecture, base)
    english = Models(SHIPPED, torch.device("cpu"), None)
    untuned = Checkpoint(config, network.state_dict(), "", architecture.revision)
    if start:
        earlier = load_model(start)
        config = earlier.config.model_copy(update={"architecture": architecture})
        network.load_state_dict(untuned.weights | earlier.weights)  # it may have tuned fewer layers
        save_weights(out / BRIDGE_FILE, vars(load_bridge(start)))
    first = deepcopy(network.state_dict())
    in_english = english_corpora(data)
    corpora = in_english + other_corpora(data, bridged_reader(english, untuned, out))
    torch.set_num_threads(cores())  # loading a model leaves torch one

    whole = cast(Encoder, network.encoder)
    network.encoder = PartlyFrozenEncoder(architecture, base, whole)
    checkpoint = checkpoint_for(out, corpora, schedule, config)
    if not start and not checkpoint.exists():
        start_from_english(network, in_english, english.chosen.lexicon, lexicon)
    plan = [plan_epoch(corpora, lexicon, schedule, epoch) for epoch in range(schedule.epochs)]
    optimise(network, plan, lambda batch: batch_loss(batch, run(network, batch)), schedule, checkpoint)
    network.encoder = whole

    training = {
        "before": config.training or {"english": english.chosen.version},
        "data": {corpus.name: len(corpus.samples) for corpus in corpora},
        "schedule": asdict(schedule),
        "samples": sum(len(batch) for epoch in plan for batch in epoch),
        "blend": blend,
    }
    weights = {name: torch.lerp(first[name], weight, blend) for name, weight in network.state_dict().items()}
    save_model(out, config.model_copy(update={"training": training}), weights)
    checkpoint.unlink()


if __name__ == "__main__":
    main()
