"""Opens a model folder of format 1, as Keymark 0.1.0 wrote it."""

from typing import Any, Literal

import torch
from pydantic import BaseModel
from torch import Tensor

from grader.models.calibration import Calibration
from grader.models.saca import Architecture

_RENAMED = {
    ".project.": ".qkv_proj.",
    ".mix.": ".out_proj.",
    ".mix_norm.": ".attention_norm.",
    ".widen.": ".ffn_in.",
    ".narrow.": ".ffn_out.",
}
_OPEN_GATE = 12.0


class _Scaling(BaseModel):
    sharpness: float
    bias: tuple[float, float, float, float]


class _Calibration(BaseModel):
    given: _Scaling
    confidence: tuple[float, float]


class Format1(BaseModel):
    format: Literal[1] = 1
    architecture: Architecture
    calibration: _Calibration
    training: dict[str, Any] = {}

    def upgraded_calibration(self) -> Calibration:
        """Its second verdict held hedges and vague answers, which earn nothing, so it never gives `partly`."""
        given = self.calibration.given
        return Calibration(
            given.sharpness,
            given.bias,
            partly_above=Calibration.covered_above,
            contradicted_above=0.5,
            confidence=self.calibration.confidence,
        )


def upgrade_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """It had extra inputs for points derived from a model answer, all zero for a teacher's own, and no gate."""
    for old, new in _RENAMED.items():
        weights = {name.replace(old, new): weight for name, weight in weights.items()}
    settle = weights["settle.1.weight"]
    return weights | {
        "join.1.weight": weights["join.1.weight"][:, :-1],
        "settle.1.weight": settle[:, : settle.shape[1] // 2],
        "express.weight": torch.zeros(1, weights["point_to.weight"].shape[1] + 2),
        "express.bias": torch.tensor([_OPEN_GATE]),
    }
