"""The whole of `keymark train`: a trial run to calibrate on held-out questions, then the same run on everything."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random

import torch
from tqdm import tqdm

from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import Card, save_model
from grader.models.running import choose_device
from grader.models.saca import EMBEDDINGS, Architecture, SacaKi
from grader.reading import Lexicon
from grader.training.calibration import Prediction, calibrate
from grader.training.corpus import Corpus
from grader.training.loop import Prepared, Schedule, batches, fit, prepare, run

_FOLD = 1


def train_model(corpora: Sequence[Corpus], out: Path, architecture: Architecture, schedule: Schedule) -> None:
    """Run again with the same data and settings, it goes on from its last checkpoint."""
    out.mkdir(parents=True, exist_ok=True)
    run_name = hashlib.sha256(ascii((corpora, architecture, schedule)).encode()).hexdigest()[:12]
    first, second = (out / f"checkpoint-{run_name}-{stage}.pt" for stage in (1, 2))
    lexicon = Lexicon(base_tokenizer(architecture), base_weights(architecture)[EMBEDDINGS])

    kept, held = zip(*(corpus.split(_FOLD) for corpus in corpora), strict=True)
    unseen = [sample for corpus in held if corpus.marked_by != "score" for sample in corpus.samples]
    Random(schedule.seed).shuffle(unseen)
    trial = trained(kept, lexicon, architecture, schedule, first)
    calibration = calibrate(predict(trial, prepare(unseen[: schedule.limit], lexicon)))
    network = trained(corpora, lexicon, architecture, schedule, second)

    training = {"data": {corpus.name: len(corpus.samples) for corpus in corpora}, "schedule": asdict(schedule)}
    save_model(out, Card(architecture=architecture, calibration=calibration, training=training), network.state_dict())
    first.unlink()
    second.unlink()


def trained(
    corpora: Sequence[Corpus], lexicon: Lexicon, architecture: Architecture, schedule: Schedule, checkpoint: Path
) -> SacaKi:
    torch.manual_seed(schedule.seed)
    network = SacaKi(architecture, base_weights(architecture)).to(choose_device())
    fit(network, corpora, lexicon, schedule, checkpoint)
    return network


@torch.no_grad()
def predict(network: SacaKi, prepared: Sequence[Prepared]) -> list[Prediction]:
    predictions = []
    for batch in tqdm(list(batches(prepared, Schedule.batch_tokens)), desc="Calibrating", unit="batch"):
        output = run(network, batch)
        by_answer = output.verdicts.cpu().split([len(each.item.points) for each in batch])
        for each, logits, flags in zip(batch, by_answer, output.flags.cpu(), strict=True):
            predictions.append(Prediction(each.rubrics, each.sample.mark, logits, flags))
    return predictions
