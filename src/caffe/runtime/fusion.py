"""On the torch engine, a BatchNorm and the Scale that overwrites its top make one pass over the maps."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.shapes import Floats
from ..ir.ops import Ops, T, along
from ..layer_types import MathLayer
from ..layer_types.arithmetic import Scale
from ..layer_types.normalization import BatchNorm
from ..model.gradients import Gradients
from ..model.wired import WiredLayer, WiredMath
from . import eager
from .run import Run

if TYPE_CHECKING:
    from ..backends.torch.device import TorchDevice


class NormAndScale(MathLayer):
    def __init__(self, norm: BatchNorm, scale: MathLayer) -> None:
        super().__init__(norm.spec)
        self._norm = norm
        self.blobs += [*norm.blobs, *scale.blobs]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [self._norm.normalize(ops, bottoms[0], params[:3], *params[3:])]


class FusedStep(WiredMath):
    """Stands for both steps whenever nobody looks in between."""

    def __init__(self, norm: WiredMath, scale: WiredMath) -> None:
        assert isinstance(norm.layer, BatchNorm)
        vars(self).update(vars(norm))
        self.norm, self.scale, self.layer = norm, scale, NormAndScale(norm.layer, scale.layer)
        self.inputs = [*norm.inputs, *scale.layer.blobs]
        own = norm.gradients
        self.gradients = Gradients(own.needed, own.bottoms, own.params + scale.gradients.params)

    def reshape(self) -> None:
        self.norm.reshape()
        self.scale.reshape()
        self.shapes = self.norm.shapes + self.scale.shapes[1:]

    def backward(self, device: "TorchDevice", record: eager.Record) -> eager.Record | Run | None:
        left = eager.backward(self, device, record)
        if (top := self.tops[0]) is not self.bottoms[0] and not top.diff_memory.is_clear:
            gain = self.scale.layer.blobs[0]
            values = top.diff_memory.loan_on(device, top.shape), gain.data_memory.read_on(device, gain.shape)
            top.diff_memory.owe(ScaledDiff(device, values[0], device.copy_of(values[1])))
        return left

    def separate(self, record: eager.Record) -> list[eager.Record]:
        """What each step would have left, had they run apart."""
        self.reshape()
        device = record.device
        first = eager.new_tape(self.norm, device, False, eager.kept_inputs(self.norm, device, record))
        second = eager.new_tape(self.scale, device, False, {0: first.tops[0]})
        return [
            eager.Record(self.norm, device, first, False),
            eager.Record(self.scale, device, second, False),
        ]


@dataclass
class ScaledDiff:
    """What Scale's backward would have left in the diff of BatchNorm's top, should anyone read it."""

    device: "TorchDevice"
    diff: Any
    gain: Any

    def produce(self, key: int) -> Floats:
        values = np.empty(self.diff.numel(), np.float32)
        self.device.download(self.diff * self.gain.reshape(along(1, (-1,), self.diff.dim())), values)
        return values


def fused_steps(wired_layers: list[WiredLayer]) -> dict[int, FusedStep]:
    """By the index of the BatchNorm."""
    return {
        index: FusedStep(norm, scale)
        for index, (norm, scale) in enumerate(pairwise(wired_layers))
        if isinstance(norm, WiredMath) and isinstance(scale, WiredMath) and can_fuse(norm, scale)
    }


def can_fuse(norm: WiredMath, scale: WiredMath) -> bool:
    return (
        type(norm.layer) is BatchNorm
        and type(scale.layer) is Scale
        and scale.bottoms == scale.tops == norm.tops
        and (scale.layer.settings.axis, scale.layer.settings.num_axes) == (1, 1)
        and not (norm.losses or scale.losses)
        and norm.gradients.needed == scale.gradients.needed
        and norm.gradients.bottoms == scale.gradients.bottoms
    )
