"""Runs a trained network on a device."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from grader.errors import InputError
from grader.models.encoder import Encoder, LoRALinear
from grader.models.exported import ExportedEncoder, cores
from grader.models.folder import Checkpoint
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


def _joined(passes: Sequence[Output]) -> Output:
    """One answer's outputs for several shares of the points. What is about the whole answer is averaged."""
    if len(passes) == 1:
        return passes[0]
    columns = zip(Output._fields, zip(*passes, strict=True), strict=True)
    return Output(
        *(
            torch.stack(parts).mean(0)
            if name in ("flags", "embedding")
            else torch.cat(parts)
            if name == "key_share"
            else pad_sequence([row for part in parts for row in part], batch_first=True)
            for name, parts in columns
        )
    )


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

    def encode_prefix(self, item: Item) -> Tensor:
        return self._network.encode_prefix(collate([item]).to(self.device))

    def halfway_states(self, tokens: Sequence[int]) -> Tensor:
        """(tokens, width): a lone text's states after the lower half of the encoder."""
        network = self._network
        embedded = network.embeddings[torch.tensor([tokens], device=self.device)].float()
        positions = torch.arange(len(tokens), device=self.device)[None]
        return network.encoder(embedded, positions, positions * 0, network.shape.empty_cache(embedded))[2][0].cpu()

    def run(self, items: Sequence[Item], kv_cache: Tensor) -> list[Output]:
        """One output for each item. All are answers to the question in `kv_cache`, against the same points."""
        by_pass = zip(*(item.passes() for item in items), strict=True)
        return [_joined(parts) for parts in zip(*(self._run_all(each, kv_cache) for each in by_pass), strict=True)]

    def _run_all(self, items: Sequence[Item], kv_cache: Tensor) -> list[Output]:
        waiting = sorted(range(len(items)), key=lambda index: -items[index].size)
        outputs: dict[int, Output] = {}
        while waiting:
            batch = waiting[: max(1, self._batch_tokens // items[waiting[0]].size)]
            try:
                outputs.update(zip(batch, self._run([items[index] for index in batch], kv_cache), strict=True))
                del waiting[: len(batch)]
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self._batch_tokens = len(batch) * items[batch[0]].size // 2
        return [outputs[index] for index in range(len(items))]

    def _run(self, items: Sequence[Item], kv_cache: Tensor) -> Iterator[Output]:
        whole = Output(*(part.cpu() for part in self._network(collate(items).to(self.device), kv_cache)))
        for row, item in enumerate(items):
            points, words = slice(row * len(item.points), (row + 1) * len(item.points)), len(item.answer.stems)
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

    def _run_all(self, items: Sequence[Item], kv_cache: Tensor) -> list[Output]:
        return list(self._pool.map(lambda item: next(self._run([item], kv_cache)), items))


def runner_on(device: torch.device, checkpoint: Checkpoint, base: Mapping[str, Tensor]) -> Runner:
    return CpuRunner(checkpoint, base) if device.type == "cpu" else Runner(checkpoint, base, device)
