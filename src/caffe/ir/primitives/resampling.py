"""Maps at another resolution."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import Shape
from ..graph import Value
from ..ops import Zoom, resized
from ..table import OperandGradients, Primitive, Rearrangement, primitive
from ..windows import Window

if TYPE_CHECKING:
    from ..tracer import Tracer


def interpolation(old: int, new: int) -> NDArray:
    """[new, old]: what each old cell adds to each new one, along one axis."""
    places = np.linspace(0, old - 1, new)
    return np.maximum(1 - abs(places[:, None] - np.arange(old)), 0)


@primitive("resize")
class ResizeOp(Primitive):
    def shape(self, x: Value, to: Shape | Zoom | Value) -> Shape:
        return x.shape[:2] + resized(x.shape, to)

    def gradient(
        self, ops: "Tracer", dy: Value, y: Value, x: Value, to: Shape | Zoom | Value
    ) -> OperandGradients:
        for old in x.shape[:1:-1]:  # each turn does the last axis, and then swaps the two
            weights = ops.constant(interpolation(old, dy.shape[3]))
            rows = ops.linear(ops.reshape(dy, (-1, dy.shape[3])), weights, None, True)
            dy = ops.transpose(ops.reshape(rows, (*dy.shape[:3], old)), (0, 1, 3, 2))
        return [dy]


@primitive("repeat")
class RepeatOp(Rearrangement):
    def shape(self, x: Value, factor: int) -> Shape:
        return *x.shape[:2], *(size * factor for size in x.shape[2:])

    def gradient(self, ops: "Tracer", dy: Value, y: Value, x: Value, factor: int) -> OperandGradients:
        square = factor, factor
        return [ops.scale(ops.mean_pool(dy, Window(square, square, (0, 0), (1, 1))), factor**2)]
