"""LRN, softmax and sums: what is computed across each pixel's channels."""

from collections.abc import Callable, Iterator
from functools import reduce
from math import inf
from operator import add

from ....core.sizes import example, length, settled
from ...sums import LONG_SUM
from ..codegen.emitter import Emitter, Int, Local, Pointer, Vector
from ..codegen.library import Kernel
from ..lower.nodes import ChannelSoftmax, Lrn, MapNode, NeighbourMean, Sum
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from ..threads import Task
from .functions import exp, log, power
from .totals import Total, across_lanes

NARROW = 4  # channels, which every target's pixels have room for


def reader(f: Emitter, pixel: Pointer, channels: Int, neutral: float) -> Callable[[Int], Vector]:
    """Reads a pixel's vectors, with `neutral` in the lanes beyond its channels."""
    last = channels - 1 & -f.lanes
    tail = f.select(f.first_lanes(channels - last), f.load(pixel + last), f.constant(neutral))
    return lambda channel: f.select(channel < last, f.load(pixel + channel), tail)


def whole_pixel(f: Emitter, pixel: Pointer, channels: int) -> list[Vector]:
    """With zeros in the lanes beyond its channels."""
    *xs, last = (f.load(pixel + channel) for channel in range(0, channels, f.lanes))
    used = (channels - 1) % f.lanes + 1
    return [*xs, f.shuffle(last, f.constant(0), [i if i < used else f.lanes for i in range(f.lanes)])]


def neighbour_sums(f: Emitter, xs: list[Vector], span: int) -> Iterator[Vector]:
    vectors, zero = dict(enumerate(xs)), f.constant(0)
    for i in range(len(xs)):
        starts = (divmod(i * f.lanes + j - span // 2, f.lanes) for j in range(span))
        pairs = ((vectors.get(j, zero), vectors.get(j + 1, zero), lane) for j, lane in starts)
        yield reduce(add, (f.shuffle(a, b, range(lane, lane + f.lanes)) for a, b, lane in pairs))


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
        xs = whole_pixel(f, pixel, channels)
        for i, total in enumerate(neighbour_sums(f, [x * x for x in xs], span)):
            f.store(out + i * f.lanes, xs[i] * power(f, f.fma(total, alpha / span, k), -beta))


def neighbour_mean(
    f: Emitter,
    channels: int,
    span: int,
    *,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    with f.loop(count) as row:
        pixel, out = source + f.entry(source_rows + row), result + f.entry(result_rows + row)
        for i, total in enumerate(neighbour_sums(f, whole_pixel(f, pixel, channels), span)):
            f.store(out + i * f.lanes, total * (1 / span))


def softmax(
    f: Emitter,
    logarithm: bool,
    long: bool,
    *,
    channels: Int,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    with f.loop(count) as row:
        pixel, out = source + f.entry(source_rows + row), result + f.entry(result_rows + row)
        read = reader(f, pixel, channels, -inf)
        peaks, sums = Local(f.constant(-inf)), Total(f.constant(0), long)
        with f.loop(channels, f.lanes) as channel:
            peaks.value = f.maximum(peaks.value, read(channel))
        peak = across_lanes(f, f.maximum, peaks.value)
        with f.loop(channels, f.lanes) as channel:
            y = exp(f, lowered := read(channel) - peak)
            f.store(out + channel, lowered if logarithm else y)
            sums.add(y)
        total = across_lanes(f, add, sums.value)
        total = log(f, total) if logarithm else total
        with f.loop(channels, f.lanes) as channel:
            y = f.load(out + channel)
            f.store(out + channel, y - total if logarithm else y / total)


def narrow_softmax(
    f: Emitter,
    logarithm: bool,
    channels: int,
    *,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    """For a few channels, such as a detector's two. Each lane takes a pixel, and spare lanes the last one."""
    with f.loop(count, f.lanes) as first:
        rows = [(first + lane).at_most(count - 1) for lane in range(f.lanes)]
        pixels = [f.load_floats(source + f.entry(source_rows + row), NARROW) for row in rows]
        whole = f.joined(pixels)
        xs = [f.shuffle(whole, whole, range(i, NARROW * f.lanes, NARROW)) for i in range(channels)]
        peak = reduce(f.maximum, xs, f.constant(-inf))
        lowered = [x - peak for x in xs]
        powers = [exp(f, x) for x in lowered]
        total = log(f, reduce(add, powers)) if logarithm else reduce(add, powers)
        whole = f.joined([x - total for x in lowered] if logarithm else [y / total for y in powers])
        for lane, row in enumerate(rows):
            pixel = f.shuffle(whole, whole, range(lane, channels * f.lanes, f.lanes))
            f.store(result + f.entry(result_rows + row), pixel)


def channel_sum(
    f: Emitter,
    long: bool,
    *,
    channels: Int,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    with f.loop(count) as row:
        read, sums = reader(f, source + f.entry(source_rows + row), channels, 0), Total(f.constant(0), long)
        with f.loop(channels, f.lanes) as channel:
            sums.add(read(channel))
        f.store(result + f.entry(result_rows + row), across_lanes(f, add, sums.value))


def lrn_kernel(plan: Stages, node: Lrn) -> Kernel:
    channels = plan.memory[node.output].shape.channels
    return plan.library.get(lrn, settled(channels), node.span, node.alpha, node.beta, node.k)


def lrn_work(plan: Stages, node: Lrn) -> Callable[[range], Task]:
    return pixel_work(plan, node, lrn_kernel(plan, node))


def plan_lrn(plan: Stages, node: Lrn) -> None:
    plan_pixels(plan, node, lrn_kernel(plan, node))


def plan_neighbour_mean(plan: Stages, node: NeighbourMean) -> None:
    plan_pixels(
        plan,
        node,
        plan.library.get(neighbour_mean, settled(plan.memory[node.output].shape.channels), node.span),
    )


def plan_sum(plan: Stages, node: Sum) -> None:
    channels = plan.memory[node.inputs[0]].shape.channels
    plan_pixels(plan, node, plan.library.get(channel_sum, is_long(plan, channels)), channels=channels)


def plan_softmax(plan: Stages, node: ChannelSoftmax) -> None:
    channels = plan.memory[node.output].shape.channels
    if channels <= NARROW:
        return plan_pixels(plan, node, plan.library.get(narrow_softmax, node.logarithm, settled(channels)))
    plan_pixels(
        plan, node, plan.library.get(softmax, node.logarithm, is_long(plan, channels)), channels=channels
    )


def is_long(plan: Stages, channels: int) -> bool:
    return plan.target.vectors(channels) > LONG_SUM


def pixel_work(plan: Stages, node: MapNode, kernel: Kernel, **arguments: int) -> Callable[[range], Task]:
    x, y = plan.memory[node.inputs[0]], plan.memory[node.output]
    source_rows, result_rows = plan.pixels(x), plan.pixels(y)

    def calls(rows: range) -> Task:
        call = kernel(
            count=length(rows),
            source=x.origin,
            source_rows=source_rows + rows.start,
            result=y.origin,
            result_rows=result_rows + rows.start,
            **arguments,
        )
        return [call]

    return calls


def plan_pixels(plan: Stages, node: MapNode, kernel: Kernel, **arguments: int) -> None:
    x = plan.memory[node.inputs[0]].shape
    blocks = plan.blocks(x.pixels, least=MIN_ITEM_WORDS // example(x.channels))
    plan.stage(map(pixel_work(plan, node, kernel, **arguments), blocks))
