"""The engine's lowering, with the host layers that only an export needs."""

from collections.abc import Mapping

from ....core.errors import ExportError
from ....core.shapes import Floats
from ....layer_types.detection.output import DetectionOutput
from ....layer_types.detection.proposal import ProposalSettings
from ....ops import along
from ...graph import Value
from ..builder import Builder
from ..lowering import Lowering
from . import detection
from .terms import Term


class ExportLowering(Lowering):
    """`arrays` are the values that are known without the inputs."""

    def __init__(self, builder: Builder, arrays: Mapping[Value, Floats]) -> None:
        super().__init__(builder)
        self.arrays = arrays

    def lower(self, value: Value) -> None:
        if not hasattr(self, value.op):
            raise ExportError(f'its operation "{value.op}" has no form in ONNX', place=value.layer)
        super().lower(value)

    def term(self, x: Value) -> Term:
        return Term(self.builder, self.names[x])

    def lined_up(self, operand: Value, axis: int, x: Value) -> Value | str:
        if operand not in self.arrays:
            return super().lined_up(operand, axis, x)
        return self.builder.floats(self.arrays[operand].reshape(along(axis, operand.shape, len(x.shape))))

    def detection_output(self, layer: DetectionOutput, *bottoms: Value) -> str:
        return detection.detection_output(layer, [*map(self.term, bottoms)], [x.shape for x in bottoms]).name

    def proposals(self, settings: ProposalSettings, *bottoms: Value) -> str:
        return detection.proposals(settings, *map(self.term, bottoms)).name

    def filter(self, x: Value, selector: Value) -> str:
        return self.term(x).rows_where(self.term(selector)).name
