"""Reverse-mode differentiation, from a graph to a larger graph."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from ..core.shapes import with_size
from .graph import FLOAT, Graph, Value, new_input
from .passes import inlined
from .table import PRIMITIVES, OperandGradients, SliceGradient
from .tracer import Tracer

Contributions = list[Value | SliceGradient]


def gradient(
    ops: Tracer, seeds: Iterable[tuple[Value, Value]], inputs: Sequence[Value]
) -> list[Value | None]:
    """The inputs' gradients, given pairs of a result and its gradient. None stands for zeros.

    The results must have been traced with their markers.
    """
    found: dict[Value, Contributions] = defaultdict(list)
    for y, dy in seeds:
        found[y].append(dy)
    nodes, varying = Graph(found).nodes, set(inputs)
    for node in nodes:
        if node.element_type == FLOAT and not varying.isdisjoint(node.operands):
            varying.add(node)
    for y in reversed(nodes):
        entry = PRIMITIVES[y.op]
        if y in varying and y in found and (entry.gradient or entry.definition):
            dy, rule = total(ops, y, found.pop(y)), entry.gradient or through_definition
            args = y.args[0] if y.op == "concat" else y.args
            for x, dx in zip(args, rule(ops, dy, y, *y.args), strict=False):
                if dx is not None and isinstance(x, Value) and x in varying:
                    found[x].append(dx)
    return [total(ops, x, found[x]) if x in found else None for x in inputs]


def through_definition(ops: Tracer, dy: Value, y: Value, *args: Any) -> OperandGradients:
    """The gradient rule of a primitive that has none of its own: the gradient of its definition.

    The definition is traced on stand-ins for the operands, because one operand may depend on another.
    """
    stand_ins = {i: new_input(i, x.shape, x.element_type) for i, x in enumerate(args) if isinstance(x, Value)}
    define = PRIMITIVES[y.op].definition
    assert define
    result = define(ops, *(stand_ins.get(i, x) for i, x in enumerate(args)))
    found = zip(stand_ins, gradient(ops, [(result, dy)], list(stand_ins.values())), strict=True)
    passed = {i: dx for i, dx in found if dx}
    values = inlined(ops, Graph(passed.values(), {dy}), {x: args[i] for i, x in stand_ins.items()})
    by_place = dict(zip(passed, values, strict=True))
    return [by_place.get(i) for i in range(len(args))]


def total(ops: Tracer, x: Value, contributions: Contributions) -> Value:
    """The sum of the gradients from all uses of x.

    They arrive from the last use to the first. To round as Caffe does, they are added in the order of use.
    """
    whole = [dx for dx in reversed(contributions) if isinstance(dx, Value)]
    slices = sorted((dx for dx in contributions if not isinstance(dx, Value)), key=lambda dx: dx[1:])
    while slices:
        joined, slices = join_some(ops, x, slices)
        whole.append(joined)
    return reduce(ops.add, whole)


def join_some(ops: Tracer, x: Value, slices: list[SliceGradient]) -> tuple[Value, list[SliceGradient]]:
    """Joins the slices that do not overlap into one gradient, with zeros between. Also returns the others."""
    axis, end = slices[0].axis, 0
    parts, rest = [], []
    for piece in slices:
        if piece.axis != axis or piece.start < end:
            rest.append(piece)
            continue
        parts += [ops.zeros(with_size(x.shape, axis, piece.start - end)), piece.values]
        end = piece.start + piece.values.shape[axis]
    parts.append(ops.zeros(with_size(x.shape, axis, x.shape[axis] - end)))
    parts = [part for part in parts if part.shape[axis]] or parts[:1]
    return parts[0] if len(parts) == 1 else ops.concat(parts, axis), rest
