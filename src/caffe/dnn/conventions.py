"""How OpenCV's Python bindings take arguments, give results and fail."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..core.errors import CaffeError, DataError, SettingError
from ..core.shapes import Floats

CvVector = NDArray | tuple[()]


def as_array(values: Any, noun: str) -> NDArray:
    if values is None:
        raise DataError(
            f"the {noun} is None", hint="That is what cv2.imread gives for a file it cannot read."
        )
    array = np.asarray(values.get() if type(values).__name__ == "UMat" else values)
    if array.dtype.kind not in "biuf":
        raise DataError(f"the {noun} must be an array of numbers, but its type is {type(values).__name__}")
    if not array.size:
        raise DataError(f"the {noun} is empty: its shape is {array.shape}")
    return array


def per_channel(scalar: ArrayLike | None, channels: int) -> Floats:
    """Read a mean as a `cv::Scalar`, which is padded with zeros: one number serves only channel 0."""
    given = np.ravel(() if scalar is None else scalar)
    if len(given) > 4 or given.dtype.kind not in "biuf":
        raise SettingError(f"the mean must be up to 4 numbers, but it is {scalar!r:.60}")
    values = np.zeros(channels, np.float32)
    values[: len(given)] = given[:channels]
    return values


def vector(values: ArrayLike, dtype: DTypeLike = np.int32) -> CvVector:
    """Return numbers as OpenCV returns a `std::vector`: an array, or an empty tuple if there are none."""
    array = np.array(values, dtype)
    return array if array.size else ()


@contextmanager
def opencv_errors() -> Iterator[None]:
    """If `cv2` is imported, let `except cv2.error` catch the errors of this block or function too."""
    try:
        yield
    except CaffeError as error:
        if (theirs := getattr(sys.modules.get("cv2"), "error", None)) and not isinstance(error, theirs):
            ours: type = type(error)
            error.__class__ = subclass_of_both(ours, theirs)
        raise


@cache
def subclass_of_both(ours: type, theirs: type) -> type:
    def pickled(error: CaffeError) -> tuple:  # another process cannot import a class that is made here
        return ours, error.args, vars(error)

    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__, "__reduce__": pickled})
