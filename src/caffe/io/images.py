"""Pictures as pycaffe sees them: height x width x channels, in RGB order, as floats from 0 to 1."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import DataError, FileError, ShapeError
from ..core.shapes import Floats
from ..data.images import check_size, opened
from ..formats.files import FilePath, reading
from .interpolation import stretched, zoomed

LUMINANCE = np.array([0.2125, 0.7154, 0.0721])  # of red, green and blue, as scikit-image has it


class MissingImageError(FileError, FileNotFoundError):
    """A picture's file cannot be opened. It is an OSError, which scripts catch to skip the file."""


class BadImageError(DataError, OSError, ValueError):
    """A picture cannot be decoded. It is an OSError and a ValueError, since pycaffe raises either."""


def load_image(filename: FilePath | BinaryIO, color: bool = True) -> Floats:
    """Read a picture from a path or an open file, as height x width x channels, in RGB from 0 to 1.

    It has 3 channels, or 1 if `color` is false. Transparency is dropped, and an EXIF rotation is not applied.
    A file that is missing or damaged raises an error that `except OSError` catches. A URL is not downloaded.
    """
    try:
        if isinstance(filename, str | bytes | os.PathLike):
            with reading(filename) as stream:
                image = decoded(stream)
        else:
            filename.seek(0)
            image = decoded(filename)
    except FileError as error:
        raise MissingImageError(error.fact, hint=error.hint, place=error.place) from error
    except DataError as error:
        raise BadImageError(error.fact, hint=error.hint, place=error.place) from error
    if image.ndim == 3:
        return image if color else (image @ LUMINANCE).astype(np.float32)[..., None]
    return image[..., None].repeat(3 if color else 1, axis=2)


def decoded(stream: BinaryIO) -> Floats:
    """Decode a picture into floats from 0 to 1. A grey one gets no axis for its channel."""
    with opened(stream) as image:
        if image.mode.startswith("I"):  # Pillow's modes for 16 bits
            return np.asarray(image, np.float32) / np.float32(65535)
        if image.mode in ("1", "L", "F", "RGB"):
            return unit_floats(np.array(image), np.float32)
        return unit_floats(np.asarray(image.convert("RGBA"))[..., :3], np.float32)


def unit_floats(values: NDArray, dtype: type[np.floating]) -> NDArray:
    """Convert to floats. Integers are scaled so that the largest value of their type becomes 1."""
    return values.astype(dtype) / dtype(np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1)


def resize_image(im: ArrayLike, new_dims: Sequence[int], interp_order: int = 1) -> Floats:
    """Return the image resized to `new_dims`, a height and a width, as float32 in the same range.

    `interp_order` is the order of the spline, from 0 (nearest) and 1 (linear) to 5. There is no antialiasing.
    As in pycaffe, an image of 1 or 3 channels keeps the outer edges of its corner pixels in place, and one of
    any other depth keeps their centres.
    """
    image = np.asarray(im)
    is_picture = image.ndim < 3 or image.shape[-1] in (1, 3)
    return resampled(image, new_dims, interp_order, stretched if is_picture else zoomed).astype(np.float32)


def resize(image: ArrayLike, output_shape: Sequence[int], order: int = 1) -> NDArray:
    """Resize as scikit-image's `resize` does without antialiasing, and return float64.

    Unlike `resize_image`, it scales integers to the range 0 to 1. It is here because scripts call it as
    `caffe.io.resize`.
    """
    result = resampled(unit_floats(np.asarray(image), np.float64), output_shape, order, stretched)
    if len(output_shape) < 3:
        return result
    return stretched(np.atleast_3d(result), 2, output_shape[2], order)


def resampled(
    image: NDArray, size: Sequence[int], order: int, along: Callable[[NDArray, int, int, int], NDArray]
) -> NDArray:
    """Resize the first two axes. `along` resizes one, and is `stretched` or `zoomed`."""
    if image.ndim < 2 or len(size) < 2 or not image.size or min(size[:2]) < 1:
        raise ShapeError(f"an image of shape {image.shape} cannot be resized to {tuple(size)}")
    height, width = (round(length) for length in size[:2])
    check_size(height, width)
    result = along(along(image, 0, height, order), 1, width, order)
    overshoots = order > 1 and along is stretched
    return result.clip(image.min(), image.max()) if overshoots else result


def oversample(images: Iterable[NDArray], crop_dims: Sequence[int] | NDArray) -> Floats:
    """Return ten crops of each image: its four corners and its centre, and then those five mirrored.

    `crop_dims` is a height and a width. The result is crops x height x width x channels.
    """
    crops: list[NDArray] = []
    for image in images:
        spare_rows, spare_columns = margins_around(image, crop_dims)
        corners = [(top, left) for top in (0, spare_rows) for left in (0, spare_columns)]
        five = [*(cut(image, corner, crop_dims) for corner in corners), centre_crop(image, crop_dims)]
        crops += [*five, *(crop[:, ::-1] for crop in five)]
    return np.array(crops, np.float32)


def centre_crop(image: NDArray, size: Sequence[int] | NDArray) -> NDArray:
    return cut(image, margins_around(image, size) // 2, size)


def margins_around(image: NDArray, size: Sequence[int] | NDArray) -> NDArray:
    """Return how many more rows and columns the image has than a crop of this size."""
    if (margins := np.subtract(image.shape[:2], size).astype(int)).min() < 0:
        raise ShapeError(f"an image of shape {image.shape} is smaller than a crop of {size[0]} x {size[1]}")
    return margins


def cut(image: NDArray, corner: Iterable[int], size: Sequence[int] | NDArray) -> NDArray:
    return image[tuple(slice(start, start + int(length)) for start, length in zip(corner, size, strict=True))]
