"""The ways in which files hold the weights of NVCaffe's BatchNorm."""

from typing import NamedTuple

import numpy as np

from ...core.errors import WeightsError
from ...formats.blobs import StoredBlob
from ...formats.weights import Neighbours, StoredLayer
from ..normalization import is_variance, with_true_weight


class BlobOrder(NamedTuple):
    """The index of each of the five blobs in a file. `single` has one value, which is unused."""

    mean: int
    variance: int
    single: int
    scale: int
    bias: int


SINCE_0_16, IN_0_15, IN_0_14 = BlobOrder(0, 1, 2, 3, 4), BlobOrder(2, 3, 4, 0, 1), BlobOrder(3, 4, 2, 0, 1)


def in_latest_layout(name: str, stored: list[StoredBlob]) -> list[StoredBlob]:
    """The five blobs in the order of NVCaffe 0.16 and later."""
    return [stored[index] for index in layout_of(name, stored)] if len(stored) == 5 else stored


def layout_of(name: str, stored: list[StoredBlob]) -> BlobOrder:
    """Works out which version's order the blobs are in, by their shapes and then by their values.

    Four axes do not prove 0.14, because later versions keep the axes of a file that they load.
    """
    flat = all(blob.data.ndim < 4 for blob in stored)
    layouts = [SINCE_0_16, IN_0_15] if flat else [SINCE_0_16, IN_0_15, IN_0_14]
    fitting = [layout for layout in layouts if stored[layout.single].data.size == 1]
    if len(fitting) < 2:
        return (fitting or layouts)[0]
    # Every blob has one value, so there is one channel. A trained mean is never exactly 0 or 1.
    if flat and stored[SINCE_0_16.single].data.item() in (0, 1):
        return SINCE_0_16
    possible = [
        layout
        for layout in fitting
        if is_variance(stored[layout.variance])
        and (layout is SINCE_0_16 or not stored[layout.single].data.any())
    ]
    if len(possible) != 1:
        raise WeightsError(
            f'the 5 blobs of layer "{name}" do not show which of NVCaffe\'s orders they are in',
            hint="Store them with one axis each: the mean, the variance, a single 1, the scale and the bias.",
        )
    return possible[0]


def separate_scale(own: StoredLayer, neighbours: Neighbours, channels: int) -> list[StoredBlob]:
    """The scale and the bias for a stock BatchNorm: those of the Scale that follows it, or else 1 and 0."""
    neutral = [StoredBlob(np.full(channels, value, np.float32)) for value in (1, 0)]
    scales = [layer for layer in neighbours.unclaimed if vectors_of(layer, channels)]
    after = neighbours.following
    if after and after in scales and after.spec.type == "Scale" and after.spec.bottom == own.spec.top:
        return vectors_of(after, channels) + neutral[len(after.blobs) :]
    if scales:
        raise WeightsError(
            f'layer "{own.name}" has a scale and a bias, which are not among the 3 blobs stored for it. The '
            f'file does not show whether they are those of "{scales[0].name}", which the net lacks',
            hint="Use the prototxt that the file was trained with, where BatchNorm and Scale are two layers.",
        )
    return neutral


def vectors_of(layer: StoredLayer, channels: int) -> list[StoredBlob]:
    """The layer's blobs if it could be a Scale or a Bias of this many channels, or else none.

    Its type may be unknown, because HDF5 files store none.
    """
    vectors = [x for x in layer.values if x.data.squeeze().ndim < 2 and x.data.size == channels]
    could_be = layer.spec.type in ("", "Scale", "Bias") and len(vectors) == len(layer.blobs) <= 2
    return vectors if could_be else []


def from_stock(stored: list[StoredBlob]) -> list[StoredBlob]:
    """Turns Caffe's running sums and their weight into NVCaffe's mean, variance and 1."""
    *sums, weight = with_true_weight(stored)
    if weight.data.size != 1:
        return stored
    share = np.float32(1 / weight.data.item() if weight.data.any() else 0)
    return [*(StoredBlob(total.data * share) for total in sums), StoredBlob(np.ones(1, np.float32))]
