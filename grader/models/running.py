"""Runs a trained network on a device."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn

from grader.errors import InputError
from grader.models.encoder import Adapted, Encoder
from grader.models.exported import ExportedEncoder, cores
from grader.models.folder import Stored
from grader.models.inputs import Item, collate
from grader.models.saca import Output, SacaKi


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
        if isinstance(part, Adapted):
            part.merge()


def _encoder(stored: Stored, base: Mapping[str, Tensor]) -> Encoder:
    encoder = Encoder(base, stored.card.architecture.rank, stored.card.architecture.tuned_layers)
    encoder.load_state_dict(
        {
            name.removeprefix("encoder."): weight
            for name, weight in stored.weights.items()
            if name.startswith("encoder.")
        }
    )
    _merged(encoder)
    return encoder


class Runner:
    """Runs the torch modules, on answers of like length together: the way for a GPU.

    It keeps to float32, where the batch moves a result only in the sixth decimal place.
    """

    chunk = 1024
    """How many answers it likes to be given at once."""

    def __init__(
        self, stored: Stored, base: Mapping[str, Tensor], device: torch.device, encoder: nn.Module | None = None
    ) -> None:
        self.device = device
        self._batch_tokens = 32_768
        self._network = SacaKi(stored.card.architecture, base, nn.Identity())
        self._network.load_state_dict(
            {name: weight for name, weight in stored.weights.items() if not name.startswith("encoder.")}
        )
        self._network.encoder = encoder or _encoder(stored, base)
        _merged(self._network.to(device))

    def remember(self, item: Item) -> Tensor:
        return self._network.remember(collate([item]).to(self.device))

    def run(self, items: Sequence[Item], memory: Tensor) -> list[Output]:
        """One output for each item. All are answers to the question in `memory`."""
        waiting = sorted(range(len(items)), key=lambda index: -items[index].size)
        outputs: dict[int, Output] = {}
        while waiting:
            batch = waiting[: max(1, self._batch_tokens // items[waiting[0]].size)]
            try:
                outputs.update(zip(batch, self._run([items[index] for index in batch], memory), strict=True))
                del waiting[: len(batch)]
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self._batch_tokens = len(batch) * items[batch[0]].size // 2
        return [outputs[index] for index in range(len(items))]

    def _run(self, items: Sequence[Item], memory: Tensor) -> Iterator[Output]:
        whole = Output(*(part.cpu() for part in self._network(collate(items).to(self.device), memory)))
        for row, item in enumerate(items):
            points, words = slice(row * len(item.points), (row + 1) * len(item.points)), len(item.answer.stems)
            yield Output(
                whole.verdicts[points],
                whole.evidence[points, :words],
                whole.flags[row : row + 1],
                whole.alignment[points, :, :words],
                whole.likeness[points],
                whole.summary[points],
                whole.gist[row : row + 1],
            )


class CpuRunner(Runner):
    """Runs each answer alone, so that not even rounding can make a result depend on its batch; several side by side."""

    chunk = 32

    def __init__(self, stored: Stored, base: Mapping[str, Tensor]) -> None:
        super().__init__(
            stored, base, torch.device("cpu"), ExportedEncoder(stored.weights_version, lambda: _encoder(stored, base))
        )
        self._pool = ThreadPoolExecutor(cores(), "marking")
        torch.set_num_threads(1)  # torch's share is small, and its idle threads would spin against the encoder's

    def run(self, items: Sequence[Item], memory: Tensor) -> list[Output]:
        return list(self._pool.map(lambda item: next(self._run([item], memory)), items))
