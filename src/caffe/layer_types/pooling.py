"""Maxima and averages over windows."""

from operator import ge, lt
from typing import Literal

import numpy as np

from ..core.errors import ShapeError
from ..core.shapes import Shape
from ..ir.ops import KEEP, TINY, Ops, T
from ..ir.windows import Window
from ..proto.caffe_pb2 import TRAIN, LayerParameter, PoolingParameter
from .base import Arity, MathLayer, require
from .registry import register
from .traits import Pass
from .windows import SIDES, patches, per_axis, require_bounded

DEPTH_FIELDS = "kernel_l", "stride_l", "kernel_depth", "temporal_stride"


def pool(ops: Ops[T], x: T, window: Window, method: int, phase: int, count_pad: bool = True) -> T:
    """Pools by any `PoolingParameter` method."""
    if method == PoolingParameter.MAX:
        return ops.max_pool(x, window)
    if method != PoolingParameter.STOCHASTIC:
        return ops.mean_pool(x, window, count_pad)
    if phase != TRAIN:
        return ops.div(ops.mean_pool(ops.mul(x, x), window), ops.add(ops.mean_pool(x, window), TINY))
    return stochastic_pool(ops, x, window)


def stochastic_pool(ops: Ops[T], x: T, window: Window) -> T:
    """Draws a number below each window's sum, and takes the first cell whose running sum reaches it."""
    taps = patches(ops, x, window)
    count = taps.shape[2]
    by_window = ops.reshape(ops.transpose(ops.detach(taps), (0, 1, 3, 2)), (-1, count))
    running = ops.linear(by_window, ops.constant(np.tri(count)), None)
    whole = ops.slice(running, 1, count - 1, None)
    passed = ops.sum(ops.greater(ops.mul(whole, ops.uniform_like(whole)), running), (1,))
    chosen = ops.reshape(ops.clip(passed, 0, count - 1), (-1, x.shape[1], 1, taps.shape[3]))
    return ops.reshape(ops.take_along(taps, chosen, 2), (KEEP, KEEP, *window.output_size(x.shape[2:])))


@register("Pooling")
class Pooling(MathLayer):
    """The maximum or the mean of each window, over two or three axes.

    Output sizes round up, or down with `round_mode` FLOOR, `ceil_mode` false or `torch_pooling`. With
    `global_pooling` the window is the whole map, so each channel gives one value, whatever the input's size.

    A mean's divisor counts the padding, unless `valid_ave_pooling` is set, `avg_include_pad` is false, or the
    method is AVE_EXC_PAD or AVE_TF. MAX may have a second top: where in its plane each maximum is. STOCHASTIC
    draws a cell in proportion to its value, and TEST gives the expectation of that.
    """

    wrong_in_place = Pass.FORWARD
    arity = Arity(tops=(1, 2))
    works_in_place = False
    block = "pooling_param"
    takes_margins = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings: PoolingParameter = getattr(spec, self.block)
        settings = self.settings
        self.is_random = settings.pool == settings.STOCHASTIC and spec.phase == TRAIN
        require(len(spec.top) == 1 or settings.pool == settings.MAX, "only MAX pooling has a second top")
        given = {field.name for field, value in settings.ListFields() if value}
        if self.block == "pooling3d_param":
            given -= {*DEPTH_FIELDS, "pad_l"}  # in this block, "l" is the length in time and not the left
        lengths = [name for name in DEPTH_FIELDS if name in given]
        require(not lengths, f"only Pooling3D takes {', '.join(lengths)}")
        require(self.takes_margins or given.isdisjoint(SIDES), "only Pooling takes padding by side")
        self.counts_pad = (
            settings.pool == settings.AVE and settings.avg_include_pad and not settings.valid_ave_pooling
        )
        self.rounds_up = (
            settings.round_mode == settings.CEIL and settings.ceil_mode and not settings.torch_pooling
        )
        if settings.HasField("round_mode") and settings.HasField("ceil_mode"):
            agree = settings.ceil_mode == (settings.round_mode == settings.CEIL)
            require(agree, "round_mode and ceil_mode contradict each other")
        self._windows: dict[int, Window] = {}

    def sizes(self, name: str, axes: int, default: int | None) -> Shape:
        return per_axis(self.settings, name, axes, default)

    def rounding_up(self, axes: int) -> Literal["up", "up_per_axis"]:
        return "up" if axes == 2 else "up_per_axis"

    def window(self, x: Shape) -> Window:
        if (axes := len(x) - 2) not in (2, 3):
            raise ShapeError(f"it takes a bottom with 4 or 5 axes, but the shape is {x}")
        ones = (1,) * axes
        if self.settings.global_pooling:
            plain = self.sizes("stride", axes, 1) == ones and not any(self.sizes("pad", axes, 0))
            require(plain, "global_pooling takes no stride and no pad")
            return Window(x[2:], ones, (0,) * axes, ones)
        if axes not in self._windows:
            kernel, pad = self.sizes("kernel", axes, None), self.sizes("pad", axes, 0)
            require(all(map(lt, pad, kernel)), f"its pad {pad} must be less than its kernel {kernel}")
            rounding = self.rounding_up(axes) if self.rounds_up else "down"
            self._windows[axes] = Window(kernel, self.sizes("stride", axes, 1), pad, ones, rounding)
        return self._windows[axes]

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        require_bounded(window := self.window(x), x[:2], x[2:])
        return [x[:2] + window.output_size(x[2:])] * 2

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.settings
        window = self.window(x.shape)
        if settings.global_pooling and settings.pool != settings.STOCHASTIC:
            y = ops.max_pool(x, None) if settings.pool == settings.MAX else ops.mean_pool(x, None)
        else:
            y = pool(ops, x, window, settings.pool, self.spec.phase, self.counts_pad)
        return [y, ops.max_pool_indices(x, window)] if len(self.spec.top) == 2 else [y]


@register("SPP")
class SPP(MathLayer):
    """Pooling into 1, 2x2, 4x4 ... bins, `pyramid_height` levels in all, flattened and joined."""

    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.spp_param
        require(1 <= settings.pyramid_height <= 16, "pyramid_height must be from 1 to 16")
        self.is_random = settings.pool == settings.STOCHASTIC and spec.phase == TRAIN

    def levels(self, x: Shape) -> list[Window]:
        """The window of each level of the pyramid."""
        if len(x) != 4 or 0 in x[2:]:
            raise ShapeError(f"it takes a bottom with 4 axes, but the shape is {x}")
        windows = []
        for bins in (2**level for level in range(self.settings.pyramid_height)):
            kernel = tuple(-(-size // bins) for size in x[2:])
            pad = tuple((side * bins - size + 1) // 2 for side, size in zip(kernel, x[2:], strict=True))
            if any(map(ge, pad, kernel)):
                raise ShapeError(f"a map of size {x[2:]} is too small for {bins} bins a side")
            windows.append(Window(kernel, kernel, pad, (1, 1), "up"))
        return windows

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        sizes = [window.output_size(x[2:]) for window in self.levels(x)]
        return [x[:2] + sizes[0] if len(sizes) == 1 else (x[0], x[1] * sum(h * w for h, w in sizes))]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        maps = [pool(ops, x, window, self.settings.pool, self.spec.phase) for window in self.levels(x.shape)]
        return maps if len(maps) == 1 else [ops.concat([ops.reshape(y, (KEEP, -1)) for y in maps], 1)]
