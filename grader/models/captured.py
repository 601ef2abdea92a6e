"""The encoder as CUDA graphs, which is how a GPU runs it: launching its kernels one by one takes longer than they do.

A graph has one shape. So an answer is padded to a bucket of lengths, and each bucket has a fixed number of rows. That
also keeps rounding, which goes with the shape, from making a result depend on its batch.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from threading import Lock

import torch
from torch import Tensor, nn
from torch.nn import functional

from grader.models.encoder import PADDING, Encoder
from grader.models.inputs import Batch, Item

_SHORTEST = 32


def bucket(length: int) -> int:
    """32, 48, 64, 96, 128 and so on, so that under a third is padding."""
    power = 1 << (length - 1).bit_length()
    return max(_SHORTEST, power * 3 // 4 if length <= power * 3 // 4 else power)


class CapturedEncoder(nn.Module):
    """On another device it pads in the same way and captures nothing, which is how it is tested."""

    def __init__(self, encoder: Encoder, tokens_at_once: int = 2048) -> None:
        super().__init__()
        self.encoder, self._tokens_at_once = encoder, tokens_at_once
        self._graphs: dict[tuple[torch.Size, torch.Size], Callable[..., Tensor]] = {}
        self._lock = Lock()  # the graphs share their memory

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.encoder(*inputs)

    def states(self, items: Sequence[Item], batch: Batch, embedded: Tensor, prefixes: Sequence[Tensor]) -> Tensor:
        """(answers, tokens, width). prefixes: each item's keys and values."""
        by_bucket = defaultdict(list)
        for row, item in enumerate(items):
            by_bucket[bucket(len(item.question)), bucket(item.size)].append(row)
        states, split = torch.zeros_like(embedded), batch.questions.shape[1]
        for (prefix, tokens), own in by_bucket.items():
            count = max(1, self._tokens_at_once // tokens)
            for rows in (own[start : start + count] for start in range(0, len(own), count)):
                positions, blocks = (
                    torch.cat(
                        [_fit(both[:, :split], count, prefix, fill), _fit(both[:, split:], count, tokens, fill)], 1
                    )
                    for both, fill in ((batch.positions[rows], 0), (batch.blocks[rows], PADDING))
                )
                kv_cache = self.encoder.shape.empty_cache(prefixes[0].new_empty(count), prefix)
                for place, row in enumerate(rows):
                    kv_cache[:, :, place : place + 1, :, : prefixes[row].shape[4]] = prefixes[row]
                padded = self._run(_fit(embedded[rows], count, tokens), positions, blocks, kv_cache)
                states[rows] = _fit(padded, len(rows), states.shape[1]).to(states.dtype)
        return states

    def _run(self, *inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return self._encode(*inputs)
        shapes = inputs[0].shape, inputs[1].shape
        with self._lock, torch.cuda.device(inputs[0].device):
            if shapes not in self._graphs:
                self._graphs[shapes] = self._capture(inputs)
            return self._graphs[shapes](*inputs)

    def _encode(self, *inputs: Tensor) -> Tensor:
        return self.encoder(*inputs, by_shape=True)[0]

    @cached_property
    def _memory(self) -> "torch.cuda._POOL_HANDLE":
        return torch.cuda.graph_pool_handle()

    def _capture(self, examples: Sequence[Tensor]) -> Callable[..., Tensor]:
        slots = [each.clone() for each in examples]
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self._encode(*slots)  # libraries set themselves up on their first call, which cannot be captured
        torch.cuda.current_stream().wait_stream(stream)
        # Other threads may be running the head meanwhile.
        with torch.cuda.graph(graph, self._memory, capture_error_mode="thread_local"):
            result = self._encode(*slots)

        def replay(*inputs: Tensor) -> Tensor:
            for slot, given in zip(slots, inputs, strict=True):
                slot.copy_(given)
            graph.replay()
            return result.clone()

        return replay


def _fit(tensor: Tensor, rows: int, length: int, fill: int = 0) -> Tensor:
    """Cut or padded to that size on its first two axes."""
    tensor = tensor[:rows, :length]
    margins = (0, 0) * (tensor.ndim - 2) + (0, length - tensor.shape[1], 0, rows - len(tensor))
    return functional.pad(tensor, margins, value=fill)
