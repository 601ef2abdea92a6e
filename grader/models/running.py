"""Runs a trained network on a device."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from grader.caching import MEGABYTE, SizedCache
from grader.errors import InputError
from grader.models.encoder import Encoder, LoRALinear
from grader.models.exported import ExportedEncoder, cores
from grader.models.folder import Checkpoint
from grader.models.inputs import Item, collate
from grader.models.saca import Output, SacaKi

AnswerOutput = Output[NDArray[np.float32]]
"""One answer's, without padding."""
_PREFIXES_KEPT = 384 * MEGABYTE


def choose_device(name: str | None = None) -> torch.device:
    name = (name or os.environ.get("KEYMARK_DEVICE") or "auto").lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (number or "0") in map(str, range(torch.cuda.device_count()))):
        raise InputError(
            f"There is no device {name!r} here. Set KEYMARK_DEVICE to auto, cpu, or cuda if there is a GPU."
        )
    return torch.device(name)


def _merged(module: nn.Module) -> None:
    for part in module.eval().requires_grad_(False).modules():
        if isinstance(part, LoRALinear):
            part.merge()


def merged_encoder(checkpoint: Checkpoint, base: Mapping[str, Tensor]) -> Encoder:
    encoder = Encoder(base, checkpoint.config.architecture.rank, checkpoint.config.architecture.tuned_layers)
    encoder.load_state_dict(
        {
            name.removeprefix("encoder."): weight
            for name, weight in checkpoint.weights.items()
            if name.startswith("encoder.")
        }
    )
    _merged(encoder)
    return encoder


def _joined(passes: Sequence[AnswerOutput]) -> AnswerOutput:
    """One answer's outputs for several shares of the points. What is about the whole answer is averaged."""
    if len(passes) == 1:
        return passes[0]

    def join(name: str, parts: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
        if name in ("flags", "embedding"):
            return np.mean(parts, 0)
        if name in ("alignment", "similarity"):
            return pad_sequence([row for part in parts for row in torch.from_numpy(part)], batch_first=True).numpy()
        return np.concatenate(parts)

    return Output(*map(join, Output._fields, zip(*passes, strict=True)))


def _one_a_question(items: Sequence[Item]) -> list[Item]:
    return list({item.question: item for item in items}.values())


class Runner:
    """Runs the torch modules, on answers of like length together: the way for a GPU.

    It keeps to float32, where the batch moves a result only in the sixth decimal place.
    """

    chunk = 1024
    """How many answers it likes to be given at once."""

    def __init__(
        self, checkpoint: Checkpoint, base: Mapping[str, Tensor], device: torch.device, encoder: nn.Module | None = None
    ) -> None:
        self.device = device
        self._batch_tokens = 32_768
        self._network = SacaKi(checkpoint.config.architecture, base, nn.Identity())
        self._network.load_state_dict(
            {name: weight for name, weight in checkpoint.weights.items() if not name.startswith("encoder.")}
        )
        self._network.encoder = encoder or merged_encoder(checkpoint, base)
        _merged(self._network.to(device))
        self._prefixes = SizedCache[Tensor](_PREFIXES_KEPT, lambda kv_cache: kv_cache.nbytes)

    def halfway_states(self, tokens: Sequence[int]) -> Tensor:
        """(tokens, width): a lone text's states after the lower half of the encoder."""
        network = self._network
        embedded = network.embeddings[torch.tensor([tokens], device=self.device)].float()
        positions = torch.arange(len(tokens), device=self.device)[None]
        return network.encoder(embedded, positions, positions * 0, network.shape.empty_cache(embedded))[2][0].cpu()

    def run(self, items: Sequence[Item]) -> list[AnswerOutput]:
        """One output for each item. They may answer different questions."""
        passes = [item.passes() for item in items]
        outputs = iter(self._run_all([each for own in passes for each in own]))
        return [_joined([next(outputs) for _ in own]) for own in passes]

    def _run_all(self, items: Sequence[Item]) -> list[AnswerOutput]:
        waiting = sorted(range(len(items)), key=lambda index: -items[index].size)
        outputs: dict[int, AnswerOutput] = {}
        while waiting:
            batch = waiting[: max(1, self._batch_tokens // items[waiting[0]].size)]
            try:
                outputs.update(zip(batch, self._run([items[index] for index in batch]), strict=True))
                del waiting[: len(batch)]
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self._batch_tokens = len(batch) * items[batch[0]].size // 2
        return [outputs[index] for index in range(len(items))]

    def _prefix(self, item: Item) -> Tensor:
        """(layers, key value, 1, heads, question tokens, head width)"""
        kv_cache = self._prefixes.get(item.question)
        if kv_cache is None:
            kv_cache = self._prefixes.put(item.question, self._network.encode_prefix(collate([item]).to(self.device)))
        return kv_cache

    def _run(self, items: Sequence[Item]) -> Iterator[AnswerOutput]:
        prefixes = [self._prefix(item) for item in _one_a_question(items)]
        kv_cache = pad_sequence([each[:, :, 0].movedim(3, 0) for each in prefixes]).permute(2, 3, 1, 4, 0, 5)
        whole = Output(*(part.cpu().numpy() for part in self._network(collate(items).to(self.device), kv_cache)))
        first = 0
        for row, item in enumerate(items):
            points, words = slice(first, first + len(item.points)), len(item.answer.stems)
            first = points.stop
            yield Output(
                whole.verdicts[points],
                whole.evidence[points, :words],
                whole.flags[row : row + 1],
                whole.alignment[points, :, :words],
                whole.similarity[points],
                whole.key_share[points],
                whole.summary[points],
                whole.embedding[row : row + 1],
            )


class CpuRunner(Runner):
    """Runs each answer alone, so that not even rounding can make a result depend on its batch; several side by side."""

    chunk = 32

    def __init__(self, checkpoint: Checkpoint, base: Mapping[str, Tensor]) -> None:
        super().__init__(
            checkpoint,
            base,
            torch.device("cpu"),
            ExportedEncoder(checkpoint.weights_version, lambda: merged_encoder(checkpoint, base)),
        )
        self._pool = ThreadPoolExecutor(cores(), "marking")
        torch.set_num_threads(1)  # torch's share is small, and its idle threads would spin against the encoder's

    def _run_all(self, items: Sequence[Item]) -> list[AnswerOutput]:
        list(self._pool.map(self._prefix, _one_a_question(items)))  # or each thread would read the same question
        return list(self._pool.map(lambda item: next(self._run([item])), items))


def runner_on(device: torch.device, checkpoint: Checkpoint, base: Mapping[str, Tensor]) -> Runner:
    return CpuRunner(checkpoint, base) if device.type == "cpu" else Runner(checkpoint, base, device)
