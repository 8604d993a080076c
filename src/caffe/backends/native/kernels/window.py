"""Pooling and resizing: each channel of an output comes from the same channel of a few input pixels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import starmap
from math import gcd, prod
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ....core.sizes import example, is_open, length, span
from ....ir.ops import LOWEST
from ....ir.windows import Window
from ...sums import LONG_SUM
from ..codegen.emitter import Emitter, Float, Int, Local, Pointer, Vector
from ..lower.nodes import Pool, Resize
from ..schedule.arena import Address
from ..schedule.memory import Strides, Tensor
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from ..threads import Task
from .totals import Total

MAX_UNROLLED_TAPS = 9  # their pointers fit the registers
MAX_VECTORS = 8  # that one pass over a larger window pools


def tap_address(f: Emitter, origin: Pointer, entry: Pointer, outside: Pointer) -> Pointer:
    """Where an entry of `Stages.windows` points. Swapping the pointer keeps borders out of every loop."""
    offset = f.entry(entry)
    return f.select(offset < 0, outside, origin + offset)


def tap_addresses(
    f: Emitter, origin: Pointer, entries: Pointer, count: int, outside: Pointer
) -> list[Pointer]:
    return [tap_address(f, origin, entries + i, outside) for i in range(count)]


class Peak(Local[Vector]):
    """A running maximum. As in Caffe, it starts from the lowest float, and a NaN never wins."""

    def __init__(self, f: Emitter) -> None:
        super().__init__(f.constant(LOWEST))

    def add(self, x: Vector) -> None:
        self.value = self.builder.maximum(self.value, x)


def pool(
    f: Emitter,
    kind: Literal["max", "mean", "sum"],
    unrolled: int,
    vectors: int,
    long: bool,
    *,
    count: Int,
    channels: Int,
    taps: Int,
    source: Pointer,
    windows: Pointer,
    outside: Pointer,
    shares: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    """The pixels of a window of `unrolled` taps are looked up once, for all the channels."""
    with f.loop(count) as row:
        entries, pixel = windows + row * taps, result + f.entry(result_rows + row)
        known = tap_addresses(f, source, entries, unrolled, outside)

        def window() -> Iterator[Pointer]:
            yield from known
            if not known:
                with f.loop(taps) as tap:
                    yield tap_address(f, source, entries + tap, outside)

        with f.loop(channels, vectors * f.lanes) as first:
            totals = [Peak(f) if kind == "max" else Total(f.constant(0), long) for _ in range(vectors)]
            for tap in window():
                for i, total in enumerate(totals):
                    total.add(f.load(tap + first + i * f.lanes))
            for i, total in enumerate(totals):
                y = total.value * f.splat(f.load(shares + row, Float)) if kind == "mean" else total.value
                f.store(pixel + first + i * f.lanes, y)


def pool_with_indices(
    f: Emitter,
    unrolled: int,
    *,
    count: Int,
    channels: Int,
    taps: Int,
    source: Pointer,
    windows: Pointer,
    positions: Pointer,
    outside: Pointer,
    result: Pointer,
    result_rows: Pointer,
    indices: Pointer,
    index_rows: Pointer,
) -> None:
    """Each maximum, and the position of its first tap. That is -1 if none beats the lowest float."""
    with f.loop(count) as row:

        def tap_at(tap: Int | int) -> tuple[Pointer, Vector]:
            entry = row * taps + tap
            return tap_address(f, source, windows + entry, outside), f.splat(
                f.entry(positions + entry).as_float()
            )

        known = [tap_at(tap) for tap in range(unrolled)]
        pixel, index = result + f.entry(result_rows + row), indices + f.entry(index_rows + row)
        with f.loop(channels, f.lanes) as channel:
            peak, where = Peak(f), Local(f.constant(-1))

            def consider(address: Pointer, position: Vector) -> None:
                x = f.load(address + channel)
                where.value = f.select(x > peak.value, position, where.value)
                peak.add(x)

            for pair in known:
                consider(*pair)
            if not known:
                with f.loop(taps) as tap:
                    consider(*tap_at(tap))
            f.store(pixel + channel, peak.value)
            f.store(index + channel, where.value)


def unrolled_taps(taps: int) -> int:
    return 0 if is_open(taps) or taps > MAX_UNROLLED_TAPS else taps


def shares_of(window: Window, count_pad: bool, batch: int, *sizes: int) -> NDArray:
    """What each mean multiplies its sum by. `sizes` has the window's too, since those may be open."""
    size, kernel, stride, pad = zip(sizes[::2], sizes[1::2], strict=True)
    areas = replace(window, kernel=kernel, stride=stride, pad=pad).areas(size, count_pad)
    return np.broadcast_to(1 / areas, (batch, *areas.shape))


