"""Convolutions by Winograd's method, whose arithmetic is in `toom_cook`.

A *patch* of inputs gives a smaller one of outputs. Between the two transforms, each *position* of a patch
is a matrix product of its own, whose rows are the patches.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, product
from math import inf, prod

import numpy as np

from ....core.shapes import Floats
from ....core.sizes import example, largest, length
from ..codegen.emitter import Emitter, Int, Local, Pointer, Vector
from ..codegen.library import Call
from ..lower.nodes import Conv, MapShape
from ..schedule.arena import LINE_WORDS, WORD, Address
from ..schedule.stages import Stages, split
from ..threads import Task
from .alarm import Cancellation, able_to_witness, witnesses
from .epilogue import CONSTANTS, Epilogue, bias_of, constants_of
from .gemm import divide_panels, fetching_for
from .packing import Packer, Panels, packed_in_each_run, packed_now, panels_of, size_of
from .tiles import Fetching, RegisterTile, WeightPrefetch, accumulate, tiles
from .toom_cook import (
    AxisTransform,
    Form,
    WeightUse,
    best_form,
    count_patches,
    input_patches,
    output_patches,
    usual_shape,
)
from .window import tap_addresses

FEW_PATCHES, MANY_CHANNELS = 64, 64  # with both, threads share the input and divide the weights
SMALL_BLOCK, LARGE_BLOCK = 24, 49  # patches. Larger weights need more to pay for reading them.


def form_of(node: Conv, y: MapShape) -> Form | None:
    if node.short_cuts == "none":
        return None
    use: WeightUse = "live" if node.filters.is_live else "fixed"
    return best_form(node.filters.group_inputs, node.groups, node.window, usual_shape(y), use)


def count_positions(form: Form) -> int:
    return prod(line.side for line in form)


def telling_positions(form: Form) -> list[int]:
    """A few positions that every input of a patch reaches, which the alarm watches.

    Each end of a line reaches one position of its own, and the inputs between them share the others.
    """
    down, across = ({0, min(1, line.side - 1), line.side - 1} for line in form)
    second_inner = tuple(min(2, line.side - 1) for line in form)  # in case the filters cancel at the first
    return sorted(i * form[1].side + j for i, j in {*product(down, across), second_inner})


def transform(
    f: Emitter,
    form: Form,
    apply: Callable[[AxisTransform, Emitter, list[Vector]], list[Vector]],
    addresses: Iterator[Pointer],
    size: Sequence[int],
) -> Iterator[tuple[int, Vector]]:
    """Transform the rows of a patch and then its columns. Yields each result, by index, once it is ready."""
    down, across = form
    rows = [apply(across, f, [f.load(x) for x in islice(addresses, size[1])]) for _ in range(size[0])]
    for j, column in enumerate(zip(*rows, strict=True)):
        for i, y in enumerate(apply(down, f, list(column))):
            yield i * len(rows[0]) + j, y


def transform_patches(
    f: Emitter,
    form: Form,
    of_inputs: bool,
    *,
    count: Int,
    channels: Int,
    source: Pointer,
    patches: Pointer,
    zeros: Pointer,
    result: Pointer,
    position_stride: Int,
) -> None:
    """Of inputs, or else of the outputs' gradients. The result is [positions, patches, channels]."""
    apply = AxisTransform.from_inputs if of_inputs else AxisTransform.from_outputs
    size = [line.side if of_inputs else line.step for line in form]
    with f.loop(count) as patch:
        pixels = tap_addresses(f, source, patches + patch * prod(size), prod(size), zeros)
        with f.loop(channels, f.lanes) as channel:
            first = result + patch * channels + channel
            for i, y in transform(f, form, apply, (pixel + channel for pixel in pixels), size):
                f.store(first + position_stride * i, y)


def multiply(
    f: Emitter,
    tile: RegisterTile,
    fetching: Fetching,
    *,
    count: Int,
    positions: Int,
    source: Pointer,
    row_stride: Int,
    position_stride: Int,
    depth: Int,
    weights: Pointer,
    result: Pointer,
    upcoming_step: Int,
) -> None:
    """The result is [patches, positions, a panel's channels]."""
    width = tile.vectors * f.lanes
    matrix_stride = depth * width + LINE_WORDS
    with f.loop(positions) as position:
        matrix, inputs = weights + position * matrix_stride, source + position * position_stride
        prefetcher = WeightPrefetch(matrix, matrix_stride, upcoming_step, fetching)
        for rows in tiles(f, tile, count):
            sums = [[Local(f.constant(0)) for _ in range(tile.vectors)] for _ in rows]
            accumulate(f, sums, [inputs + row * row_stride for row in rows], matrix, depth, prefetcher)
            for row, row_sums in zip(rows, sums, strict=True):
                products = result + (row * positions + position) * width
                for j, total in enumerate(row_sums):
                    f.store(products + j * f.lanes, total.value)


