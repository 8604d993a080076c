"""Depthwise convolution, a *strip* of adjacent outputs at a time, which share their inputs and weights."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import prod
from typing import NamedTuple

from ....core.sizes import example, is_open, length, span
from ....ir.windows import Window
from ...sums import LONG_SUM
from ..codegen.emitter import Emitter, Int, Local, Pointer, Vector
from ..codegen.library import Call
from ..lower.nodes import Conv, MapCorrelation, Pair, sliding
from ..schedule.arena import Address
from ..schedule.memory import Tensor
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from ..threads import Task
from .epilogue import CONSTANTS, Epilogue, bias_of, constants_of
from .packing import Panels, packed
from .totals import MAX_PART, Parts, Total, clear_words
from .window import tap_address, tap_addresses

MAX_STRIP = 8  # its sums fit the registers, beside a row of weights
MAX_UNROLLED_PIXELS = 64  # that a strip reads
MIN_PARTS = 16  # of a weight gradient, for the threads to share


class Strip(NamedTuple):
    length: int
    kernel: Pair
    stride: int

    @property
    def reach(self) -> Pair:
        """The rows and columns that it reads."""
        return self.kernel[0], (self.length - 1) * self.stride + self.kernel[1]

    @classmethod
    def of(cls, window: Window, width: int) -> "Strip":
        """The longest strip that is allowed, shortened so that the last one of a row overhangs by little."""
        kernel, stride = window.kernel, window.stride[1]
        longest = min(MAX_STRIP, (MAX_UNROLLED_PIXELS // kernel[0] - kernel[1]) // stride + 1)
        if longest < 1 or window.dilation[1] > 1:
            return cls(1, kernel, stride)
        if is_open(width) and example(width) > 2 * longest:
            return cls(longest, kernel, stride)
        width = example(width)
        return cls(-(-width // -(-width // longest)), kernel, stride)

    def grid(self, y: Tensor) -> Pair:
        return y.shape.height, -(-y.shape.width // self.length)

    def inputs(self, plan: Stages, x: Tensor, window: Window, y: Tensor) -> Address:
        """A table of the pixels that each of y's strips reads."""
        stride = window.stride[0], self.length * self.stride
        return plan.windows(x, replace(window, kernel=self.reach, stride=stride), self.grid(y))

    def outputs(self, plan: Stages, y: Tensor) -> Address:
        """A table of each strip's own pixels."""
        return plan.windows(y, sliding((1, self.length), (1, self.length)), self.grid(y))

    def uses(self, column: int) -> Iterator[tuple[int, int]]:
        """The outputs that read this column, each with the tap at which it does."""
        taps = (column - output * self.stride for output in range(self.length))
        return ((output, tap) for output, tap in enumerate(taps) if 0 <= tap < self.kernel[1])


def accumulate(
    f: Emitter,
    strip: Strip,
    sums: list[Local[Vector]],
    pixels: list[Pointer],
    channel: Int,
    weights: Pointer,
) -> None:
    (height, width), columns = strip.kernel, strip.reach[1]
    for row in range(height):
        taps = [f.load(weights + (row * width + i) * f.lanes) for i in range(width)]
        for column in range(columns):
            x = f.load(pixels[row * columns + column] + channel)
            for output, tap in strip.uses(column):
                sums[output].value = f.fma(x, taps[tap], sums[output].value)


def depthwise(
    f: Emitter,
    strip: Strip,
    epilogue: Epilogue,
    *,
    count: Int,
    channels: Int,
    source: Pointer,
    windows: Pointer,
    zeros: Pointer,
    weights: Pointer,
    biases: Pointer,
    constants: Pointer,
    result: Pointer,
    result_strips: Pointer,
    residual: Pointer,
    residual_strips: Pointer,
    spare: Pointer,
) -> None:
    """The pixels of a strip that overhang the map go to `spare`."""
    taps, area = prod(strip.kernel), prod(strip.reach)
    with f.loop(count) as index:
        entries = windows + index * area
        pixels = tap_addresses(f, source, entries, area if area <= MAX_UNROLLED_PIXELS else 0, zeros)
        outputs = tap_addresses(f, result, result_strips + index * strip.length, strip.length, spare)
        addends = tap_addresses(f, residual, residual_strips + index * strip.length, strip.length, zeros)
        with f.loop(channels, f.lanes) as channel:
            own_weights, own_constants = weights + channel * taps, constants + channel * CONSTANTS
            bias = f.load(biases + channel)
            sums = [Local(bias) for _ in outputs]
            if pixels:
                accumulate(f, strip, sums, pixels, channel, own_weights)
            else:
                whole = Total(bias, long=taps > LONG_SUM)
                with f.loop(taps) as tap:
                    x = f.load(tap_address(f, source, entries + tap, zeros) + channel)
                    whole.add(x * f.load(own_weights + tap * f.lanes))
                sums[0].value = whole.value
            for total, output, addend in zip(sums, outputs, addends, strict=True):
                f.store(output + channel, epilogue.apply(f, total.value, own_constants, addend + channel))


