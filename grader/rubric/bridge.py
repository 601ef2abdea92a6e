"""Lets the tagger, which learnt on the English encoder's states, read the multilingual encoder's."""

from dataclasses import dataclass, replace
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from grader.models.folder import MULTILINGUAL
from grader.rubric.tagger import Tokens

BRIDGE_FILE = "bridge.safetensors"


def centred(states: Tensor) -> Tensor:
    """Most of what tells one language's states from another's is the same for every word of a text."""
    return states - states.mean(0)


@dataclass(frozen=True)
class Bridge:
    """A linear map, fitted by regression on English text that both encoders have read."""

    weight: Tensor
    bias: Tensor

    def carry(self, tokens: Tokens) -> Tokens:
        return replace(tokens, states=centred(tokens.states) @ self.weight.T + self.bias)


def load_bridge(folder: Path = MULTILINGUAL) -> Bridge:
    return Bridge(**{name: part.float() for name, part in load_file(folder / BRIDGE_FILE).items()})
