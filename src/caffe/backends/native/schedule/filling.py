"""Kernels that fill tables of offsets."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..codegen.emitter import Bool, Emitter, Int, Local, Pointer, Pointers
from .regions import MAX_WORDS

OUTSIDE = -MAX_WORDS  # added to any offset, it gives a negative one


class AxisWindows(NamedTuple):
    """Windows along one axis. They come in groups of `group` neighbours, which start `jump` apart."""

    windows: int
    jump: int
    pad: int
    taps: int
    dilation: int = 1
    group: int = 1

    def places(self) -> NDArray:
        """[windows, taps]: the pixel of each tap."""
        groups, rest = np.divmod(np.arange(self.windows), self.group)
        return np.add.outer(groups * self.jump + rest - self.pad, np.arange(self.taps) * self.dilation)


def fill_grid(f: Emitter, rank: int, *, result: Pointer, loops: Pointers) -> None:
    """The offsets that nested loops reach. `loops` has each one's size and stride."""
    cursor, offset = Local(result), f.integer(0)
    with ExitStack() as nest:
        for size, stride in [(loops.integer(2 * i), loops.integer(2 * i + 1)) for i in range(rank)]:
            offset += nest.enter_context(f.loop(size)) * stride
        f.store_entry(cursor.value, offset)
        cursor.value += 1


def fill_taps(
    f: Emitter,
    *,
    windows: Int,
    jump: Int,
    pad: Int,
    taps: Int,
    dilation: Int,
    group: Int,
    length: Int,
    stride: Int,
    result: Pointer,
) -> None:
    """[windows, taps]: the offsets along one axis of so many pixels."""
    with f.loop(windows) as window:
        start = window // group * (jump - group) + window - pad
        with f.loop(taps) as tap:
            place = start + tap * dilation
            offset = f.select(place.apply("icmp ult", length, Bool), place * stride, f.integer(OUTSIDE))
            f.store_entry(result + window * taps + tap, offset)


def fill_crossings(
    f: Emitter,
    unrolled: int,
    *,
    images: Int,
    image_stride: Int,
    rows: Int,
    row_taps: Int,
    down: Pointer,
    columns: Int,
    column_taps: Int,
    across: Pointer,
    result: Pointer,
) -> None:
    """[images, rows, columns, row taps, column taps], from the offsets of the taps along each axis."""
    area = row_taps * column_taps
    with f.loop(images) as image, f.loop(rows) as row, f.loop(row_taps) as row_tap:
        first = image * image_stride + f.entry(down + row * row_taps + row_tap)
        line = result + (image * rows + row) * columns * area + row_tap * column_taps
        with f.loop(columns) as column:
            taps, entries = across + column * column_taps, line + column * area
            if unrolled:
                f.store(entries, f.added_to_entries(f.load_floats(taps, unrolled), first))
            else:
                with f.loop(column_taps) as tap:
                    f.store_entry(entries + tap, first + f.entry(taps + tap))
