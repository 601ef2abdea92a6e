"""Marginals of projective dependency trees, by the inside-outside algorithm.

A tree's weight is the product of exp(score) over its arcs, and it has one root. The inside pass is Eisner's (1996)
recurrence for log Z. The outside pass is that recurrence differentiated (Eisner 2016): the probability of an arc is the
derivative of log Z by the arc's score.
"""

import torch
from torch import Tensor

NEVER = -1e4
"""A score that no softmax will pick. Unlike minus infinity, it keeps gradients finite."""


def log_partition(scores: Tensor) -> Tensor:
    """scores: (sentences, n, n), [head, dependant], with each word's score for being the root on the diagonal.

    Every chart is (sentences, spans of the current width, splits). `*_from` holds the narrower spans that share each
    span's start, widening; `*_to` those that share its end, narrowing. `right` spans are headed by their first word
    and `left` spans by their last; `arc` spans still lack the dependant's far side.
    """
    count, length, _ = scores.shape
    right_from = right_to = left_from = left_to = scores.new_zeros(count, length, 1)
    arc_from = arc_to = scores.new_zeros(count, length, 0)
    for width in range(1, length):
        right_from, left_from, right_to, left_to = (
            right_from[:, :-1],
            left_from[:, :-1],
            right_to[:, 1:],
            left_to[:, 1:],
        )
        between = (right_from + left_to).logsumexp(-1, keepdim=True)
        arc_from = torch.cat([arc_from[:, :-1], between + scores.diagonal(width, 1, 2)[..., None]], -1)
        arc_to = torch.cat([between + scores.diagonal(-width, 1, 2)[..., None], arc_to[:, 1:]], -1)
        right = (arc_from + right_to).logsumexp(-1, keepdim=True)
        left = (left_from + arc_to).logsumexp(-1, keepdim=True)
        right_from, right_to = torch.cat([right_from, right], -1), torch.cat([right, right_to], -1)
        left_from, left_to = torch.cat([left_from, left], -1), torch.cat([left, left_to], -1)
    return (left_from[:, 0] + scores.diagonal(0, 1, 2) + right_to[:, 0]).logsumexp(-1)


def arc_marginals(scores: Tensor, real: Tensor) -> Tensor:
    """P(head -> dependant), shaped like `scores`. real: (sentences, n), False on the padding at each sentence's end."""
    pairs = real[:, :, None] & real[:, None, :]
    # Padding can only hang in a chain off the last word, which multiplies every tree's weight by one.
    chain = torch.full_like(scores[0], NEVER)
    chain.diagonal(1).zero_()
    differentiable = scores.requires_grad
    with torch.enable_grad():
        padded = torch.where(pairs, scores, chain).requires_grad_()
        (marginals,) = torch.autograd.grad(log_partition(padded).sum(), padded, create_graph=differentiable)
    return marginals * pairs
