"""PGM and PPM pictures with OpenCV's values. Pillow would stretch them all by the header's maximum."""

import re
from math import prod
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile


def unstretched(image: "ImageFile") -> "Image":
    """Decodes as OpenCV does. A two-byte value keeps its high byte.

    Only one-byte values that are written as text are stretched to 0..255.
    """
    from PIL import Image

    decoder, _, offset, settings = image.tile[0]
    if decoder == "raw" or image.mode not in ("L", "I", "RGB"):  # 8 or 16 whole bits, or a single one
        return image
    assert image.fp and isinstance(settings, tuple)
    maximum, shape = settings[-1], (image.height, image.width, *[3] * (image.mode == "RGB"))
    image.fp.seek(offset)
    data = image.fp.read()
    if decoder == "ppm_plain":
        words = re.sub(rb"#[^\r\n]*", b"", data).split()[: prod(shape)]
        values = np.fromiter(map(int, words), np.int64, prod(shape)).clip(0, maximum)
        values = values >> 8 if maximum > 255 else values * 255 // maximum
    elif maximum > 255:
        values = np.frombuffer(data, ">u2", prod(shape)) >> 8
    else:
        values = np.frombuffer(data, np.uint8, prod(shape))
    return Image.fromarray(values.astype(np.uint8).reshape(shape))
