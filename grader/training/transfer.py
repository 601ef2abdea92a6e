"""Starts a model on one encoder from what a model on another has learnt, and tunes only its top layers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn
from torch.nn import functional

from grader.models.encoder import PADDING, Encoder, shape_of
from grader.models.exported import ExportedEncoder
from grader.models.saca import Architecture, SacaKi
from grader.training.points import Prepared, run

_TAKES_STATES = {"embed.1": 0, "join.1": 0, "flag.0.1": 0, "classify": -1}
"""The layers whose input begins (0) or ends (-1) with a vector of the encoder's."""


def _regress(inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias of a ridge regression, with the penalty that leave-one-out favours."""
    scale = inputs.var(0).mean().item()
    fit = RidgeCV(alphas=scale * np.logspace(0, 4, 9)).fit(inputs.double(), targets.double())
    return torch.tensor(fit.coef_).float(), torch.tensor(fit.intercept_).float()


@torch.no_grad()
def copy_head(teacher: SacaKi, student: SacaKi, batches: Iterable[tuple[list[Prepared], list[Prepared]]]) -> None:
    """Copies all that stands on the encoder. What read the teacher's states is refitted to give the same from the
    student's. batches: the same samples, prepared for the teacher and for the student."""
    hidden, seen = student.shape.width, defaultdict[tuple[SacaKi, str], list[Tensor]](list)
    columns = {name: slice(-hidden, None) if side else slice(hidden) for name, side in _TAKES_STATES.items()}
    hooks = [
        network.get_submodule(name).register_forward_pre_hook(
            lambda _, inputs, key=(network, name): seen[key].append(inputs[0][:, columns[key[1]]])
        )
        for network in (teacher, student)
        for name in columns
    ]
    for theirs, ours in batches:
        run(teacher.eval(), theirs)
        run(student.eval(), ours)
    for hook in hooks:
        hook.remove()
    head = {name: each for name, each in teacher.state_dict().items() if not name.startswith(("encoder.", "pool."))}
    student.load_state_dict(head, strict=False)
    for name, own in columns.items():
        weight, bias = student.get_parameter(f"{name}.weight"), student.get_parameter(f"{name}.bias")
        wanted = torch.cat(seen[teacher, name]) @ weight[:, own].T
        weight[:, own], shift = _regress(torch.cat(seen[student, name]), wanted)
        bias.add_(shift)


class PartlyFrozenEncoder(nn.Module):
    """Stands in for `whole` on a CPU, and shares its tuned layers. The others run in 8 bits, as when marking."""

    def __init__(self, architecture: Architecture, base: Mapping[str, Tensor], whole: Encoder) -> None:
        super().__init__()
        depth = shape_of(base).layers
        self._frozen = depth - architecture.tuned_layers
        self.lower = ExportedEncoder(
            f"{architecture.revision} up to {self._frozen}", lambda: Encoder(base, 0, 0, range(self._frozen))
        )
        self.upper = Encoder(base, 0, 0, range(self._frozen, depth))
        self.upper.layers = whole.layers[self._frozen :]

    def forward(self, embedded: Tensor, positions: Tensor, blocks: Tensor, kv_cache: Tensor) -> tuple[Tensor, Tensor]:
        prefix, length = kv_cache.shape[4], embedded.shape[1]
        rows, caches = [], []
        for row, real in enumerate(blocks != PADDING):  # the export takes one text at a time, and padding costs time
            before, own = real[:prefix], real[prefix:]
            cache = kv_cache[: self._frozen, :, row : row + 1, :, before]
            states, kept, _ = self.lower(
                embedded[row, own][None], positions[row, real][None], blocks[row, real][None], cache
            )
            padding = (0, 0, 0, length - states.shape[1])
            rows.append(functional.pad(states, padding))
            caches.append(kept if prefix else functional.pad(kept, padding))
        states, kept, _ = self.upper(torch.cat(rows), positions, blocks, kv_cache[self._frozen :])
        return states, torch.cat([torch.cat(caches, 2), kept.detach().float()])
