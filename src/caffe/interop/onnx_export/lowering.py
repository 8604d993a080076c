"""The ONNX backend's lowering, plus the host layers, and with forms that OpenCV can run too."""

from collections.abc import Mapping, Sequence

from ...backends.onnx.lowering import Lowering
from ...core.errors import ExportError
from ...core.shapes import Floats, Shape
from ...ir.graph import Value
from ...ir.ops import KEEP, NewShape, along, resolved
from ...ir.table import PRIMITIVES
from ...layer_types.detection.cascade import RegionOutput, ScaleRoute
from ...layer_types.detection.output import DetectionOutput
from ...layer_types.detection.proposal import ProposalSettings
from ...layer_types.detection.yolo import YoloOutput
from . import cascade, detection, yolo
from .open_sizes import OpenBuilder, has_open_size, same_size
from .regions import roi_max_pool
from .terms import Term


class ExportLowering(Lowering):
    """`arrays` are the values that are known without the inputs, and `sources` have the open sizes."""

    builder: OpenBuilder

    def __init__(
        self, builder: OpenBuilder, arrays: Mapping[Value, Floats], sources: Sequence[Value]
    ) -> None:
        super().__init__(builder)
        self.arrays, self._sources = arrays, sources
        builder.names = self.names

    def lower(self, value: Value) -> None:
        if not hasattr(self, value.op) and not PRIMITIVES[value.op].definition:
            raise ExportError(f'its operation "{value.op}" has no form in ONNX', place=value.layer)
        self.builder.tensors = [*value.operands, *(x for x in self._sources if x in self.names)]
        super().lower(value)

    def term(self, x: Value) -> Term:
        return Term(self.builder, self.names[x])

    def lined_up(self, operand: Value, axis: int, x: Value) -> Value | str:
        if operand not in self.arrays:
            return super().lined_up(operand, axis, x)
        return self.builder.floats(self.arrays[operand].reshape(along(axis, operand.shape, len(x.shape))))

    def reshape(self, x: Value, shape: NewShape) -> str:
        if has_open_size(shape):
            shape = [
                KEEP if size is not KEEP and axis < len(x.shape) and same_size(size, x.shape[axis]) else size
                for axis, size in enumerate(shape)
            ]
        if not has_open_size(shape):
            return super().reshape(x, shape)
        # An open size may be 0, as when no row is selected, and ONNX would take that for KEEP.
        return self.emit("Reshape", x, self.builder.ints(resolved(shape, x.shape)), allowzero=1)

    def softplus(self, x: Value) -> str:
        """OpenCV's Softplus overflows for a large x, so it is given only negative numbers."""
        own = self.term(x)
        return (own.apply("Relu") + own.apply("Abs").apply("Neg").apply("Softplus")).name

    def put_along(self, x: Value, indices: Value, length: int) -> str:
        """OpenCV cannot count these operators' axes from the end."""
        own, last = self.term(x), len(x.shape) - 1
        zeros = own.apply("Shape", end=last).join([length], axis=0).apply("ConstantOfShape")
        return zeros.apply("ScatterElements", self.term(indices), own, axis=last).name

    def roi_max_pool(self, x: Value, regions: Value, size: Shape, scale: float) -> str:
        return roi_max_pool(self.term(x), self.term(regions), x.shape[1], size, scale).name

    def detection_output(self, layer: DetectionOutput, *bottoms: Value) -> str:
        return detection.detection_output(layer, [*map(self.term, bottoms)], [x.shape for x in bottoms]).name

    def proposals(self, settings: ProposalSettings, *bottoms: Value) -> str:
        return detection.proposals(settings, *map(self.term, bottoms)).name

    def yolo_output(self, layer: YoloOutput, *bottoms: Value) -> str:
        return yolo.yolo_output(layer, [*map(self.term, bottoms)]).name

    def region_output(self, layer: RegionOutput, *bottoms: Value) -> str:
        return cascade.region_output(layer, [*map(self.term, bottoms)]).name

    def scored_regions(self, rows: Value) -> str:
        return cascade.scored_regions(self.term(rows)).name

    def routed(self, layer: ScaleRoute, regions: Value) -> str:
        return cascade.routed(layer, self.term(regions)).name

    def filter(self, x: Value, selector: Value) -> str:
        return self.term(x).rows_where(self.term(selector)).name
