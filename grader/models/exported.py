"""The encoder on ONNX Runtime, which is how a CPU runs it. It is exported from the torch module on first use."""

import hashlib
import inspect
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import onnxruntime
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors
from torch import Tensor, nn

from grader.errors import InputError
from grader.models.encoder import PADDING, Encoder, LoRALinear
from grader.models.inputs import Batch, Item
from grader.models.quantized import Quantized, QuantizedVectors

_INPUTS = {"embedded": {1: "tokens"}, "positions": {1: "keys"}, "blocks": {1: "keys"}, "kv_cache": {4: "prefix"}}
_OUTPUTS = {"states": {1: "tokens"}, "keys_and_values": {4: "kept"}, "halfway": {1: "tokens"}}
_LONG = 384
"""Tokens. The memory that a longer pass takes is handed back after it."""
_MISSING_OR_DAMAGED = (
    ort_errors.NoSuchFile,
    ort_errors.InvalidProtobuf,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.Fail,
)


class ExportedEncoder(nn.Module):
    """Stands in for `Encoder`, one text at a time."""

    def __init__(self, weights_version: str, build: Callable[[], Encoder]) -> None:
        super().__init__()
        recipe = b"".join(Path(inspect.getfile(part)).read_bytes() for part in (Encoder, Quantized, export))
        name = hashlib.sha256(recipe + f"{weights_version} {onnxruntime.__version__}".encode()).hexdigest()[:16]
        path = cached_assets_path("keymark", "encoder", "onnx") / f"{name}.onnx"
        self._session = _open_or_export(path, build)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        feed = {name: tensor.numpy() for name, tensor in zip(_INPUTS, inputs, strict=True)}
        options = onnxruntime.RunOptions()
        if inputs[0].shape[1] > _LONG:
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        return tuple(map(torch.from_numpy, self._session.run(None, feed, options)))

    def states(
        self, items: Sequence[Item], batch: Batch, embedded: Tensor, prefixes: Sequence[QuantizedVectors]
    ) -> Tensor:
        """(answers, tokens, width). Each runs alone, since 8-bit rounding would magnify any trace of the batch."""
        states = torch.zeros_like(embedded)
        for row, (item, prefix) in enumerate(zip(items, prefixes, strict=True)):
            size, real = item.size, batch.blocks[row] != PADDING
            inputs = embedded[row, :size], batch.positions[row, real], batch.blocks[row, real]
            states[row, :size] = self(*(each[None] for each in inputs), prefix.restored())[0][0]
        return states


def _open_or_export(path: Path, build: Callable[[], Encoder]) -> onnxruntime.InferenceSession:
    with suppress(*_MISSING_OR_DAMAGED):
        return _open(path)
    try:
        with FileLock(path.with_suffix(".lock")):
            with suppress(*_MISSING_OR_DAMAGED):  # another process may have made it meanwhile
                return _open(path)
            export(build(), path)
    except OSError as error:
        raise InputError(
            f"The encoder's export {path} is missing or damaged, and could not be written ({error}). "
            "Give its folder free space and write access, or set HF_HOME to one that has them."
        ) from error
    return _open(path)


def _open(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    # Just enough to reach the next operator. Sleeping makes a lone answer a third slower, and long spins slow a queue.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
    options.enable_mem_pattern = False  # It would set memory aside for each length of input.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def cores() -> int:
    """How many cores marking uses: OMP_NUM_THREADS, or else up to eight of those that this process may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("OMP_NUM_THREADS") or min(allowed, 8))


def export(encoder: Encoder, path: Path) -> None:
    for layer in encoder.layers:
        for name, part in layer.named_children():
            if isinstance(part, LoRALinear):
                setattr(layer, name, Quantized(part.weight, part.bias))
    tokens, prefix = 5, 3
    keys = torch.arange(tokens + prefix)[None]
    embedded = torch.zeros(1, tokens, encoder.shape.width)
    partial = path.with_suffix(".partial")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            encoder,
            (embedded, keys, keys * 0, encoder.shape.empty_cache(embedded, prefix)),
            partial,
            # The newer exporter takes 28 s where tracing takes 3, and its graph runs 6% slower (torch 2.13).
            dynamo=False,
            opset_version=20,
            input_names=list(_INPUTS),
            output_names=list(_OUTPUTS),
            dynamic_axes=_INPUTS | _OUTPUTS,
        )
    partial.replace(path)
