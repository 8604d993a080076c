"""The mean magnitudes that `debug_info` logs."""

from math import sqrt

from ..core import log
from ..core.chain import Chain
from ..core.memory import Memory
from ..model.wired import WiredLayer
from ..model.wiring import Wiring


def magnitude(memory: Memory) -> float:
    return Chain().asum(memory) / max(memory.count, 1)


def log_forward(wiring: Wiring, wired: WiredLayer) -> None:
    line = "    [Forward] Layer %s, %s blob %s data: %g"
    for index, blob in zip(wired.planned.tops, wired.tops, strict=True):
        log.logger.info(line, wired.name, "top", wiring.plan.blob_names[index], magnitude(blob.data_memory))
    for parameter in wiring.parameters.of(wired):
        log.logger.info(line, wired.name, "param", parameter.name, magnitude(parameter.blob.data_memory))


def log_backward(wiring: Wiring, wired: WiredLayer) -> None:
    line = "    [Backward] Layer %s, %s blob %s diff: %g"
    for index, blob, wanted in zip(
        wired.planned.bottoms, wired.bottoms, wired.gradients.bottoms, strict=True
    ):
        if wanted:
            log.logger.info(
                line, wired.name, "bottom", wiring.plan.blob_names[index], magnitude(blob.diff_memory)
            )
    for index, (blob, wanted) in enumerate(zip(wired.layer.blobs, wired.gradients.params, strict=True)):
        if wanted:
            log.logger.info(line, wired.name, "param", index, magnitude(blob.diff_memory))


def log_norms(wiring: Wiring) -> None:
    op, blobs = Chain(), [parameter.blob for parameter in wiring.parameters.owned]
    sides = [blob.data_memory for blob in blobs], [blob.diff_memory for blob in blobs]
    log.logger.info(
        "    [Backward] All net params (data, diff): L1 norm = (%g, %g); L2 norm = (%g, %g)",
        *(sum(map(op.asum, side)) for side in sides),
        *(sqrt(sum(map(op.dot, side, side))) for side in sides),
    )
