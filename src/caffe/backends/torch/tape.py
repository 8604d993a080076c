"""One layer's forward, recorded on its own so that its backward can be run at any time, and again."""

from collections.abc import Sequence
from itertools import count

import torch
from torch import Tensor

from ...core.random import generator, uniform
from ...core.shapes import Shape
from ...layer_types import MathLayer
from .device import Threads, TorchDevice


def settled(x: Tensor) -> Tensor:
    """In a layout that depends on the shape alone, so that rounding never depends on where a value has been.

    Maps have their channels last, which is what the fast convolutions want.
    """
    if x.dim() != 4:
        return x.contiguous()
    _, channels, height, width = x.shape
    strides = (height * width * channels, 1, width * channels, channels)
    if x.stride() == strides:
        return x
    return x.contiguous(memory_format=torch.channels_last).as_strided(x.shape, strides)


def address(x: Tensor) -> int:
    return x.untyped_storage().data_ptr()


class Tape:
    """`inputs` are the bottoms and then the params and states. Gradients are for those that are `wanted`."""

    def __init__(
        self,
        device: TorchDevice,
        layer: MathLayer,
        inputs: Sequence[Tensor],
        wanted: Sequence[bool],
        seed: tuple[int, ...],
    ) -> None:
        Threads.apply()
        bottoms, draws = len(layer.spec.bottom), count()

        def noise(shape: Shape) -> Tensor:
            if device.place.type != "cuda":  # the same numbers as the other engines draw
                return device.upload(uniform(shape, *seed, next(draws)))
            source = torch.Generator(device.place).manual_seed(
                int(generator(*seed, next(draws)).integers(1 << 62))
            )
            return torch.rand(shape, generator=source, dtype=torch.float32, device=device.place)

        self.inputs = [settled(x) if index < bottoms else x for index, x in enumerate(inputs)]
        self._leaves = {i: self.inputs[i].detach().requires_grad_() for i, yes in enumerate(wanted) if yes}
        values = [self._leaves.get(index, x) for index, x in enumerate(self.inputs)]
        ops = device.ops(device.place, noise)
        with torch.set_grad_enabled(bool(self._leaves)):
            self._tops = layer.compute(ops, values[:bottoms], values[bottoms:])
        # Parameters are updated in place, so no top may be a view of one.
        params = {address(x) for x in values[bottoms:]}
        self.tops = [
            y.detach().clone() if params and address(y) in params else y.detach() for y in self._tops
        ]
        self.assigned = {
            next(index for index in range(bottoms, len(values)) if values[index] is target): value
            for target, value in ops.assigned
        }

    def gradients(self, top_diffs: Sequence[Tensor | None]) -> dict[int, tuple[Tensor, bool]]:
        """By input, unless it is zero: the gradient, and whether it is row-major and shared with nothing."""
        pairs = [
            (y, settled(diff))
            for y, diff in zip(self._tops, top_diffs, strict=False)
            if diff is not None and y.requires_grad
        ]
        if not pairs:
            return {}
        tops, diffs = zip(*pairs, strict=True)
        found = torch.autograd.grad(
            tops, [*self._leaves.values()], diffs, retain_graph=True, allow_unused=True
        )
        addresses = [address(x) for x in (*diffs, *found) if x is not None]
        return {
            index: (gradient, gradient.is_contiguous() and addresses.count(address(gradient)) == 1)
            for index, gradient in zip(self._leaves, found, strict=True)
            if gradient is not None
        }
