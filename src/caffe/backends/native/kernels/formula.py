"""Any expression of maps, element by element, in one pass."""

from collections.abc import Mapping

import numpy as np

from ..codegen.emitter import LONG, Emitter, Float, Int, Pointer, Vector
from ..lower.nodes import Expression, Formula
from ..schedule.stages import Stages
from .functions import FUNCTIONS


def substituted(expression: Expression, names: Mapping[str, Expression]) -> Expression:
    if isinstance(expression, tuple):
        return expression[0], *(substituted(operand, names) for operand in expression[1:])
    return names.get(expression, expression) if isinstance(expression, str) else expression


def evaluate(f: Emitter, expression: Expression, values: Mapping[str, Vector]) -> Vector | float:
    if isinstance(expression, tuple):
        return FUNCTIONS[expression[0]](f, *(evaluate(f, operand, values) for operand in expression[1:]))
    return values[expression] if isinstance(expression, str) else expression


def formula(
    f: Emitter,
    expression: Expression,
    one_channel: tuple[bool, ...],
    *,
    first_row: Int,
    count: Int,
    first_channel: Int,
    channels: Int,
    maps: Pointer,
) -> None:
    """`maps` holds an origin and a table of pixels for each input, "0" and so on, and then for the result."""
    addresses = [f.load(maps + LONG * i, Pointer) for i in range(2 * len(one_channel) + 2)]
    with f.loop(count) as row:
        pairs = zip(addresses[::2], addresses[1::2], strict=True)
        *pixels, result = (origin + f.entry(rows + first_row + row) for origin, rows in pairs)
        with f.loop(channels, f.lanes) as offset:
            channel = first_channel + offset
            values = {
                str(i): f.splat(f.load(pixel, Float)) if one_channel[i] else f.load(pixel + channel)
                for i, pixel in enumerate(pixels)
            }
            f.store(result + channel, f.vector(evaluate(f, expression, values)))


def plan_formula(plan: Stages, node: Formula) -> None:
    y = plan.memory[node.output]
    inputs = [plan.memory[name] for name in node.inputs]
    expression = substituted(node.expression, {name: str(i) for i, name in enumerate(node.inputs)})
    kernel = plan.library.get(formula, expression, tuple(x.shape.channels < y.shape.channels for x in inputs))
    addresses = [(x.origin.byte, plan.pixels(x.broadcast(y.shape)).byte) for x in (*inputs, y)]
    maps = plan.arena.keep(np.array(addresses), np.int64)
    plan.stage(
        [
            kernel(
                first_row=rows.start,
                count=len(rows),
                first_channel=channels.start,
                channels=len(channels),
                maps=maps,
            )
        ]
        for rows, channels in plan.pieces(y.shape, reads=len(inputs))
    )
