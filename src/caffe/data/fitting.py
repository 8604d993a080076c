"""SSD's `resize_param`: bringing a picture to the net's size."""

import numpy as np

from ..core.shapes import Floats
from ..proto.caffe_pb2 import ResizeParameter


def content_window(settings: ResizeParameter, height: int, width: int) -> Floats:
    """The box that a picture of this size fills once it is resized. The rest is padding."""
    x = y = np.float32(0)
    if settings.resize_mode == settings.FIT_LARGE_SIZE_AND_PAD and settings.height and settings.width:
        aspect = np.float32(width) / np.float32(height)
        rows, columns = np.float32(settings.height), np.float32(settings.width)
        if aspect > columns / rows:
            y = (rows - columns / aspect) / 2 / rows
        else:
            x = (columns - rows * aspect) / 2 / columns
    return np.array([x, y, 1 - x, 1 - y], np.float32)
