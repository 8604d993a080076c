"""A program, traced from its inputs to its outputs, host layers included."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.blob import Blob
from ...core.errors import ExportError, ShapeError
from ...core.shapes import Floats, Shape
from ...ir.graph import Graph, Value
from ...ir.ops import KEEP, NewShape, resolved
from ...ir.tracer import Tracer
from ...layer_types import HostLayer, MathLayer
from ...layer_types.detection.output import DetectionOutput
from ...layer_types.detection.proposal import Proposals
from ...layer_types.routing import Filter
from ...layer_types.sources import DummyData
from ..function import Call, Evaluation, Program

SOME_ROWS = 5  # stands for a number of rows that only the data decides


class Weight(NamedTuple):
    name: str
    values: Floats


class ExportTracer(Tracer):
    def reshape(self, x: Value, shape: NewShape) -> Value:
        """A first size that is spelled out must stay in the graph, even where it changes nothing."""
        if shape and shape[0] not in (KEEP, -1):
            return self.record("reshape", resolved(shape, x.shape), x, tuple(shape))
        return super().reshape(x, shape)


class ExportTrace(Evaluation[Value]):
    """A value's `layer` is its place. The sources are "input", "param" and "constant"."""

    ops: ExportTracer

    def __init__(
        self, program: Program, shapes: Sequence[Shape], weights: Sequence[Weight], rows: int = SOME_ROWS
    ) -> None:
        self.ops, self.rows = ExportTracer(), rows
        self.stateful: list[str] = []  # the places of layers that would carry values between forwards
        self.selects_rows = False
        self.inputs = [Value("input", (index,), shape) for index, shape in enumerate(shapes)]
        self._weights = [Value("param", (weight,), weight.values.shape) for weight in weights]
        self.graph = Graph(self.run(program, self.inputs))

    def weight(self, number: int) -> Value:
        return self._weights[number]

    def states(self, call: Call, shapes: list[Shape]) -> list[Value]:
        self.stateful += [call.place] * bool(shapes)
        return [self.ops.constant(np.zeros(shape, np.float32)) for shape in shapes]

    def run_call(self, call: Call, bottoms: list[Value]) -> list[Value]:
        self.ops.layer = call.place
        return super().run_call(call, bottoms)

    def compute(self, call: Call, layer: MathLayer, bottoms: list[Value], params: list[Value]) -> list[Value]:
        if layer.is_random:
            raise ExportError("it draws random numbers even in the TEST phase, which cannot be exported")
        return super().compute(call, layer, bottoms, params)

    def run_host(self, call: Call, layer: HostLayer, bottoms: list[Value]) -> list[Value]:
        """Each form is an operation of `ExportLowering`. A subclass may compute otherwise, so it has none."""
        kind = type(layer)
        if kind is DummyData:
            return self._constants(layer)  # type: ignore[arg-type]
        if kind.forward not in (DetectionOutput.forward, Proposals.forward, Filter.forward):
            raise ExportError(
                "it works on arrays in Python, and has no form in ONNX",
                hint="Write the layer as a caffe.MathLayer, or choose outputs that come before it.",
            )
        kind(layer.spec).reshape([Blob(*x.shape) for x in bottoms], [Blob() for _ in call.tops])
        record = self.ops.record
        if isinstance(layer, Proposals):
            return self._proposals(layer, bottoms)[: len(call.tops)]
        self.selects_rows = True
        if isinstance(layer, DetectionOutput):
            return [record("detection_output", (1, 1, self.rows, 7), layer, *bottoms)]
        return [record("filter", (self.rows, *x.shape[1:]), x, bottoms[-1]) for x in bottoms[:-1]]

    def _constants(self, layer: DummyData) -> list[Value]:
        if any(filler.type != "constant" for filler in layer.fillers):
            raise ExportError(
                "it draws random numbers, which cannot be exported",
                hint="To make its top an input, give that an input shape.",
            )
        pairs = zip(layer.shapes, layer.fillers, strict=True)
        return [self.ops.constant(np.full(shape, filler.value)) for shape, filler in pairs]

    def _proposals(self, layer: Proposals, bottoms: list[Value]) -> list[Value]:
        if bottoms[0].shape[0] != 1:
            raise ShapeError("it takes one image at a time")
        settings = layer.settings
        self.selects_rows |= not settings.padded
        count = settings.post_nms_topn if settings.padded else self.rows
        rows = self.ops.record("proposals", (count, 6), settings, *bottoms)
        return [self.ops.slice(rows, 1, 0, 5), self.ops.slice(rows, 1, 5, 6)]