class Strips:
    """Makes the calls of one convolution, whose result is laid out like `y`."""

    def __init__(self, plan: Stages, node: Conv, y: Tensor) -> None:
        self.plan, self.x, self.width = plan, plan.memory[node.inputs[0]], y.shape.width
        self.strip = strip = Strip.of(node.window, y.shape.width)
        self.per_row, self.count = strip.grid(y)[1], y.shape.batch * prod(strip.grid(y))
        self.epilogue = Epilogue.of(node)
        self.residual = plan.memory[node.inputs[1]] if self.epilogue.residual else y
        lanes = plan.target.lanes
        (panels,) = packed(
            plan, node, [Panels(range(node.groups), range(1), lanes, prod(strip.kernel) * lanes)]
        )
        self.weights, self.biases, self.constants = (
            panels.weights,
            bias_of(plan, node),
            constants_of(plan, node),
        )
        self.windows = strip.inputs(plan, self.x, node.window, y)
        self.result_strips, self.residual_strips = strip.outputs(plan, y), strip.outputs(plan, self.residual)

    def pixels(self, block: range) -> range:
        ends = (divmod(end, self.per_row) for end in (block.start, block.stop))
        return span(*(row * self.width + index * self.strip.length for row, index in ends))

    def call(self, result: Address, block: range) -> Call:
        """It needs one pixel at the start of the scratch."""
        channels, first = self.x.shape.channels, block.start * self.strip.length
        return self.plan.library.get(depthwise, self.strip, self.epilogue)(
            count=length(block),
            channels=channels,
            source=self.x.origin,
            windows=self.windows + block.start * prod(self.strip.reach),
            zeros=self.plan.filled(0.0, channels),
            weights=self.weights,
            biases=self.biases,
            constants=self.constants,
            result=result,
            result_strips=self.result_strips + first,
            residual=self.residual.origin,
            residual_strips=self.residual_strips + first,
            spare=self.plan.scratch(self.plan.target.padded(channels)),
        )


def depthwise_work(plan: Stages, node: Conv) -> Callable[[range], Task]:
    """For pixels that are whole rows."""
    y = plan.memory[node.output]
    strips = Strips(plan, node, y)

    def calls(pixels: range) -> Task:
        first, stop = (end // y.shape.width * strips.per_row for end in (pixels.start, pixels.stop))
        return [strips.call(y.origin, range(first, stop))]

    return calls


def plan_depthwise(plan: Stages, node: Conv) -> None:
    y = plan.memory[node.output]
    strips = Strips(plan, node, y)
    blocks = plan.blocks(strips.count, least=MIN_ITEM_WORDS // (strips.strip.length * y.shape.channels))
    plan.stage([strips.call(y.origin, block)] for block in blocks)


def correlate_depthwise(
    f: Emitter,
    strip: Strip,
    *,
    count: Int,
    part: Int,
    channels: Int,
    source: Pointer,
    windows: Pointer,
    gradient: Pointer,
    gradient_strips: Pointer,
    zeros: Pointer,
    result: Pointer,
) -> None:
    """The result is [parts, taps, channels]: for each `part` of the strips, the sums of x times dy."""
    (height, width), area, sums = strip.kernel, prod(strip.reach), Local(result)
    with f.loop(count, part) as first:
        clear_words(f, sums.value, channels * height * width)
        with f.loop((count - first).at_most(part)) as step:
            entries = windows + (first + step) * area
            pixels = tap_addresses(f, source, entries, area if area <= MAX_UNROLLED_PIXELS else 0, zeros)
            outputs = tap_addresses(
                f, gradient, gradient_strips + (first + step) * strip.length, strip.length, zeros
            )
            with f.loop(channels, f.lanes) as channel:
                dys, own = [f.load(output + channel) for output in outputs], sums.value + channel
                for row in range(height if pixels else 0):
                    places = [own + channels * (row * width + tap) for tap in range(width)]
                    totals = [f.load(place) for place in places]
                    for column in range(strip.reach[1]):
                        x = f.load(pixels[row * strip.reach[1] + column] + channel)
                        for output, tap in strip.uses(column):
                            totals[tap] = f.fma(x, dys[output], totals[tap])
                    for place, total in zip(places, totals, strict=True):
                        f.store(place, total)
                if not pixels:
                    with f.loop(area) as index:
                        x = f.load(tap_address(f, source, entries + index, zeros) + channel)
                        f.store(own + channels * index, f.fma(x, dys[0], f.load(own + channels * index)))
        sums.value += channels * height * width


def plan_depthwise_correlation(plan: Stages, node: MapCorrelation) -> None:
    x, dy, y = (plan.memory[name] for name in (*node.inputs, node.output))
    strip, channels = Strip.of(node.window, dy.shape.width), y.strides.image
    count = dy.shape.batch * prod(strip.grid(dy))
    parts = Parts(plan, count, min(-(-count // MIN_PARTS), MAX_PART), y.shape.batch * channels)
    windows, strips = strip.inputs(plan, x, node.window, dy), strip.outputs(plan, dy)
    plan.stage(
        [
            plan.library.get(correlate_depthwise, strip)(
                count=length(block),
                part=parts.each,
                channels=channels,
                source=x.origin,
                windows=windows + block.start * prod(strip.reach),
                gradient=dy.origin,
                gradient_strips=strips + block.start * strip.length,
                zeros=plan.filled(0.0, channels),
                result=sums,
            )
        ]
        for block, sums in parts.blocks(least=MIN_ITEM_WORDS // (strip.length * channels))
    )
    parts.plan_totals([y.origin])
