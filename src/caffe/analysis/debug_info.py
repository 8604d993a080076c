"""The mean magnitudes that `debug_info` logs."""

from itertools import compress
from math import sqrt

from ..core import log
from ..core.chain import Chain
from ..core.memory import Memory
from ..model.wired import WiredLayer
from ..model.wiring import Wiring


def magnitude(memory: Memory) -> float:
    return Chain().asum(memory) / max(memory.count, 1)


class DebugInfo:
    """Logs each layer's blobs as the runner passes it, in Caffe's words."""

    def __init__(self, wiring: Wiring) -> None:
        self._names, self._parameters = wiring.plan.blob_names, wiring.parameters

    def after_forward(self, wired: WiredLayer) -> None:
        line = "    [Forward] Layer %s, %s blob %s data: %g"
        for index, blob in zip(wired.planned.tops, wired.tops, strict=True):
            log.logger.info(line, wired.name, "top", self._names[index], magnitude(blob.data_memory))
        for parameter in self._parameters.of(wired):
            log.logger.info(line, wired.name, "param", parameter.name, magnitude(parameter.blob.data_memory))

    def after_backward(self, wired: WiredLayer) -> None:
        line, wanted = "    [Backward] Layer %s, %s blob %s diff: %g", wired.gradients
        for index, blob in compress(zip(wired.planned.bottoms, wired.bottoms, strict=True), wanted.bottoms):
            log.logger.info(line, wired.name, "bottom", self._names[index], magnitude(blob.diff_memory))
        for index, blob in compress(enumerate(wired.layer.blobs), wanted.params):
            log.logger.info(line, wired.name, "param", index, magnitude(blob.diff_memory))

    def after_whole_backward(self) -> None:
        op, blobs = Chain(), [parameter.blob for parameter in self._parameters.owned]
        sides = [blob.data_memory for blob in blobs], [blob.diff_memory for blob in blobs]
        log.logger.info(
            "    [Backward] All net params (data, diff): L1 norm = (%g, %g); L2 norm = (%g, %g)",
            *(sum(map(op.asum, side)) for side in sides),
            *(sqrt(sum(map(op.dot, side, side))) for side in sides),
        )
