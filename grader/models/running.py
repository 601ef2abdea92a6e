"""Runs a trained network on a device."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from grader.caching import MEGABYTE, SizedCache
from grader.errors import InputError
from grader.models.captured import CapturedEncoder
from grader.models.encoder import Encoder, LoRALinear
from grader.models.exported import ExportedEncoder, cores
from grader.models.folder import Checkpoint
from grader.models.inputs import Item, collate
from grader.models.quantized import QuantizedVectors
from grader.models.saca import Output, SacaKi

AnswerOutput = Output[NDArray[np.float32]]
"""One answer's, without padding."""
Prefix = TypeVar("Prefix", Tensor, QuantizedVectors)
"""A question's keys and values: (layers, key value, 1, heads, question tokens, head width)."""
_PREFIXES_KEPT = 512 * MEGABYTE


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


def _batches(items: Sequence[Item], tokens: int, most: float = math.inf) -> list[list[Item]]:
    """items: longest first. A batch holds up to `most` of them, and up to `tokens` once it is padded."""
    batches: list[list[Item]] = []
    for item in items:
        if not batches or len(batches[-1]) >= min(most, tokens // batches[-1][0].size):
            batches.append([])
        batches[-1].append(item)
    return batches


class Runner(ABC, Generic[Prefix]):
    """Runs answers of like length together, whatever their questions.

    The head is small, and runs in float64: what its batch then does to a result is lost on rounding to float32.
    """

    chunk: int
    """How many answers it likes to be given at once."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        base: Mapping[str, Tensor],
        device: torch.device,
        encoder: ExportedEncoder | CapturedEncoder,
    ) -> None:
        self.device = device
        self._network = network = SacaKi(checkpoint.config.architecture, base, nn.Identity())
        network.load_state_dict(
            {name: weight for name, weight in checkpoint.weights.items() if not name.startswith("encoder.")}
        )
        _merged(network)
        # The table of embeddings is too large to widen.
        embeddings, network.embeddings = network.embeddings, nn.Buffer(torch.empty(0), persistent=False)
        network.double()
        network.embeddings, network.encoder = embeddings, encoder
        network.to(device)
        self._encode: Callable[..., Tensor] = encoder.states
        self._prefixes: SizedCache[Prefix] = SizedCache(_PREFIXES_KEPT, lambda prefix: prefix.nbytes)

    def halfway_states(self, tokens: Sequence[int]) -> Tensor:
        """(tokens, width): a lone text's states after the lower half of the encoder."""
        network = self._network
        embedded = network.embeddings[torch.tensor([tokens], device=self.device)].float()
        positions = torch.arange(len(tokens), device=self.device)[None]
        return (
            network.encoder(embedded, positions, positions * 0, network.shape.empty_cache(embedded))[2][0].float().cpu()
        )

    def run(self, items: Sequence[Item]) -> list[AnswerOutput]:
        """One output for each item. They may answer different questions."""
        passes = [item.passes() for item in items]
        longest_first = sorted(chain(*passes), key=lambda item: -item.size)
        outputs = dict(zip(map(id, longest_first), self._run_all(longest_first), strict=True))
        return [_joined([outputs[id(each)] for each in own]) for own in passes]

    @abstractmethod
    def _run_all(self, items: Sequence[Item]) -> list[AnswerOutput]:
        """items: longest first."""

    @abstractmethod
    def _as_kept(self, kv_cache: Tensor) -> Prefix: ...

    def _prefix(self, item: Item) -> Prefix:
        prefix = self._prefixes.get(item.question)
        if prefix is None:
            kv_cache = self._network.encode_prefix(collate([item]).to(self.device))
            prefix = self._prefixes.put(item.question, self._as_kept(kv_cache))
        return prefix

    @torch.inference_mode()
    def _run(self, items: Sequence[Item]) -> list[AnswerOutput]:
        batch = collate(items).to(self.device)
        embedded = self._network.embeddings[batch.tokens].float()
        states = self._encode(items, batch, embedded, list(map(self._prefix, items)))
        judged = self._network.judge(batch, embedded.double(), states.double())
        whole, outputs, first = Output(*(part.float().cpu().numpy() for part in judged)), [], 0
        for row, item in enumerate(items):
            points, words = slice(first, first + len(item.points)), len(item.answer.stems)
            first, longest = points.stop, max(len(point.stems) for point in item.points)
            outputs.append(
                Output(
                    whole.verdicts[points],
                    whole.evidence[points, :words],
                    whole.flags[row : row + 1],
                    whole.alignment[points, :longest, :words],
                    whole.similarity[points, :longest],
                    whole.key_share[points],
                    whole.summary[points],
                    whole.embedding[row : row + 1],
                )
            )
        return outputs


class CpuRunner(Runner[QuantizedVectors]):
    """Small batches, side by side."""

    chunk = 32
    _BATCH_TOKENS = 384

    def __init__(self, checkpoint: Checkpoint, base: Mapping[str, Tensor]) -> None:
        encoder = ExportedEncoder(checkpoint.weights_version, lambda: merged_encoder(checkpoint, base))
        super().__init__(checkpoint, base, torch.device("cpu"), encoder)
        self._pool = ThreadPoolExecutor(cores(), "marking")
        torch.set_num_threads(1)  # torch's share is small, and its idle threads would spin against the encoder's

    def _run_all(self, items: Sequence[Item]) -> list[AnswerOutput]:
        # The questions first, or several threads would read the same one.
        list(self._pool.map(self._prefix, {item.question: item for item in items}.values()))
        # A long pass keeps every core busy by itself, and takes hundreds of megabytes.
        long = [self._run([item])[0] for item in items if item.size > self._BATCH_TOKENS]
        batches = _batches(items[len(long) :], self._BATCH_TOKENS, len(items) / (2 * cores()))
        return [*long, *chain(*self._pool.map(self._run, batches))]

    def _as_kept(self, kv_cache: Tensor) -> QuantizedVectors:
        return QuantizedVectors.of(kv_cache)


class GpuRunner(Runner[Tensor]):
    """Large batches, one after another."""

    chunk = 1024

    def __init__(
        self,
        checkpoint: Checkpoint,
        base: Mapping[str, Tensor],
        device: torch.device,
        dtype: torch.dtype = torch.float16,
    ) -> None:
        super().__init__(checkpoint, base, device, CapturedEncoder(merged_encoder(checkpoint, base).to(dtype)))
        self._batch_tokens = 16_384

    def _run_all(self, items: Sequence[Item]) -> list[AnswerOutput]:
        outputs: list[AnswerOutput] = []
        while len(outputs) < len(items):
            batch = _batches(items[len(outputs) :], self._batch_tokens)[0]
            try:
                outputs += self._run(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self._batch_tokens = len(batch) * batch[0].size // 2
        return outputs

    def _as_kept(self, kv_cache: Tensor) -> Tensor:
        return kv_cache


def runner_on(device: torch.device, checkpoint: Checkpoint, base: Mapping[str, Tensor]) -> Runner:
    return CpuRunner(checkpoint, base) if device.type == "cpu" else GpuRunner(checkpoint, base, device)
