"""The one implementation of `Ops`. It computes nothing but shapes, and records what it is asked for."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import SettingError
from ..core.shapes import Shape
from . import primitives  # noqa: F401  (fills the table)
from .graph import FLOAT, INDEX, ElementType, Value
from .ops import IndexRange, NewShape, Ops, resolved
from .table import PRIMITIVES, Primitive

signature_of = cache(inspect.signature)


def recording(entry: Primitive) -> Callable[..., Value]:
    """The tracer's method for a primitive. If `Ops` declares it, it takes those keywords and defaults."""
    declared = getattr(Ops, entry.name, None)
    count = declared.__code__.co_argcount - 1 if declared else 0

    def record(self: "Tracer", *args: Any, **named: Any) -> Value:
        if named or len(args) < count:
            bound = signature_of(declared).bind(self, *args, **named)
            bound.apply_defaults()
            args = bound.args[1:]
        return self.apply(entry, args)

    return record


Recording: Any = type("Recording", (Ops,), {name: recording(entry) for name, entry in PRIMITIVES.items()})


class Tracer(Recording):
    """Has a method for every primitive, those that only gradients use included.

    Call `begin` before each layer's `compute`, and afterwards take its effects from `assigned` and `checks`.
    Markers such as `detach` are recorded only for a graph that is to be differentiated.
    """

    def __init__(self, keeps_markers: bool = False) -> None:
        self._keeps_markers = keeps_markers
        self.begin("")

    def begin(self, layer: str, key: Value | None = None) -> None:
        """Starts a layer, whose values get this label. `key` seeds the layer's random numbers."""
        self.layer, self._key, self._draws = layer, key, 0
        self.assigned: list[tuple[Value, Value]] = []
        self.checks: list[tuple[Value, IndexRange]] = []

    def apply(self, entry: Primitive, args: tuple[Any, ...]) -> Value:
        """Records a primitive, after converting its operands to the element types that it takes."""
        if entry.is_marker and not self._keeps_markers:
            return args[0]
        own_type = entry.element_type or args[0].element_type
        plain = []
        for place, x in enumerate(args):
            if type(x) is Value:
                if place or entry.element_type:  # or else the result takes this operand's type
                    x = self.converted(x, INDEX if place in entry.index_args else FLOAT)
            elif entry.name == "concat" and not place:
                x = tuple([self.converted(part, FLOAT) for part in x])
            elif type(x) in (list, range):
                x = tuple(x)
            plain.append(x)
        return Value(entry.name, tuple(plain), entry.shape(*plain), self.layer, own_type)

    def converted(self, x: Value, wanted: ElementType) -> Value:
        """x in the wanted type. Layers treat indices as whole floats, so a use may have to convert them."""
        if x.element_type == wanted:
            return x
        if x.op == "constant":
            values = x.args[0]
            if wanted == INDEX:  # what no integer can hold is out of every range, on any processor
                values = np.where(np.abs(values) < 2.0**63, values, -(2.0**63))
            return Value("constant", (values.astype(wanted),), x.shape, self.layer, wanted)
        return Value("to_index" if wanted == INDEX else "to_float", (x,), x.shape, self.layer, wanted)

    def constant(self, values: ArrayLike) -> Value:
        array = np.array(values, np.float32, order="C")
        return Value("constant", (array,), array.shape, self.layer)

    def zeros(self, shape: Shape) -> Value:
        return self.broadcast(self.constant(0), shape)

    def uniform_like(self, x: Value) -> Value:
        if self._key is None:
            raise SettingError("it calls uniform_like, so it must set is_random")
        self._draws += 1
        return self.uniform(self._key, x.shape, self._draws)

    def assign(self, target: Value, value: Value) -> None:
        self.assigned.append((target, self.converted(value, FLOAT)))

    def indices(self, x: Value, allowed: IndexRange) -> Value:
        self.checks.append((self.converted(x, FLOAT), allowed))
        return super().indices(x, allowed)

    def batch_norm(
        self, x: Value, eps: float, scale: Value | None = None, bias: Value | None = None
    ) -> tuple[Value, Value, Value]:
        moments = self.moments(x)
        y = self.standardize(x, moments, eps)
        mean, variance = (
            self.reshape(self.slice(self.detach(moments), 0, i, i + 1), (-1,)) for i in range(2)
        )
        return self.affine(y, scale, bias, 1) if scale or bias else y, mean, variance

    def reshape(self, x: Value, shape: NewShape) -> Value:
        return x if resolved(shape, x.shape) == x.shape else super().reshape(x, shape)

    def broadcast(self, x: Value, shape: Shape) -> Value:
        return x if x.shape == shape else super().broadcast(x, shape)
