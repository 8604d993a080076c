"""The table of primitives. An entry holds all that the compiler knows of one, apart from its lowerings."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, ClassVar, NamedTuple, TypeVar

from ..core.shapes import Shape
from .graph import FLOAT, ElementType, Value


class SliceGradient(NamedTuple):
    """A gradient that is zero outside one slice. Joining those of one operand avoids adding up zeros."""

    values: Value
    axis: int
    start: int


OperandGradients = Sequence[Value | SliceGradient | None]


class Primitive:
    """An entry of the table. Below, `*args` are the arguments that the primitive was called with.

    `shape(*args)` gives the result's shape.

    `gradient(ops, dy, y, *args)` gives a gradient for each argument in order, or None where none passes.
    Unwanted ones are dropped afterwards. Without this method the gradient is that of the
    definition, and without a definition none passes.

    `definition(ops, *args)`, if there is one, computes the result from other primitives. A backend then
    needs no lowering, and has one only to be faster.
    """

    name: str
    element_type: ClassVar[ElementType | None] = FLOAT  # of the result. None means its first argument's.
    index_args: ClassVar[tuple[int, ...]] = ()  # the arguments that are integers; the others are floats
    is_marker: ClassVar[bool] = False  # it gives its first argument, and matters only to the gradient

    shape: Callable[..., Shape]
    gradient: Callable[..., OperandGradients] | None = None
    definition: Callable[..., Value] | None = None

    def cost(self, y: Value) -> int:
        """In floating-point operations, of which a multiply-add is two."""
        return prod(y.shape)


class SameShape(Primitive):
    """A primitive whose result has the shape of its first argument."""

    def shape(self, x: Value, *settings: Any) -> Shape:
        return x.shape


class Rearrangement(Primitive):
    """A primitive that moves values about and computes nothing."""

    def cost(self, y: Value) -> int:
        return 0


PRIMITIVES: dict[str, Primitive] = {}

P = TypeVar("P", bound=type[Primitive])


def primitive(name: str) -> Callable[[P], P]:
    """Enters a class in the table. The tracer then has a method of this name."""

    def enter(kind: P) -> P:
        PRIMITIVES[name] = entry = kind()
        entry.name = name
        return kind

    return enter


def cost(y: Value) -> int:
    return PRIMITIVES[y.op].cost(y)
