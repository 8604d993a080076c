"""Depthwise convolution, a *strip* of adjacent outputs at a time, which share their inputs and weights."""

from dataclasses import replace
from math import prod
from typing import NamedTuple

from ...sums import LONG_SUM
from ..codegen.compiler import Call
from ..codegen.emitter import Emitter, Int, Local, Pointer, Vector
from ..codegen.target import Target
from ..lower.nodes import Conv, Pair, sliding
from ..schedule.arena import Address, Arena
from ..schedule.memory import Tensor
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from .epilogue import CONSTANTS, Epilogue, by_vector, pack_constants, scaled_weights
from .totals import Total
from .window import tap_address, tap_addresses

MAX_STRIP = 8  # its sums fit the registers, beside a row of weights
MAX_UNROLLED_PIXELS = 64  # that a strip reads


class Strip(NamedTuple):
    length: int
    kernel: Pair
    stride: int

    @property
    def reach(self) -> Pair:
        """The rows and columns that it reads."""
        return self.kernel[0], (self.length - 1) * self.stride + self.kernel[1]

    @classmethod
    def of(cls, node: Conv, width: int) -> "Strip":
        """The longest that is allowed, shortened so that the last one of a row hangs over by little."""
        kernel, stride = node.window.kernel, node.window.stride[1]
        longest = min(MAX_STRIP, (MAX_UNROLLED_PIXELS // kernel[0] - kernel[1]) // stride + 1)
        if longest < 1 or node.window.dilation[1] > 1:
            return cls(1, kernel, stride)
        return cls(-(-width // -(-width // longest)), kernel, stride)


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
            for i, total in enumerate(sums):
                if 0 <= (tap := column - i * strip.stride) < width:
                    total.value = f.fma(x, taps[tap], total.value)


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
            bias = f.load(own_constants)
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


def pack_depthwise(target: Target, arena: Arena, node: Conv) -> Address:
    """[vectors, taps, lanes]."""
    return arena.keep(by_vector(scaled_weights(node, range(node.groups))[:, 0], target))


class Strips:
    """One convolution, ready to be cut into calls. Their result is laid out like `y`."""

    def __init__(self, plan: Stages, node: Conv, y: Tensor) -> None:
        self.plan, self.x, self.width = plan, plan.memory[node.inputs[0]], y.shape.width
        self.strip = strip = Strip.of(node, y.shape.width)
        self.per_row = -(-y.shape.width // strip.length)
        grid = y.shape.height, self.per_row
        self.count = y.shape.batch * prod(grid)
        self.epilogue = Epilogue.of(node)
        self.residual = plan.memory[node.inputs[1]] if self.epilogue.residual else y
        self.weights = plan.weights.get(pack_depthwise, node)
        self.constants = pack_constants(plan.target, plan.arena, node)
        stride = node.window.stride[0], strip.length * strip.stride
        self.windows = plan.windows(self.x, replace(node.window, kernel=strip.reach, stride=stride), grid)
        writes = sliding((1, strip.length), (1, strip.length))
        self.result_strips = plan.windows(y, writes, grid)
        self.residual_strips = plan.windows(self.residual, writes, grid)

    def pixels(self, block: range) -> range:
        ends = (divmod(end, self.per_row) for end in (block.start, block.stop))
        return range(*(row * self.width + index * self.strip.length for row, index in ends))

    def call(self, result: Address, block: range) -> Call:
        """It needs one pixel at the start of the scratch."""
        channels, first = self.x.shape.channels, block.start * self.strip.length
        return self.plan.library.get(depthwise, self.strip, self.epilogue)(
            count=len(block),
            channels=channels,
            source=self.x.origin,
            windows=self.windows + block.start * prod(self.strip.reach),
            zeros=self.plan.filled(0.0, channels),
            weights=self.weights,
            constants=self.constants,
            result=result,
            result_strips=self.result_strips + first,
            residual=self.residual.origin,
            residual_strips=self.residual_strips + first,
            spare=self.plan.scratch(self.plan.target.padded(channels)),
        )


def plan_depthwise(plan: Stages, node: Conv) -> None:
    y = plan.memory[node.output]
    strips = Strips(plan, node, y)
    blocks = plan.blocks(strips.count, least=MIN_ITEM_WORDS // (strips.strip.length * y.shape.channels))
    plan.stage([strips.call(y.origin, block)] for block in blocks)
