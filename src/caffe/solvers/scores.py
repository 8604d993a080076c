"""A net's outputs as the numbers that the log shows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ShapeError, located
from ..core.shapes import Floats
from ..net import Net
from ..proto.caffe_pb2 import SolverParameter
from .detection_scores import DetectionScores


@dataclass(frozen=True)
class Score:
    name: str
    value: float
    loss_weight: float = 0.0

    @property
    def text(self) -> str:
        weighted = f" (* {self.loss_weight:g} = {self.loss_weight * self.value:g} loss)"
        return f"{self.name} = {self.value:g}{weighted if self.loss_weight else ''}"


def outputs_of(net: Net) -> dict[str, Floats]:
    """Reads the outputs without `data`, whose live view would make each later forward copy to the host."""
    return {name: net.blobs[name].read() for name in net.outputs}


def scores_of(net: Net, outputs: dict[str, NDArray]) -> Iterator[Score]:
    """Yields a score for each element of each output."""
    for name, values in outputs.items():
        for value in values.reshape(-1).tolist():
            yield Score(name, value, net.blob_loss_weights[name])


class MeanScores:
    """Each output's mean over the batches."""

    def __init__(self) -> None:
        self._sums: dict[str, NDArray] = {}
        self._batches: dict[str, int] = {}

    def add(self, name: str, values: Floats) -> None:
        total = self._sums.setdefault(name, np.zeros(values.size))
        if total.size != values.size:
            raise ShapeError(
                f'the output "{name}" has {total.size} values in one batch and {values.size} in another, '
                "so it has no mean",
                hint='Feed it to a Silence layer, or score a detector with eval_type: "detection".',
            )
        total += values.reshape(-1)
        self._batches[name] = self._batches.get(name, 0) + 1

    def results(self) -> list[tuple[str, NDArray]]:
        return [(name, total / self._batches[name]) for name, total in self._sums.items()]


@dataclass(frozen=True)
class TestResult:
    loss: float
    scores: list[Score]


def forward_loss(net: Net) -> float:
    last = len(net.layers) - 1
    net.runner.forward(0, last)
    return net.runner.loss(0, last)


def test_scores(
    net: Net, param: SolverParameter, batches: int, after_batch: Callable[[], bool]
) -> TestResult | None:
    """Runs the batches. Gives None as soon as `after_batch` returns true."""
    totals = DetectionScores(param) if param.eval_type == "detection" else MeanScores()
    loss = 0.0
    for _ in range(batches):
        loss += forward_loss(net)
        with located(net.plan.source):
            for name, values in outputs_of(net).items():
                totals.add(name, values)
        if after_batch():
            return None
    means = {name: np.asarray(values) for name, values in totals.results()}
    return TestResult(loss / max(batches, 1), list(scores_of(net, means)))
