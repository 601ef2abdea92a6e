"""Complex word embeddings, density matrices and the von Neumann divergence (Pandey 2022, 5.3)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from grader.models.layers import feed_forward
from grader.papers.base import LABELS, Card, Classifier, Pair, lowered
from grader.papers.vectors import Embedding
from grader.text.words import Word

_WIDTH = 50
_SMOOTHING = 0.05
"""A short text's matrix is singular and has no logarithm, so this share of it is spread over all directions."""


def density(states: Tensor, real: Tensor) -> Tensor:
    """Equation 5.2: the mean of |w><w| over a text's unit-length words. states: (texts, words, width), complex."""
    weights = real / real.sum(1, keepdim=True)
    return (states * weights[..., None]).mT @ states.conj()


class HermitianLog(torch.autograd.Function):
    """Torch's gradient of `eigh` is infinite where eigenvalues repeat, as they do here. That of the logarithm is not:
    it is the divided differences of log, in the eigenbasis (Daleckii and Krein 1965).
    """

    @staticmethod
    def forward(context: Any, matrix: Tensor) -> Tensor:
        values, basis = torch.linalg.eigh(matrix)
        context.save_for_backward(values, basis)
        return (basis * values.log()[..., None, :]) @ basis.mH

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        values, basis = context.saved_tensors
        first, second = values[..., :, None], values[..., None, :]
        near = (first - second).abs() < 1e-3 * first
        slopes = torch.where(near, 2 / (first + second), (first.log() - second.log()) / (first - second))
        return basis @ (slopes * (basis.mH @ gradient @ basis)) @ basis.mH


def divergence(first: Tensor, second: Tensor) -> Tensor:
    """Equation 5.3, -tr(first log second), as the diagonal terms that add up to it."""
    width = second.shape[-1]
    smoothed = (1 - _SMOOTHING) * second + _SMOOTHING / width * torch.eye(width, device=second.device)
    return -(first * HermitianLog.apply(smoothed).mT).sum(-1).real


class Complex(Classifier):
    """The paper does not say how one number feeds a layer of 50. Here that layer sees the divergence each way, whole
    and term by term.
    """

    schedule = replace(Classifier.schedule, learning_rate=5e-3)

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.embedding = Embedding(card)
        self.amplitude = nn.Linear(card.dimensions, _WIDTH, bias=False)
        phases = (2 * torch.rand(len(self.embedding.table), _WIDTH) - 1) * math.pi
        self.phase = nn.Parameter(phases[: card.known + 1].clone())
        self.unseen_phase = nn.Buffer(phases[card.known + 1 :].clone())
        self.classify = nn.Sequential(nn.Linear(2 * _WIDTH + 2, _WIDTH), nn.GELU())
        self.classify.extend([*feed_forward(_WIDTH, _WIDTH, dropout=0.3), nn.Linear(_WIDTH, len(LABELS))])

    def matrices(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        rows, known = self.embedding.rows(list(map(lowered, texts))), len(self.phase)
        phase = torch.where(
            rows[..., None] < known,
            functional.embedding(rows.clamp(max=known - 1), self.phase),
            self.unseen_phase[(rows - known).clamp(min=0)],
        )
        # Equation 5.1. A negative amplitude is a positive one with its phase turned by pi.
        amplitude = functional.normalize(self.amplitude(self.embedding(rows)), dim=-1)
        return density(torch.complex(amplitude * phase.cos(), amplitude * phase.sin()), rows > 0)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        reference, answer = (self.matrices([getattr(pair, side) for pair in pairs]) for side in ("reference", "answer"))
        terms = torch.stack([divergence(reference, answer), divergence(answer, reference)], 1)
        return self.classify(torch.cat([terms.flatten(1) * _WIDTH / 4 - 1, terms.sum(2) - math.log(_WIDTH)], 1))
