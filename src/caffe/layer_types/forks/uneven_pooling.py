"""Pooling with the padding of nets that were converted from TensorFlow."""

from dataclasses import replace

import numpy as np

from ...core.shapes import Shape
from ...ir.ops import LOWEST, Ops, T
from ...ir.windows import Window
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, require
from ..pooling import Pooling
from ..registry import register
from ..windows import has_margins, margins, require_bounded
from .common import require_axes


@register("Pooling", when=lambda spec: has_margins(spec.pooling_param))
class UnevenPooling(Pooling):
    """With `pad_t`, `pad_b`, `pad_l` or `pad_r`, each side has a padding of its own, in place of `pad`.

    `pad_type: 1` is TensorFlow's SAME: the size is H / stride, rounded up, and the smaller half of the
    padding comes first.
    """

    arity = Arity()
    takes_margins = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        plain = self.settings.global_pooling or self.settings.pool == self.settings.STOCHASTIC
        require(not plain, "global and stochastic pooling take no padding by side")

    def layout(self, x: Shape) -> tuple[Window, Shape, Shape, Shape]:
        """A window without padding; the padding before and after; and the size that the windows cover."""
        size = require_axes(x, 4)[2:]
        window = Window(self.sizes("kernel", 2, None), self.sizes("stride", 2, 1), (0, 0), (1, 1))
        before, after = margins(self.settings, window, size)
        require(
            all(map(int.__lt__, before + after, window.kernel * 2)),
            "its padding must be less than its kernel",
        )
        padded = tuple(map(sum, zip(size, before, after, strict=True)))
        rounds_up = self.rounds_up and not self.settings.pad_type
        require_bounded(window, x[:2], padded)
        counts = replace(window, rounding="up" if rounds_up else "down").output_size(padded)
        covered = []
        for count, kernel, stride, end in zip(
            counts, window.kernel, window.stride, np.add(size, before), strict=True
        ):
            last = count - 1 - bool((count - 1) * stride >= end)
            covered.append(last * stride + kernel)
        return window, before, after, tuple(covered)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        window, _, _, covered = self.layout(bottoms[0])
        return [bottoms[0][:2] + window.output_size(covered)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), (window, before, after, covered) = bottoms, self.layout(bottoms[0].shape)
        size = x.shape[2:]
        reach = tuple(
            max(whole - length - pad, 0) for whole, length, pad in zip(covered, size, before, strict=True)
        )
        padded = ops.pad(x, before, reach)
        if self.settings.pool == self.settings.MAX:
            inside = np.pad(np.ones(size), list(zip(before, reach, strict=True)))
            return [ops.max_pool(ops.where(ops.constant(inside), padded, LOWEST), window)]
        lengths = []
        for axis, count in enumerate(window.output_size(covered)):
            low, high = (-before[axis], size[axis] + after[axis]) if self.counts_pad else (0, size[axis])
            starts = np.arange(count) * window.stride[axis] - before[axis]
            lengths.append(
                window.kernel[axis] / ((starts + window.kernel[axis]).clip(max=high) - starts.clip(low))
            )
        return [ops.mul(ops.mean_pool(padded, window), ops.constant(np.outer(*lengths)))]
