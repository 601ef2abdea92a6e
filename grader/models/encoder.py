"""The pretrained entailment encoder (DeBERTa-v3), arranged to judge every key point in one pass.

It differs from the stock forward pass in what a token may look at. The question is read once, alone, into a `memory`
of keys and values. The answer looks at that and at itself. Each key point has its own [CLS] and stands where the
hypothesis of a lone pair would, looking at the question, the answer and itself, never at another key point.
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, LAYERS = 768, 12, 12
_BUCKETS, _FARTHEST, _EPSILON = 256, 512, 1e-7
PADDING, ANSWER = -1, 0
"""Block numbers; key points count from 1."""


class Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank update (Hu et al. 2021)."""

    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Buffer(weight, persistent=False), nn.Buffer(bias, persistent=False)
        self.down = nn.Parameter(torch.randn(rank, weight.shape[1]) / math.sqrt(weight.shape[1]))
        self.up = nn.Parameter(torch.zeros(weight.shape[0], rank))
        self.merged = False

    def merge(self) -> None:
        self.weight = torch.addmm(self.weight, self.up, self.down).detach()
        self.merged = True

    def forward(self, states: Tensor) -> Tensor:
        frozen = functional.linear(states, self.weight, self.bias)
        return frozen if self.merged else frozen + functional.linear(functional.linear(states, self.down), self.up)


def _norm(base: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(WIDTH, eps=_EPSILON)
    norm.load_state_dict({"weight": base[f"{name}.LayerNorm.weight"], "bias": base[f"{name}.LayerNorm.bias"]})
    return norm


def adapted(base: Mapping[str, Tensor], names: list[str], rank: int) -> Adapted:
    weight, bias = (torch.cat([base[f"{name}.{part}"] for name in names]).float() for part in ("weight", "bias"))
    return Adapted(weight, bias, rank)


class Layer(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], name: str, rank: int) -> None:
        super().__init__()
        self.project = adapted(base, [f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value")], rank)
        self.mix = adapted(base, [f"{name}.attention.output.dense"], rank)
        self.widen = adapted(base, [f"{name}.intermediate.dense"], rank)
        self.narrow = adapted(base, [f"{name}.output.dense"], rank)
        self.mix_norm, self.norm = _norm(base, f"{name}.attention.output"), _norm(base, f"{name}.output")
        self.dropout = nn.Dropout(0.0)

    def heads(self, states: Tensor) -> Tensor:
        """(batch, tokens, width) -> (query key value, batch, heads, tokens, head width)"""
        return self.project(states).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)

    def forward(self, states: Tensor, memory: Tensor, offsets: Tensor, buckets: Tensor, barred: Tensor) -> tuple[Tensor, Tensor]:
        """offsets: the query and key of each relative position; buckets, barred: (batch, heads, tokens, keys)."""
        query, keys_and_values = self.heads(states).split([1, 2])
        query = query.squeeze(0) / math.sqrt(3 * WIDTH / HEADS)
        key, value = torch.cat([memory, keys_and_values], 3).unbind()
        scores = query @ key.mT + barred
        scores = scores + (query @ offsets[1].mT).gather(3, buckets)
        scores = scores + (offsets[0] / math.sqrt(3 * WIDTH / HEADS) @ key.mT).gather(2, buckets)
        weights = scores.softmax(-1)
        attended = (weights @ value).transpose(1, 2).flatten(2)
        states = self.mix_norm(states + self.dropout(self.mix(attended)))
        return self.norm(states + self.dropout(self.narrow(functional.gelu(self.widen(states))))), keys_and_values


def _bucket_table() -> Tensor:
    """The row of the relative embeddings for each distance from -_FARTHEST up: exact when near, logarithmic beyond."""
    distance = torch.arange(-_FARTHEST, _FARTHEST + 1)
    near = _BUCKETS // 2
    far = (torch.log(distance.abs() / near) / math.log((_FARTHEST - 1) / near) * (near - 1)).ceil() + near
    bucket = torch.where(distance.abs() <= near, distance, far * distance.sign()).long()
    return (bucket + _BUCKETS).clamp(0, 2 * _BUCKETS - 1)


class Encoder(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], rank: int, answer_sees_points: bool = False) -> None:
        super().__init__()
        self.answer_sees_points = answer_sees_points
        self.embedding_norm = _norm(base, "deberta.embeddings")
        self.layers = nn.ModuleList(Layer(base, f"deberta.encoder.layer.{n}", rank) for n in range(LAYERS))
        relative = _norm(base, "deberta.encoder")(base["deberta.encoder.rel_embeddings.weight"].float()).detach()
        self.relative = nn.Buffer(relative[None], persistent=False)
        self.bucket_table = nn.Buffer(_bucket_table(), persistent=False)
        self.offsets: Tensor | None
        self.register_buffer("offsets", None, persistent=False)

    def freeze(self) -> None:
        """For marking: does once the work that depends on the weights alone."""
        for module in self.modules():
            if isinstance(module, Adapted):
                module.merge()
        self.offsets = torch.stack([layer.heads(self.relative)[:2] for layer in self.layers]).detach()

    def forward(self, embedded: Tensor, positions: Tensor, blocks: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the tokens' states, and their keys and values.

        embedded: (batch, tokens, width). memory: (layers, key value, batch, heads, remembered, head width).
        positions, blocks: (batch, remembered + tokens).
        """
        remembered = memory.shape[4]
        looker, seen = blocks[:, remembered:, None], blocks[:, None, :]
        visible = (seen == ANSWER) | (seen == looker)
        if self.answer_sees_points:
            visible = visible | ((looker == ANSWER) & (seen > ANSWER))
        barred = torch.where(visible, 0.0, -1e4)[:, None].to(embedded.dtype)
        distance = positions[:, remembered:, None] - positions[:, None, :]
        buckets = self.bucket_table[distance.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST]
        lowest = buckets.min()
        used = torch.arange(lowest, buckets.max() + 1, device=buckets.device)  # type: ignore[call-overload]
        buckets = (buckets - lowest)[:, None].expand(-1, HEADS, -1, -1)

        states, kept = self.embedding_norm(embedded), []
        for index, (layer, remembered_here) in enumerate(zip(self.layers, memory.unbind(), strict=True)):
            offsets = layer.heads(self.relative[:, used]) if self.offsets is None else self.offsets[index].index_select(3, used)
            states, keys_and_values = layer(states, remembered_here, offsets, buckets, barred)
            kept.append(keys_and_values)
        return states, torch.stack(kept)


def no_memory(embedded: Tensor) -> Tensor:
    return embedded.new_zeros(LAYERS, 2, len(embedded), HEADS, 0, WIDTH // HEADS)
