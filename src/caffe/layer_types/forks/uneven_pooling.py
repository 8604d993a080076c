"""Pooling with the padding of nets that were converted from TensorFlow."""

from dataclasses import replace
from math import inf
from operator import lt

from ...core.shapes import Shape
from ...core.sizes import settled
from ...ir.ops import LOWEST, Ops, T
from ...ir.windows import Window
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, require
from ..pooling import Pooling
from ..registry import register
from ..windows import has_margins, margins, padded_size, require_bounded
from .common import require_axes
from .comparisons import at_most
from .sampling import within_map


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
        """Returns the window without padding, the padding before and after, and the size that is covered."""
        size = require_axes(x, 4)[2:]
        window = Window(self.sizes("kernel", 2, None), self.sizes("stride", 2, 1), (0, 0), (1, 1))
        before, after = margins(self.settings, window, size)
        require(all(map(lt, before + after, window.kernel * 2)), "its padding must be less than its kernel")
        padded = padded_size(size, before, after)
        rounds_up = self.rounds_up and not self.settings.pad_type
        require_bounded(window, x[:2], padded)
        counts = replace(window, rounding="up" if rounds_up else "down").output_size(padded)
        covered = []
        for axis, count in enumerate(counts):
            last_start = (count - 1) * window.stride[axis]
            if last_start >= before[axis] + size[axis]:  # a window that starts beyond the map is dropped
                last_start -= window.stride[axis]
            covered.append(last_start + window.kernel[axis])
        return window, before, after, tuple(covered)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        window, _, _, covered = self.layout(bottoms[0])
        return [bottoms[0][:2] + window.output_size(covered)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        window, before, after, covered = self.layout(x.shape)
        reach = tuple(max(settled(covered[i] - x.shape[2 + i] - before[i]), 0) for i in range(2))
        padded = ops.pad(x, before, reach)
        if self.settings.pool == self.settings.MAX:
            rows, columns = (
                within_map(ops, ops.sub(ops.positions(padded, 2 + i), float(before[i])), ops.length(x, 2 + i))
                for i in range(2)
            )
            return [ops.max_pool(ops.where(outer(ops, rows, columns), padded, LOWEST), window)]
        # The mean divides by the whole kernel, so each window is corrected for the cells that do not count.
        y, gains = ops.mean_pool(padded, window), []
        for axis, kernel in enumerate(window.kernel):
            low, beyond = (-before[axis], after[axis]) if self.counts_pad else (0, 0)
            starts = ops.scale(ops.positions(y, 2 + axis), window.stride[axis], -before[axis])
            high = ops.add(ops.length(x, 2 + axis), float(beyond))
            counted = ops.sub(at_most(ops, ops.add(starts, float(kernel)), high), ops.clip(starts, low, inf))
            gains.append(ops.div(ops.constant(kernel), counted))
        return [ops.mul(y, outer(ops, *gains))]


def outer(ops: Ops[T], rows: T, columns: T) -> T:
    return ops.mul(ops.reshape(rows, (-1, 1)), columns)
