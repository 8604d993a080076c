"""Mean average precision, from the rows that DetectionEvaluate gives over a test."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ShapeError
from ..core.log import logger
from ..core.shapes import Floats
from ..proto.caffe_pb2 import SolverParameter


def integral(precision: Floats, recall: Floats) -> float:
    return float(np.sum(precision * np.diff(recall, prepend=0)))


def max_integral(precision: Floats, recall: Floats) -> float:
    return integral(best_from_here(precision), recall)


def eleven_point(precision: Floats, recall: Floats) -> float:
    # As in the fork, recall is a float32 and the levels are not, so 7/10 and 9/10 miss their own levels.
    reached = np.searchsorted(recall.astype(np.float64), np.arange(11) / 10)
    return float(np.append(best_from_here(precision), 0)[reached].mean())


def best_from_here(precision: Floats) -> Floats:
    return np.maximum.accumulate(precision[::-1])[::-1]


AP_VERSIONS: dict[str, Callable[[Floats, Floats], float]] = {
    "11point": eleven_point,
    "MaxIntegral": max_integral,
    "Integral": integral,
}


class DetectionScores:
    """Gathers one test's outputs.

    A row is either a count (-1, class, number of true boxes, -1, -1) or a detection (image, class, score, is
    right, is wrong).
    """

    def __init__(self, solver: SolverParameter) -> None:
        self.area, self.show_classes = AP_VERSIONS[solver.ap_version], solver.show_per_class_result
        self.rows: dict[str, list[Floats]] = {}

    def add(self, name: str, values: NDArray) -> None:
        """Adds one batch of one output."""
        if values.shape[-1:] != (5,):
            raise ShapeError(
                f'with eval_type "detection" every output of a test net needs 5 columns, '
                f'but "{name}" has shape {values.shape}',
                hint="End the test net in DetectionEvaluate, and give other outputs to a Silence layer.",
            )
        self.rows.setdefault(name, []).append(np.array(values, np.float32).reshape(-1, 5))

    def results(self) -> list[tuple[str, float]]:
        """Each output's name and its mean over all classes, those without truths or detections included."""
        return [(name, self._mean(np.concatenate(batches))) for name, batches in self.rows.items()]

    def _mean(self, rows: Floats) -> float:
        counts, found = rows[rows[:, 0] == -1], rows[(rows[:, 0] != -1) & rows[:, 3:].any(1)]
        found = found[np.argsort(-found[:, 2], kind="stable")]
        precisions = []
        for label in np.unique(counts[:, 1]):
            truths = counts[counts[:, 1] == label, 2].sum()
            right, wrong = found[found[:, 1] == label, 3:].cumsum(0).T
            precisions.append(
                self.area(right / (right + wrong), right / truths) if truths and len(right) else 0
            )
            if self.show_classes and len(right):
                logger.info("class%d: %g", int(label), precisions[-1])
        return float(np.mean(precisions)) if precisions else 0.0
