"""SSD's `noise_param`: fixed degradations of 8-bit pictures, in the fork's order."""

from collections.abc import Callable

import numpy as np

from ..core.errors import DataError, SettingError
from ..proto.caffe_pb2 import NoiseParameter
from .contrast import locally_equalized
from .distortion import to_hsv
from .fitting import fill_colour
from .images import Pixels, decode_image, encode_image
from .interpolation import filtered, to_bytes

LUMA = np.array([0.114, 0.587, 0.299], np.float32)  # of blue, green and red
BLUR_REACH, BLUR_SIGMA = 3, 1.5
CONTRAST_LIMIT = 4


def check_noise(settings: NoiseParameter) -> None:
    if settings.convert_to_lab:
        raise SettingError(
            "convert_to_lab is not supported, since the fork reads the floats that it gives as bytes"
        )
    if not 0 <= settings.saltpepper_param.fraction <= 1:
        raise SettingError("saltpepper_param's fraction must be from 0 to 1")


def add_noise(settings: NoiseParameter, image: Pixels, random: "np.random.Generator") -> Pixels:
    if (channels := image.shape[2]) not in ((3,) if settings.convert_to_hsv else (1, 3)):
        raise DataError(f"this noise_param cannot act on {channels} channels", hint="Set force_color: true.")
    steps: list[tuple[bool, Callable[[Pixels], Pixels]]] = [
        (settings.decolorize, lambda x: luma(x).repeat(channels, 2)),
        (settings.gauss_blur, blurred),
        (settings.hist_eq, equalized),
        (settings.clahe, with_local_contrast),
        (settings.jpeg > 0, lambda x: compressed(x, min(settings.jpeg, 100))),
        (settings.erode, eroded),
        (settings.posterize, lambda x: x // 64 * 64 + 32),
        (settings.inverse, np.invert),
        (settings.saltpepper, lambda x: speckled(settings, x, random)),
        (settings.convert_to_hsv, lambda x: np.dstack(to_hsv(x))),
    ]
    for wanted, step in steps:
        image = step(image) if wanted else image
    return image


def luma(image: Pixels) -> Pixels:
    return image if image.shape[2] == 1 else to_bytes(image @ LUMA)[..., None]


def blurred(image: Pixels) -> Pixels:
    weights = np.exp(-0.5 * (np.arange(-BLUR_REACH, BLUR_REACH + 1) / BLUR_SIGMA) ** 2)
    down, across = ((np.arange(n), np.tile(weights / weights.sum(), (n, 1))) for n in image.shape[:2])
    return filtered(np.pad(image, [(BLUR_REACH,) * 2] * 2 + [(0, 0)], "reflect"), down, across)


def equalized(image: Pixels) -> Pixels:
    """Spreads the luma's histogram, and keeps the chroma."""
    old = luma(image)
    above_darkest = np.bincount(old.reshape(-1), minlength=256).cumsum() - np.count_nonzero(old == old.min())
    if not above_darkest[-1]:
        return image
    return to_bytes(np.rint(above_darkest * (255 / above_darkest[-1]))[old] - old + image)


def with_local_contrast(image: Pixels) -> Pixels:
    old = luma(image)
    return to_bytes(locally_equalized(old[..., 0], CONTRAST_LIMIT)[..., None] - old + image)


def compressed(image: Pixels, quality: float) -> Pixels:
    return decode_image(encode_image(image, "jpg", quality), "stored")


def eroded(image: Pixels) -> Pixels:
    """The minimum of each pixel and its four neighbours."""
    wide = np.pad(image, [(1, 1), (1, 1), (0, 0)], "edge")
    return np.minimum.reduce([image, wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]])


def speckled(settings: NoiseParameter, image: Pixels, random: "np.random.Generator") -> Pixels:
    height, width, channels = image.shape
    given, image = settings.saltpepper_param, image.copy()
    rows, columns = random.integers((height, width), size=(int(given.fraction * height * width), 2)).T
    image[rows, columns] = fill_colour(list(given.value), "value", channels)
    return image
