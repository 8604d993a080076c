"""Intel Caffe's files, in which a BatchNorm also holds the blobs of the Scale that follows it."""

from collections.abc import Iterable
from dataclasses import replace

from ..core.blob import Blob
from ..formats.weights import StoredLayer
from ..layer_types.arithmetic import Scale
from ..layer_types.normalization import BatchNorm
from .wired import WiredLayer


def unfolded(stored: list[StoredLayer], net: Iterable[WiredLayer]) -> list[StoredLayer]:
    """The stored layers, with the blobs of each such Scale moved to a layer of the Scale's name."""
    present = {layer.name for layer in stored if layer.blobs}
    scales: dict[str, WiredLayer] = {}  # by the name of their BatchNorm
    latest: dict[Blob, WiredLayer] = {}
    for wired in net:
        source = latest.get(wired.bottoms[0]) if len(wired.bottoms) == 1 else None
        is_scale = isinstance(wired.layer, Scale) and wired.name not in present
        if is_scale and source and isinstance(source.layer, BatchNorm):
            scales[source.name] = wired
        latest.update(dict.fromkeys(wired.tops, wired))
    result = []
    for layer in stored:
        scale, values = scales.get(layer.name), layer.values
        if scale and len(values) == 3 + len(scale.layer.blobs) and values[2].data.size == 1:
            result += [replace(layer, blobs=layer.blobs[:3]), StoredLayer(scale.name, layer.blobs[3:])]
        else:
            result.append(layer)
    return result
