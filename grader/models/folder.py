"""A model folder: `model.json`, and `weights.safetensors` with what was trained."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from grader.decisions import Calibration
from grader.errors import InputError, explain
from grader.models.saca import Architecture

SHIPPED = Path(__file__).parent.parent / "weights"
_CARD, _WEIGHTS = "model.json", "weights.safetensors"
AnyCard = TypeVar("AnyCard", bound=BaseModel)


class _Named(BaseModel):
    model: str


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


def save_model(folder: Path, card: BaseModel, weights: dict[str, Tensor]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    halves = {
        name: (weight.half() if weight.is_floating_point() else weight).detach().cpu().contiguous()
        for name, weight in weights.items()
    }
    for name, content in ((_WEIGHTS, save(halves)), (_CARD, card.model_dump_json(indent=2).encode() + b"\n")):
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.replace(folder / name)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{folder / _CARD} is not a model that this Keymark can read: {explain(error)}") from None
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder} is not a model folder: {error}") from None


def model_name(folder: Path) -> str:
    with _reading(folder):
        return _Named.model_validate_json((folder / _CARD).read_bytes()).model


def read_folder(folder: Path, kind: type[AnyCard]) -> tuple[AnyCard, dict[str, Tensor], str]:
    """The card, the weights, and a digest of the weights."""
    with _reading(folder):
        card, weights = kind.model_validate_json((folder / _CARD).read_bytes()), (folder / _WEIGHTS).read_bytes()
        return card, load(weights), hashlib.sha256(weights).hexdigest()


def load_model(folder: Path) -> Stored:
    if (name := model_name(folder)) != "keymark":
        raise InputError(
            f"{folder} holds a {name!r} model, which gives no verdicts on key points and so no feedback. "
            "It serves `keymark grade` and `keymark evaluate` only."
        )
    card, weights, digest = read_folder(folder, Card)
    weights_version = hashlib.sha256(f"{digest} {card.architecture.revision}".encode()).hexdigest()
    version = hashlib.sha256(f"{card.model_dump_json()} {weights_version}".encode()).hexdigest()[:12]
    return Stored(card, weights, version, weights_version)
