"""Arithmetic in 16 or 8 bits, where a trial shows that it is faster."""

import time
from collections.abc import Callable
from functools import cache, partial

import torch

FLOAT32, BFLOAT16, INT8 = torch.float32, torch.bfloat16, torch.int8
_WORTH_ROUNDING = 1.5  # times as fast
_LEAST_WIDTH = 256  # of a layer whose product takes longer than the rounding of its input
_MAX_ERROR = 0.25  # of an output, in its standard deviations


class Linear8(torch.nn.Module):
    """A linear layer that multiplies bytes. It keeps the weights, so it is saved as the original.

    Each token is rounded on a scale of its own, so no result depends on the batch. A few inputs
    are always huge, and would take up that scale. So their means move into the bias, and half of
    their excess into the weights (Xiao et al. 2023). Weights have 7 bits, since AVX2 adds pairs of
    products in 16.

    spreads, means: of each input
    """

    def __init__(self, linear: torch.nn.Linear, spreads: torch.Tensor, means: torch.Tensor) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self._shrink = (spreads / (spreads.median() + 1e-9)).clamp(min=1) ** -0.5
        self._shift, weight = -means * self._shrink, linear.weight.detach() / self._shrink
        steps = weight.abs().amax(1) / 63 + 1e-12
        rounded = (weight / steps[:, None]).round().to(INT8)
        packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._operands = packed, steps, torch.zeros(len(weight), dtype=torch.long)
        self._offsets = torch.stack([rounded.sum(1) * steps, linear(means).detach()])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not x.is_cpu:
            return torch.nn.functional.linear(x, self.weight, self.bias)
        rows = torch.addcmul(self._shift, x.flatten(0, -2), self._shrink)
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low) / 255 + 1e-9
        rounded = rows.sub_(low - step / 2).div_(step).int().byte()  # quicker than in one step
        out = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, *self._operands, None, 1.0, 0, FLOAT32, "none", [], ""
        )
        out.mul_(step).addmm_(torch.cat([low, torch.ones_like(low)], 1), self._offsets)
        return out.view(*x.shape[:-1], -1)


@torch.no_grad()
def use_bytes(module: torch.nn.Module, probe: Callable[[], torch.Tensor]) -> None:
    """Make its wide linear layers Linear8s, unless that changes its output by much.

    probe: runs it on a fixed input, and gives a row for each token
    """
    wide = {
        name: part
        for name, part in module.named_modules()
        if type(part) is torch.nn.Linear and min(part.weight.shape) >= _LEAST_WIDTH
    }
    if not wide:
        return
    seen: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}

    def note(name: str, _: object, inputs: tuple[torch.Tensor, ...]) -> None:
        seen[name] = torch.std_mean(inputs[0].flatten(0, -2), 0, correction=0)

    hooks = [part.register_forward_pre_hook(partial(note, name)) for name, part in wide.items()]
    exact = probe()
    for hook in hooks:
        hook.remove()
    for name, own in seen.items():
        module.set_submodule(name, Linear8(wide[name], *own))
    if seen and not ((probe() - exact) / exact.std(0)).square().nanmean() < _MAX_ERROR**2:
        for name, part in wide.items():
            module.set_submodule(name, part)


def _seconds(device: torch.device, dtype: torch.dtype) -> float:
    try:
        linear, x, times = torch.nn.Linear(768, 3072), torch.ones(128, 768), []
        layer: torch.nn.Module
        if dtype == INT8:
            layer = Linear8(linear, x[0], x[0])
        else:
            layer, x = linear.to(device, dtype), x.to(device, dtype)
        for _ in range(9):
            start = time.perf_counter()
            layer(x)[0, 0].item()
            times.append(time.perf_counter() - start)
        return min(times)
    except (AttributeError, RuntimeError, TypeError):  # the device, or this torch, lacks the type
        return float("inf")


@cache
@torch.no_grad()
def fastest(device: torch.device, *dtypes: torch.dtype) -> torch.dtype:
    """The first narrow type that pays. Each is quick on some processors, and slow on others."""
    n_threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a busy machine, threads would mostly wait for each other
    try:
        bar = _seconds(device, FLOAT32) / _WORTH_ROUNDING
        return next((dtype for dtype in dtypes if _seconds(device, dtype) < bar), FLOAT32)
    finally:
        torch.set_num_threads(n_threads)
