"""Checks on the blobs that list boxes: ground truth and detections."""

import numpy as np

from ...core.blob import Blob
from ...core.errors import DataError, ShapeError
from ...core.shapes import Floats
from ...ir.ops import IndexRange


def check_rows(blob: Blob, width: int, noun: str) -> None:
    if blob.shape[-1:] != (width,):
        raise ShapeError(f"its {noun} must be rows of {width} values, but that bottom has shape {blob.shape}")


def check_classes(labels: Floats, classes: int | None, background: int) -> None:
    """Refuses labels that are out of range or are the background's. `classes=None` allows any range."""
    if classes is not None:
        IndexRange(classes).check(labels)
    if (np.trunc(labels) == background).any():
        raise DataError(
            f"it was given a box of class {background}, which is its background_label_id",
            hint="In the label map, keep that number for the background.",
        )