def transform_output(
    f: Emitter,
    form: Form,
    width: int,
    epilogue: Epilogue,
    watched: bool,
    *,
    count: Int,
    source: Pointer,
    biases: Pointer,
    constants: Pointer,
    result: Pointer,
    result_patches: Pointer,
    residual: Pointer,
    residual_patches: Pointer,
    spare: Pointer,
    alarm: Pointer,
) -> None:
    """The pixels of a patch that overhang the map go to `spare`."""
    positions, area = count_positions(form), prod(line.step for line in form)

    def outputs(products: Pointer, channel: Int) -> Iterator[tuple[int, Vector]]:
        bias, sides = f.load(biases + channel), [line.side for line in form]
        addresses = (products + channel + width * i for i in range(positions))
        return (
            (i, total + bias) for i, total in transform(f, form, AxisTransform.to_outputs, addresses, sides)
        )

    with f.loop(count) as patch:
        pixels = tap_addresses(f, result, result_patches + patch * area, area, spare)
        addends = tap_addresses(f, residual, residual_patches + patch * area, area, spare)
        products = source + patch * width * positions
        cancellation = Cancellation(f)  # unless it is checked, LLVM drops its work
        with f.loop(width, f.lanes) as channel:
            own, least = constants + channel * CONSTANTS, f.constant(inf)
            for i in telling_positions(form):
                cancellation.add_term(f.load(products + channel + width * i))
            for i, y in outputs(products, channel):
                least = f.minimum(least, y * y)
                f.store(pixels[i] + channel, epilogue.apply(f, y, own, addends[i] + channel))
            cancellation.add_least(least)
        if watched:
            with f.when(cancellation.is_possible()):
                squares = [Local(f.constant(0)) for _ in range(area)]
                with f.loop(width, f.lanes) as channel:
                    for i, y in outputs(products, channel):
                        squares[i].value = f.fma(y, y, squares[i].value)
                cancellation.check([square.value for square in squares], result_patches + patch * area, alarm)


def transform_weights(f: Emitter, form: Form, *, words: Int, source: Pointer, result: Pointer) -> None:
    """From a matrix for each tap to one for each position. Spare lines spread those over the cache."""
    size = [line.kernel for line in form]
    with f.loop(words, f.lanes) as word:
        taps = (source + word + words * tap for tap in range(prod(size)))
        for i, y in transform(f, form, AxisTransform.from_weights, taps, size):
            f.store(result + word + (words + LINE_WORDS) * i, y)


def packed_for(plan: Stages, node: Conv, form: Form) -> tuple[list[Panels], set[range]]:
    """The transformed weights' panels, and the outputs of those panels that watch for outliers."""
    positions, taps = count_positions(form), prod(node.window.kernel)
    layout = panels_of(plan.target, node, lambda matrix: positions * (matrix + LINE_WORDS))
    largest = taps * max(len(run.inputs) * run.width for run in layout)

    def calls(packer: Packer, between: Address, run: Panels) -> list[Call]:
        kernel, words = plan.library.get(transform_weights, form), len(run.inputs) * run.width
        return [
            call
            for panel in run.each()
            for call in (
                *packer.calls(replace(panel, weights=between)),
                kernel(words=words, source=between, result=panel.weights),
            )
        ]

    def pack_once() -> tuple[list[Panels], set[range]]:
        between = np.empty(largest, np.float32)
        placed, array = packed_now(plan, layout, partial(calls, Packer(plan, node), Address.of(between)))
        strengths: dict[range, dict[range, Floats]] = {}
        for panel in (panel for run in placed for panel in run.each()):
            matrices = array[(panel.weights.byte - array.ctypes.data) // WORD :][: panel.words].reshape(
                positions, -1
            )
            some = matrices[telling_positions(form), :-LINE_WORDS].reshape(-1, len(panel.inputs), panel.width)
            strength = np.einsum("pio,pio->i", some, some) / len(panel.outputs)
            strengths.setdefault(panel.inputs, {})[panel.outputs] = strength
        return placed, {outputs for group in strengths.values() for outputs in witnesses(group)}

    if not node.filters.is_live:
        return plan.weights.get(node, form, pack_once)
    placed = packed_in_each_run(plan, layout, partial(calls, Packer(plan, node), plan.scratch(largest)))
    return placed, set(able_to_witness([panel.outputs for run in placed for panel in run.each()]))


