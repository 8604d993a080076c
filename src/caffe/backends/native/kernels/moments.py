"""Each channel's mean and variance, from one pass over memory.

A part of the pixels is read twice while it is in the cache: for its own mean, and for the squares about that.
Summing plain squares instead would lose the variance of a channel whose mean is large.
"""

from ....core.sizes import length
from ..codegen.emitter import Emitter, Int, Local, Pointer
from ..lower.nodes import Moments
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from .totals import Parts, Total, clear_words


def part_moments(
    f: Emitter, *, count: Int, part: Int, channels: Int, source: Pointer, rows: Pointer, result: Pointer
) -> None:
    """The result is [parts, 2, channels]: means, and sums of squares."""
    cursor = Local(result)
    with f.loop(count, part) as first:
        size, means, squares = (count - first).at_most(part), cursor.value, cursor.value + channels
        clear_words(f, means, channels * 2)
        with f.loop(size) as row:
            pixel = source + f.entry(rows + first + row)
            with f.loop(channels, f.lanes) as c:
                f.store(means + c, f.load(means + c) + f.load(pixel + c))
        with f.loop(channels, f.lanes) as c:
            f.store(means + c, f.load(means + c) / f.splat(size.as_float()))
        with f.loop(size) as row:
            pixel = source + f.entry(rows + first + row)
            with f.loop(channels, f.lanes) as c:
                centred = f.load(pixel + c) - f.load(means + c)
                f.store(squares + c, f.fma(centred, centred, f.load(squares + c)))
        cursor.value += channels * 2


def pooled_moments(
    f: Emitter, *, count: Int, part: Int, channels: Int, source: Pointer, means: Pointer, variances: Pointer
) -> None:
    pixels = f.splat(count.as_float())
    with f.loop(channels, f.lanes) as c:
        # Measured from the first part's mean, a constant channel keeps its value exactly.
        origin, shift, cursor = f.load(source + c), Total(f.constant(0), long=True), Local(source + c)
        with f.loop(count, part) as first:
            shift.add((f.load(cursor.value) - origin) * f.splat((count - first).at_most(part).as_float()))
            cursor.value += channels * 2
        mean, squares, cursor = (
            origin + shift.value / pixels,
            Total(f.constant(0), long=True),
            Local(source + c),
        )
        with f.loop(count, part) as first:
            gap, size = f.load(cursor.value) - mean, f.splat((count - first).at_most(part).as_float())
            squares.add(f.fma(gap * gap, size, f.load(cursor.value + channels)))
            cursor.value += channels * 2
        f.store(means + c, mean)
        f.store(variances + c, squares.value / pixels)


def plan_moments(plan: Stages, node: Moments) -> None:
    x, y = plan.memory[node.inputs[0]], plan.memory[node.output]
    channels = plan.target.padded(x.shape.channels)
    parts = Parts(plan, x.shape.pixels, Parts.pixels_in_each(x.shape), 2 * channels)
    sizes = {"part": parts.each, "channels": channels}
    plan.stage(
        [
            plan.library.get(part_moments)(
                count=length(rows), source=x.origin, rows=plan.pixels(x) + rows.start, result=sums, **sizes
            )
        ]
        for rows, sums in parts.blocks(least=MIN_ITEM_WORDS // channels)
    )
    results = {"means": y.origin, "variances": y.origin + y.strides.image}
    plan.stage(
        [[plan.library.get(pooled_moments)(count=x.shape.pixels, source=parts.sums, **sizes, **results)]]
    )
