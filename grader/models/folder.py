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

from grader.errors import InputError, explain
from grader.models.calibration import Calibration
from grader.models.format1 import Format1, upgrade_weights
from grader.models.saca import Architecture

SHIPPED = Path(__file__).parent.parent / "weights"
MULTILINGUAL = SHIPPED / "multilingual"
MULTILINGUAL_ARCHITECTURE = Architecture(
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    tuned_layers=6,
)
_CARD, _WEIGHTS = "model.json", "weights.safetensors"
AnyCard = TypeVar("AnyCard", bound=BaseModel)


class _Named(BaseModel):
    model: str
    format: int = 1


class ModelConfig(BaseModel):
    format: Literal[2] = 2
    model: Literal["keymark"] = "keymark"
    architecture: Architecture
    calibration: Calibration
    training: dict[str, Any] = {}
    """How it was trained; for people to read."""


@dataclass(frozen=True)
class Checkpoint:
    config: ModelConfig
    weights: dict[str, Tensor]
    version: str
    weights_version: str
    """Leaves out the calibration."""

    def shares_lower_half(self, other: "Checkpoint") -> bool:
        """Whether the encoders agree up to their halfway states, as a model and its adaptations do."""
        layers = sorted({int(name.split(".")[2]) for name in other.weights if name.startswith("encoder.layers.")})
        lower = tuple(f"encoder.layers.{layer}." for layer in layers[: len(layers) // 2])
        return self.config.architecture == other.config.architecture and all(
            weight.equal(self.weights[name]) for name, weight in other.weights.items() if name.startswith(lower)
        )


def save_weights(path: Path, weights: dict[str, Tensor]) -> None:
    halves = {
        name: (weight.half() if weight.is_floating_point() else weight).detach().cpu().contiguous()
        for name, weight in weights.items()
    }
    _replace(path, save(halves))


def save_model(folder: Path, card: BaseModel, weights: dict[str, Tensor]) -> None:
    save_weights(folder / _WEIGHTS, weights)
    _replace(folder / _CARD, card.model_dump_json(indent=2).encode() + b"\n")


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{folder / _CARD} is not a model that this Keymark can read: {explain(error)}") from None
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder} is not a model folder: {error}") from None


def _named(folder: Path) -> _Named:
    with _reading(folder):
        return _Named.model_validate_json((folder / _CARD).read_bytes())


def model_name(folder: Path) -> str:
    return _named(folder).model


def read_folder(folder: Path, kind: type[AnyCard]) -> tuple[AnyCard, dict[str, Tensor], str]:
    """The card, the weights, and a digest of the weights."""
    with _reading(folder):
        card, weights = kind.model_validate_json((folder / _CARD).read_bytes()), (folder / _WEIGHTS).read_bytes()
        return card, load(weights), hashlib.sha256(weights).hexdigest()


def load_model(folder: Path) -> Checkpoint:
    if (name := model_name(folder)) != "keymark":
        raise InputError(
            f"{folder} holds a {name!r} model, which gives no verdicts on key points and so no feedback. "
            "It serves `keymark grade` and `keymark evaluate` only."
        )
    if _named(folder).format == 1:
        old, weights, digest = read_folder(folder, Format1)
        card = ModelConfig(architecture=old.architecture, calibration=old.upgraded_calibration(), training=old.training)
        weights = upgrade_weights(weights)
    else:
        card, weights, digest = read_folder(folder, ModelConfig)
    weights_version = hashlib.sha256(f"{digest} {card.architecture.revision}".encode()).hexdigest()
    version = hashlib.sha256(f"{card.model_dump_json()} {weights_version}".encode()).hexdigest()[:12]
    return Checkpoint(card, weights, version, weights_version)
