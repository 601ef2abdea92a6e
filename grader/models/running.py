"""Runs a trained network on a device."""

import os
from collections.abc import Sequence

import torch
from torch import Tensor

from grader.errors import InputError
from grader.models.encoder import Adapted
from grader.models.inputs import Item, collate
from grader.models.saca import Output, SacaKi


def choose_device(name: str | None = None) -> torch.device:
    name = (name or os.environ.get("KEYMARK_DEVICE") or "auto").lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (number or "0") in map(str, range(torch.cuda.device_count()))):
        raise InputError(
            f"There is no device {name!r} here. Set KEYMARK_DEVICE to auto, cpu, or cuda if there is a GPU."
        )
    return torch.device(name)


class Runner:
    """Each answer is run alone, so that its result cannot depend on its batch."""

    chunk = 8

    def __init__(self, network: SacaKi, device: torch.device) -> None:
        self.device = device
        self._network = network.to(device).eval().requires_grad_(False)
        for module in network.modules():
            if isinstance(module, Adapted):
                module.merge()

    def remember(self, item: Item) -> Tensor:
        return self._network.remember(collate([item]).to(self.device))

    def run(self, items: Sequence[Item], memory: Tensor) -> list[Output]:
        return [
            Output(*(part.cpu() for part in self._network(collate([item]).to(self.device), memory))) for item in items
        ]
