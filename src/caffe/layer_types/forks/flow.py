"""Layers of the optical flow nets."""

from itertools import product
from math import nan

from ...core.errors import ShapeError
from ...core.shapes import Shape, with_size
from ...ir.ops import KEEP, Ops, T
from ...ir.windows import Window
from ...proto.caffe_pb2 import LayerParameter
from ..activations import Activation, log_of_base
from ..ambiguous import Ambiguous
from ..arithmetic import require_equal
from ..base import Arity, MathLayer, require
from ..neighbourhood import Neighbourhood
from ..registry import only_if_chosen, register, registry
from .common import require_axes
from .comparisons import within
from .sampling import channel, edge_taps, last_cell, sample_maps, within_map, zero_padded_taps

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


class Warping(MathLayer):
    """The base of the layers that resample a map by a flow. Its channel 0 is for columns, and 1 for rows."""

    arity = Arity(bottoms=2)
    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, flow = bottoms
        if flow != (needed := with_size(require_axes(x, 4), 1, 2)):
            raise ShapeError(f"a bottom of shape {x} needs a flow of shape {needed}, but is given {flow}")
        return [x]

    def moved(self, ops: Ops[T], flow: T) -> list[tuple[T, T]]:
        """For rows and then columns: the places that the flow's offsets lead to, and the axis's length."""
        rows = ops.add(channel(ops, flow, 1), ops.reshape(ops.positions(flow, 2), (-1, 1)))
        columns = ops.add(channel(ops, flow, 0), ops.positions(flow, 3))
        return [(rows, ops.length(flow, 2)), (columns, ops.length(flow, 3))]


def comes_from_grid(layer: Neighbourhood) -> bool:
    return any(registry.kind_of(wire.layer.spec) is Grid for wire in layer.upstream(1))


@register("Warp")
class Warp(Warping, Ambiguous):
    """PWC-Net's: y[i, j] = x[i + v, j + u], sampled bilinearly, or 0 outside the map.

    u and v are the two channels of the second bottom. It warns if that is an input, which could hold
    positions.
    """

    fork = "PWC-Net"

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        return len(layer.sources) == 2 and bool(layer.sources[1].layer.sources) and not comes_from_grid(layer)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        shapes = super().top_shapes(*bottoms)
        self.warn(
            "its second bottom is taken as offsets, as in PWC-Net, and not as LiteFlowNet's positions. "
            + registry.how_to_choose(self.type)
        )
        return shapes

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        taps = [
            edge_taps(ops, places, length, within(ops, places, 0, last_cell(ops, length)))
            for places, length in self.moved(ops, bottoms[1])
        ]
        return [sample_maps(ops, bottoms[0], *taps)]


@register("Warp", when=only_if_chosen)
class WarpByPositions(Warping):
    """LiteFlowNet's: y[i, j] = x[v, u], sampled bilinearly, with zeros around the map.

    It is selected if the second bottom comes from a Grid.
    """

    fork = "LiteFlowNet"

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        return comes_from_grid(layer)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, places = bottoms
        rows = zero_padded_taps(ops, channel(ops, places, 1), ops.length(x, 2))
        columns = zero_padded_taps(ops, channel(ops, places, 0), ops.length(x, 3))
        return [sample_maps(ops, x, rows, columns)]


@register("FlowWarp")
class FlowWarp(Warping):
    """FlowNet's: y[i, j] = x[i + v, j + u], sampled bilinearly, or `fill_value` outside the map.

    u and v are the two channels of the second bottom. A place within the last cell reads that cell.
    """

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x, flow), settings = bottoms, self.spec.flow_warp_param
        taps, inside = [], []
        for places, length in self.moved(ops, flow):
            inside.append(within_map(ops, places, length))
            taps.append(edge_taps(ops, places, length, inside[-1]))
        y = sample_maps(ops, x, *taps)
        if settings.fill_value == settings.ZERO:
            return [y]
        return [ops.where(ops.reshape(ops.mul(*inside), (KEEP, 1, *y.shape[2:])), y, nan)]


@register("Grid")
class Grid(MathLayer):
    """At the bottom's size, each cell's column in one channel and its row in another."""

    keeps_positions = True
    works_in_place = False
    label_bottoms = (0,)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [with_size(require_axes(bottoms[0], 4), 1, 2)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        zeros = ops.reshape(ops.scale(ops.positions(x, 0), 0), (-1, 1, 1, 1))
        is_row = ops.add(zeros, ops.constant([[[0]], [[1]]]))
        return [ops.where(is_row, ops.reshape(ops.positions(x, 2), (-1, 1)), ops.positions(x, 3))]


@register("ChannelNorm")
class ChannelNorm(MathLayer):
    """y = sqrt(sum x^2) over the channels. Its gradient is x / (y + 1e-9)."""

    keeps_positions = True
    works_in_place = False

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [with_size(require_axes(bottoms[0], 4), 1, 1)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        squares = ops.sum(ops.mul(bottoms[0], bottoms[0]), (1,))
        y = ops.sqrt(ops.detach(squares))
        return [ops.with_gradient_of(y, ops.div(squares, ops.scale(y, 2, 2e-9)))]


@register("NegSquare")
class NegSquare(Activation):
    """y = -x^2."""

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.scale(ops.mul(x, x), -1)


@register("ExpMax")
class ExpMax(MathLayer):
    """Exp of x minus its maximum over the channels. The gradient treats that maximum as a constant."""

    keeps_positions = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        log_of_base(self.spec.expmax_param.base)
        return [require_axes(bottoms[0], 4)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.spec.expmax_param
        highest = ops.take_along(x, ops.top_k(x, 1, 1), 1)
        gaps, gain = ops.sub(x, ops.detach(highest)), log_of_base(settings.base)
        return [ops.exp(ops.scale(gaps, gain * settings.scale, gain * settings.shift))]
