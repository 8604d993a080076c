"""Weight gradients: matrix products whose sums run over the pixels.

Both operands have the pixels outermost, which is the wrong way round for the loop in `gemm`. So a *chunk* of
pixels of a few vectors of channels is first copied together, and stays in the first-level cache while the
tiles go by. Each chunk's sums start from zero, which also keeps the rounding errors of a long sum small.
"""

from collections.abc import Iterator
from math import prod

import numpy as np

from ....core.records import record
from ..codegen.emitter import Emitter, Float, Int, Local, Pointer
from ..codegen.library import Call
from ..codegen.target import Target
from ..lower.nodes import MapCorrelation
from ..schedule.arena import LINE_WORDS, Address
from ..schedule.stages import ITEMS_PER_THREAD, Stages, split
from .tiles import RegisterTile, tiles
from .totals import Parts

CHUNK = 128  # pixels
MAX_BLOCK_ROWS = 384  # a chunk of so many channels stays in the second-level cache while the panels go by
MAX_PARTS, MIN_PART_PIXELS = 16, 768
MAX_PART_PIXELS = 512 * CHUNK  # that are added up in float32
MIN_ITEM_WORK = 1 << 18  # multiplications


def correlate(
    f: Emitter,
    tile: RegisterTile,
    *,
    count: Int,
    pixels: Int,
    chunk: Int,
    columns: Int,
    source: Pointer,
    source_rows: Pointer,
    source_pixels: Pointer,
    source_span: Int,
    other: Pointer,
    other_pixels: Pointer,
    result: Pointer,
    result_rows: Pointer,
    adds: Int,
    fetches: Int,
    panel: Pointer,
) -> None:
    """result[row, column] is the sum over the pixels of source[pixel, row] other[pixel, column].

    It `adds` to the result if that is 1. Before each tile, it asks for `fetches` pixels of the next chunk.
    """
    width = tile.vectors * f.lanes
    with f.loop(pixels, chunk) as first:
        depth = (pixels - first).at_most(chunk)
        fetched, last_fetch = Local(first + depth), (first + chunk * 2).at_most(pixels)
        with f.loop(columns, width) as column:
            with f.loop(depth) as k:
                pixel = other + f.entry(other_pixels + first + k) + column
                for j in range(0, width, f.lanes):
                    f.store(panel + k * width + j, f.load_first(pixel + j, columns - column - j))
            for rows in tiles(f, tile, count):
                with f.when(fetched.value < last_fetch), f.loop(fetches.at_most(last_fetch - fetched.value)):
                    fetch(
                        f, source + f.entry(source_rows) + f.entry(source_pixels + fetched.value), source_span
                    )
                    fetch(f, other + f.entry(other_pixels + fetched.value), columns)
                    fetched.value += 1
                places = [result + f.entry(result_rows + row) + column for row in rows]
                for place in places:
                    fetch(f, place, width)
                starts = [source + f.entry(source_rows + row) for row in rows]
                sums = [[Local(f.constant(0)) for _ in range(tile.vectors)] for _ in rows]
                cursor, offsets = Local(panel), source_pixels + first
                with f.loop(depth) as k:
                    offset, ys = (
                        f.entry(offsets + k),
                        [f.load(cursor.value + j) for j in range(0, width, f.lanes)],
                    )
                    cursor.value += width
                    for start, row_sums in zip(starts, sums, strict=True):
                        x = f.splat(f.load(start + offset, Float))
                        for total, y in zip(row_sums, ys, strict=True):
                            total.value = f.fma(x, y, total.value)
                for j in range(tile.vectors):
                    with f.when(column + j * f.lanes < columns):
                        own = [(place + j * f.lanes, row[j]) for place, row in zip(places, sums, strict=True)]
                        with f.when(first + adds >= 1):
                            for place, total in own:
                                total.value += f.load(place)
                        for place, total in own:
                            f.store(place, total.value)


def fetch(f: Emitter, start: Pointer, words: Int | int) -> None:
    if isinstance(words, int):
        for word in range(0, words, LINE_WORDS):
            f.prefetch(start + word)
    else:
        with f.loop(words, LINE_WORDS) as step:
            f.prefetch(start + step)


