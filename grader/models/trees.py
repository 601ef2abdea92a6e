"""Marginals of projective dependency trees, by the inside-outside algorithm.

A tree's weight is the product of exp(score) over its arcs, and it has one root. The inside pass is Eisner's (1996)
recurrence for log Z. The outside pass hands each span's probability down to the two spans that it was made of.
"""

from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

NEVER = -1e4
"""A score that no softmax will pick. Unlike minus infinity, it keeps gradients finite."""
_COMPLEX_STEP = 1e-20


def arc_marginals(scores: Tensor, real: Tensor) -> Tensor:
    """P(head -> dependant), shaped like `scores`.

    scores: (sentences, n, n), [head, dependant], with each word's score for being the root on the diagonal.
    real: (sentences, n), False on the padding at each sentence's end.
    """
    pairs = real[:, :, None] & real[:, None, :]
    # Padding can only hang in a chain off the last word, which multiplies every tree's weight by one.
    chain = torch.full_like(scores[0], NEVER)
    chain.diagonal(1).zero_()
    return _Marginals.apply(torch.where(pairs, scores, chain).double()).to(scores.dtype) * pairs


class _Marginals(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor) -> Tensor:
        context.save_for_backward(scores)
        return _marginals(scores)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        """The Jacobian is the Hessian of log Z, and so symmetric: the product is the derivative along `gradient`,
        which a complex step gives exactly (Squire and Trapp 1998)."""
        return _marginals(context.saved_tensors[0] + 1j * _COMPLEX_STEP * gradient).imag / _COMPLEX_STEP


def _marginals(scores: Tensor) -> Tensor:
    """The steps are many and small, and on a CPU NumPy takes each in a third of torch's time."""
    by_arc = scores.detach().permute(1, 2, 0).contiguous()
    found = torch.from_numpy(_inside_outside(by_arc.numpy(), np)) if by_arc.is_cpu else _inside_outside(by_arc, torch)
    return found.permute(2, 0, 1)


def _inside_outside(scores: Any, xp: ModuleType) -> Any:
    """scores: (head, dependant, sentences), an array of the library `xp`.

    `right` spans are headed by their first word and `left` spans by their last; `arc` spans still lack the
    dependant's far side. Charts `*_from` are indexed [width, first word], and `*_to` [n - 1 - width, last word], so
    that the two parts of every split of a span line up.
    """
    n = len(scores)

    def log_sum(terms: Any) -> tuple[Any, Any]:
        top = xp.amax(terms.real, 0)
        total = (weights := xp.exp(terms - top)).sum(0)
        return xp.log(total) + top, weights / total

    def diagonal(matrix: Any, head: int, dependant: int) -> Any:
        return matrix.reshape(n * n, -1)[head * n + dependant :: n + 1][: n - head - dependant]

    right_from, right_to, left_from, left_to, arc_from, arc_to = (xp.zeros_like(scores) for _ in range(6))
    splits = []
    for width in range(1, n):
        count = n - width
        starting, ending = (width, slice(count)), (count - 1, slice(width, n))
        between, of_arc = log_sum(right_from[:width, :count] + left_to[count:, width:])
        arc_from[starting], arc_to[ending] = between + diagonal(scores, 0, width), between + diagonal(scores, width, 0)
        right, of_right = log_sum(arc_from[1 : width + 1, :count] + right_to[count:, width:])
        left, of_left = log_sum(left_from[:width, :count] + arc_to[count - 1 : -1, width:])
        right_from[starting], right_to[ending], left_from[starting], left_to[ending] = right, right, left, left
        splits.append((width, count, starting, ending, of_arc, of_right, of_left))
    _, of_root = log_sum(left_from[:, 0] + diagonal(scores, 0, 0) + right_to[:, -1])

    # From here on, the charts hold the probability that a tree has the span.
    right_from, right_to, left_from, left_to, arc_from, arc_to, marginals = (xp.zeros_like(scores) for _ in range(7))
    left_from[:, 0] = right_to[:, -1] = diagonal(marginals, 0, 0)[:] = of_root
    for width, count, starting, ending, of_arc, of_right, of_left in reversed(splits):
        share = of_left * (left_from[starting] + left_to[ending])
        left_from[:width, :count] += share
        arc_to[count - 1 : -1, width:] += share
        share = of_right * (right_from[starting] + right_to[ending])
        arc_from[1 : width + 1, :count] += share
        right_to[count:, width:] += share
        diagonal(marginals, 0, width)[:], diagonal(marginals, width, 0)[:] = arc_from[starting], arc_to[ending]
        share = of_arc * (arc_from[starting] + arc_to[ending])
        right_from[:width, :count] += share
        left_to[count:, width:] += share
    return marginals
