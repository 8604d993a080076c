"""The picture functions of `scipy.misc`, and the old defaults of Pillow and scikit-image."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from .arrays import integers

FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "cubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}


def bytescale(data: ArrayLike, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> NDArray:
    """Anything but bytes is stretched, so that its range, or cmin to cmax, becomes low to high."""
    values = np.asarray(data)
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind != "f":
        values = values.astype(float)
    least, most = values.min() if cmin is None else cmin, values.max() if cmax is None else cmax
    stretched = (values - least) * ((high - low) / (float(most - least) or 1)) + low
    return (stretched.clip(low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: ArrayLike,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: ArrayLike | None = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Image.Image:
    values = np.asarray(arr)
    if values.ndim == 2 and mode == "F":
        return Image.fromarray(values.astype(np.float32))
    if values.ndim == 2 and mode == "I":
        least, most = values.min() if cmin is None else cmin, values.max() if cmax is None else cmax
        return Image.fromarray(
            ((values - float(least)) * (high - low) / (most - least) + low).astype(np.int32)
        )
    if values.ndim == 2 and mode == "1":
        return Image.fromarray(values > high)
    if values.ndim == 3:
        if channel_axis is None:  # the first axis of length 3, or else of length 4
            channel_axis = values.shape.index(3 if 3 in values.shape else 4)
        values = np.moveaxis(values, channel_axis, -1)
    data = bytescale(values, cmin, cmax, high, low)
    image = Image.fromarray(data)
    if pal is not None:
        image.putpalette(np.asarray(pal, np.uint8).tobytes())
    elif mode and mode != image.mode:
        image = Image.frombytes(mode, image.size, data.tobytes())
    return image


def fromimage(im: Image.Image, flatten: bool = False, mode: str | None = None) -> NDArray:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    image = im.convert(mode) if mode else im
    if flatten:
        return np.array(image.convert("F"))
    return np.array(image.convert("L") if image.mode == "1" else image)


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> NDArray:
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: ArrayLike, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: ArrayLike, size: Any, interp: str = "bilinear", mode: str | None = None) -> NDArray:
    """`size` is a percentage as an integer, a factor as a float, or a height and a width."""
    image = toimage(arr, mode=mode)
    if np.ndim(size):
        width, height = int(size[1]), int(size[0])
    else:
        factor = size / 100 if isinstance(size, int | np.integer) else size
        width, height = (int(side * factor) for side in image.size)
    return fromimage(image.resize((width, height), FILTERS[interp]))


def imrotate(arr: ArrayLike, angle: float, interp: str = "bilinear") -> NDArray:
    return fromimage(toimage(arr).rotate(angle, FILTERS[interp]))


def resize_by_nearest(method: Callable, size: Any, resample: int = 0, *args: Any, **keywords: Any) -> Any:
    """Resize with the nearest pixel by default, as Pillow did until version 7."""
    return method(integers(size), resample, *args, **keywords)


def text_size(draw: Any, text: str, font: Any = None) -> tuple[int, int]:
    return draw.textbbox((0, 0), text, font)[2:]


RENAMED_KEYWORDS = {"as_grey": "as_gray", "selem": "footprint"}


def with_new_keywords(function: Callable, *args: Any, **keywords: Any) -> Any:
    """Call a function of scikit-image, with its old keywords renamed."""
    if "multichannel" in keywords:
        keywords["channel_axis"] = -1 if keywords.pop("multichannel") else None
    return function(*args, **{RENAMED_KEYWORDS.get(name, name): x for name, x in keywords.items()})


def warp(function: Callable, image: Any, size: Any, *args: Any, **keywords: Any) -> Any:
    """`resize` and `rescale` until scikit-image 0.15: black beyond the edges, and no smoothing."""
    defaults: dict[str, Any] = {"anti_aliasing": False} | ({"mode": "constant"} if len(args) < 2 else {})
    if function.__name__ == "rescale":
        defaults["multichannel"] = np.ndim(image) == 3
    else:
        size = integers(size)
    return with_new_keywords(function, image, size, *args, **defaults | keywords)


def circle(row: float, column: float, radius: float, shape: Any = None) -> Any:
    from skimage.draw import disk

    return disk((row, column), radius, shape=shape)
