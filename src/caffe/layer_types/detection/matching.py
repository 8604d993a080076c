"""Pairing one image's candidate boxes with its true ones."""

import numpy as np

from ...core.shapes import Floats
from ...data.boxes import overlaps
from .suppression import Indices

FREE, IGNORED = -1, -2  # in place of a truth's index


def match(
    candidates: Floats, truths: Floats, threshold: float | None, ignore_outside: bool
) -> tuple[Indices, Floats]:
    """Returns the index of each candidate's true box, or FREE or IGNORED, and its highest IoU with any.

    First the unmatched pair with the highest IoU is joined, again and again, until no such pair overlaps.
    Then, given a threshold, each free candidate takes its best true box if their IoU reaches it. Ties go to
    the first candidate, and then to the first true box.
    """
    ious = overlaps(truths, candidates)
    ious[~(ious > 1e-6)] = 0
    matched = np.full(len(candidates), FREE)
    if ignore_outside:
        ignored = outside(candidates).any(1)
        matched[ignored], ious[:, ignored] = IGNORED, 0
    highest = ious.max(0, initial=0)
    if threshold is not None and len(truths):
        near = np.flatnonzero((highest >= np.float32(threshold)) & (highest > 0))
        matched[near] = ious[:, near].argmax(0)
    if len(candidates):
        join_best_pairs(ious, matched)
    return matched, highest


def join_best_pairs(ious: Floats, matched: Indices) -> None:
    """Gives each true box its best free candidate, best pairs first. It overwrites `ious` and `matched`."""
    waiting, favourites = np.arange(len(ious)), ious.argmax(1)
    while len(waiting):
        best = ious[waiting, favourites[waiting]]
        place = np.lexsort((favourites[waiting], -best))[0]
        if best[place] == 0:
            return
        truth, candidate = waiting[place], favourites[waiting[place]]
        matched[candidate], ious[:, candidate], waiting = truth, 0, waiting[waiting != truth]
        displaced = waiting[favourites[waiting] == candidate]
        favourites[displaced] = ious[displaced].argmax(1)


def outside(boxes: Floats) -> np.ndarray:
    """Which coordinates lie beyond the image."""
    return (boxes < 0) | (boxes > 1)
