"""SSD's `distort_param`: random changes of colour, on 8-bit BGR pictures.

The conversions to and from HSV follow OpenCV's, which the base install does not have.
"""

import numpy as np
from numpy.typing import NDArray

from ..core.errors import SettingError
from ..proto.caffe_pb2 import DistortionParameter
from .images import Pixels
from .interpolation import to_bytes

LEVELS = np.arange(256, dtype=np.float32)
HUES = 180  # OpenCV counts in steps of two degrees
SIXTH = HUES // 6
PRIMARIES = np.array([[4], [2], [0]], np.float32)  # the hues of blue, green and red, in sixths
# For each primary and each hue: how far below the value that channel lies, at full saturation.
SHORTFALLS = (np.abs((LEVELS / SIXTH - PRIMARIES + 3) % 6 - 3) - 1).clip(0, 1)


class Distortion:
    """Changes brightness, saturation and hue, and may then shuffle the channels.

    Contrast changes either straight after brightness or after hue, at random.
    """

    def __init__(self, settings: DistortionParameter) -> None:
        self.shuffle_chance = settings.random_order_prob
        self.ranges = {
            "brightness": (settings.brightness_prob, -settings.brightness_delta, settings.brightness_delta),
            "contrast": (settings.contrast_prob, settings.contrast_lower, settings.contrast_upper),
            "saturation": (settings.saturation_prob, settings.saturation_lower, settings.saturation_upper),
            "hue": (settings.hue_prob, -settings.hue_delta, settings.hue_delta),
        }
        for name, (chance, low, high) in self.ranges.items():
            is_factor = name in ("contrast", "saturation")
            if chance > 0 and not (low <= high < np.inf and (low >= 0 or not is_factor)):
                rule = f"0 <= {name}_lower <= {name}_upper" if is_factor else f"{name}_delta >= 0"
                raise SettingError(f"distort_param needs {rule}")

    def apply(self, image: Pixels, random: "np.random.Generator") -> Pixels:
        """A grey picture has no hue or saturation to change, and alpha stays as it is."""
        contrast_first, shuffle = random.random(2) < (0.5, self.shuffle_chance)
        brightness, contrast, saturation, hue = (
            random.uniform(low, high) if random.random() < chance else None
            for chance, low, high in self.ranges.values()
        )
        colours, alpha = image[..., :3], image[..., 3:]
        colours = rescaled(colours, shift=brightness)
        colours = rescaled(colours, contrast if contrast_first else None)
        if colours.shape[2] == 3 and (saturation, hue) != (None, None):
            hues, saturations, values = to_hsv(colours)
            colours = from_hsv(rescaled(hues, shift=hue), rescaled(saturations, saturation), values)
        colours = rescaled(colours, None if contrast_first else contrast)
        if shuffle:
            colours = np.dstack([colours[..., index] for index in random.permutation(colours.shape[2])])
        return np.dstack([colours, alpha]) if alpha.size else colours


def rescaled(values: Pixels, factor: float | None = None, shift: float | None = None) -> Pixels:
    if factor is None and shift is None:
        return values
    return looked_up(to_bytes(LEVELS * (1 if factor is None else factor) + (shift or 0)), values)


def looked_up(table: Pixels, values: Pixels) -> Pixels:
    """`table[values]`, without widening each byte to an index."""
    return np.frombuffer(values.tobytes().translate(table.tobytes()), np.uint8).reshape(values.shape)


def to_hsv(image: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    blue, green, red = planes = np.ascontiguousarray(image.transpose(2, 0, 1))
    value = planes.max(0)
    spread = value - planes.min(0)
    saturation = spread * np.float32(255) / np.maximum(value, 1)
    # `turn` is the hue in sixths of the circle, times the spread. Multiplying by masks beats np.where.
    is_red = red == value
    is_green = (green == value) & ~is_red
    blue, green, red, twice = (*planes.astype(np.int16), 2 * spread.astype(np.int16))
    turn = is_red * (green - blue) + is_green * (blue - red + twice)
    turn += ~(is_red | is_green) * (red - green + 2 * twice)
    hue = np.floor(turn * np.float32(SIXTH) / np.maximum(spread, 1) + 0.5).astype(np.int16)
    hue += (hue < 0) * np.int16(HUES)
    return hue.astype(np.uint8), (saturation + 0.5).astype(np.uint8), value


def from_hsv(hue: Pixels, saturation: Pixels, value: Pixels) -> Pixels:
    image, places = np.empty((*hue.shape, 3), np.uint8), hue.astype(np.intp)
    top: NDArray = value.astype(np.float32)
    spread = top * saturation / 255
    top += 0.5  # so that truncating rounds
    for channel, shortfalls in enumerate(SHORTFALLS):
        drop = shortfalls.take(places, mode="wrap")
        drop *= spread
        image[..., channel] = np.subtract(top, drop, out=drop).astype(np.uint8)
    return image
