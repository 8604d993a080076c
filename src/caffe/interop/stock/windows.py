"""Convolution and pooling whose padding or rounding is not Caffe's. A *sweep* is one axis's AxisWindow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ExportError
from ...core.shapes import Shape
from ...ir.ops import LOWEST
from ...ir.windows import Window
from .arithmetic import eltwise, plus, times
from .drafts import Wire, layer
from .products import each_channel_filtered, filtered, reshaped, window_settings
from .selection import Cells, cells, zero_padded
from .vocabulary import Forks


@dataclass(frozen=True)
class AxisWindow:
    """`count` windows along one axis, of which the first starts `pad` cells before the map."""

    kernel: int
    stride: int
    pad: int
    count: int
    dilation: int = 1

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def overhang(self, length: int) -> int:
        """How far the last window reaches beyond the map."""
        return (self.count - 1) * self.stride + self.extent - self.pad - length

    def inside(self, length: int) -> NDArray:
        """How many of each window's cells lie inside the map."""
        places = (
            np.arange(self.count)[:, None] * self.stride + np.arange(self.kernel) * self.dilation - self.pad
        )
        return ((places >= 0) & (places < length)).sum(1)


STILL = AxisWindow(1, 1, 0, 1)  # along an axis of length 1


def as_row(x: Wire) -> Wire:
    """A map of one spatial axis as a map of one row, since chips' converters know only two spatial axes."""
    return reshaped(x, (*x.shape[:2], 1, x.shape[2]))


def from_row(y: Wire) -> Wire:
    return reshaped(y, (*y.shape[:2], y.shape[3]))


def convolved(
    x: Wire, weights: NDArray, bias: NDArray | None, group: int, sweeps: Sequence[AxisWindow], forks: Forks
) -> Wire:
    if len(sweeps) == 1:
        return from_row(convolved(as_row(x), weights[:, :, None], bias, group, [STILL, *sweeps], forks))
    if isinstance(pad := x.origin, Cells) and is_padding(pad):
        x = pad.source
        sweeps = [replace(s, pad=s.pad - r.start) for s, r in zip(sweeps, pad.ranges, strict=True)]
    axes = list(zip(sweeps, x.shape[2:], strict=True))
    pads = [s.pad for s in sweeps]
    if not all(0 <= s.pad - s.overhang(n) < s.stride for s, n in axes):
        pads = [min(s.pad, max(s.overhang(n), 0)) for s, n in axes]
        before = [s.pad - even for s, even in zip(sweeps, pads, strict=True)]
        after = [max(s.overhang(n) - even, 0) for (s, n), even in zip(axes, pads, strict=True)]
        x = zero_padded(x, [0, 0, *before], [0, 0, *after])
    is_depthwise = len(sweeps) == 2 and 1 < group == x.shape[1] == len(weights)
    kinds = sorted(forks & {"ConvolutionDepthwise", "DepthwiseConvolution"}) if is_depthwise else []
    strides, dilations = [s.stride for s in sweeps], [s.dilation for s in sweeps]
    kind = kinds[0] if kinds else "Convolution"
    return filtered(x, weights, bias, group, kind, stride=strides, pad=pads, dilation=dilations)


def is_padding(made: Cells) -> bool:
    axes = zip(made.ranges, made.source.shape[2:], strict=True)
    return all(r.step == 1 and r.start <= 0 and r.stop >= n for r, n in axes)


def deconvolved(
    x: Wire, weights: NDArray, bias: NDArray | None, group: int, sweeps: Sequence[AxisWindow]
) -> Wire:
    """A deconvolution. Each sweep's `count` is the output's size.

    Caffe pads both ends alike, so uneven padding is made up for by zeros at one end of the kernel.
    """
    if len(sweeps) == 1:
        return from_row(deconvolved(as_row(x), weights[:, :, None], bias, group, [STILL, *sweeps]))
    pads, dilations = [], []
    for axis, sweep in enumerate(sweeps, 2):
        end = (x.shape[axis] - 1) * sweep.stride + sweep.extent - sweep.pad - sweep.count
        pads.append(pad := max(sweep.pad, end))
        dilations.append(sweep.dilation if sweep.pad == end else 1)
        if sweep.pad != end:
            size = sweep.extent + abs(sweep.pad - end)
            wider = np.zeros((*weights.shape[:axis], size, *weights.shape[axis + 1 :]), np.float32)
            taps = slice(pad - sweep.pad, pad - sweep.pad + sweep.extent, sweep.dilation)
            wider[(slice(None),) * axis + (taps,)] = weights
            weights = wider
    strides = [sweep.stride for sweep in sweeps]
    return filtered(x, weights, bias, group, "Deconvolution", stride=strides, pad=pads, dilation=dilations)


