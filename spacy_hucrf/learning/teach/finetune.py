"""Fine-tunes an encoder as a token classifier, in a way that suits a CPU and can be resumed."""

import random
import time
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from ...base import progress, storage
from ...base.outputs import atomic
from .windows import Window, Windows, batched

RATE, RATE_WIDTH, MAX_RATE = 7e-5, 768, 2e-3  # narrower models take larger steps
BATCH_PIECES = 300
STEPS, MIN_EPOCHS, MAX_EPOCHS = 330, 3, 20  # as many epochs as give these steps
WARM_UP = 0.1
CHECKPOINT_SECONDS = 120
UNKNOWN = -100  # torch's mark for a token without a class


def fine_tune(
    network: Any,
    windows: Windows,
    docs: list[list[Window]],
    classes: torch.Tensor,
    checkpoint: Path,
    seed: int,
) -> None:
    """Train `network` to give `classes[token]`, from where `checkpoint` left off.

    The finished checkpoint holds the weights alone.
    """
    # Most words never occur in the labelled text, and must stay comparable with those that do.
    network.get_input_embeddings().requires_grad_(False)
    weights = {name: p for name, p in network.named_parameters() if p.requires_grad}
    rate = min(RATE * (RATE_WIDTH / network.config.hidden_size) ** 1.5, MAX_RATE)
    optimizer = torch.optim.AdamW(weights.values(), rate, fused=True)
    plan = _plan(windows, docs, seed)
    done = _restore(checkpoint, weights, optimizer) if checkpoint.exists() else 0
    if done >= len(plan):
        return
    network.train()
    saved = time.monotonic()
    for step in progress.track(range(done, len(plan)), "Fine-tuning the teacher", len(plan) - done):
        torch.manual_seed(seed * len(plan) + step)  # so that dropout is the same after a kill
        share = (step + 0.5) / len(plan)
        optimizer.param_groups[0]["lr"] = rate * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
        wanted = classes[[token for window in plan[step] for token in window.tokens]]
        if (wanted != UNKNOWN).any():
            logits = windows.logits(network, plan[step])
            torch.nn.functional.cross_entropy(logits, wanted.to(logits.device)).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            _save(checkpoint, step + 1, weights, optimizer.state)
            saved = time.monotonic()
    _save(checkpoint, len(plan), weights, {})


def _plan(windows: Windows, docs: list[list[Window]], seed: int) -> list[list[Window]]:
    """Every step's batch. Short Docs share windows, so that no time goes on padding."""
    rng = random.Random(seed)

    def epoch() -> list[list[Window]]:
        packed = list(windows.packed(part for doc in rng.sample(docs, len(docs)) for part in doc))
        return list(batched(rng.sample(packed, len(packed)), BATCH_PIECES))

    first = epoch()
    epochs = min(max(round(STEPS / len(first)), MIN_EPOCHS), MAX_EPOCHS)
    return first + [batch for _ in range(epochs - 1) for batch in epoch()]


def _save(path: Path, step: int, weights: dict[str, Any], moments: dict[Any, Any]) -> None:
    tensors = {"step": torch.tensor(step)}
    for name, weight in weights.items():
        tensors[name] = weight.detach().contiguous()
        tensors |= {f"{name}/{key}": value for key, value in moments.get(weight, {}).items()}
    with atomic(path) as draft:
        save_file(tensors, draft)


def _restore(path: Path, weights: dict[str, Any], optimizer: torch.optim.Optimizer) -> int:
    tensors = load_file(path)
    for name, weight in weights.items():
        weight.data.copy_(tensors[name])
        if moments := storage.section(tensors, name):  # type: ignore[arg-type]
            optimizer.state[weight] = {
                key: torch.as_tensor(value).to(weight.device, copy=True)
                for key, value in moments.items()
            }
    return int(tensors["step"])
