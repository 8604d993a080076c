"""Kernels that find an index, or move values to or from the places that indices name.

Indices are data, so these kernels check them. A wrong one is skipped and raises the alarm, which leaves the
run to ONNX Runtime in the end, and so gives that engine's result or its error.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from ....core.sizes import example, length, smaller
from ..codegen.emitter import Bool, Emitter, Float, Int, Local, Pointer, Vector
from ..lower.nodes import ChannelArgMax, Gather, Scatter
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from .normalize import plan_pixels, reader
from .totals import across_lanes


def index_below(f: Emitter, x: Float, limit: Int) -> Int:
    """x truncated, or -1 if that is not from 0 to below the limit."""
    above = x.apply("fcmp ogt", f.integer(-1).as_float(), Bool)
    below = x.apply("fcmp olt", limit.as_float(), Bool)
    return f.select(above.apply("and", below, Bool), f.emit(Int, f"fptosi {x} to i64"), f.integer(-1))


@contextmanager
def checked_index(f: Emitter, address: Pointer, limit: Int, alarm: Pointer) -> Iterator[Int]:
    """The block runs only for an index below the limit."""
    index = index_below(f, f.load(address, Float), limit)
    with f.when(index < 0):
        f.store(alarm, f.integer(1))
    with f.when(index >= 0):
        yield index


def gather(
    f: Emitter,
    *,
    count: Int,
    channels: Int,
    limit: Int,
    indices: Pointer,
    source: Pointer,
    source_step: Int,
    result: Pointer,
    result_step: Int,
    alarm: Pointer,
) -> None:
    with f.loop(count) as row, checked_index(f, indices + row, limit, alarm) as index:
        x, y = source + index * source_step, result + row * result_step
        with f.loop(channels, f.lanes) as channel:
            f.store(y + channel, f.load(x + channel))


def plan_gather(plan: Stages, node: Gather) -> None:
    x, indices, y = (plan.memory[name] for name in (*node.inputs, node.output))
    plan.stage(
        [
            plan.library.get(gather)(
                count=length(rows),
                channels=y.shape.channels,
                limit=x.shape.batch,
                indices=indices.origin + rows.start,
                source=x.origin,
                source_step=x.strides.image,
                result=y.origin + rows.start * y.strides.image,
                result_step=y.strides.image,
                alarm=plan.alarm_address,
            )
        ]
        for rows in plan.blocks(y.shape.batch, MIN_ITEM_WORDS // example(y.shape.channels), alone=True)
    )


def scatter(
    f: Emitter,
    *,
    batch: Int,
    count: Int,
    limit: Int,
    channels: Int,
    source: Pointer,
    source_rows: Pointer,
    indices: Pointer,
    index_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
    alarm: Pointer,
) -> None:
    """Each image has `count` pixels in the source, and `limit` in the result."""
    with f.loop(batch) as image:
        targets = result_rows + image * limit
        with f.loop(limit) as target:
            pixel = result + f.entry(targets + target)
            with f.loop(channels, f.lanes) as channel:
                f.store(pixel + channel, f.constant(0))
        with f.loop(count) as place:
            row = image * count + place
            x, own = source + f.entry(source_rows + row), indices + f.entry(index_rows + row)
            with f.loop(channels) as channel, checked_index(f, own + channel, limit, alarm) as index:
                f.store(result + f.entry(targets + index) + channel, f.load(x + channel, Float))


def plan_scatter(plan: Stages, node: Scatter) -> None:
    """A value may go anywhere in its plane and the last one wins, so threads divide only the channels."""
    x, indices, y = (plan.memory[name] for name in (*node.inputs, node.output))
    lanes, vectors = plan.target.lanes, plan.target.vectors(y.shape.channels)
    plan.stage(
        [
            plan.library.get(scatter)(
                batch=y.shape.batch,
                count=x.shape.height * x.shape.width,
                limit=y.shape.height * y.shape.width,
                channels=smaller(block.stop * lanes, y.shape.channels) - block.start * lanes,
                source=x.origin + block.start * lanes,
                source_rows=plan.pixels(x),
                indices=indices.origin + block.start * lanes,
                index_rows=plan.pixels(indices),
                result=y.origin + block.start * lanes,
                result_rows=plan.pixels(y),
                alarm=plan.alarm_address,
            )
        ]
        for block in plan.blocks(vectors, least=example(vectors))  # one each, since each is a pass over y
    )


def arg_max(
    f: Emitter,
    *,
    channels: Int,
    count: Int,
    source: Pointer,
    source_rows: Pointer,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    """A channel's *rank* is its number if it holds the maximum, and `channels` more if it holds a NaN."""
    lanes = Vector(f, f"<{', '.join(f'float {lane}.0' for lane in range(f.lanes))}>")
    total = f.splat(channels.as_float())
    with f.loop(count) as row:
        read = reader(f, source + f.entry(source_rows + row), channels, -inf)
        peaks, ranks = Local(f.constant(-inf)), Local(f.constant(0))
        with f.loop(channels, f.lanes) as channel:
            peaks.value = f.maximum(peaks.value, read(channel))
        peak = across_lanes(f, f.maximum, peaks.value)
        with f.loop(channels, f.lanes) as channel:
            x, numbers = read(channel), lanes + f.splat(channel.as_float())
            rank = f.select(x.equals(peak), f.minimum(numbers, total - 1.0), f.constant(0))
            ranks.value = f.maximum(ranks.value, f.select(x.equals(x), rank, numbers + total))
        best = across_lanes(f, f.maximum, ranks.value)
        f.store(result + f.entry(result_rows + row), f.select(best < total, best, best - total))


def plan_arg_max(plan: Stages, node: ChannelArgMax) -> None:
    plan_pixels(plan, node, plan.library.get(arg_max), channels=plan.memory[node.inputs[0]].shape.channels)
