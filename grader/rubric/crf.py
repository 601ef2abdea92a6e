"""A linear-chain conditional random field (Lafferty et al. 2001), in which only some tags may follow others."""

import torch
from torch import Tensor, nn

from grader.models.trees import NEVER


class CRF(nn.Module):
    """Every sequence starts from tag 0. emissions: (batch, length, tags); real: (batch, length), False on padding."""

    def __init__(self, allowed: Tensor) -> None:
        super().__init__()
        self.barred = nn.Buffer(torch.where(allowed, 0.0, NEVER), persistent=False)
        self.transitions = nn.Parameter(torch.zeros(allowed.shape))  # [from, to]

    def log_partition(self, emissions: Tensor, real: Tensor) -> Tensor:
        steps = self.transitions + self.barred
        forward, weights = steps[0] + emissions[:, 0], steps.exp()
        for emitted, present in zip(emissions.unbind(1)[1:], real.unbind(1)[1:], strict=True):
            top = forward.amax(1, keepdim=True).detach()
            reached = ((forward - top).exp() @ weights + 1e-30).log() + top
            forward = torch.where(present[:, None], reached + emitted, forward)
        return forward.logsumexp(1)

    def log_likelihood(self, emissions: Tensor, tags: Tensor, real: Tensor) -> Tensor:
        before = torch.cat([torch.zeros_like(tags[:, :1]), tags[:, :-1]], 1)
        scores = emissions.gather(2, tags[..., None])[..., 0] + (self.transitions + self.barred)[before, tags]
        return (scores * real).sum(1) - self.log_partition(emissions, real)

    @torch.enable_grad()
    def marginals(self, emissions: Tensor, real: Tensor) -> Tensor:
        """Each tag's probability at each place: the derivative of log Z by its emission."""
        emissions = emissions.detach().requires_grad_()
        return torch.autograd.grad(self.log_partition(emissions, real).sum(), emissions)[0]

    def viterbi(self, emissions: Tensor) -> list[int]:
        """The likeliest tags of one sequence: (length, tags)."""
        steps = self.transitions + self.barred
        best, pointers = steps[0] + emissions[0], []
        for emitted in emissions[1:]:
            reached, pointer = (best[:, None] + steps).max(0)
            best = reached + emitted
            pointers.append(pointer.tolist())
        path = [int(best.argmax())]
        for row in reversed(pointers):
            path.append(row[path[-1]])
        return path[::-1]
