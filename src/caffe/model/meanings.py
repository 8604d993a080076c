"""Decides which fork's layer is meant, where forks gave one type name several meanings.

The first of these that gives an answer decides: the layer's `fork` field; the layers around it (this module);
its own settings (the registry); and its stored blobs (`forks`). If none does, `loading` refuses the net's
weights.
"""

from collections.abc import Sequence

from ..layer_types import registry
from ..layer_types.neighbourhood import Connection, Neighbourhood
from ..proto.caffe_pb2 import LayerParameter


def settle_from_net(specs: Sequence[LayerParameter], origins: Sequence[Sequence[tuple[int, int]]]) -> None:
    """Sets `fork` wherever the net shows it. An origin is the layer and the top that a bottom comes from."""
    layers = [Neighbourhood(spec) for spec in specs]
    for layer, bottoms in zip(layers, origins, strict=True):
        for place, (number, top) in enumerate(bottoms):
            layer.sources.append(Connection(layers[number], top))
            layers[number].readers.append(Connection(layer, place))
    settled = []
    for layer in layers:
        kinds = (kind for kind in registry.classes(layer.spec.type) if kind.meant_by(layer))
        if not layer.spec.fork and (kind := next(kinds, None)):
            settled.append((layer.spec, kind.fork))
    for spec, fork in settled:  # only now, so that no answer depends on the order of the layers
        spec.fork = fork
