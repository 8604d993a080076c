"""The host layers that have a form in ONNX, as values in a trace."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ...core.blob import Blob
from ...core.errors import ExportError, ShapeError
from ...core.shapes import Shape
from ...core.sizes import FixedSizeError
from ...ir.graph import Value
from ...ir.tracer import Tracer
from ...layer_types.base import with_axes
from ...layer_types.detection.cascade import RegionOutput, ScaleRoute
from ...layer_types.detection.output import DetectionOutput
from ...layer_types.detection.proposal import Proposals
from ...layer_types.detection.yolo import YoloOutput
from ...layer_types.routing import Filter
from ...layer_types.sources import DummyData
from ...model.wired import WiredLayer
from .yolo import require_exportable

EXPORTABLE_HOST_LAYERS: list[Any] = [DetectionOutput, YoloOutput, Proposals, RegionOutput, ScaleRoute, Filter]


class HostTracer:
    """Adds each result to `sources`. `rows_of(number)` is the open number of rows that a layer selects."""

    def __init__(self, ops: Tracer, sources: list[Value], rows_of: Callable[[int], int]) -> None:
        self._ops, self._sources, self._rows_of = ops, sources, rows_of

    def tops(self, wired: WiredLayer, bottoms: list[Value]) -> list[Value]:
        self._ops.begin(wired.place)
        layer = wired.layer
        kind: Any = type(layer)
        if kind is DummyData:
            return self._constants(layer)  # type: ignore[arg-type]
        # A subclass with a forward of its own may compute something else.
        if kind.forward not in [known.forward for known in EXPORTABLE_HOST_LAYERS]:
            raise ExportError(
                "it works on arrays in Python, and has no form in ONNX",
                hint="Write the layer as a caffe.MathLayer, or choose outputs that come before it.",
            )
        self._check_bottoms(wired, bottoms)
        if isinstance(layer, Proposals):
            return self._proposals(layer, bottoms, wired.number)
        rows = self._rows_of(wired.number)
        if isinstance(layer, DetectionOutput):
            return [self._value("detection_output", (1, 1, rows, layer.columns), layer, *bottoms)]
        if isinstance(layer, YoloOutput):
            require_exportable(layer)
            return [self._value("yolo_output", (1, 1, rows, layer.columns), layer, *bottoms)]
        if isinstance(layer, RegionOutput):
            return self._regions(layer, bottoms, rows)
        if isinstance(layer, ScaleRoute):
            selector = self._value("routed", bottoms[0].shape[:1], layer, bottoms[0])
            bottoms = [*(with_axes(self._ops, x, 4) for x in bottoms), selector]
        return [self._value("filter", (rows, *x.shape[1:]), x, bottoms[-1]) for x in bottoms[:-1]]

    def _value(self, op: str, shape: Shape, *args: object) -> Value:
        """A result whose `op` names a method of `ExportLowering`, and not a primitive."""
        self._sources.append(value := Value(op, args, shape, self._ops.layer))
        return value

    def _check_bottoms(self, wired: WiredLayer, bottoms: list[Value]) -> None:
        """A host layer checks its bottoms in `reshape`, and those checks become conditions."""
        layer: Any = type(wired.layer)(wired.layer.spec)
        with suppress(FixedSizeError):  # after its checks, Filter lists the rows
            layer.reshape([Blob(*x.shape) for x in bottoms], [Blob() for _ in wired.tops])

    def _constants(self, layer: DummyData) -> list[Value]:
        if any(filler.type != "constant" for filler in layer.fillers):
            raise ExportError(
                "it draws random numbers, which cannot be exported",
                hint="To make its top an input, give that an input shape.",
            )
        pairs = zip(layer.shapes, layer.fillers, strict=True)
        return [self._ops.constant(np.full(shape, filler.value)) for shape, filler in pairs]

    def _regions(self, layer: RegionOutput, bottoms: list[Value], count: int) -> list[Value]:
        if bottoms[0].shape[0] != len(layer.fields[0].sizes):
            raise ShapeError("in ONNX it takes one image at a time")
        rows = self._value("region_output", (count, 6), layer, *bottoms)
        tops = self._ops.slice(rows, 1, 0, 5), self._value("scored_regions", rows.shape, rows)
        return [with_axes(self._ops, x, 4) for x in tops]

    def _proposals(self, layer: Proposals, bottoms: list[Value], number: int) -> list[Value]:
        if bottoms[0].shape[0] != 1:
            raise ShapeError("it takes one image at a time")
        settings = layer.settings
        count = settings.post_nms_topn if settings.padded else self._rows_of(number)
        rows = self._value("proposals", (count, 6), settings, *bottoms)
        return [self._ops.slice(rows, 1, 0, 5), self._ops.slice(rows, 1, 5, 6)]
