"""The pretrained entailment encoder (DeBERTa-v3), arranged to judge every key point in one pass.

It differs from the stock forward pass in what a token may look at. The question is read once, alone, into a `memory`
of keys and values. Each key point has its own [CLS] and stands where the hypothesis of a lone pair would, so
their order does not matter. It looks at the question, the answer and itself; the answer looks at everything.
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, LAYERS = 768, 12, 12
_BUCKETS, _FARTHEST, _EPSILON = 256, 512, 1e-7
_SCALE = math.sqrt(3 * WIDTH / HEADS)
PADDING, ANSWER = -1, 0
"""Block numbers; key points count from 1."""


class Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank update (Hu et al. 2021), or none if the rank is 0."""

    weight: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Buffer(weight, persistent=False), nn.Buffer(bias, persistent=False)
        self.rank = rank
        if rank:
            self.down = nn.Parameter(torch.randn(rank, weight.shape[1]) / math.sqrt(weight.shape[1]))
            self.up = nn.Parameter(torch.zeros(weight.shape[0], rank))

    def merge(self) -> None:
        """For marking: folds the update into the weight."""
        if self.rank:
            self.weight, self.rank = torch.addmm(self.weight, self.up, self.down).detach(), 0

    def forward(self, states: Tensor) -> Tensor:
        frozen = functional.linear(states, self.weight, self.bias)
        if not self.rank:
            return frozen
        return torch.addmm(frozen.flatten(0, -2), states.flatten(0, -2) @ self.down.T, self.up.T).view_as(frozen)


def _norm(base: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(WIDTH, eps=_EPSILON)
    norm.load_state_dict({"weight": base[f"{name}.LayerNorm.weight"], "bias": base[f"{name}.LayerNorm.bias"]})
    return norm.requires_grad_(False)


def adapted(base: Mapping[str, Tensor], names: list[str], rank: int) -> Adapted:
    weight, bias = (torch.cat([base[f"{name}.{part}"] for name in names]).float() for part in ("weight", "bias"))
    return Adapted(weight, bias, rank)


class Layer(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], name: str, rank: int, relative: Tensor) -> None:
        super().__init__()
        self.project = adapted(base, [f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value")], rank)
        self.mix = adapted(base, [f"{name}.attention.output.dense"], rank)
        self.widen = adapted(base, [f"{name}.intermediate.dense"], rank)
        self.narrow = adapted(base, [f"{name}.output.dense"], rank)
        self.mix_norm, self.norm = _norm(base, f"{name}.attention.output"), _norm(base, f"{name}.output")
        # The query and key of each relative position. They take no update, so they are worked out once.
        query, key, _ = _heads(functional.linear(relative[None], self.project.weight, self.project.bias))
        self.offsets = nn.Buffer(torch.stack([query / _SCALE, key]), persistent=False)

    def forward(
        self, states: Tensor, memory: Tensor, used: Tensor, buckets: Tensor, barred: Tensor
    ) -> tuple[Tensor, Tensor]:
        """used: the relative positions that occur; buckets: (batch, heads, tokens, keys), an index into them."""
        query, keys_and_values = _heads(self.project(states)).split([1, 2])
        query = query.squeeze(0) / _SCALE
        key, value = torch.cat([memory, keys_and_values], 3).unbind()
        offset_query, offset_key = (table.index_select(2, used).transpose(2, 3) for table in self.offsets.unbind())
        scores = query @ key.transpose(2, 3) + barred
        scores = (
            scores + (query @ offset_key).gather(3, buckets) + (key @ offset_query).transpose(2, 3).gather(2, buckets)
        )
        attended = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
        states = self.mix_norm(states + self.mix(attended))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states)))), keys_and_values


def _heads(projected: Tensor) -> Tensor:
    """(batch, tokens, 3 * width) -> (query key value, batch, heads, tokens, head width)"""
    return projected.unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)


def _bucket_table() -> Tensor:
    """The row of the relative embeddings for each distance from -_FARTHEST up: exact when near, logarithmic beyond."""
    distance = torch.arange(-_FARTHEST, _FARTHEST + 1)
    near = _BUCKETS // 2
    far = (torch.log(distance.abs() / near) / math.log((_FARTHEST - 1) / near) * (near - 1)).ceil() + near
    bucket = torch.where(distance.abs() <= near, distance, far * distance.sign()).long()
    return (bucket + _BUCKETS).clamp(0, 2 * _BUCKETS - 1)


class Encoder(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], rank: int, tuned_layers: int) -> None:
        super().__init__()
        self.embedding_norm = _norm(base, "deberta.embeddings")
        relative = _norm(base, "deberta.encoder")(base["deberta.encoder.rel_embeddings.weight"].float())
        ranks = [0] * (LAYERS - tuned_layers) + [rank] * tuned_layers
        self.layers = nn.ModuleList(
            Layer(base, f"deberta.encoder.layer.{n}", ranks[n], relative) for n in range(LAYERS)
        )
        self.bucket_table = nn.Buffer(_bucket_table(), persistent=False)

    def narrow_to(self, dtype: torch.dtype) -> None:
        """Holds the frozen weights, and so the states, in a shorter type. What is trained stays in float32."""
        for module in self.modules():
            for name, buffer in module.named_buffers(recurse=False):
                if buffer.is_floating_point():
                    setattr(module, name, buffer.to(dtype))

    def forward(self, embedded: Tensor, positions: Tensor, blocks: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the tokens' states, and their keys and values.

        embedded: (batch, tokens, width). memory: (layers, key value, batch, heads, remembered, head width).
        positions, blocks: (batch, remembered + tokens).
        """
        remembered, embedded = memory.shape[4], embedded.to(self.layers.get_buffer("0.offsets").dtype)
        memory = memory.to(embedded.dtype)
        looker, seen = blocks[:, remembered:, None], blocks[:, None, :]
        visible = (seen == ANSWER) | (seen == looker) | ((looker == ANSWER) & (seen != PADDING))
        barred = torch.where(visible, 0.0, -1e4)[:, None].to(embedded.dtype)
        distance = positions[:, remembered:, None] - positions[:, None, :]
        buckets = self.bucket_table[distance.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST]
        lowest = buckets.min()
        used = torch.arange(lowest, buckets.max() + 1, device=buckets.device)  # type: ignore[call-overload]
        buckets = (buckets - lowest)[:, None].expand(-1, HEADS, -1, -1)

        states, kept = self.embedding_norm(embedded), []
        for layer, recalled in zip(self.layers, memory.unbind(), strict=True):
            states, keys_and_values = layer(states, recalled, used, buckets, barred)
            kept.append(keys_and_values)
        return states, torch.stack(kept)


def no_memory(embedded: Tensor) -> Tensor:
    return embedded.new_zeros(LAYERS, 2, len(embedded), HEADS, 0, WIDTH // HEADS)
