"""Trains a model of key points: a trial run to calibrate on held-out questions, then the same run on everything."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import cast

import torch
from tqdm import tqdm

from grader.inference.features import Lexicon
from grader.marking import Grader
from grader.models.base import base_tokenizer, base_weights
from grader.models.calibration import Calibration
from grader.models.encoder import Encoder
from grader.models.exported import cores
from grader.models.folder import Checkpoint, ModelConfig, save_model
from grader.models.running import choose_device
from grader.models.saca import EMBEDDINGS, Architecture, SacaKi
from grader.training.calibration import FEWEST, Prediction, calibrate
from grader.training.corpus import Corpus
from grader.training.loop import Schedule, checkpoint_for
from grader.training.points import Prepared, batches, fit, prepare, run

_FOLD = 1
ADAPTING = Schedule(epochs=6, learning_rate=5e-4, batch_tokens=2048)


def train_model(
    corpora: Sequence[Corpus],
    out: Path,
    architecture: Architecture,
    schedule: Schedule,
    start: Checkpoint | None = None,
) -> None:
    """Run again with the same data and settings, it goes on from its last checkpoint.

    `start` is a trained model to adapt. Its calibration is kept where the data has too few labels for a new one.
    """
    run_name = corpora, architecture, schedule, start and start.version
    first, second = (checkpoint_for(out, run_name, stage) for stage in (1, 2))
    lexicon = Lexicon(base_tokenizer(architecture), base_weights(architecture)[EMBEDDINGS])

    read = Grader.load().read
    corpora = [corpus.with_rubrics(read) for corpus in corpora]
    torch.set_num_threads(cores())  # loading a grader leaves torch one

    kept, held = zip(*(corpus.split(_FOLD) for corpus in corpora), strict=True)
    unseen = [sample for corpus in held if corpus.marked_by != "score" for sample in corpus.samples]
    Random(schedule.seed).shuffle(unseen)
    del unseen[schedule.limit or len(unseen) :]
    calibration = start.config.calibration if start else Calibration()
    if len(unseen) >= FEWEST:
        trial = trained(kept, lexicon, architecture, schedule, first, start)
        calibration = calibrate(predict(trial, prepare(unseen, lexicon)), calibration)
    network = trained(corpora, lexicon, architecture, schedule, second, start)

    training = {"data": {corpus.name: len(corpus.samples) for corpus in corpora}, "schedule": asdict(schedule)}
    card = ModelConfig(
        architecture=architecture,
        calibration=calibration,
        training=training | ({"adapted_from": start.version} if start else {}),
    )
    save_model(out, card, network.state_dict())
    first.unlink(missing_ok=True)
    second.unlink()


def trained(
    corpora: Sequence[Corpus],
    lexicon: Lexicon,
    architecture: Architecture,
    schedule: Schedule,
    checkpoint: Path,
    start: Checkpoint | None = None,
) -> SacaKi:
    torch.manual_seed(schedule.seed)
    network = SacaKi(architecture, base_weights(architecture)).to(choose_device())
    if start:
        # A gate that was never trained, as in format 1, is wide open and would pass no gradient.
        untrained = [] if start.weights["express.weight"].any() else ["express.weight", "express.bias"]
        network.load_state_dict(start.weights | {name: network.state_dict()[name] for name in untrained})
        cast(Encoder, network.encoder).freeze_lower_half()
    fit(network, corpora, lexicon, schedule, checkpoint)
    return network


@torch.no_grad()
def predict(network: SacaKi, prepared: Sequence[Prepared]) -> list[Prediction]:
    """In the order given."""
    predictions = {}
    for batch in tqdm(list(batches(prepared, Schedule.batch_tokens)), desc="Calibrating", unit="batch"):
        output = run(network, batch)
        by_answer = output.verdicts.cpu().split([len(each.item.points) for each in batch])
        for each, logits, flags in zip(batch, by_answer, output.flags.cpu(), strict=True):
            predictions[id(each)] = Prediction(each.rubrics, each.sample.mark, logits, flags)
    return [predictions[id(each)] for each in prepared]
