"""The pretrained entailment encoder (DeBERTa-v3), arranged to judge every key point in one pass.

It differs from the stock forward pass in what a token may look at. The question is read once, alone, into a key-value
cache. Each key point has its own [CLS] and stands where the hypothesis of a lone pair would, so
their order does not matter. It looks at the question, the answer and itself; the answer looks at everything.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

HEAD_WIDTH = 64
"""The same in every size of DeBERTa-v3. Its width and depth are read from its weights."""
_BUCKETS, _FARTHEST, _EPSILON = 256, 512, 1e-7
_SCALE = math.sqrt(3 * HEAD_WIDTH)
PADDING, ANSWER = -1, 0
"""Block numbers; key points count from 1."""


class Shape(NamedTuple):
    layers: int
    width: int

    def empty_cache(self, embedded: Tensor, prefix: int = 0) -> Tensor:
        return embedded.new_zeros(self.layers, 2, len(embedded), self.width // HEAD_WIDTH, prefix, HEAD_WIDTH)


def shape_of(base: Mapping[str, Tensor]) -> Shape:
    layers = sum(name.endswith(".intermediate.dense.weight") for name in base)
    return Shape(layers, base["deberta.encoder.rel_embeddings.weight"].shape[1])


class LoRALinear(nn.Module):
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
    norm = nn.LayerNorm(len(base[f"{name}.LayerNorm.weight"]), eps=_EPSILON)
    norm.load_state_dict({"weight": base[f"{name}.LayerNorm.weight"], "bias": base[f"{name}.LayerNorm.bias"]})
    return norm.requires_grad_(False)


def lora_linear(base: Mapping[str, Tensor], names: list[str], rank: int) -> LoRALinear:
    weight, bias = (torch.cat([base[f"{name}.{part}"] for name in names]).float() for part in ("weight", "bias"))
    return LoRALinear(weight, bias, rank)


class Layer(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], name: str, rank: int, relative: Tensor) -> None:
        super().__init__()
        self.qkv_proj = lora_linear(
            base, [f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value")], rank
        )
        self.out_proj = lora_linear(base, [f"{name}.attention.output.dense"], rank)
        self.ffn_in = lora_linear(base, [f"{name}.intermediate.dense"], rank)
        self.ffn_out = lora_linear(base, [f"{name}.output.dense"], rank)
        self.attention_norm, self.norm = _norm(base, f"{name}.attention.output"), _norm(base, f"{name}.output")
        # The query and key of each relative position. They take no update, so they are worked out once.
        query, key, _ = _heads(functional.linear(relative[None], self.qkv_proj.weight, self.qkv_proj.bias))
        self.offsets = nn.Buffer(torch.stack([query / _SCALE, key]), persistent=False)

    def forward(
        self, states: Tensor, kv_cache: Tensor, used: Tensor, buckets: Tensor, attention_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """used: the relative positions that occur; buckets: (batch, heads, tokens, keys), an index into them."""
        query, keys_and_values = _heads(self.qkv_proj(states)).split([1, 2])
        query = query.squeeze(0) / _SCALE
        key, value = torch.cat([kv_cache, keys_and_values], 3).unbind()
        offset_query, offset_key = (table.index_select(2, used).transpose(2, 3) for table in self.offsets.unbind())
        scores = query @ key.transpose(2, 3) + attention_mask
        scores = (
            scores + (query @ offset_key).gather(3, buckets) + (key @ offset_query).transpose(2, 3).gather(2, buckets)
        )
        attended = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
        states = self.attention_norm(states + self.out_proj(attended))
        return self.norm(states + self.ffn_out(functional.gelu(self.ffn_in(states)))), keys_and_values


def _heads(projected: Tensor) -> Tensor:
    """(batch, tokens, 3 * width) -> (query key value, batch, heads, tokens, head width)"""
    return projected.unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)


def _bucket(distance: Tensor) -> Tensor:
    """The row of the relative embeddings for each distance: exact when near, logarithmic beyond."""
    near = _BUCKETS // 2
    far = (torch.log(distance.abs() / near) / math.log((_FARTHEST - 1) / near) * (near - 1)).ceil() + near
    bucket = torch.where(distance.abs() <= near, distance, far * distance.sign()).long()
    return (bucket + _BUCKETS).clamp(0, 2 * _BUCKETS - 1)


class Encoder(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], rank: int, tuned_layers: int, layers: range | None = None) -> None:
        """With `layers`, only those: it then takes the states that come before them."""
        super().__init__()
        whole = shape_of(base)
        layers = layers or range(whole.layers)
        self.shape = Shape(len(layers), whole.width)
        self.embedding_norm = nn.Identity() if layers.start else _norm(base, "deberta.embeddings")
        relative = _norm(base, "deberta.encoder")(base["deberta.encoder.rel_embeddings.weight"].float())
        self.layers = nn.ModuleList(
            Layer(base, f"deberta.encoder.layer.{n}", rank if n >= layers.stop - tuned_layers else 0, relative)
            for n in layers
        )
        self.bucket_table = nn.Buffer(_bucket(torch.arange(-_FARTHEST, _FARTHEST + 1)), persistent=False)

    def freeze_lower_half(self) -> None:
        """For adapting a trained model: a third less work, and the rubric reader still finds the states it knows."""
        for module in self.layers[: self.shape.layers // 2].requires_grad_(False).modules():
            if isinstance(module, LoRALinear):
                module.merge()

    def narrow_to(self, dtype: torch.dtype) -> None:
        """Holds the frozen weights, and so the states, in a shorter type. What is trained stays in float32."""
        for module in self.modules():
            for name, buffer in module.named_buffers(recurse=False):
                if buffer.is_floating_point():
                    setattr(module, name, buffer.to(dtype))

    def forward(
        self, embedded: Tensor, positions: Tensor, blocks: Tensor, kv_cache: Tensor, by_shape: bool = False
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the tokens' states, their keys and values, and their states after the lower half of the layers.

        Only a text with no prefix can become one, so for any other the keys and values are left empty.
        embedded: (batch, tokens, width). kv_cache: (layers, key value, batch, heads, prefix, head width).
        positions, blocks: (batch, prefix + tokens).
        by_shape: work through every distance that the shapes allow, and so read no value back from the device.
        """
        prefix, embedded = kv_cache.shape[4], embedded.to(self.layers.get_buffer("0.offsets").dtype)
        kv_cache = kv_cache.to(embedded.dtype)
        looker, seen = blocks[:, prefix:, None], blocks[:, None, :]
        visible = (seen == ANSWER) | (seen == looker) | ((looker == ANSWER) & (seen != PADDING))
        attention_mask = torch.where(visible, 0.0, -1e4)[:, None].to(embedded.dtype)
        distance = positions[:, prefix:, None] - positions[:, None, :]
        buckets = self.bucket_table[distance.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST]
        if by_shape:
            lowest, highest = _bucket(torch.tensor([-embedded.shape[1], positions.shape[1]])).tolist()
        else:
            lowest, highest = buckets.min(), buckets.max()
        used = torch.arange(lowest, highest + 1, device=buckets.device)
        buckets = (buckets - lowest)[:, None].expand(-1, self.shape.width // HEAD_WIDTH, -1, -1)

        states, kept = self.embedding_norm(embedded), []
        kept_tokens = embedded.shape[1] * (prefix == 0)  # as arithmetic, since the export cannot branch
        for layer, cached in zip(self.layers, kv_cache.unbind(), strict=True):
            states, keys_and_values = layer(states, cached, used, buckets, attention_mask)
            kept.append(keys_and_values[:, :, :, :kept_tokens])
            if len(kept) == self.shape.layers // 2:
                halfway = states
        return states, torch.stack(kept), halfway
