"""SSD's `resize_param`: bringing a picture and its boxes to the net's size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import DataError
from ..core.shapes import Floats
from ..proto.caffe_pb2 import ResizeParameter
from .images import Pixels, check_size
from .interpolation import resample, to_bytes

PADDINGS: dict[int, Any] = {ResizeParameter.MIRRORED: "reflect", ResizeParameter.REPEAT_NEAREST: "edge"}


def scaled_size(settings: ResizeParameter, height: int, width: int) -> Floats:
    """The width and height that a picture is scaled to, before any rounding or padding."""
    columns, rows = np.float32(settings.width), np.float32(settings.height)
    if settings.resize_mode != settings.WARP:
        aspect = np.float32(width) / np.float32(height)
        if (aspect > columns / rows) == (settings.resize_mode == settings.FIT_LARGE_SIZE_AND_PAD):
            rows = columns / aspect
        else:
            columns = rows * aspect
    return np.array([columns, rows])


def content_window(settings: ResizeParameter, height: int, width: int) -> Floats:
    """The part of the resized result that a picture of this size fills, as a box. The rest is padding."""
    margin: NDArray = np.zeros(2, np.float32)
    if settings.resize_mode == settings.FIT_LARGE_SIZE_AND_PAD and settings.height and settings.width:
        size = np.array([settings.width, settings.height], np.float32)
        margin = (size - scaled_size(settings, height, width)) / 2 / size
    return np.concatenate([margin, 1 - margin])


def fit_boxes(settings: ResizeParameter, boxes: Floats, height: int, width: int) -> Floats:
    """As in the fork, a box is cut where the picture starts, but may run on into the padding after it."""
    start, end = content_window(settings, height, width).reshape(2, 2)
    scaled = boxes.reshape(-1, 2, 2) * (end - start)
    return np.concatenate([np.maximum(scaled[:, 0], 0) + start, np.minimum(scaled[:, 1], 1) + start], 1)


def fit_image(settings: ResizeParameter, image: Pixels, mode: int) -> Pixels:
    columns, rows = (max(int(side), 1) for side in scaled_size(settings, *image.shape[:2]))
    check_size(rows, columns)
    image = resample(image, rows, columns, mode)
    if settings.resize_mode != settings.FIT_LARGE_SIZE_AND_PAD:
        return image
    spare = settings.height - rows, settings.width - columns
    if settings.pad_mode == settings.CONSTANT:
        fill = fill_colour(list(settings.pad_value), "pad_value", image.shape[2])
        return on_canvas(image, (settings.height, settings.width), (spare[0] // 2, spare[1] // 2), fill)
    return np.pad(image, [*((n // 2, n - n // 2) for n in spare), (0, 0)], PADDINGS[settings.pad_mode])


def fill_colour(values: list[float], field: str, channels: int) -> Pixels:
    if len(values) not in (0, 1, channels):
        raise DataError(f"it has {channels} channels, but there are {len(values)} {field} fields")
    return to_bytes(np.resize(np.nan_to_num(values or [0.0]), channels))


def on_canvas(image: Pixels, size: tuple[int, int], corner: tuple[int, int], fill: Pixels) -> Pixels:
    """Puts the image at `corner` (row, column) of a canvas of one colour."""
    check_size(*size)
    canvas = np.empty((*size, len(fill)), np.uint8)
    canvas[:] = np.tile(fill, (size[1], 1))  # whole rows copy much faster than pixels
    canvas[corner[0] : corner[0] + image.shape[0], corner[1] : corner[1] + image.shape[1]] = image
    return canvas
