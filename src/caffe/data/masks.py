"""Pictures whose values are the numbers of classes."""

import numpy as np
from numpy.typing import NDArray

from ..core.errors import DataError
from ..formats.files import FilePath, reading
from .images import as_pixels, opened


def read_mask(path: FilePath) -> NDArray:
    """Returns height x width x 1. A colour palette, as in VOC, gives its indices. 16 bits are not scaled."""
    with reading(path) as stream:
        with opened(stream) as image:
            palette = np.reshape(image.getpalette() or [], (-1, 3)) if image.mode == "P" else np.empty((0, 3))
            if image.mode == "1" or image.mode.startswith("I") or not is_grey(palette):
                values = np.asarray(image)[..., None]
                return values.astype(np.uint8 if values.min() >= 0 and values.max() < 256 else np.float32)
            pixels = as_pixels(image, "gray" if image.mode == "L" else "color")
        if not is_grey(pixels):
            raise DataError(
                "the mask has colours, where each pixel should be the number of its class",
                hint="Save it as a grey picture of those numbers, or with a palette.",
            )
    return pixels[..., :1]


def is_grey(colors: NDArray) -> bool:
    return bool((colors == colors[..., :1]).all())
