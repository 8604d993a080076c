"""Greedy non-maximum suppression. It is written in NumPy, since the base install has no OpenCV or torch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import Floats
from ...data.boxes import overlaps

Indices = NDArray[np.intp]

BLOCK = 128  # boxes compared at once: their matrix of overlaps stays in the cache


def at_least_the_best(scores: Floats, count: int) -> Indices:
    """The indices of the `count` highest scores, and of any that tie with them, in rising order."""
    if not 0 < count < len(scores):
        return np.arange(len(scores) if count else 0)
    return np.flatnonzero(scores >= np.partition(scores, -count)[-count])


def best_first(scores: Floats, count: int = -1) -> Indices:
    """The indices of the `count` highest scores, or of all if it is negative. Ties keep their order."""
    best = at_least_the_best(scores, count)
    return best[np.argsort(-scores[best], kind="stable")[: count if count >= 0 else None]]


@dataclass(frozen=True)
class Suppression:
    """A box is kept unless its IoU with one that was kept before it is above the threshold.

    After each kept box, a threshold above 0.5 is multiplied by `eta`.
    """

    threshold: float
    eta: float = 1.0
    pixel: int = 0

    def keep(self, boxes: Floats, groups: Indices | None = None, limit: int | None = None) -> Indices:
        """The indices of the boxes that are kept, up to `limit`. Only boxes of one group suppress each other.

        The boxes must be sorted by group, and within a group best first.
        """
        groups = np.zeros(len(boxes), np.intp) if groups is None else groups
        if self.eta < 1 and self.threshold > 0.5:
            return self._keep_adapting(boxes, groups)[:limit]
        kept = np.empty(0, np.intp)
        for start in range(0, len(boxes), BLOCK):
            block = np.arange(start, min(start + BLOCK, len(boxes)))
            if len(rivals := kept[np.searchsorted(groups[kept], groups[start]) :]):
                block = block[~self._clashes(boxes, groups, rivals, block).any(0)]
            kept = np.concatenate([kept, block[first_come(self._clashes(boxes, groups, block, block))]])
            if limit is not None and len(kept) >= limit:
                break
        return kept[:limit]

    def overlaps(self, better: Floats, worse: Floats) -> Floats:
        return overlaps(better, worse, self.pixel)

    def _clashes(self, boxes: Floats, groups: Indices, rows: Indices, columns: Indices) -> NDArray[np.bool_]:
        clashes = self.overlaps(boxes[rows], boxes[columns]) > np.float32(self.threshold)
        if clashes.size and groups[rows[0]] != groups[columns[-1]]:
            clashes &= groups[rows, None] == groups[columns]
        return clashes

    def _keep_adapting(self, boxes: Floats, groups: Indices) -> Indices:
        kept = []
        for group in np.unique(groups):
            waiting, threshold = np.flatnonzero(groups == group), np.float32(self.threshold)
            worst = np.zeros(len(waiting), np.float32)
            while len(waiting):
                kept.append(waiting[0])
                threshold *= np.float32(self.eta if threshold > 0.5 else 1)
                worst = np.fmax(worst[1:], self.overlaps(boxes[waiting[:1]], boxes[waiting[1:]])[0])
                waiting, worst = waiting[1:][worst <= threshold], worst[worst <= threshold]
        return np.array(kept, np.intp)


def first_come(clashes: NDArray[np.bool_]) -> list[int]:
    """The rows that clash with no earlier row that is kept. For speed, a set of rows is an int's bits."""
    packed = np.packbits(clashes, axis=1, bitorder="little")
    data, width = packed.tobytes(), packed.shape[1]
    kept, beaten = [], 0
    for row in range(len(clashes)):
        if not beaten >> row & 1:
            kept.append(row)
            beaten |= int.from_bytes(data[row * width : (row + 1) * width], "little")
    return kept
