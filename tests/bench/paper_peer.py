"""The paper's network and optimiser in eager PyTorch, with channels last.

It needs torch, ranger21 0.1.0 and matplotlib, which ranger21 imports.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import math
from collections.abc import Callable
from typing import IO, Any

torch = importlib.import_module("torch")
functional = torch.nn.functional

# Channels and groups.
ENCODER = ((16, 1), (32, 1), (64, 1), (128, 1), (256, 2), (512, 4), (512, 4))
DECODER = ((512, 4), (256, 4), (128, 2), (64, 1), (32, 1), (16, 1), (24, 1))
Layer = Callable[[Any], Any]


class Floats:
    """A file of raw floats, read from its start. Its images and kernels have channels last."""

    def __init__(self, file: IO[bytes], device: str = "cpu") -> None:
        self.file, self.device = file, device

    def read(self, *sizes: int) -> Any:
        """Takes the sizes in PyTorch's order."""
        raw = bytearray(self.file.read(4 * math.prod(sizes)))
        values = torch.frombuffer(raw, dtype=torch.float32).to(self.device, copy=True)
        if len(sizes) < 4:
            return values.view(sizes)
        return values.view(sizes[0], *sizes[2:], sizes[1]).permute(0, 3, 1, 2)


class Layers:
    """Makes layers whose parameters come from a file, in the order of the calls."""

    def __init__(self, floats: Floats) -> None:
        self.floats = floats
        self.parameters: list[Any] = []
        self.cancelled: list[Any] = []  # biases that a normalisation takes away again
        self.statistics: list[Any] = []
        self.training = True
        # Takes the values, and the number of the normalisation that gave them.
        self.gate: Callable[[Any, int], Any] = lambda x, _: functional.dropout(
            x.relu(), 0.5, self.training
        )

    def parameter(self, *sizes: int) -> Any:
        self.parameters.append(self.floats.read(*sizes).requires_grad_())
        return self.parameters[-1]

    def convolution(
        self, a: int, b: int, kernel: int, groups: int = 1, transposed: bool = False, **more: int
    ) -> Layer:
        sizes = (a, b // groups) if transposed else (b, a // groups)
        weight, bias = self.parameter(*sizes, kernel, kernel), self.parameter(b)
        run = functional.conv_transpose2d if transposed else functional.conv2d
        options = {"padding": (kernel - 1) // 2, "groups": groups} | more
        return lambda x: run(x, weight, bias, **options)

    def halving(self, channels: int, groups: int) -> Layer:
        convolve = self.convolution(channels, channels, 4, groups, stride=2, padding=0)
        return lambda x: convolve(functional.pad(x, (1, 1, 1, 1), "reflect"))

    def enlargement(self, channels: int) -> Layer:
        return self.convolution(channels, channels, 4, channels, True, stride=2)

    def batch_norm(self, channels: int, gated: bool = False) -> Layer:
        """It follows the last parameter, a bias."""
        self.cancelled.append(self.parameters[-1])
        gain, shift = self.parameter(channels), self.parameter(channels)
        running = [torch.zeros_like(gain), torch.ones_like(gain)]
        number = len(self.statistics) // 2
        self.statistics += running

        def run(x: Any) -> Any:
            x = functional.batch_norm(x, *running, gain, shift, self.training)
            return self.gate(x, number) if gated else x

        return run

    def block(self, a: int, b: int, groups: int, transposed: bool, ramps: bool = False) -> Layer:
        shortcut = self.convolution(a, b, 1)
        first = self.convolution(a + 2 * ramps, a, 3, groups, transposed)
        gate = self.batch_norm(a, gated=True)
        second = self.convolution(a, b, 3, groups, transposed)
        norm = self.batch_norm(b)
        return lambda x: norm(second(gate(first(with_ramps(x) if ramps else x)))) + shortcut(x)

    def network(self, channels: int = 5) -> Layer:
        encoder, decoder = [], []
        for level, (width, groups) in enumerate(ENCODER):
            block = self.block(channels, width, 1, False, ramps=level == 0)
            encoder.append((block, self.halving(width, groups)))
            channels = width
        for width, groups in DECODER:
            enlarge = self.enlargement(channels)
            decoder.append((enlarge, self.block(2 * channels, width, groups, True)))
            channels = width

        def run(x: Any) -> Any:
            skips = []
            for block, halve in encoder:
                skips.append(block(x))
                x = halve(skips[-1])
            for enlarge, block in decoder:
                x = block(torch.cat([enlarge(x), skips.pop()], 1))
            return x

        return run


def with_ramps(x: Any) -> Any:
    samples, _, rows, columns = x.shape
    axes = [torch.linspace(-1, 1, size, device=x.device) for size in (rows, columns)]
    ramps = torch.stack(torch.meshgrid(*axes, indexing="ij")).expand(samples, -1, -1, -1)
    return torch.cat([x, ramps], 1).contiguous(memory_format=torch.channels_last)


def ranger21(parameters: list[Any], **options: float) -> Callable[[], None]:
    """The step of the package's optimiser as the paper sets it, without its printing."""
    with contextlib.redirect_stdout(io.StringIO()):
        optimiser = importlib.import_module("ranger21").Ranger21(
            parameters,
            lr=1e-3,
            use_warmup=False,
            warmdown_active=False,
            num_epochs=1,
            num_batches_per_epoch=10**6,
            **options,
        )

    def step() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            optimiser.step()
        optimiser.zero_grad()

    return step