def panel_width(target: Target, columns: int) -> int:
    """The width that takes the fewest loads and multiplications, counting those that fill up the last."""

    def cost(vectors: int) -> float:
        rows = target.tile_rows(vectors)
        return -(-target.vectors(columns) // vectors) * max(vectors, (vectors + rows + 4) / rows)

    return min(range(target.panel_vectors, 0, -1), key=cost) * target.lanes


@record
class Operands:
    """Tables of one product's rows and pixels, and how many there are of each."""

    rows: int
    columns: int
    source_rows: Address
    source_pixels: Address
    other_pixels: Address
    result_rows: Address

    def blocks(self, plan: Stages, pixels: int, products: int) -> Iterator[tuple[range, range]]:
        """Rows and columns. So many `products` like this one share the threads."""
        width, work = panel_width(plan.target, self.columns), self.rows * self.columns * pixels
        wanted = -(-plan.threads * (1 if products % plan.threads == 0 else ITEMS_PER_THREAD) // products)
        wanted = min(wanted, max(1, work // MIN_ITEM_WORK))
        down, across, panels = -(-self.rows // MAX_BLOCK_ROWS), 1, -(-self.columns // width)
        while down * across < wanted:
            if self.columns // across > self.rows // down and 2 * across <= panels:
                across *= 2
            else:
                down *= 2
        for rows in split(self.rows, down):
            for part in split(panels, across):
                yield rows, range(part.start * width, min(part.stop * width, self.columns))

    def call(
        self,
        plan: Stages,
        addresses: tuple[Address, Address, Address],
        pixels: range,
        rows: range,
        columns: range,
        span: int,
        adds: bool = False,
    ) -> Call:
        """The addresses are the source's, the other's and the result's. `span` is a pixel's inputs."""
        (source, other, result), width = addresses, panel_width(plan.target, self.columns)
        tile = RegisterTile.of(plan.target, len(rows), width)
        chunk = -(-len(pixels) // -(-len(pixels) // CHUNK))
        return plan.library.get(correlate, tile)(
            count=len(rows),
            pixels=len(pixels),
            chunk=chunk,
            columns=len(columns),
            source=source,
            source_rows=self.source_rows + rows.start,
            source_pixels=self.source_pixels + pixels.start,
            source_span=min(span, len(rows)),
            other=other + columns.start,
            other_pixels=self.other_pixels + pixels.start,
            result=result + columns.start,
            result_rows=self.result_rows + rows.start,
            adds=int(adds),
            fetches=-(-chunk // (tile.count(len(rows)) * -(-len(columns) // width))),
            panel=plan.scratch(chunk * width),
        )


def pixels_in_each_part(pixels: int, operand_channels: int, result_words: int) -> int:
    """Parts spare the threads reading the same pixels, but each has a whole result of its own."""
    parts = min(MAX_PARTS, pixels // MIN_PART_PIXELS, pixels * operand_channels // (8 * result_words))
    return min(-(-pixels // (1 << max(parts, 1).bit_length() - 1)), MAX_PART_PIXELS)


def plan_correlation(plan: Stages, node: MapCorrelation) -> None:
    x, dy, y = (plan.memory[name] for name in (*node.inputs, node.output))
    window, taps, pixels = node.window, prod(node.window.kernel), dy.shape.pixels
    inputs, outputs, row = x.shape.channels // node.groups, y.shape.channels, y.strides.image
    down, across = (np.arange(window.kernel[i]) * window.dilation[i] - window.pad[i] for i in (0, 1))
    tap_offsets = down[:, None] * x.strides.row + across * x.strides.pixel
    operands = Operands(
        taps * inputs,
        outputs,
        source_rows=plan.table(np.add.outer(tap_offsets, np.arange(inputs))),  # a tap's inputs are adjacent
        source_pixels=plan.pixels(x, dy.shape.size, window.stride),
        other_pixels=plan.pixels(dy),
        result_rows=plan.grid((taps, inputs), (row, taps * row)),
    )
    words = y.shape.batch * row
    each = pixels_in_each_part(pixels, x.shape.channels + dy.shape.channels, words)
    parts = Parts(plan, pixels, each, words) if each < pixels else None
    starts = range(0, pixels, each)
    blocks = list(operands.blocks(plan, each, len(starts) * node.groups))

    def item(start: int, group: int, rows: range, columns: range) -> list[Call]:
        result = parts.sums + start // each * words if parts else y.origin
        addresses = (
            x.origin + group * inputs,
            dy.origin + group * outputs,
            result + group * operands.rows * row,
        )
        return [
            operands.call(plan, addresses, range(start, min(start + each, pixels)), rows, columns, inputs)
        ]

    plan.stage(
        item(start, group, *block) for start in starts for group in range(node.groups) for block in blocks
    )
    if parts:
        parts.plan_totals([y.origin])
