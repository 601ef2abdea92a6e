"""A model folder: `model.json`, and `weights.safetensors` with what was trained on top of the base encoder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from grader.decisions import Calibration
from grader.errors import InputError, explain
from grader.models.saca import Architecture

SHIPPED = Path(__file__).parent.parent / "weights"
_CARD, _WEIGHTS = "model.json", "weights.safetensors"


class Card(BaseModel):
    format: Literal[1] = 1
    model: Literal["keymark"] = "keymark"
    architecture: Architecture
    calibration: Calibration
    training: dict[str, Any] = {}
    """How it was trained; for people to read."""


@dataclass(frozen=True)
class Stored:
    card: Card
    weights: dict[str, Tensor]
    version: str
    weights_version: str
    """Leaves out the calibration."""


def save_model(folder: Path, card: Card, weights: dict[str, Tensor]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    halves = {name: weight.detach().half().cpu().contiguous() for name, weight in weights.items()}
    for name, content in ((_WEIGHTS, save(halves)), (_CARD, card.model_dump_json(indent=2).encode() + b"\n")):
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.replace(folder / name)


def load_model(folder: Path) -> Stored:
    try:
        description, weights = (folder / _CARD).read_bytes(), (folder / _WEIGHTS).read_bytes()
        card = Card.model_validate_json(description)
        weights_version = hashlib.sha256(weights + card.architecture.revision.encode()).hexdigest()
        version = hashlib.sha256(description + weights_version.encode()).hexdigest()[:12]
        return Stored(card, load(weights), version, weights_version)
    except ValidationError as error:
        raise InputError(f"{folder / _CARD} is not a model that this Keymark can read: {explain(error)}") from None
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder} is not a model folder: {error}") from None