def pooled(
    x: Wire, sweeps: Sequence[AxisWindow], forks: Forks, divisors: Sequence[NDArray] | None = None
) -> Wire:
    """Max pooling, or with `divisors` average pooling.

    Each window's sum is then divided by its row's divisor times its column's.
    """
    if len(sweeps) == 1:
        return from_row(pooled(as_row(x), [STILL, *sweeps], forks, divisors and [np.ones(1), *divisors]))
    if len(sweeps) > 2:  # first each plane, and then across the planes
        items, channels, depth, *plane = x.shape
        y = pooled(
            reshaped(x, (items, channels * depth, *plane)), sweeps[1:], forks, divisors and divisors[1:]
        )
        rows = reshaped(y, (items, channels, depth, cell_count := int(np.prod(y.shape[2:]))))
        across = [sweeps[0], replace(STILL, count=cell_count)]
        z = pooled(rows, across, forks, divisors and [divisors[0], np.ones(cell_count)])
        return reshaped(z, (items, channels, *(sweep.count for sweep in sweeps)))
    if any(sweep.extent > sweep.kernel for sweep in sweeps):
        return dilated(x, sweeps, divisors)
    window, ranges = next(stock_windows(x.shape[2:], sweeps, forks), (None, []))
    if window is None:
        raise ExportError("some of its windows lie wholly in the padding")
    settings: dict[str, Any] = {"pool": "AVE" if divisors else "MAX"}
    settings |= window_settings(True, kernel=window.kernel, stride=window.stride, pad=window.pad)
    if window.rounding == "down":
        settings |= {"round_mode": "FLOOR"} if "round_mode" in forks else {"ceil_mode": False}
    y = cells(layer("Pooling", x, pooling_param=settings), ranges)
    if not divisors:
        return y
    return times(y, window.areas(x.shape[2:], True)[np.ix_(*ranges)] / np.multiply.outer(*divisors))


def stock_windows(
    size: Shape, sweeps: Sequence[AxisWindow], forks: Forks
) -> Iterator[tuple[Window, list[range]]]:
    """Stock poolings that compute the wanted windows among others, each with the wanted ones' positions.

    The simplest come first. A larger pad adds windows in front, and a stride of 1 gives one at every cell.
    """

    def choices(sweep: AxisWindow, length: int) -> list[tuple[int, int]]:
        pads = range(sweep.pad, sweep.kernel, sweep.stride)[:2]
        return [*((sweep.stride, pad) for pad in pads), (1, max(sweep.pad, sweep.overhang(length)))]

    may_round_down = not forks.isdisjoint({"round_mode", "ceil_mode"})
    kernel, counts = tuple(s.kernel for s in sweeps), tuple(s.count for s in sweeps)
    for choice in product(*map(choices, sweeps, size)):
        strides, pads = zip(*choice, strict=True)
        axes = list(zip(sweeps, size, strides, pads, strict=True))
        if any(pad >= s.kernel or s.kernel - n - 2 * pad >= stride for s, n, stride, pad in axes):
            continue
        window = Window(kernel, strides, pads, (1, 1), "up")
        floors = tuple((n + 2 * pad - s.kernel) // stride + 1 for s, n, stride, pad in axes)
        if may_round_down and window.output_size(size) != counts == floors:
            window = Window(kernel, strides, pads, (1, 1), "down")
        steps = [((pad - s.pad) // stride, s.stride // stride, s.count) for s, _, stride, pad in axes]
        ranges = [range(start, start + step * count, step) for start, step, count in steps]
        made = zip(ranges, window.output_size(size), axes, strict=True)
        # A window beyond the map would give NaN, which no later layer could drop.
        if all(r[-1] < count and (count - 1) * stride - pad < n for r, count, (_, n, stride, pad) in made):
            yield window, ranges


def dilated(x: Wire, sweeps: Sequence[AxisWindow], divisors: Sequence[NDArray] | None) -> Wire:
    """A pooling with dilation, which Caffe's lacks: a convolution for means, and Eltwise for maxima."""
    before = [s.pad for s in sweeps]
    after = [max(s.overhang(n), 0) for s, n in zip(sweeps, x.shape[2:], strict=True)]
    padded = zero_padded(x, [0, 0, *before], [0, 0, *after])
    if divisors:
        kernel, strides = np.ones([s.kernel for s in sweeps]), [s.stride for s in sweeps]
        sums = each_channel_filtered(padded, kernel, stride=strides, dilation=[s.dilation for s in sweeps])
        return times(sums, 1 / np.multiply.outer(*divisors))
    border = np.pad(np.zeros(x.shape[2:]), list(zip(before, after, strict=True)), constant_values=LOWEST)
    y = plus(padded, border)
    for axis, sweep in enumerate(sweeps):
        starts = range(0, sweep.extent, sweep.dilation)
        taps = [range(start, start + sweep.stride * sweep.count, sweep.stride) for start in starts]
        parts = [cells(y, [tap if i == axis else range(y.shape[2 + i]) for i in (0, 1)]) for tap in taps]
        y = reduce(lambda a, b: eltwise("MAX", a, b), parts)
    return y
