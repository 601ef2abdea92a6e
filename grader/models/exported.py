"""The encoder on ONNX Runtime, which is how a CPU runs it. It is exported from the torch module on first use."""

import hashlib
import logging
import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from torch import Tensor, nn

from grader.models import encoder as encoder_module
from grader.models.encoder import HEADS, LAYERS, WIDTH, Encoder

_INPUTS = {"embedded": {1: "tokens"}, "positions": {1: "keys"}, "blocks": {1: "keys"}, "memory": {4: "remembered"}}
_OUTPUTS = {"states": {1: "tokens"}, "keys_and_values": {4: "tokens"}}
_BLOCK = 128
"""Weights and activations are 8-bit, with a scale for each block of this many in each token. One scale for a whole
tensor is faster, but the encoder's outlying activations then drown the rest and change many verdicts."""


class ExportedEncoder(nn.Module):
    """Stands in for `Encoder`, one answer at a time."""

    def __init__(self, weights_version: str, build: Callable[[], Encoder]) -> None:
        super().__init__()
        recipe = b"".join(Path(source).read_bytes() for source in (encoder_module.__file__, __file__))
        name = hashlib.sha256(recipe + f"{weights_version} {onnxruntime.__version__}".encode()).hexdigest()[:16]
        path = cached_assets_path("keymark", "encoder", "onnx") / f"{name}.onnx"
        if not path.exists():
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    export(build(), path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        options.add_session_config_entry(
            "session.force_spinning_stop", "1"
        )  # leave the cores to the web between answers
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        feed = {name: tensor.numpy() for name, tensor in zip(_INPUTS, inputs, strict=True)}
        return tuple(map(torch.from_numpy, self._session.run(None, feed)))


def cores() -> int:
    """How many cores marking uses: OMP_NUM_THREADS, or else up to eight of those that this process may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("OMP_NUM_THREADS") or min(allowed, 8))


def export(encoder: Encoder, path: Path) -> None:
    from onnxruntime.quantization import matmul_nbits_quantizer as quantization  # slow to import

    quantization.logger.setLevel(logging.WARNING)
    tokens, remembered = 5, 3
    keys = torch.arange(tokens + remembered)[None]
    example = (
        torch.zeros(1, tokens, WIDTH),
        keys,
        keys * 0,
        torch.zeros(LAYERS, 2, 1, HEADS, remembered, WIDTH // HEADS),
    )
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, warnings.catch_warnings(action="ignore"):
        traced, folded, quantized = (f"{folder}/{stage}.onnx" for stage in ("traced", "folded", "quantized"))
        # Tracing takes seconds, where the newer exporter takes most of a minute.
        torch.onnx.export(
            encoder,
            example,
            traced,
            dynamo=False,
            opset_version=20,
            input_names=list(_INPUTS),
            output_names=list(_OUTPUTS),
            dynamic_axes=_INPUTS | _OUTPUTS,
        )
        options = onnxruntime.SessionOptions()  # the quantizer needs the weights' transposes folded away
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded
        onnxruntime.InferenceSession(traced, options, providers=["CPUExecutionProvider"])
        quantizer = quantization.MatMulNBitsQuantizer(
            folded, bits=8, block_size=_BLOCK, is_symmetric=True, accuracy_level=4
        )
        quantizer.process()
        quantizer.model.save_model_to_file(quantized)
        Path(quantized).replace(path)
