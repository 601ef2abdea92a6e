"""What each part on top of the encoder is worth: `python -m benchmarks.ablation DATA WORK`.

The shipped encoder stays as it is, and new layers are trained on its states: all of them, without each part, and a
bare classifier. They are scored on development data, so no test split is read. Checkpoints are kept in the folder WORK.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor, nn

from benchmarks import splits
from benchmarks.timing import report
from grader import Grader
from grader.inference.features import Lexicon
from grader.models.base import base_tokenizer, base_weights
from grader.models.encoder import Encoder
from grader.models.exported import cores
from grader.models.folder import SHIPPED, load_model
from grader.models.likelihood import Layout
from grader.models.running import merged_encoder
from grader.models.saca import EMBEDDINGS, SacaKi
from grader.training.loop import Schedule, checkpoint_for, optimise
from grader.training.points import batch_loss, plan_epoch, prepare, run
from grader.training.recipe import predict
from grader.training.sources import as_corpus
from scripts.retrain import shipped_corpora, student_like

VARIANTS = {
    "whole": {},
    "no structured attention": {"structured_attention": False},
    "no key information": {"key_information": False},
    "encoder only": {"structured_attention": False, "key_information": False},
}
EPOCHS = 3


class CachedEncoder(nn.Module):
    """Every variant meets the same batches, so each is encoded once."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self._encode, self._states = encoder.forward, dict[bytes, Tensor]()

    def forward(self, embedded: Tensor, positions: Tensor, blocks: Tensor, kv_cache: Tensor) -> tuple[Tensor, ...]:
        if not kv_cache.shape[4]:  # a question: passed on as it is, and read only if its answers have to be
            packed = torch.cat([embedded, positions[..., None], blocks[..., None]], -1)
            return packed, packed[None, None, :, None]
        if (key := embedded[..., :4].numpy().tobytes()) not in self._states:
            questions, rows = kv_cache[0, 0, :, 0].unique(dim=0, return_inverse=True)
            empty = self._encode.__self__.shape.empty_cache(questions)
            prefix = self._encode(questions[..., :-2], questions[..., -2].long(), questions[..., -1].long(), empty)[1]
            self._states[key] = self._encode(embedded, positions, blocks, prefix.index_select(2, rows))[0].half()
        return (self._states[key],)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--limit", type=click.IntRange(1), default=2500, help="How many answers to train on.")
def main(data: Path, work: Path, limit: int) -> None:
    model, read = load_model(SHIPPED), Grader.load().read
    architecture, schedule = model.config.architecture, Schedule(EPOCHS, 1e-3, 1024, seed=9, limit=limit)
    base = base_weights(architecture)
    lexicon = Lexicon(base_tokenizer(architecture), base[EMBEDDINGS])
    batches = plan_epoch([corpus.with_rubrics(read) for corpus in shipped_corpora(data)], lexicon, schedule, 0)
    scored = prepare(as_corpus("mohler", splits.mohler(data, test=False)).with_rubrics(read).samples[::2], lexicon)
    by_point = prepare(student_like(held_out=True).samples, lexicon)
    encoder = CachedEncoder(merged_encoder(model, base))
    torch.set_num_threads(cores())
    for name, parts in VARIANTS.items():
        torch.manual_seed(0)
        network = SacaKi(replace(architecture, **parts), base, encoder)
        if name == "encoder only":
            network.settle.register_forward_hook(lambda _module, _inputs, summary: summary * 0)
        checkpoint = checkpoint_for(work, name, schedule, model.weights_version)
        optimise(
            network,
            [batches] * EPOCHS,
            lambda batch, own=network: batch_loss(batch, run(own, batch)),
            schedule,
            checkpoint,
        )
        pairs = [
            (row.mark.score, Layout([row.rubrics]).odds(row.logits.softmax(1)).score.item())
            for row in predict(network, scored)
        ]
        hits = [
            verdict in allowed
            for row in predict(network, by_point)
            for verdict, allowed in zip(row.logits.argmax(1).tolist(), row.mark.points, strict=True)
        ]
        report(name, mohler_r=np.corrcoef(np.array(pairs).T)[0, 1], point_accuracy=np.mean(hits))


if __name__ == "__main__":
    main()
