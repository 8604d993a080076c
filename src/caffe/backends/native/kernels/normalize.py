"""LRN, softmax and sums: what is computed across each pixel's channels."""

from collections.abc import Callable
from functools import reduce
from math import inf
from operator import add

from ...sums import LONG_SUM
from ..codegen.compiler import Definition
from ..codegen.emitter import Emitter, Int, Local, Pointer, Vector
from ..lower.nodes import ChannelSoftmax, Lrn, MapNode, Sum
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from .functions import exp, power
from .totals import Total, across_lanes


def without_filling(f: Emitter, last: Vector, channels: int, neutral: float) -> Vector:
    """A pixel's last vector, with `neutral` in the lanes beyond its channels."""
    used = (channels - 1) % f.lanes + 1
    return f.shuffle(last, f.constant(neutral), [i if i < used else f.lanes for i in range(f.lanes)])


def total_for(f: Emitter, channels: int) -> Total:
    return Total(f.constant(0), long=f.target.vectors(channels) > LONG_SUM)


def reader(f: Emitter, pixel: Pointer, channels: int, neutral: float) -> Callable[[Int], Vector]:
    """Reads a pixel's vectors, with `neutral` in the lanes beyond its channels."""
    last = f.target.padded(channels) - f.lanes
    tail = without_filling(f, f.load(pixel + last), channels, neutral)
    return lambda channel: f.select(channel < last, f.load(pixel + channel), tail) if last else tail


def lrn(
    f: Emitter,
    channels: int,
    span: int,
    alpha: float,
    beta: float,
    k: float,
    *,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    with f.loop(count) as row:
        pixel, out = source + f.entry(source_rows + row), result + f.entry(result_rows + row)
        xs = [f.load(pixel + channel) for channel in range(0, channels, f.lanes)]
        xs[-1] = without_filling(f, xs[-1], channels, 0)
        zero = f.constant(0)
        squares = {i: x * x for i, x in enumerate(xs)}
        for i, x in enumerate(xs):
            starts = (divmod(i * f.lanes + j - span // 2, f.lanes) for j in range(span))
            terms = (
                f.shuffle(squares.get(j, zero), squares.get(j + 1, zero), range(lane, lane + f.lanes))
                for j, lane in starts
            )
            f.store(out + i * f.lanes, x * power(f, f.fma(reduce(add, terms), alpha / span, k), -beta))


def softmax(
    f: Emitter,
    channels: int,
    *,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    with f.loop(count) as row:
        pixel, out = source + f.entry(source_rows + row), result + f.entry(result_rows + row)
        read = reader(f, pixel, channels, -inf)
        peaks, sums = Local(f.constant(-inf)), total_for(f, channels)
        with f.loop(channels, f.lanes) as channel:
            peaks.value = f.maximum(peaks.value, read(channel))
        peak = across_lanes(f, f.maximum, peaks.value)
        with f.loop(channels, f.lanes) as channel:
            y = exp(f, read(channel) - peak)
            f.store(out + channel, y)
            sums.add(y)
        total = across_lanes(f, add, sums.value)
        with f.loop(channels, f.lanes) as channel:
            f.store(out + channel, f.load(out + channel) / total)


def channel_sum(
    f: Emitter,
    channels: int,
    *,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    with f.loop(count) as row:
        read, sums = reader(f, source + f.entry(source_rows + row), channels, 0), total_for(f, channels)
        with f.loop(channels, f.lanes) as channel:
            sums.add(read(channel))
        f.store(result + f.entry(result_rows + row), across_lanes(f, add, sums.value))


def plan_lrn(plan: Stages, node: Lrn) -> None:
    plan_pixels(plan, node, lrn, node.span, node.alpha, node.beta, node.k)


def plan_sum(plan: Stages, node: Sum) -> None:
    plan_pixels(plan, node, channel_sum)


def plan_softmax(plan: Stages, node: ChannelSoftmax) -> None:
    plan_pixels(plan, node, softmax)


def plan_pixels(plan: Stages, node: MapNode, definition: Definition, *settings: float) -> None:
    x, y = plan.memory[node.inputs[0]], plan.memory[node.output]
    kernel = plan.library.get(definition, x.shape.channels, *settings)
    plan.stage(
        [
            kernel(
                count=len(rows),
                source=x.origin,
                source_rows=plan.pixels(x) + rows.start,
                result=y.origin,
                result_rows=plan.pixels(y) + rows.start,
            )
        ]
        for rows in plan.blocks(y.shape.pixels, least=MIN_ITEM_WORDS // x.shape.channels)
    )
