"""A function, traced from its inputs to its outputs, host layers included."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.blob import Blob
from ...core.errors import ExportError, ShapeError, located
from ...core.shapes import Floats, Shape
from ...ir.graph import Graph, Value, new_input
from ...ir.ops import KEEP, NewShape
from ...ir.table import PRIMITIVES
from ...ir.tracer import Tracer
from ...layer_types.base import with_axes
from ...layer_types.detection.cascade import RegionOutput, ScaleRoute
from ...layer_types.detection.output import DetectionOutput
from ...layer_types.detection.proposal import Proposals
from ...layer_types.detection.yolo import YoloOutput
from ...layer_types.routing import Filter
from ...layer_types.sources import DummyData
from ...model.walk import Side, Walk
from ...model.wired import WiredLayer, WiredMath
from ..function import NetFunction
from .yolo import require_exportable

WITH_FORMS: list[Any] = [DetectionOutput, YoloOutput, Proposals, RegionOutput, ScaleRoute, Filter]
SOME_ROWS = 5  # stands for a number of rows that only the data decides


@dataclass(frozen=True, eq=False)
class Weight:
    name: str
    values: Floats


class ExportTracer(Tracer):
    def reshape(self, x: Value, shape: NewShape) -> Value:
        """A first size that is spelled out must stay in the graph, even where it changes nothing."""
        if shape and shape[0] not in (KEEP, -1):
            return self.apply(PRIMITIVES["reshape"], (x, tuple(shape)))
        return super().reshape(x, shape)


class ExportTrace(Walk):
    """A value's `layer` is its place. An input's label is its position, or else it is a Weight."""

    def __init__(
        self, function: NetFunction, shapes: Sequence[Shape], weights: Sequence[Weight], rows: int = SOME_ROWS
    ) -> None:
        super().__init__(ExportTracer())
        self.rows, self.selects_rows = rows, False
        self.inputs = [new_input(index, shape) for index, shape in enumerate(shapes)]
        self._weights = {blob: weights[number] for blob, number in function.weight_numbers().items()}
        blobs, layers = function.wired()
        self._set([blobs[number] for number in function.inputs.values()], self.inputs)
        for wired in layers:
            with located(wired.place):
                if isinstance(wired, WiredMath):
                    wired.reshape()
                    self.forward(wired)
                else:
                    self._set(wired.tops, self._host_tops(wired))
        # The places of layers that would carry values between forwards
        self.stateful = [wired.place for wired in layers if isinstance(wired, WiredMath) and wired.states]
        self.graph = Graph(self._values([blobs[number] for number in function.outputs.values()]))

    def label(self, wired: WiredMath) -> str:
        return wired.place

    def key(self, wired: WiredMath) -> Value:
        raise ExportError("it draws random numbers even in the TEST phase, which cannot be exported")

    def source(self, side: Side, shape: Shape) -> Value:
        if weight := self._weights.get(side.blob):
            return self.shaped(new_input(weight, weight.values.shape), shape)
        return self.ops.constant(np.zeros(shape, np.float32))

    def _values(self, blobs: list[Blob]) -> list[Value]:
        return [self.read(Side(blob), blob.shape) for blob in blobs]

    def _set(self, blobs: list[Blob], values: list[Value]) -> None:
        for blob, value in zip(blobs, values, strict=False):
            blob.reshape(*value.shape)
            self.write(Side(blob), value)

    def _host_value(self, op: str, shape: Shape, *args: object) -> Value:
        """Its `op` is a method of `ExportLowering`, and no primitive."""
        return Value(op, args, shape, self.ops.layer)

    def _host_tops(self, wired: WiredLayer) -> list[Value]:
        """A subclass may compute otherwise, so it has no form in ONNX."""
        self.ops.begin(wired.place)
        layer, bottoms = wired.layer, self._values(wired.bottoms)
        kind: Any = type(layer)
        if kind is DummyData:
            return self._constants(layer)  # type: ignore[arg-type]
        if kind.forward not in [known.forward for known in WITH_FORMS]:
            raise ExportError(
                "it works on arrays in Python, and has no form in ONNX",
                hint="Write the layer as a caffe.MathLayer, or choose outputs that come before it.",
            )
        kind(layer.spec).reshape([Blob(*x.shape) for x in bottoms], [Blob() for _ in wired.tops])
        if isinstance(layer, Proposals):
            return self._proposals(layer, bottoms)
        self.selects_rows = True
        if isinstance(layer, DetectionOutput):
            return [self._host_value("detection_output", (1, 1, self.rows, layer.columns), layer, *bottoms)]
        if isinstance(layer, YoloOutput):
            require_exportable(layer)
            return [self._host_value("yolo_output", (1, 1, self.rows, layer.columns), layer, *bottoms)]
        if isinstance(layer, RegionOutput):
            return self._regions(layer, bottoms)
        if isinstance(layer, ScaleRoute):
            selector = self._host_value("routed", bottoms[0].shape[:1], layer, bottoms[0])
            bottoms = [*(with_axes(self.ops, x, 4) for x in bottoms), selector]
        return [self._host_value("filter", (self.rows, *x.shape[1:]), x, bottoms[-1]) for x in bottoms[:-1]]

    def _constants(self, layer: DummyData) -> list[Value]:
        if any(filler.type != "constant" for filler in layer.fillers):
            raise ExportError(
                "it draws random numbers, which cannot be exported",
                hint="To make its top an input, give that an input shape.",
            )
        pairs = zip(layer.shapes, layer.fillers, strict=True)
        return [self.ops.constant(np.full(shape, filler.value)) for shape, filler in pairs]

    def _regions(self, layer: RegionOutput, bottoms: list[Value]) -> list[Value]:
        if bottoms[0].shape[0] != len(layer.fields[0].sizes):
            raise ShapeError("in ONNX it takes one image at a time")
        rows = self._host_value("region_output", (self.rows, 6), layer, *bottoms)
        tops = self.ops.slice(rows, 1, 0, 5), self._host_value("scored_regions", rows.shape, rows)
        return [with_axes(self.ops, x, 4) for x in tops]

    def _proposals(self, layer: Proposals, bottoms: list[Value]) -> list[Value]:
        if bottoms[0].shape[0] != 1:
            raise ShapeError("it takes one image at a time")
        settings = layer.settings
        self.selects_rows |= not settings.padded
        count = settings.post_nms_topn if settings.padded else self.rows
        rows = self._host_value("proposals", (count, 6), settings, *bottoms)
        return [self.ops.slice(rows, 1, 0, 5), self.ops.slice(rows, 1, 5, 6)]
