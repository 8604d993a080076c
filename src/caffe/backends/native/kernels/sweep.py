"""Expressions of maps, element by element. One pass stores some, and sums others by channel."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ....core.sizes import example, length, span
from ..codegen.emitter import Emitter, Float, Int, Local, Pointer, Pointers, Vector
from ..lower.nodes import ChannelSums, Expression, Formula, Sweep
from ..schedule.arena import Address
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from .functions import FUNCTIONS
from .totals import Parts, clear_words

ARITHMETIC = "add", "sub", "mul", "div"


class Reach(NamedTuple):
    """What a map varies with."""

    by_pixel: bool
    by_channel: bool


def evaluate(f: Emitter, expression: Expression, known: dict[Expression, Vector]) -> Vector | float:
    """`known` has the maps' values, and gains those of the subexpressions."""
    if isinstance(expression, float):
        return expression
    if expression not in known:
        match expression:
            case "where", ("greater", *compared), *choices:
                a, b, yes, no = (f.vector(evaluate(f, x, known)) for x in (*compared, *choices))
                known[expression] = f.select(a > b, yes, no)
            case name, *operands:
                first, *rest = (evaluate(f, x, known) for x in operands)
                known[expression] = FUNCTIONS[name](f, f.vector(first), *rest)
    return known[expression]


def sweep(
    f: Emitter,
    inputs: tuple[Reach, ...],
    stored: tuple[Expression, ...],
    summed: tuple[Expression, ...],
    number_count: int,
    *,
    first_row: Int,
    count: Int,
    part: Int,
    first_channel: Int,
    channels: Int,
    numbers: Pointer,
    sums: Pointer,
    places: Pointers,
) -> None:
    """The maps are "0", "1" and so on: the inputs, then the stored. Each has an origin and a table of pixels.

    The numbers are "n0" and so on. Each `part` of the rows has its own sums, as [parts, summed, channels].
    """
    reaches = [*inputs, *[Reach(True, True)] * len(stored)]
    maps = [(places[2 * i], places[2 * i + 1]) for i in range(len(reaches))]
    steady: dict[Expression, Vector] = {f"n{i}": splat_at(f, numbers + i) for i in range(number_count)}
    steady |= {str(i): splat_at(f, maps[i][0]) for i, reach in enumerate(inputs) if not any(reach)}
    totals = Local(sums)
    with f.loop(count, part) as first:
        if summed:
            clear_words(f, totals.value, channels * len(summed))
        with f.loop((count - first).at_most(part)) as row:
            pixels = [
                origin + f.entry(table + first_row + first + row) if reach.by_pixel else origin
                for (origin, table), reach in zip(maps, reaches, strict=True)
            ]
            of_pixel: dict[Expression, Vector] = {
                str(i): splat_at(f, pixels[i]) for i, x in enumerate(inputs) if x == Reach(True, False)
            }
            with f.loop(channels, f.lanes) as offset:
                channel, known = first_channel + offset, steady | of_pixel
                known |= {str(i): f.load(pixels[i] + channel) for i, x in enumerate(inputs) if x.by_channel}
                for i, expression in enumerate(stored, len(inputs)):
                    known[str(i)] = y = f.vector(evaluate(f, expression, known))
                    f.store(pixels[i] + channel, y)
                for i, expression in enumerate(summed):
                    total = totals.value + channels * i + offset
                    f.store(total, f.load(total) + evaluate(f, expression, known))
        totals.value += channels * len(summed)


def splat_at(f: Emitter, address: Pointer) -> Vector:
    return f.splat(f.load(address, Float))


def for_kernel(expression: Expression, names: Mapping[str, str], numbers: dict[str, str]) -> Expression:
    """Factors and terms become arguments, so that layers and shapes which differ only in them share a kernel.

    `numbers` gains their names, by their exact spelling.
    """
    if not isinstance(expression, tuple):
        return names[expression] if isinstance(expression, str) else expression
    name, *operands = expression
    return name, *(
        numbers.setdefault(x.hex(), f"n{len(numbers)}")
        if isinstance(x, float) and name in ARITHMETIC
        else for_kernel(x, names, numbers)
        for x in operands
    )


def plan_sweep(plan: Stages, node: Sweep) -> None:
    formulas = [part for part in node.parts if isinstance(part, Formula)]
    sums = [part for part in node.parts if isinstance(part, ChannelSums)]
    names = {name: str(i) for i, name in enumerate([*node.inputs, *(part.output for part in formulas)])}
    maps, shape = [plan.memory[name] for name in names], node.shape
    numbers: dict[str, str] = {}
    kernel = plan.library.get(
        sweep,
        tuple(Reach(x.shape.pixels > 1, x.shape.channels > 1) for x in maps[: len(node.inputs)]),
        tuple(for_kernel(part.expression, names, numbers) for part in formulas),
        tuple(for_kernel(part.expression, names, numbers) for part in sums),
        len(numbers),
    )
    common: dict[str, Any] = {
        "numbers": plan.table(np.array([*map(float.fromhex, numbers), 0.0]), np.float32),
        "places": [place for x in maps for place in (x.origin, plan.pixels(x.broadcast(shape)))],
    }

    def item(rows: range, channels: range, part: int, totals: Address) -> list:
        sizes = {"count": length(rows), "part": part, "channels": length(channels)}
        return [kernel(first_row=rows.start, first_channel=channels.start, sums=totals, **sizes, **common)]

    if not sums:
        pieces = plan.pieces(shape, reads=len(maps))
        plan.stage(item(rows, channels, length(rows), Address(0)) for rows, channels in pieces)
        return
    padded = plan.target.padded(shape.channels)
    parts = Parts(plan, shape.pixels, Parts.pixels_in_each(shape), len(sums) * padded)
    blocks = parts.blocks(least=MIN_ITEM_WORDS // (len(maps) * example(padded)))
    plan.stage(item(rows, span(0, padded), parts.each, totals) for rows, totals in blocks)
    parts.plan_totals([plan.memory[part.output].origin for part in sums])
