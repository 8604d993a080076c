"""Dropout, with the forks' two variations."""

from ..ir.ops import Ops, T
from ..proto.caffe_pb2 import TRAIN, LayerParameter
from .base import MathLayer, require
from .registry import register
from .traits import Keeps


@register("Dropout")
class Dropout(MathLayer):
    """TRAIN: y = 0 with probability `dropout_ratio`, otherwise x / (1 - ratio). TEST: y = x.

    Without `scale_train`, TRAIN does not divide and TEST multiplies by 1 - ratio. With
    `sample_weights_test`, TEST drops as TRAIN does.
    """

    keeps_positions = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = spec.dropout_param
        self.ratio = settings.dropout_ratio
        drops = spec.phase == TRAIN or settings.sample_weights_test
        self.is_random = drops and self.ratio != 0
        require(not drops or 0 <= self.ratio < 1, f"dropout_ratio must be in [0, 1), not {self.ratio:g}")
        if settings.scale_train:
            self.gain = 1 / (1 - self.ratio) if drops else 1
        else:
            self.gain = 1 if drops else 1 - self.ratio
        self.in_place_keeps = Keeps.SIGNS
        if self.gain == 1:
            self.in_place_keeps = Keeps.SIGNS | Keeps.PASSING if self.is_random else Keeps.EVERYTHING

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        if not self.is_random:
            return [ops.scale(x, self.gain)]
        kept = ops.greater(ops.uniform_like(x), self.ratio)
        return [ops.mul(x, ops.scale(kept, self.gain))]
