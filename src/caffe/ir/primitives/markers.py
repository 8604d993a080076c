"""Primitives that give their first argument unchanged, and tell the gradient something."""

from typing import TYPE_CHECKING

from ..graph import Value
from ..table import OperandGradients, Rearrangement, SameShape, primitive

if TYPE_CHECKING:
    from ..tracer import Tracer


class Marker(SameShape, Rearrangement):
    is_marker = True
    element_type = None


@primitive("detach")
class DetachOp(Marker):
    pass


@primitive("with_gradient_of")
class WithGradientOfOp(Marker):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, value: Value, stand_in: Value) -> OperandGradients:
        return [None, dy]


@primitive("clip_gradient")
class ClipGradientOp(Marker):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, bound: float) -> OperandGradients:
        return [ops.clip(dy, -bound, bound)]


@primitive("remembered")
class RememberedOp(Marker):
    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value) -> OperandGradients:
        return [dy]
