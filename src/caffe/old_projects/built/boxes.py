"""The functions that Fast R-CNN and its descendants compile: `nms` and `bbox_overlaps`."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray


def intersections(boxes: NDArray, others: NDArray, edge: int) -> NDArray:
    """Return the areas that boxes of x1, y1, x2, y2 share. `edge` is 1 if x2 and y2 lie inside the box."""
    sides = np.minimum(boxes[..., 2:4], others[..., 2:4]) - np.maximum(boxes[..., :2], others[..., :2]) + edge
    return sides.clip(0).prod(-1)


def areas(boxes: NDArray, edge: int) -> NDArray:
    return (boxes[:, 2] - boxes[:, 0] + edge) * (boxes[:, 3] - boxes[:, 1] + edge)


def suppress(
    dets: NDArray, thresh: float, device_id: int = 0, *, edge: int, on_tie: bool, precision: type
) -> list[int]:
    """Return the rows to keep, best first. With `on_tie`, an overlap equal to `thresh` suppresses too."""
    boxes = np.asarray(dets, np.float32)
    sizes, waiting, kept = areas(boxes, edge), boxes[:, 4].argsort()[::-1], []
    limit = precision(thresh)
    while waiting.size:
        best, waiting = waiting[0], waiting[1:]
        kept.append(int(best))
        shared = intersections(boxes[best], boxes[waiting], edge)
        with np.errstate(invalid="ignore", divide="ignore"):
            overlaps = (shared / (sizes[best] + sizes[waiting] - shared)).astype(precision)
        waiting = waiting[~(overlaps >= limit if on_tie else overlaps > limit)]
    return kept


def bbox_overlaps(boxes: NDArray, query_boxes: NDArray, *, edge: int) -> NDArray:
    shared = intersections(boxes[:, None], query_boxes[None], edge)
    union = areas(boxes, edge)[:, None] + areas(query_boxes, edge) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)


def stand_in(name: str, source: str) -> Callable | None:
    """Return a NumPy version of a function in this Cython source, or None if there is none.

    Forks differ in two details, which are read from the source: whether a box's width has a `+ 1`, and
    whether an overlap that equals the threshold suppresses.
    """
    found = re.search(rf"^(?:cp)?def {name}\(.*?(?=^\w|\Z)", source, re.M | re.S)
    body = re.sub("#.*", "", found[0]) if found else ""
    computes_widths = re.search(r"\bmax\(", body)
    adds_one = re.search(r"\+\s*1\b(?!\s*,\s*n)", body)  # but not in `range(i + 1, ndets)`
    edge = 1 if adds_one or not computes_widths else 0
    if name == "gpu_nms":
        return partial(suppress, edge=1, on_tie=False, precision=np.float32)
    if name in ("cpu_nms", "nms"):
        return partial(suppress, edge=edge, on_tie=not re.search(r">\s*thresh", body), precision=np.float64)
    return partial(bbox_overlaps, edge=edge) if name == "bbox_overlaps" else None
