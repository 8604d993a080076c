"""Telling a picture from a map of scores, which may have the same shape."""

from math import prod

import numpy as np
from PIL import Image

from ...core.shapes import Floats
from ...net import Net

THUMBNAIL = 8  # cells on a side: coarse enough that noise and a lost border do not count
LIKENESS = 0.8  # the least correlation


def is_filtered_input(item: Floats, net: Net) -> bool:
    """Whether the output resembles the input, as in a net that enlarges, sharpens or denoises.

    A net whose kernels are all 1x1 does not count: it classifies pixels by their colour.
    """
    given = net.blobs[net.inputs[0]].read()[0]
    sees_neighbours = any(prod(blobs[0].shape[2:]) > 1 for blobs in net.params.values())
    is_alike = item.ndim == given.ndim == 3 and len(item) == len(given)
    if not sees_neighbours or not is_alike or min(item.shape[1:]) < THUMBNAIL:
        return False
    made, fed = thumbnail(item), thumbnail(given)
    return bool(np.vdot(made, fed) > LIKENESS * np.linalg.norm(made) * np.linalg.norm(fed))


def thumbnail(planes: Floats) -> Floats:
    """Shrink each channel, and subtract its mean."""
    small = np.array([Image.fromarray(x).resize((THUMBNAIL,) * 2, Image.Resampling.BOX) for x in planes])
    return small - small.mean((1, 2), keepdims=True)