class Patches:
    """Makes the calls of one convolution."""

    def __init__(self, plan: Stages, node: Conv) -> None:
        self.plan, self.x, self.y = plan, plan.memory[node.inputs[0]], plan.memory[node.output]
        form, window = form_of(node, self.y.shape), node.window
        assert form
        self.form, self.positions, self.area = form, count_positions(form), prod(line.step for line in form)
        self.count = count_patches(form, self.y.shape, window)
        self.channels = plan.target.padded(self.x.shape.channels)
        self.epilogue = Epilogue.of(node)
        self.residual = plan.memory[node.inputs[1]] if self.epilogue.residual else self.y
        layout, witnessing = packed_for(plan, node, form)
        self.panels = [panel for run in layout for panel in run.each()]
        self.fetching: Fetching = "in order"
        self.watched = witnessing if node.short_cuts == "watched" else set()
        self.biases, self.constants = bias_of(plan, node), constants_of(plan, node)
        self.source_patches = plan.patches(self.x, *input_patches(form, self.y.shape, window))
        outputs = output_patches(form, self.y.shape, window)
        self.result_patches, self.residual_patches = (
            plan.patches(x, *outputs) for x in (self.y, self.residual)
        )

    @property
    def block_size(self) -> int:
        return SMALL_BLOCK if self.channels <= 128 else LARGE_BLOCK

    def all_the_way(self, block: range) -> Task:
        """From a few patches to their outputs, so that their transforms never leave the cache."""
        stride, start = self.position_stride(self.block_size), self.product_words(self.block_size)
        inputs = self.plan.scratch(start + self.positions * stride) + start
        finishing = (call for panel in self.panels for call in self.finish(panel, block, inputs, stride))
        return [self.transform(block, inputs, stride), *finishing]

    def position_stride(self, patches: int) -> int:
        """The extra line spreads the positions over the cache's sets."""
        return patches * self.channels + LINE_WORDS

    def product_words(self, patches: int) -> int:
        """The size of a panel's products for so many patches, with a spare pixel before them."""
        return (1 + patches * self.positions) * self.plan.target.panel_vectors * self.plan.target.lanes

    def transform(self, block: range, inputs: Address, position_stride: int) -> Call:
        return self.plan.library.get(transform_patches, self.form, True)(
            count=length(block),
            channels=self.channels,
            source=self.x.origin,
            patches=self.source_patches + block.start * self.positions,
            zeros=self.plan.filled(0.0, self.channels),
            result=inputs,
            position_stride=position_stride,
        )

    def finish(self, panel: Panels, block: range, inputs: Address, position_stride: int) -> list[Call]:
        """From a block's transformed inputs to one panel of its outputs. The products start the scratch."""
        library, target, spare = self.plan.library, self.plan.target, self.plan.scratch(0)
        products, first_tap = spare + self.product_words(0), block.start * self.area
        tile = RegisterTile.of(target, length(block), panel.width)
        return [
            library.get(multiply, tile, self.fetching)(
                count=length(block),
                positions=self.positions,
                source=inputs + panel.inputs.start,
                row_stride=self.channels,
                position_stride=position_stride,
                depth=len(panel.inputs),
                weights=panel.weights,
                result=products,
                upcoming_step=WeightPrefetch.pace(panel.width, tile.count(length(block)), self.fetching),
            ),
            library.get(
                transform_output, self.form, panel.width, self.epilogue, panel.outputs in self.watched
            )(
                count=length(block),
                source=products,
                biases=self.biases + panel.outputs.start,
                constants=self.constants + panel.outputs.start * CONSTANTS,
                result=self.y.origin + panel.outputs.start,
                result_patches=self.result_patches + first_tap,
                residual=self.residual.origin + panel.outputs.start,
                residual_patches=self.residual_patches + first_tap,
                spare=spare,
                alarm=self.plan.alarm_address,
            ),
        ]


def plan_winograd(plan: Stages, node: Conv) -> None:
    patches = Patches(plan, node)
    if (
        example(patches.count) <= FEW_PATCHES
        and min(patches.y.shape.channels, node.filters.group_inputs) >= MANY_CHANNELS
    ):
        plan_by_panel(plan, patches)
    else:
        plan_by_block(plan, patches)


def plan_by_panel(plan: Stages, patches: Patches) -> None:
    """Transform all the input first, so that each panel is read once, by one thread."""
    patches.fetching = fetching_for(plan, patches.count, size_of(patches.panels))
    stride = patches.position_stride(patches.count)
    shared = plan.temporary(patches.positions * stride)
    plan.stage(
        [patches.transform(block, shared + block.start * patches.channels, stride)]
        for block in plan.blocks(patches.count, least=8)
    )
    pieces = divide_panels(plan, patches.panels, patches.count)
    plan.scratch(patches.product_words(largest({length(block) for _, block in pieces})))
    plan.stage(
        patches.finish(panel, block, shared + block.start * patches.channels, stride)
        for panel, block in pieces
    )


def plan_by_block(plan: Stages, patches: Patches) -> None:
    size = patches.block_size
    plan.stage(map(patches.all_the_way, plan.blocks(patches.count, least=size, most=size)))


def winograd_work(plan: Stages, node: Conv) -> Callable[[range], Task]:
    """For pixels that are whole rows of patches, without a dilation."""
    patches = Patches(plan, node)
    (_, _, height, width), (down, across) = patches.y.shape, patches.form

    def first_patch(pixel: int) -> int:
        image, row = divmod(pixel // width, height)
        return (image * down.lines(height, 1) + down.lines(row, 1)) * across.lines(width, 1)

    def calls(pixels: range) -> Task:
        own = range(first_patch(pixels.start), first_patch(pixels.stop))
        blocks = (own[part.start : part.stop] for part in split(len(own), -(-len(own) // patches.block_size)))
        return [call for block in blocks for call in patches.all_the_way(block)]

    return calls
