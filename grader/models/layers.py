"""Layers that the shipped model and the papers' models share."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from grader.models.trees import NEVER, arc_marginals


def feed_forward(*sizes: int, dropout: float) -> nn.Sequential:
    steps = pairwise(sizes)
    return nn.Sequential(*(part for step in steps for part in (nn.Dropout(dropout), nn.Linear(*step), nn.GELU())))


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights[..., None]).sum(1) / weights.sum(1, keepdim=True).clamp(min=1e-3)


def masked_max(values: Tensor, real: Tensor) -> Tensor:
    return values.masked_fill(~real[..., None], NEVER).amax(1)


def mean_by(values: Tensor, index: Tensor, count: int) -> Tensor:
    sizes = values.new_zeros(count).index_add(0, index, values.new_ones(len(index)))
    return values.new_zeros(count, values.shape[1]).index_add(0, index, values) / sizes.clamp(min=1)[:, None]


def read_in_order(reader: nn.RNNBase, vectors: Tensor, real: Tensor) -> Tensor:
    """A recurrent layer's states for padded texts. It never sees the padding, whose states are zero."""
    packed = pack_padded_sequence(vectors, real.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    return pad_packed_sequence(reader(packed)[0], batch_first=True)[0]


class StructuredAttention(nn.Module):
    """Gives each word the expected vector of its parent in a latent dependency tree of its sentence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reader = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.roles = nn.Linear(width, width)

    def forward(self, words: Tensor, sentences: Tensor) -> Tensor:
        real, vectors = sentences > 0, words[sentences]
        heads, dependants = self.roles(read_in_order(self.reader, vectors, real)).chunk(2, -1)
        parents = arc_marginals(heads @ dependants.mT, real).mT @ vectors  # a root is its own parent
        return torch.zeros_like(words).index_add(0, sentences.flatten(), parents.flatten(0, 1))
