"""The thesis's training (Pandey 2022, 3.5): Adagrad at a constant rate, on batches of 32, with no weight decay.

What it leaves unsaid is as in the code that it names in 4.5.1, harvardnlp/struct-attn: the accumulator's start, the
limit on the gradient's norm and the most epochs.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from grader.papers.base import Pair
from grader.papers.batching import counted_plan
from grader.training.loop import Schedule, resume, save_checkpoint

SCHEDULE = Schedule(epochs=110, learning_rate=0.05)
_BATCH, _ACCUMULATOR, _LARGEST_NORM = 32, 0.1, 5.0


def optimise(
    network: nn.Module,
    pairs: Sequence[Pair],
    summed_loss: Callable[[Sequence[Pair]], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    after_epoch: Callable[[], None],
    converged: Callable[[], bool],
) -> None:
    """Each epoch is kept in `checkpoint`. A run taken up from there ends as it would have without the break."""
    learnt = [each for each in network.parameters() if each.requires_grad]
    optimizer = torch.optim.Adagrad(learnt, schedule.learning_rate, initial_accumulator_value=_ACCUMULATOR, fused=True)
    done = resume(checkpoint, network, optimizer)
    epochs = islice(counted_plan(pairs, schedule, _BATCH), done, None)
    progress = tqdm(epochs, desc="Training", unit="epoch", initial=done, total=schedule.epochs)
    for count, epoch in enumerate(progress, done + 1):
        if converged():
            break
        torch.manual_seed(hash((schedule.seed, count)))
        network.train()
        total = 0.0
        for batch in epoch:
            loss = summed_loss(batch)
            (loss / _BATCH).backward()
            total += loss.item()
            nn.utils.clip_grad_norm_(learnt, _LARGEST_NORM)
            optimizer.step()
            optimizer.zero_grad()
        progress.set_postfix(loss=f"{total / sum(map(len, epoch)):.3f}", refresh=False)
        network.eval()
        after_epoch()
        save_checkpoint(checkpoint, count, network, optimizer)
