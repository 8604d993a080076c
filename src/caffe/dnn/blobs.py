"""Pictures to blobs and back."""

# ruff: noqa: N802, N803

from collections.abc import Iterable, Sequence
from operator import index

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import SettingError, ShapeError
from ..data.images import resize
from .conventions import as_array, opencv_errors, per_channel

CV_8U, CV_32F = 0, 5


def blobFromImage(
    image: ArrayLike,
    scalefactor: float | None = 1.0,
    size: Sequence[int] | None = None,
    mean: ArrayLike | None = None,
    swapRB: bool = False,
    crop: bool = False,
    ddepth: int | None = CV_32F,
) -> NDArray:
    """Return a batch of one image, prepared as `blobFromImages` does."""
    return blobFromImages([image], scalefactor, size, mean, swapRB, crop, ddepth)


@opencv_errors()
def blobFromImages(
    images: Iterable[ArrayLike],
    scalefactor: float | None = 1.0,
    size: Sequence[int] | None = None,
    mean: ArrayLike | None = None,
    swapRB: bool = False,
    crop: bool = False,
    ddepth: int | None = CV_32F,
) -> NDArray:
    """Return a batch of items x channels x height x width, with (image - mean) * scalefactor for each.

    The images are resized to `size`, a width and a height, which default to the first image's. With `crop`,
    an image keeps its proportions and loses its margins. `swapRB` swaps the first and the third channel, and
    the mean is in the order after that swap. A mean that is a single number applies only to the first
    channel.
    """
    pictures = [as_picture(image) for image in images]
    if len(depths := {picture.shape[2] for picture in pictures}) != 1:
        raise ShapeError(f"a blob needs images of one number of channels, but they have {sorted(depths)}")
    (channels,) = depths
    width, height = checked_size(size) or pictures[0].shape[1::-1]
    offsets, factor = per_channel(mean, channels), 1 if scalefactor is None else scalefactor
    if np.size(factor) != 1:
        raise SettingError(f"the scalefactor must be one number, but it is {factor!r:.60}")
    if ddepth not in (CV_8U, CV_32F, None):
        raise SettingError(f"ddepth must be CV_32F ({CV_32F}) or CV_8U ({CV_8U}), but it is {ddepth}")
    if ddepth == CV_8U and (factor != 1 or offsets.any()):
        raise SettingError("a blob of CV_8U can have neither a mean nor a scalefactor")
    planes = [resized(picture, height, width, crop).transpose(2, 0, 1) for picture in pictures]
    if swapRB and channels >= 3:
        planes = [item[[2, 1, 0, *range(3, channels)]] for item in planes]
    blob = np.array(planes, np.float32, order="C")
    if ddepth == CV_8U:
        return np.rint(blob).clip(0, 255).astype(np.uint8)
    blob -= offsets[:, None, None]
    blob *= np.float32(factor)
    return blob


@opencv_errors()
def imagesFromBlob(blob_: ArrayLike) -> tuple[NDArray, ...]:
    """Return a copy of each item of a batch as height x width x channels, or height x width if it is grey."""
    if (blob := as_array(blob_, "blob")).ndim != 4:
        raise ShapeError(f"a blob of images has 4 axes, but this one has the shape {blob.shape}")
    return tuple((item[0] if len(item) == 1 else item.transpose(1, 2, 0)).copy() for item in blob)


def as_picture(image: ArrayLike) -> NDArray:
    if not 1 <= (array := as_array(image, "image")).ndim <= 3:
        raise ShapeError(f"an image is height x width x channels, but this one has the shape {array.shape}")
    return array.reshape(array.shape + (1,) * (3 - array.ndim))


def checked_size(size: Sequence[int] | None) -> tuple[int, int] | None:
    """Return the width and the height, or None for (0, 0), which is how OpenCV leaves a size out."""
    try:
        width, height = map(index, (0, 0) if size is None else size)
    except (TypeError, ValueError):
        raise SettingError(f"the size must be two integers, width and height, but it is {size!r}") from None
    if (width or height) and min(width, height) < 1:
        raise SettingError(f"the width and the height must both be positive, but they are {width, height}")
    return (width, height) if width else None


def resized(picture: NDArray, height: int, width: int, crop: bool) -> NDArray:
    rows, columns = picture.shape[:2]
    if (rows, columns) == (height, width):
        return picture
    if crop:
        zoom = float(np.float32(max(height / rows, width / columns)))
        zoomed = resize(picture, round(rows * zoom), round(columns * zoom), zoom)
        top, left = (zoomed.shape[0] - height) // 2, (zoomed.shape[1] - width) // 2
        result = zoomed[top : top + height, left : left + width]
    else:
        result = resize(picture, height, width)
    return np.rint(result) if picture.dtype.kind != "f" and result.dtype.kind == "f" else result
