"""Every layer of the paper's network, the whole of it, and Ranger21, beside PyTorch.

Each figure is the worst over a case's arrays of |ours - theirs| / |theirs|, in Euclidean norms. The
exit status is 1 if one is above 1e-4. See paper_peer.py for the packages.

Two things that rounding alone decides are settled first. A ReLU whose input is within TIE of zero
falls on echofield's side. The gradient of a bias that batch normalisation cancels is zero, where
PyTorch has rounding noise that Ranger21 would scale up to full size.

Single layers run their ten steps freely. The whole network magnifies any difference at every step,
so unless --free is given each of its steps is compared and then goes on from echofield's weights.
PyTorch keeps its own optimiser state and running statistics throughout.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from paper_peer import Floats, Layers, functional, ranger21, torch, with_ramps

ROOT = Path(__file__).resolve().parents[2]
TOLERANCE, TIE = 1e-4, 1e-4
BATCH, STEPS = 2, 10


def normalised(layers: Layers, gated: bool) -> Callable[..., Any]:
    bias = layers.parameter(16)
    norm = layers.batch_norm(16, gated)
    return lambda x, addend=0: norm(x + bias[:, None, None]) + addend


def without_bias(layers: Layers) -> Callable[..., Any]:
    weight = layers.parameter(8, 16, 3, 3)
    return lambda x: functional.conv2d(x, weight, padding=1)


CASES: dict[str, Callable[[Layers], Callable[..., Any]]] = {
    "convolution": lambda layers: layers.convolution(16, 5, 3),
    "pointwise": lambda layers: layers.convolution(16, 24, 1),
    "halving": lambda layers: layers.halving(16, 2),
    "transposed": lambda layers: layers.convolution(16, 8, 3, 4, True),
    "enlargement": lambda layers: layers.enlargement(16),
    "batch_norm": lambda layers: normalised(layers, False),
    "relu_dropout": lambda layers: normalised(layers, True),
    "concatenation": lambda _: lambda a, b: torch.cat([a, b], 1),
    "ramps": lambda _: with_ramps,
    # With one parameter, the package's decay reaches all that there are.
    "strong_decay": without_bias,
    "network": lambda layers: layers.network(),
}


def kept_by_dropout(shape: Any, step: int, layer: int) -> Any:
    """The hash of learn/tensor/normalisation_kernels.cpp."""
    samples, channels, rows, columns = shape
    places = np.arange(rows * columns * channels, dtype=np.uint32) + np.uint32(layer << 24)
    keys = np.arange(samples, dtype=np.uint32)[:, None] + np.uint32(samples * step)
    bits = (places * np.uint32(0x9E3779B1)) ^ keys
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return torch.from_numpy(bits >= 2**31).view(samples, rows, columns, -1).permute(0, 3, 1, 2)


def compare(name: str, floats: Floats, free: bool) -> dict[str, float]:
    layers = Layers(floats)
    run = CASES[name](layers)
    shape = (BATCH, 5, 128, 128) if name == "network" else (BATCH, 16, 10, 14)
    count = 2 if name in ("batch_norm", "concatenation") else 1
    inputs = [floats.read(*shape).requires_grad_(name != "network") for _ in range(count)]
    layers.training = False
    with torch.no_grad():
        projection = floats.read(*run(*inputs).shape)

    def gate(x: Any, layer: int) -> Any:
        ours = floats.read(*x.shape)
        passes = torch.where(x.abs() < TIE, ours > 0, x > 0)
        return 2 * x * (passes & kept_by_dropout(x.shape, step, layer))

    def error(arrays: list[Any], adopt: bool = False) -> float:
        sizes = [0.0]
        for theirs in (array.detach() for array in arrays):
            ours = floats.read(*theirs.shape)
            sizes.append(((ours - theirs).norm() / theirs.norm().clamp(1e-30)).item())
            if adopt:
                theirs.copy_(ours)
        return float(np.max(sizes))

    layers.training, usual_gate, layers.gate = True, layers.gate, gate
    options = {"weight_decay": 5.0, "normloss_factor": 5.0} if name == "strong_decay" else {}
    update = ranger21(layers.parameters, **options) if layers.parameters else lambda: None
    errors, steps = {}, []
    for step in range(STEPS):
        output = run(*inputs)
        output.backward(projection)
        for bias in layers.cancelled:
            bias.grad.zero_()
        if step == 0:
            errors["output"] = error([output])
            errors["gradients"] = error(
                [x.grad for x in layers.parameters + inputs if x.requires_grad]
            )
        update()
        steps.append(error(layers.parameters, adopt=name == "network" and not free))
    errors["ten steps"] = float(np.max(steps))
    errors["statistics"] = error(layers.statistics)
    layers.training, layers.gate = False, usual_gate
    errors["inference"] = error([run(*inputs)])
    if floats.file.read(1):
        raise ValueError(f"the program's {name} is not the one written here")
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/tests/bench_parity")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--free", action="store_true", help="let the whole network drift")
    options = parser.parse_args()
    is_well = True
    for name in options.cases:
        with subprocess.Popen([options.program.resolve(), name], stdout=subprocess.PIPE) as ours:
            assert ours.stdout is not None
            errors = compare(name, Floats(ours.stdout), options.free)
        print(f"{name:<14}", ", ".join(f"{what} {size:.1e}" for what, size in errors.items()))
        is_well &= all(size <= TOLERANCE for size in errors.values())
    print("all match" if is_well else f"some differ by more than {TOLERANCE:g}")
    return 0 if is_well else 1


if __name__ == "__main__":
    sys.exit(main())
