"""Convolutions and inner products as a matrix product that reads its rows in place.

A *row* is an output pixel. A tile of rows stays in registers from the bias to the activation.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain
from math import gcd, prod

from ....core.sizes import example, length
from ..codegen.emitter import Emitter, Int, Local, Pointer
from ..codegen.host import second_level_bytes
from ..codegen.library import Call
from ..lower.nodes import Conv, MapShape
from ..schedule.arena import WORD, Address
from ..schedule.memory import Tensor
from ..schedule.stages import Stages, split
from ..threads import Task
from .alarm import alarm_unless_finite
from .epilogue import CONSTANTS, Epilogue, bias_of, constants_of
from .packing import Panels, packed, panels_of, size_of
from .tiles import Fetching, RegisterTile, WeightPrefetch, accumulate, tiles
from .totals import MAX_DEPTH, Total

FEW_ROWS = 800  # beyond this, the input is too large to read again for every panel
BLOCK_WORDS = 1 << 16  # a block's values stay in the second-level cache while the panels go by
MIN_BLOCK_ROWS = 48  # to pay for reading the weights again
WAITING_ROWS = 32  # up to here a product may have to wait for its weights
SMALL_WEIGHTS = 1 << 13  # words, which stay in the first-level cache
PIECE = 1024  # terms of a long sum that are added in float32


def convolve(
    f: Emitter,
    tile: RegisterTile,
    epilogue: Epilogue,
    long: bool,
    filled: bool,
    fetching: Fetching,
    *,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    runs: Pointer,
    run_count: Int,
    depth: Int,
    panels: Int,
    weights: Pointer,
    bias: Pointer,
    constants: Pointer,
    result: Pointer,
    result_rows: Pointer,
    residual: Pointer,
    residual_rows: Pointer,
    upcoming_step: Int,
    alarm: Pointer,
) -> None:
    """A row's input is `run_count` runs of `depth` floats, at the offsets in `runs`.

    A `long` sum is taken in pieces. `filled` weights have zeros that the layer does not have.
    """
    width = tile.vectors * f.lanes
    columns, words = range(0, width, f.lanes), run_count * depth * width
    with f.loop(panels) as panel:
        own, first = weights + panel * words, panel * width
        prefetcher = WeightPrefetch(own, words, upcoming_step, fetching)
        for rows in tiles(f, tile, count):
            biases = [f.load(bias + first + column) for column in columns]
            sums = [[Local(x) for x in biases] for _ in rows]
            all_sums = list(chain(*sums))
            totals = [Total(f.constant(0), long) for _ in all_sums] if long else []
            corners = [source + f.entry(source_rows + row) for row in rows]
            with f.loop(run_count) as run:
                offset = f.entry(runs + run)
                inputs = [corner + offset for corner in corners]
                matrix = own + run * depth * width
                if long:
                    with f.loop(depth, PIECE) as k:
                        length = (depth - k).at_most(PIECE)
                        accumulate(f, sums, [x + k for x in inputs], matrix + k * width, length, prefetcher)
                        for piece, whole in zip(all_sums, totals, strict=True):
                            whole.add(piece.value)
                            piece.value = f.constant(0)
                else:
                    accumulate(f, sums, inputs, matrix, depth, prefetcher)
            for piece, whole in zip(all_sums, totals, strict=False):
                piece.value = whole.value
            if filled:
                alarm_unless_finite(f, (total.value for total in all_sums), alarm)
            for row, row_sums in zip(rows, sums, strict=True):
                pixel = result + first + f.entry(result_rows + row)
                addend = residual + first + f.entry(residual_rows + row)
                for column, total in zip(columns, row_sums, strict=True):
                    y = epilogue.apply(
                        f, total.value, constants + (first + column) * CONSTANTS, addend + column
                    )
                    f.store(pixel + column, y)


def divide_panels(plan: Stages, layout: list[Panels], rows: int) -> list[tuple[Panels, range]]:
    """A piece of work per panel, or as many more as it takes to give each thread the same number."""
    panels = [panel for run in layout for panel in run.each()]
    parts = plan.threads // gcd(len(panels), plan.threads)
    parts = min(parts, max(1, example(rows) // plan.target.tile_rows(plan.target.panel_vectors)))
    return [(panel, block) for panel in panels for block in split(rows, parts)]


class Product:
    """Makes the calls of one convolution, whose source is laid out like `x`."""

    def __init__(self, plan: Stages, node: Conv, x: Tensor) -> None:
        self.plan, self.y = plan, plan.memory[node.output]
        self.window, self.group_inputs = node.window, node.filters.group_inputs
        self.filled, taps = bool(node.filters.terms.min() < 0), prod(node.window.kernel)
        self.epilogue = Epilogue.of(node)
        self.residual = plan.memory[node.inputs[1]] if self.epilogue.residual else self.y
        self.panels = packed(plan, node, panels_of(plan.target, node, lambda matrix: taps * matrix))
        self.bias, self.constants = bias_of(plan, node), constants_of(plan, node)
        self.source_rows = plan.pixels(x, self.y.shape.size, self.window.stride)
        self.result_rows, self.residual_rows = plan.pixels(self.y), plan.pixels(self.residual)
        # Where taps lie side by side, a row of them is one run. That is what makes three channels fast.
        adjacent = self.window.dilation[1] == node.groups == 1 and x.strides.pixel == x.shape.channels
        self.taps_per_run = self.window.kernel[1] if adjacent else 1
        (down, across), (top, left) = self.window.dilation, self.window.pad
        counts = self.window.kernel[0], self.window.kernel[1] // self.taps_per_run
        self.runs, self.run_count = (
            plan.grid(counts, (down * x.strides.row, across * x.strides.pixel)),
            prod(counts),
        )
        self.corner = -top * x.strides.row - left * x.strides.pixel  # of the first window

    def calls(self, source: Address, rows: range) -> list[Call]:
        fetching: Fetching = "in order" if size_of(self.panels) > SMALL_WEIGHTS else "none"
        return [self.call(source, panel, rows, fetching) for panel in self.panels]

    def call(self, source: Address, panel: Panels, rows: range, fetching: Fetching) -> Call:
        tile = RegisterTile.of(self.plan.target, length(rows), panel.width)
        depth = self.taps_per_run * len(panel.inputs)
        long = self.run_count * depth > MAX_DEPTH
        filled = self.filled or len(panel.inputs) > self.group_inputs
        return self.plan.library.get(convolve, tile, self.epilogue, long, filled, fetching)(
            count=length(rows),
            source=source + (self.corner + panel.inputs.start),
            source_rows=self.source_rows + rows.start,
            runs=self.runs,
            run_count=self.run_count,
            depth=depth,
            panels=len(panel),
            weights=panel.weights,
            bias=self.bias + panel.outputs.start,
            constants=self.constants + panel.outputs.start * CONSTANTS,
            result=self.y.origin + panel.outputs.start,
            result_rows=self.result_rows + rows.start,
            residual=self.residual.origin + panel.outputs.start,
            residual_rows=self.residual_rows + rows.start,
            upcoming_step=WeightPrefetch.pace(panel.width, tile.count(length(rows)), fetching),
            alarm=self.plan.alarm_address,
        )


def by_panel(node: Conv, x: MapShape, y: MapShape) -> bool:
    """Whether threads should divide the weights, and all read the same pixels, or the other way round."""
    rows = example(y.pixels)
    return rows <= FEW_ROWS and y.channels * node.filters.terms.size > rows * (x.channels + y.channels)


def fetching_for(plan: Stages, rows: int, weight_words: int) -> Fetching:
    """For a product whose threads divide the weights."""
    if example(rows) > 1:
        return "scattered" if plan.target.is_wide and example(rows) <= WAITING_ROWS else "in order"
    return "alone" if WORD * weight_words > plan.threads * second_level_bytes() else "none"


def most_rows(x: MapShape, y: MapShape) -> int:
    return max(MIN_BLOCK_ROWS, BLOCK_WORDS // (x.channels + y.channels))


def gemm_work(plan: Stages, node: Conv) -> Callable[[range], Task]:
    x = plan.memory[node.inputs[0]]
    return partial(Product(plan, node, x).calls, x.origin)


def plan_gemm(plan: Stages, node: Conv) -> None:
    x, y = plan.memory[node.inputs[0]], plan.memory[node.output]
    product = Product(plan, node, x)
    if by_panel(node, x.shape, y.shape):
        pieces = divide_panels(plan, product.panels, y.shape.pixels)
        fetching = fetching_for(plan, y.shape.pixels, size_of(product.panels))
        plan.stage([product.call(x.origin, panel, rows, fetching)] for panel, rows in pieces)
    else:
        blocks = plan.blocks(y.shape.pixels, MIN_BLOCK_ROWS, most_rows(x.shape, y.shape))
        plan.stage(product.calls(x.origin, rows) for rows in blocks)
