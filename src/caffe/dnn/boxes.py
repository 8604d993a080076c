"""Non-maximum suppression by OpenCV's rules, which are not SSD's for a box without area."""

# ruff: noqa: N802

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import SettingError, ShapeError
from ..layer_types.detection.suppression import best_first
from .conventions import CvVector, opencv_errors, vector


def NMSBoxes(
    bboxes: ArrayLike,
    scores: ArrayLike,
    score_threshold: float,
    nms_threshold: float,
    eta: float = 1.0,
    top_k: int = 0,
) -> CvVector:
    """Suppress overlapping boxes, and return the indices of those to keep, best first.

    A box is x, y, width, height. The candidates are the boxes that score above `score_threshold`, or the
    `top_k` best of them. One is dropped if its intersection over union with a better box that was kept is
    above `nms_threshold`. Each time a box is kept, that threshold is multiplied by `eta` if it is still above
    0.5. If no box is kept, the result is an empty tuple.
    """
    return NMSBoxesBatched(
        bboxes, scores, np.zeros(np.size(scores)), score_threshold, nms_threshold, eta, top_k
    )


@opencv_errors()
def NMSBoxesBatched(
    bboxes: ArrayLike,
    scores: ArrayLike,
    class_ids: ArrayLike,
    score_threshold: float,
    nms_threshold: float,
    eta: float = 1.0,
    top_k: int = 0,
) -> CvVector:
    """Do as `NMSBoxes` does, but let a box suppress only those of its own class."""
    boxes, classes = np.asarray(bboxes, np.float64), np.ravel(class_ids)
    values = np.asarray(scores, np.float32).ravel()
    if boxes.size != 4 * len(values) or (boxes.size and boxes.shape[-1] != 4):
        raise ShapeError(f"{len(values)} scores need as many boxes of 4 numbers, not the shape {boxes.shape}")
    if len(classes) != len(values):
        raise ShapeError(f"there are {len(values)} scores, but {len(classes)} class_ids")
    if min(score_threshold, nms_threshold) < 0 or eta <= 0:
        raise SettingError(
            f"score_threshold and nms_threshold must not be negative, and eta must be positive, "
            f"but they are {score_threshold}, {nms_threshold} and {eta}"
        )
    boxes, eligible = boxes.reshape(-1, 4), np.flatnonzero(values > np.float32(score_threshold))
    waiting = eligible[best_first(values[eligible], top_k or -1)]
    kept, threshold = [], np.float32(nms_threshold)
    worst = np.zeros(len(waiting), np.float32)  # each waiting box's largest overlap with a kept one
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        if eta < 1 and threshold > 0.5:
            threshold *= np.float32(eta)
        same_class = classes[waiting] == classes[best]
        worst = np.maximum(worst[1:], overlap(boxes[best], boxes[waiting]) * same_class)
        waiting, worst = waiting[worst <= threshold], worst[worst <= threshold]
    return vector(kept)


def overlap(box: NDArray, others: NDArray) -> NDArray:
    """Return the intersection over union, rounded as in OpenCV. Two boxes without area overlap fully."""
    sides = np.minimum(box[:2] + box[2:], others[:, :2] + others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared, total = sides.clip(0).prod(1), box[2] * box[3] + others[:, 2] * others[:, 3]
    with np.errstate(all="ignore"):
        distance = np.where(total <= np.finfo(float).eps, 0, 1 - shared / (total - shared))
    return 1 - distance.astype(np.float32)
