"""The training loop, for every model."""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

Batch = TypeVar("Batch", bound=Sized)
_WARM_UP = 0.05
_CHECKPOINT_SECONDS = 120


@dataclass(frozen=True)
class Schedule:
    epochs: int = 3
    learning_rate: float = 1.2e-3
    batch_tokens: int = 4096
    seed: int = 0
    limit: int | None = None
    """At most this many samples an epoch."""


def has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and has_bfloat16(device))


def checkpoint_for(folder: Path, *data_and_settings: object) -> Path:
    """Only the very same run finds this file again."""
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"checkpoint-{hashlib.sha256(ascii(data_and_settings).encode()).hexdigest()[:12]}.pt"


def save_checkpoint(checkpoint: Path, done: int, network: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    partial = checkpoint.with_suffix(".partial")
    torch.save((done, network.state_dict(), optimizer.state_dict()), partial)
    partial.replace(checkpoint)


def resume(checkpoint: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Restores both, and returns how much was done. 0 if there is no checkpoint."""
    if not checkpoint.exists():
        return 0
    done, weights, moments = torch.load(checkpoint, map_location="cpu")
    network.load_state_dict(weights)
    optimizer.load_state_dict(moments)
    return done


def optimise(
    network: nn.Module,
    epochs: Sequence[Sequence[Batch]],
    summed_loss: Callable[[Batch], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    after_epoch: Callable[[], None] = lambda: None,
) -> None:
    """AdamW, with a warm-up and linear decay. Progress is kept in `checkpoint`, and taken up from there."""
    torch.manual_seed(schedule.seed)
    plan, epoch_ends = list(chain(*epochs)), set(accumulate(map(len, epochs)))
    per_step = sum(map(len, plan)) / len(plan)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)
    done, saved_at = resume(checkpoint, network, optimizer), time.monotonic()
    network.train()
    losses: deque[Tensor] = deque(maxlen=100)
    progress = tqdm(plan[done:], desc="Training", unit="batch", initial=done, total=len(plan), mininterval=2)
    for count, batch in enumerate(progress, done + 1):
        loss = summed_loss(batch)
        (loss / per_step).backward()
        losses.append(loss.detach() / len(batch))
        elapsed = (count - 0.5) / len(plan)
        optimizer.param_groups[0]["lr"] = schedule.learning_rate * min(elapsed / _WARM_UP, 1 - elapsed)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        if count % 20 == 0:
            progress.set_postfix(loss=f"{torch.stack(list(losses)).median():.3f}", refresh=False)
        if count in epoch_ends:
            network.eval()
            after_epoch()
            network.train()
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS or count == len(plan):
            saved_at = time.monotonic()
            save_checkpoint(checkpoint, count, network, optimizer)
    network.eval()
