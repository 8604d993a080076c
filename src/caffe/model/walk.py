"""Tracing layers, one after another, into one Graph. Running, export and `to_torch` all start here."""

from typing import NamedTuple

import numpy as np

from ..core.blob import Blob
from ..core.errors import ShapeError, located
from ..core.memory import Memory
from ..core.shapes import Shape
from ..core.sizes import all_uses_recorded
from ..ir.graph import Value
from ..ir.ops import IndexRange
from ..ir.tracer import Tracer
from .wired import WiredMath


class Side(NamedTuple):
    """A blob's data, or its diff."""

    blob: Blob
    is_diff: bool = False

    @property
    def memory(self) -> Memory:
        return self.blob.diff_memory if self.is_diff else self.blob.data_memory


class Check(NamedTuple):
    """Values that must be valid indices, such as labels.

    They become an output of the graph and are checked afterwards, so that no backend has to stop for them.
    """

    values: Value
    allowed: IndexRange
    place: str


class Walk:
    """Traces layers, and tracks each memory's newest value, so that blobs which share memory see a write.

    A subclass says where the values come from that no layer has written yet. The layers must be reshaped.
    To leave sizes open, put the inputs' shapes in `open_shapes` first. It gains those of the tops.
    """

    def __init__(self, ops: Tracer) -> None:
        self.ops = ops
        self.open_shapes: dict[Blob, Shape] = {}
        self.written: dict[Memory, Side] = {}
        self.zeros: set[Memory] = set()  # known to be all zeros, so work on them can be skipped
        self.checks: list[Check] = []
        self.seen: dict[WiredMath, list[Value]] = {}  # what each forward read: its inputs, then any key
        self._views: dict[Memory, dict[Blob, Value]] = {}

    def source(self, side: Side, shape: Shape) -> Value:
        """The value of a blob's side that no layer in this walk has written."""
        raise NotImplementedError

    def key(self, wired: WiredMath) -> Value:
        """The key from which this random layer draws."""
        raise NotImplementedError

    def label(self, wired: WiredMath) -> str:
        """The name that the layer's values carry in the Graph, as their `layer`."""
        return wired.name

    def shape_of(self, blob: Blob) -> Shape:
        return self.open_shapes.get(blob, blob.shape)

    def read(self, side: Side, shape: Shape) -> Value:
        if (memory := side.memory) in self.zeros:
            return self.ops.zeros(shape)
        if not (views := self._views.setdefault(memory, {})):
            views[side.blob] = self.source(side, shape)
        if (value := views.get(side.blob)) is None or value.shape != shape:
            views[side.blob] = value = self.shaped(next(iter(views.values())), shape)
        return value

    def shaped(self, x: Value, shape: Shape) -> Value:
        return x if x.shape == shape else self.ops.reshape(x, shape)

    def write(self, side: Side, value: Value | None) -> None:
        """Makes the value the newest of the side's memory. None stands for zeros."""
        self.written[memory := side.memory] = side
        if value is None:
            self.zeros.add(memory)
        else:
            self.zeros.discard(memory)
            self._views[memory] = {side.blob: value}

    def forward(self, wired: WiredMath) -> None:
        ops, layer = self.ops, wired.layer
        keys = [self.key(wired)] if layer.is_random else []
        ops.begin(self.label(wired), *keys)
        shapes, top_shapes = wired.shapes, None
        if self.open_shapes:
            with located(wired.place):
                shapes, top_shapes = wired.open_shapes(*map(self.shape_of, wired.bottoms))
            self.open_shapes.update(zip(wired.tops, top_shapes, strict=True))
        inputs = [self.read(Side(blob), shape) for blob, shape in zip(wired.inputs, shapes, strict=True)]
        self.seen[wired] = inputs + keys
        for blob, value in zip(wired.tops, computed(ops, wired, inputs, top_shapes), strict=True):
            if layer.shares_data:
                self._views[blob.data_memory][blob] = value
            else:
                self.write(Side(blob), value)
        for target, value in ops.assigned:
            self.write(Side(wired.inputs[inputs.index(target)]), value)
        self.checks += (Check(*check, wired.place) for check in ops.checks)


def computed(
    ops: Tracer, wired: WiredMath, inputs: list[Value], shapes: list[Shape] | None = None
) -> list[Value]:
    """The layer's tops, which have these shapes or else their blobs'. Nothing else calls `compute`."""
    if wired.is_idle and not shapes:
        return [ops.constant(np.zeros(top.shape, np.float32)) for top in wired.tops]
    count = len(wired.bottoms)
    with located(wired.place), all_uses_recorded():
        tops = wired.layer.compute(ops, inputs[:count], inputs[count:])
        # A user's layer type may disagree with itself, and a wrong size must not reach a blob.
        found, declared = [tuple(y.shape) for y in tops], shapes or [top.shape for top in wired.tops]
        if found != declared:
            raise ShapeError(f"it computes tops of shapes {found}, but declares {declared}")
    return [ops.converted(value, "float32") for value in tops]
