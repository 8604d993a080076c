"""Layers of the optical flow nets."""

from functools import reduce
from itertools import product

from ...core.errors import ShapeError
from ...core.shapes import Shape, with_size
from ...ir.ops import Ops, T
from ...ir.windows import Window
from ...proto.caffe_pb2 import LayerParameter
from ..arithmetic import require_equal
from ..base import Arity, MathLayer, require, with_axes
from ..registry import register
from .common import Ambiguous, require_axes

MOST_SHIFTS = 101  # along each axis


@register("Correlation")
class Correlation(MathLayer):
    """For each shift, the mean product of the first bottom's patches and the second's shifted ones.

    Shifts are the multiples of `stride_2` up to `max_displacement`, one for each channel of the top, x
    fastest. Patches have the side `kernel_size` and lie `stride_1` apart, after `pad` zeros are added.
    """

    arity = Arity(bottoms=2)
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.correlation_param
        require(settings.kernel_size % 2, f"kernel_size must be odd, not {settings.kernel_size}")
        require(settings.HasField("max_displacement"), "it needs max_displacement")
        require(settings.stride_1 and settings.stride_2, "stride_1 and stride_2 must be positive")
        reach = settings.max_displacement // settings.stride_2 * settings.stride_2
        self.shifts = range(-reach, reach + 1, settings.stride_2)
        require(len(self.shifts) <= MOST_SHIFTS, f"it has more than {MOST_SHIFTS} shifts along an axis")
        self.patch = Window((settings.kernel_size,) * 2, (settings.stride_1,) * 2, (0, 0), (1, 1))

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        require_equal(bottoms)
        x, margin = require_axes(bottoms[0], 4), self.settings.max_displacement - self.settings.pad
        size = self.patch.output_size(tuple(length - 2 * margin for length in x[2:]))
        return [(x[0], len(self.shifts) ** 2, *size)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        pad, margin = (self.settings.pad,) * 2, self.settings.max_displacement
        first, second = (ops.pad(x, pad, pad) for x in bottoms)

        def shifted(x: T, *by: int) -> T:
            for axis, shift in enumerate(by, 2):
                x = ops.slice(x, axis, margin + shift, shift - margin or None)
            return x

        still = shifted(first, 0, 0)
        means = [
            ops.mean(ops.mul(still, shifted(second, *by)), (1,)) for by in product(self.shifts, repeat=2)
        ]
        return [ops.mean_pool(ops.concat(means, 1), self.patch)]


@register("Warp")
class Warp(Ambiguous):
    """PWC-Net's: y[i, j] = x[i + v, j + u], sampled bilinearly, or 0 outside the map.

    u and v are the two channels of the second bottom. It warns, because LiteFlowNet's takes positions.
    """

    arity = Arity(bottoms=2)
    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, flow = bottoms
        if flow != (needed := with_size(require_axes(x, 4), 1, 2)):
            raise ShapeError(f"a bottom of shape {x} needs a flow of shape {needed}, but is given {flow}")
        self.warn("its second bottom is taken as offsets, as in PWC-Net, and not as LiteFlowNet's positions.")
        return [x]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, flow = bottoms
        items, channels, height, width = x.shape
        require(items * height * width <= 1 << 24, f"it handles up to {1 << 24} cells in a batch")
        table = ops.reshape(ops.transpose(x, (0, 2, 3, 1)), (-1, channels))
        across, down = (ops.reshape(ops.slice(flow, 1, n, n + 1), (-1, height, width)) for n in range(2))
        rows = neighbours(ops, ops.add(down, ops.reshape(ops.positions(x, 2), (-1, 1))), height)
        columns = neighbours(ops, ops.add(across, ops.positions(x, 3)), width)
        starts = ops.reshape(ops.scale(ops.positions(x, 0), height * width), (-1, 1, 1))
        corners = []
        for (row, row_share), (column, column_share) in product(rows, columns):
            values = ops.take(table, ops.add(ops.add(starts, ops.scale(row, width)), column), 0)
            corners.append(ops.mul(values, with_axes(ops, ops.mul(row_share, column_share), 4)))
        return [ops.transpose(reduce(ops.add, corners), (0, 3, 1, 2))]


def neighbours(ops: Ops[T], places: T, length: int) -> list[tuple[T, T]]:
    """Along one axis, the cell on each side of every place, with its share. Outside the map both are 0."""
    inside = ops.equal(ops.clip(places, 0, length - 1), places)
    places = ops.where(inside, places, 0.0)
    before = ops.floor(ops.detach(places))
    after, share = ops.clip(ops.add(before, 1.0), 0, length - 1), ops.sub(places, before)
    return [(before, ops.sub(inside, share)), (after, share)]
