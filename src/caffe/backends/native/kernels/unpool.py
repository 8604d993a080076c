"""Pooling's gradient. Each pixel gathers from the windows over it, so no two threads add to one place."""

import numpy as np
from numpy.typing import NDArray

from ..codegen.emitter import Emitter, Int, Local, Pointer
from ..lower.nodes import PoolGradient
from ..schedule.memory import Strides, Tensor
from ..schedule.stages import Stages
from .window import MAX_UNROLLED_TAPS, tap_address


def unpool(
    f: Emitter,
    by_index: bool,
    unrolled: int,
    *,
    count: Int,
    channels: Int,
    taps: Int,
    source: Pointer,
    windows: Pointer,
    indices: Pointer,
    index_windows: Pointer,
    positions: Pointer,
    zeros: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    """`taps` is the most windows that cover one pixel. `positions` has each pixel's place in its plane."""
    with f.loop(count) as row:
        pixel, position = result + f.entry(result_rows + row), f.splat(f.entry(positions + row).as_float())

        def window(tap: Int | int) -> tuple[Pointer, Pointer]:
            entry = row * taps + tap
            return tap_address(f, source, windows + entry, zeros), tap_address(
                f, indices, index_windows + entry, zeros
            )

        known = [window(tap) for tap in range(unrolled)]
        with f.loop(channels, f.lanes) as channel:
            total = Local(f.constant(0))

            def add(values: Pointer, places: Pointer) -> None:
                x = f.load(values + channel)
                total.value += (
                    f.select(f.load(places + channel).equals(position), x, f.constant(0)) if by_index else x
                )

            for pair in known:
                add(*pair)
            if not known:
                with f.loop(taps) as tap:
                    add(*window(tap))
            f.store(pixel + channel, total.value)


def covering(length: int, kernel: int, stride: int, pad: int) -> NDArray:
    """Along one axis, the windows that cover each cell, in order. Where there are fewer, -1 fills up."""
    cells = np.arange(length)[:, None] + pad
    windows = cells // stride - np.arange(-(-kernel // stride))[::-1]
    return np.where(cells - windows * stride < kernel, windows, -1)


def plan_unpool(plan: Stages, node: PoolGradient) -> None:
    dy, indices, y = (plan.memory[name] for name in (node.inputs[0], node.inputs[-1], node.output))
    rows, columns = map(covering, y.shape.size, node.window.kernel, node.window.stride, node.window.pad)
    taps = rows.shape[1] * columns.shape[1]
    kernel = plan.library.get(unpool, len(node.inputs) == 2, taps if taps <= MAX_UNROLLED_TAPS else 0)
    positions = plan.pixels(Tensor(y.origin, y.shape, Strides(0, y.shape.width, 1)))
    windows, index_windows = (plan.crossings(x, rows, columns) for x in (dy, indices))
    plan.stage(
        [
            kernel(
                count=len(pixels),
                channels=len(channels),
                taps=taps,
                source=dy.origin + channels.start,
                windows=windows + pixels.start * taps,
                indices=indices.origin + channels.start,
                index_windows=index_windows + pixels.start * taps,
                positions=positions + pixels.start,
                zeros=plan.filled(0.0, y.shape.channels),
                result=y.origin + channels.start,
                result_rows=plan.pixels(y) + pixels.start,
            )
        ]
        for pixels, channels in plan.pieces(y.shape, reads=taps)
    )
