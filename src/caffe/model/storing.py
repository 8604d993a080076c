"""The weights in a net's scope, in the form that every writer of files takes."""

from ..core.scope import Scope
from ..formats.blobs import StoredBlob
from ..formats.weights import Shared, StoredLayer
from ..proto.caffe_pb2 import LayerParameter
from .parameters import weights_in


def stored_layers(net: Scope, expand_shared: bool = False, diffs: bool = False) -> list[StoredLayer]:
    """A shared parameter is stored under its owner alone, unless `expand_shared` asks for copies."""
    weights, layers = {own.wired: own for own in weights_in(net)}, []
    names = [wired.name for wired in weights if wired.layer.blobs]
    expand_shared |= len(set(names)) < len(names)  # a file names an owner, so names must be unique
    for wired, own in weights.items():
        layer = StoredLayer(wired.name, [], saved_spec(wired.planned.spec))
        layers.append(layer)
        for blob, owner in zip(wired.layer.blobs, own.parameters[: wired.layer.saved_blobs], strict=False):
            if owner.blob is blob or expand_shared or owner.index >= weights[owner.wired].fork.blob_count:
                diff = blob.diff_memory.read(blob.shape) if diffs else None
                layer.blobs.append(StoredBlob(blob.read(), diff))
            else:
                layer.blobs.append(Shared(owner.wired.name, owner.index, blob.shape))
    return layers


def saved_spec(spec: LayerParameter) -> LayerParameter:
    copy = LayerParameter()
    copy.CopyFrom(spec)
    del copy.blobs[:]
    return copy
