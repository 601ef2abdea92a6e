"""8-bit integers for a CPU: a linear layer, for export to ONNX Runtime, and the keys and values that are kept.

The encoder's activations have a few huge components, and plain 8-bit rounding drowns the rest in them. So each block
of inputs is first mixed by a Hadamard rotation, which the weights undo (Ashkboos et al. 2024), and each token is
given a scale of its own.
"""

from typing import Any, NamedTuple, Self

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_BLOCK = 64
_LARGEST_WEIGHT = 90
"""AVX2 adds pairs of products in 16 bits. At 127 they overflow often enough to matter; at 63 rounding costs more."""


class QuantizedVectors(NamedTuple):
    """A quarter of the size. Each vector along the last axis has a scale of its own."""

    integers: Tensor
    scales: Tensor

    @classmethod
    def of(cls, vectors: Tensor) -> Self:
        scales = vectors.abs().amax(-1, keepdim=True) / 127 + 1e-12
        return cls((vectors / scales).round().to(torch.int8), scales)

    @property
    def nbytes(self) -> int:
        return self.integers.nbytes + self.scales.nbytes

    def restored(self) -> Tensor:
        return self.integers.float().mul_(self.scales)


class _IntegerProduct(torch.autograd.Function):
    """Stands for ONNX Runtime's operator while the encoder is traced. Torch needs only the shape."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, scale: Tensor) -> Tensor:
        return states.new_zeros(*states.shape[:-1], weight.shape[1])

    @staticmethod
    def symbolic(graph: Any, states: Any, weight: Any, scale: Any) -> Any:
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", states, weight, scale)
        return product.setType(states.type().with_sizes([1, None, weight.type().sizes()[1]]))


class Quantized(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.rotation = nn.Buffer(torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5).float())
        rotated = (weight.reshape(-1, _BLOCK) @ self.rotation).view_as(weight)
        self.scale = nn.Buffer(rotated.abs().amax(1) / _LARGEST_WEIGHT)
        self.weight = nn.Buffer((rotated.T / self.scale).round().to(torch.int8).contiguous())
        self.bias = nn.Buffer(bias)

    def forward(self, states: Tensor) -> Tensor:
        rotated = (states.reshape(-1, _BLOCK) @ self.rotation).reshape(1, -1, len(self.weight))
        size = rotated.abs().amax(-1, keepdim=True) + 1e-12
        return _IntegerProduct.apply(rotated / size, self.weight, self.scale) * size + self.bias
