"""A net traced for export, from its inputs to its outputs, with its host layers and with open sizes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...backends.onnx.builder import Dims
from ...core.blob import Blob
from ...core.errors import CaffeError, ExportError, located
from ...core.shapes import Floats, Shape, checked_shape
from ...core.sizes import FixedSizeError, Formulas, example, is_open, settled
from ...ir.graph import Graph, Value, new_input
from ...ir.ops import NewShape, resolved
from ...ir.passes import inlined
from ...ir.table import PRIMITIVES
from ...ir.tracer import Tracer
from ...layer_types.convolution import Convolution
from ...layer_types.windows import has_margins
from ...model.walk import Side, Walk, computed
from ...model.wired import WiredMath
from ..function import NetFunction
from .host_layers import HostTracer
from .lowering import ExportLowering
from .open_sizes import OutlineBuilder, same_size

SOME_ROWS = 5  # the example of a number of rows that the data decides

# A value for each open size. An input's size goes by its name in the file, and a number of rows by the
# number of the layer that selects them.
Sizes = Mapping[str | int, int]


@dataclass(frozen=True, eq=False)
class Weight:
    """A parameter's values, and the name that they get in the file."""

    name: str
    values: Floats


def same_shape(a: Shape, b: Shape) -> bool:
    return len(a) == len(b) and all(map(same_size, a, b))


class ReshapingTracer(Tracer):
    """Keeps every reshape, because one that changes nothing at these sizes may be needed at others."""

    def reshape(self, x: Value, shape: NewShape) -> Value:
        return self.apply(PRIMITIVES["reshape"], (x, tuple(shape)))


class ExportTracer(ReshapingTracer):
    """Turns a size that is fixed into a constant, so that what follows from it is stored in the file."""

    def positions(self, x: Value, axis: int) -> Value:
        size = x.shape[axis]
        return super().positions(x, axis) if is_open(size) else self.constant(np.arange(size))

    def length(self, x: Value, axis: int) -> Value:
        size = x.shape[axis]
        return super().length(x, axis) if is_open(size) else self.constant(size)

    def reshape(self, x: Value, shape: NewShape) -> Value:
        return x if same_shape(resolved(shape, x.shape), x.shape) else super().reshape(x, shape)


