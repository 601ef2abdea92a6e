"""What all the papers' models have in common: settings, the pairs that they read, and how they are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional

from grader.schema import Label
from grader.text.words import Word
from grader.training.loop import Schedule

LABELS: tuple[Label, ...] = get_args(Label)
SCORES = dict.fromkeys(LABELS, 0.0) | {"correct": 1.0, "partially_correct_incomplete": 0.5}
"""For a model that learns scores from labels, or gives labels and is asked for a score."""


class Settings(BaseModel):
    model: str
    vectors: str | None = None
    encoder: str | None = None
    key_information: Literal["algorithm", "supplied", "random"] = "algorithm"
    terms: int = 2
    recipe: Literal["compact", "thesis"] = "compact"
    """For `aca`, `saca` and `saca-ki`: the thesis's is its own sizes and optimiser, and trains to convergence."""
    align_terms: bool = False
    """For `saca-ki`: each term is aligned with the answer and compared, where the thesis only encodes it."""
    two_way: bool = False
    """For the same three: learn only whether an answer is correct."""

    @property
    def labels(self) -> tuple[Label, ...]:
        return ("correct", "irrelevant") if self.two_way else LABELS


class Card(Settings):
    """The model folder's `model.json`."""

    format: Literal[1] = 1
    training: dict[str, Any] = {}
    dimensions: int = 0
    known: int = 0
    """How many of `words`, from the start, are in the training text."""
    words: list[str] = []


@dataclass(frozen=True)
class Pair:
    """An answer beside one reference. `label` and `score` are the marker's, when training."""

    question: list[Word]
    reference: list[Word]
    answer: list[Word]
    terms: list[str]
    label: Label = "irrelevant"
    score: float = 0.0


class PaperModel(nn.Module):
    schedule = Schedule(epochs=6, learning_rate=2e-3, batch_tokens=1024)

    def __init__(self, card: Card) -> None:
        super().__init__()

    def summed_loss(self, pairs: Sequence[Pair]) -> Tensor:
        raise NotImplementedError

    def judge(self, pairs: Sequence[Pair]) -> list[tuple[Label, float, float]]:
        """For each pair: the label, the score, and the confidence in whether it earns full marks."""
        raise NotImplementedError


class Classifier(PaperModel):
    """Its `forward` gives a logit for each of its `labels`."""

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.labels = card.labels

    def summed_loss(self, pairs: Sequence[Pair]) -> Tensor:
        return label_loss(self(pairs), pairs, self.labels)

    def judge(self, pairs: Sequence[Pair]) -> list[tuple[Label, float, float]]:
        chances = self(pairs).softmax(1)
        return [
            (self.labels[best], SCORES[self.labels[best]], correct if best == 0 else 1 - correct)
            for best, correct in zip(chances.argmax(1).tolist(), chances[:, 0].tolist(), strict=True)
        ]


def label_loss(logits: Tensor, pairs: Sequence[Pair], labels: Sequence[Label] = LABELS) -> Tensor:
    targets = torch.tensor([labels.index(pair.label) for pair in pairs], device=logits.device)
    return functional.cross_entropy(logits, targets, reduction="sum")


def nearest_label(score: float) -> Label:
    return "correct" if score >= 0.75 else "partially_correct_incomplete" if score >= 0.25 else "irrelevant"


def lowered(words: Sequence[Word]) -> list[str]:
    return [word.text.lower() for word in words]


def spaced(words: Sequence[Word]) -> str:
    return "".join(word.gap + word.text for word in words)