def plan_pool_with_indices(plan: Stages, node: Pool) -> None:
    x, y, indices = (plan.memory[name] for name in (*node.inputs, *node.writes))
    taps, plane = prod(node.window.kernel), Tensor(x.origin, x.shape, Strides(0, x.shape.width, 1))
    windows, positions = (plan.windows(tensor, node.window, y.shape.size) for tensor in (x, plane))
    plan.stage(
        [
            plan.library.get(pool_with_indices, unrolled_taps(taps))(
                count=length(rows),
                channels=length(channels),
                taps=taps,
                source=x.origin + channels.start,
                windows=windows + rows.start * taps,
                positions=positions + rows.start * taps,
                outside=plan.filled(LOWEST, x.shape.channels),
                result=y.origin + channels.start,
                result_rows=plan.pixels(y) + rows.start,
                indices=indices.origin + channels.start,
                index_rows=plan.pixels(indices) + rows.start,
            )
        ]
        for rows, channels in plan.pieces(y.shape, reads=taps)
    )


def pooled_vectors(plan: Stages, node: Pool) -> int:
    """That one pass over a window takes."""
    vectors = plan.target.vectors(plan.memory[node.output].shape.channels)
    return 1 if unrolled_taps(prod(node.window.kernel)) else gcd(vectors, MAX_VECTORS)


def pool_work(plan: Stages, node: Pool) -> Callable[..., Task]:
    """From some pixels, and perhaps only some channels, to their calls."""
    x, y = plan.memory[node.inputs[0]], plan.memory[node.output]
    taps, windows = prod(node.window.kernel), plan.windows(x, node.window, y.shape.size)
    outside, shares = plan.filled(LOWEST if node.kind == "max" else 0.0, x.shape.channels), Address(0)
    if node.kind == "mean":
        sizes = y.shape.batch, *x.shape.size, *node.window.kernel, *node.window.stride, *node.window.pad
        shares = plan.computed_table(
            partial(shares_of, node.window, node.count_pad), *sizes, dtype=np.float32
        )
    kernel = plan.library.get(
        pool, node.kind, unrolled_taps(taps), pooled_vectors(plan, node), taps > LONG_SUM
    )
    every_channel, result_rows = span(0, y.shape.channels), plan.pixels(y)

    def calls(rows: range, channels: range = every_channel) -> Task:
        call = kernel(
            count=length(rows),
            channels=length(channels),
            taps=taps,
            source=x.origin + channels.start,
            windows=windows + rows.start * taps,
            outside=outside,
            shares=shares + rows.start,
            result=y.origin + channels.start,
            result_rows=result_rows + rows.start,
        )
        return [call]

    return calls


def plan_pool(plan: Stages, node: Pool) -> None:
    if node.indices:
        return plan_pool_with_indices(plan, node)
    calls, shape = pool_work(plan, node), plan.memory[node.output].shape
    plan.stage(starmap(calls, plan.pieces(shape, prod(node.window.kernel), pooled_vectors(plan, node))))


def resize(
    f: Emitter,
    *,
    count: Int,
    width: Int,
    channels: Int,
    source: Pointer,
    row_offsets: Pointer,
    row_shares: Pointer,
    column_offsets: Pointer,
    column_shares: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    """`count` whole rows. Each row and each column has two neighbours' offsets, and the second's share."""
    with f.loop(count) as row, f.loop(width) as column:
        rows = [source + f.entry(row_offsets + row * 2 + i) for i in (0, 1)]
        columns = [f.entry(column_offsets + column * 2 + i) for i in (0, 1)]
        down, across = (
            f.splat(f.load(row_shares + row, Float)),
            f.splat(f.load(column_shares + column, Float)),
        )
        up, back = f.constant(1) - down, f.constant(1) - across
        pixel = result + f.entry(result_rows + row * width + column)
        with f.loop(channels, f.lanes) as channel:
            corners = [[f.load(line + offset + channel) for offset in columns] for line in rows]
            top, bottom = (f.fma(left, back, right * across) for left, right in corners)
            f.store(pixel + channel, f.fma(top, up, bottom * down))


def neighbour_offsets(old: int, new: int, stride: int, images: int = 1, image_stride: int = 0) -> NDArray:
    low = np.linspace(0, old - 1, new).astype(int)
    return np.add.outer(np.arange(images) * image_stride, np.minimum(low[:, None] + [0, 1], old - 1) * stride)


def neighbour_shares(old: int, new: int, images: int = 1) -> NDArray:
    return np.tile(np.linspace(0, old - 1, new) % 1, images)


def plan_resize(plan: Stages, node: Resize) -> None:
    x, y = plan.memory[node.inputs[0]], plan.memory[node.output]
    batch, channels, height, width = y.shape
    down, across = (x.shape.height, height), (x.shape.width, width)
    row_offsets = plan.computed_table(neighbour_offsets, *down, x.strides.row, batch, x.strides.image)
    row_shares = plan.computed_table(neighbour_shares, *down, batch, dtype=np.float32)
    column_offsets = plan.computed_table(neighbour_offsets, *across, x.strides.pixel)
    column_shares = plan.computed_table(neighbour_shares, *across, dtype=np.float32)
    plan.stage(
        [
            plan.library.get(resize)(
                count=length(block),
                width=width,
                channels=channels,
                source=x.origin,
                row_offsets=row_offsets + 2 * block.start,
                row_shares=row_shares + block.start,
                column_offsets=column_offsets,
                column_shares=column_shares,
                result=y.origin,
                result_rows=plan.pixels(y) + block.start * width,
            )
        ]
        for block in plan.blocks(batch * height, least=MIN_ITEM_WORDS // example(width * channels))
    )