class ExportTrace(Walk):
    """One trace, in which each size that `dims` names is open and has its example in `sizes`.

    A value's `layer` is the layer's place. An input's label is its position, and a weight's is its Weight.
    The trace holds wherever the conditions of its `formulas` do. That goes for a `refusal` too.
    """

    def __init__(
        self, function: NetFunction, weights: Sequence[Weight], dims: Sequence[Dims], sizes: Sizes
    ) -> None:
        super().__init__(ExportTracer())
        self.formulas = Formulas()
        self.given: dict[str | int, int] = {}
        self.refusal: CaffeError | None = None  # why the net does not take these sizes
        self.replayed: list[str] = []  # the places of the layers that were traced with plain numbers
        self.needs_numbers: list[str] = []  # the places of those whose lowering cannot leave a size open
        self.degenerate: set[str] = set()  # the places of layers whose top is empty or whose kernel overhangs
        self.stateful: list[str] = []  # the places of the layers that would carry values between forwards
        self.operators: dict[str, OutlineBuilder] = {}  # what each layer lowers to, if any size is open
        self._sizes = sizes
        self._shapes: dict[Blob, Shape] = {}
        self._weights = {blob: weights[number] for blob, number in function.weight_numbers().items()}
        self.inputs = [new_input(index, self._opened(own)) for index, own in enumerate(dims)]
        self.sources = list(self.inputs)  # and the host layers' results: the file can read sizes from these
        try:
            self.graph = self._trace(function)
        except CaffeError as error:
            self.refusal = error
        else:
            if self.given:
                self._lower_each_layer()
        if self.refusal and self.replayed and not self.degenerate:  # the conditions may miss its cause
            for size in self.given.values():
                settled(size)

    def output_sizes(self, sizes: Sizes) -> tuple[Shape, ...] | None:
        """The outputs' shapes at other sizes, or None if this trace does not hold there."""
        return self._evaluate(*[sizes.get(key, SOME_ROWS) for key in self.given])

    @cached_property
    def _evaluate(self) -> Callable[..., Any]:
        return self.formulas.function([] if self.refusal else [y.shape for y in self.graph.outputs])

    def label(self, wired: WiredMath) -> str:
        return wired.place

    def key(self, wired: WiredMath) -> Value:
        raise ExportError("it draws random numbers even in the TEST phase, which cannot be exported")

    def source(self, side: Side, shape: Shape) -> Value:
        if weight := self._weights.get(side.blob):
            return self.shaped(new_input(weight, weight.values.shape), shape)
        return self.ops.zeros(shape) if is_open(*shape) else self.ops.constant(np.zeros(shape, np.float32))

    def shape_of(self, blob: Blob) -> Shape:
        return self._shapes.get(blob, blob.shape)

    def shaped(self, x: Value, shape: Shape) -> Value:
        return self.ops.reshape(x, shape)

    def _opened(self, dims: Dims) -> Shape:
        return tuple(self._open(size) if isinstance(size, str) else size for size in dims)

    def _open(self, key: str | int) -> int:
        if key not in self.given:
            self.given[key] = self.formulas.open(self._sizes.get(key, SOME_ROWS))
        return self.given[key]

    def _values(self, blobs: list[Blob]) -> list[Value]:
        return [self.read(Side(blob), self.shape_of(blob)) for blob in blobs]

    def _set(self, blobs: list[Blob], values: list[Value]) -> None:
        for blob, value in zip(blobs, values, strict=False):
            blob.reshape(*map(example, checked_shape(value.shape)))  # the limits become conditions
            self._shapes[blob] = value.shape
            self.write(Side(blob), value)

    def _trace(self, function: NetFunction) -> Graph:
        blobs, layers = function.wired()
        host = HostTracer(self.ops, self.sources, self._open)
        self._set([blobs[number] for number in function.inputs.values()], self.inputs)
        for wired in layers:
            with located(wired.place):
                if isinstance(wired, WiredMath):
                    self._trace_math(wired)
                else:
                    self._set(wired.tops, host.tops(wired, self._values(wired.bottoms)))
        return Graph(self._values([blobs[number] for number in function.outputs.values()]))

    def _trace_math(self, wired: WiredMath) -> None:
        bottoms = {blob: self.shape_of(blob) for blob in wired.bottoms}
        if any(is_open(*shape) for shape in bottoms.values()):
            self.open_shapes = bottoms
            self._trace_open(wired)
        else:
            self.open_shapes = {}
            wired.reshape()
            self.forward(wired)
        self._shapes.update((top, self.open_shapes.get(top, top.shape)) for top in wired.tops)
        if is_degenerate(wired, bottoms[wired.bottoms[0]] if bottoms else ()):
            self.degenerate.add(wired.place)
        if wired.states:
            self.stateful.append(wired.place)

    def _trace_open(self, wired: WiredMath) -> None:
        try:
            wired.open_shapes(*map(self.shape_of, wired.bottoms))  # first, so that a refusal has conditions
            wired.reshape()
            self.forward(wired)
        except CaffeError:
            raise
        except Exception:  # code that wants an int may also fail in its own way, as with a TypeError
            self.open_shapes = {}
            self._replay(wired)

    def _replay(self, wired: WiredMath) -> None:
        """Traces a layer with plain numbers, and then applies the same primitives to the open bottoms.

        That is right if the numbers reach none of the primitives that the outputs need. BatchNorm, for one,
        needs them only for its running variance. No condition says so, and it takes other traces to check.
        """
        self.replayed.append(wired.place)
        wired.reshape()
        shapes = [*map(self.shape_of, wired.bottoms), *wired.shapes[len(wired.bottoms) :]]
        inputs = [self.read(Side(blob), shape) for blob, shape in zip(wired.inputs, shapes, strict=True)]
        plain = [new_input(index, shape) for index, shape in enumerate(wired.shapes)]
        ops = ReshapingTracer()
        ops.begin(wired.place)
        results = computed(ops, wired, plain) + [value for _, value in ops.assigned]
        targets = wired.tops + [wired.inputs[plain.index(target)] for target, _ in ops.assigned]
        self.ops.begin(wired.place)
        values = inlined(self.ops, Graph(results), dict(zip(plain, inputs, strict=True)))
        for blob, value in zip(targets, values, strict=True):
            self.write(Side(blob), value)
        self.open_shapes = {top: value.shape for top, value in zip(wired.tops, values, strict=False)}

    def _lower_each_layer(self) -> None:
        """Lowering is part of the trace, since a lowering too may compare a size or need its number."""
        values = self.graph.inputs + self.graph.nodes
        available = {*self.inputs, *values}
        sources = [x for x in self.sources if x in available]
        by_layer = defaultdict(list)
        for value in values:
            if value.layer:
                by_layer[value.layer].append(value)
        for place, own in by_layer.items():
            try:
                self.operators[place] = lowered_alone(own, sources)
            except FixedSizeError:
                self.needs_numbers.append(place)


def is_degenerate(wired: WiredMath, bottom: Shape) -> bool:
    """Whether a top is empty, or a kernel is larger than the padded map, which only Caffe allows."""
    if isinstance(layer := wired.layer, Convolution) and not has_margins(layer.settings):
        axis, window = layer.geometry(bottom)
        _, overhang = layer.margins(window, tuple(map(example, bottom[axis + 1 :])))
        if any(overhang):
            return True
    return not all(top.count for top in wired.tops)


def lowered_alone(values: list[Value], sources: list[Value]) -> OutlineBuilder:
    """One layer's operators, under names that do not depend on the other layers."""
    lowering = ExportLowering(builder := OutlineBuilder(), {}, sources)
    first = min(value.number for value in values)
    lowering.names.update((x, f"source{index}") for index, x in enumerate(sources) if x.number < first)
    for value in values:
        for operand in value.operands:
            lowering.names.setdefault(operand, f"x{len(lowering.names)}")
        if value.operands:
            lowering.lower(value)
        else:
            lowering.names[value] = builder.literal(value.args[0])
    return builder
