"""Lets one net's layers use the weights of the layers with the same names in another net."""

from collections import defaultdict

from ..core.blob import Blob
from ..core.errors import WeightsError
from ..core.scope import Scope
from .parameters import LayerWeights, Parameter, weights_in


def share_weights(net: Scope, lender: Scope) -> None:
    """From now on the net uses the lender's memory, and means the same fork's layers as the lender."""
    weights = weights_in(net)
    pairs = namesakes(weights, weights_in(lender))
    sources: dict[Parameter, Blob] = {}
    for own, other in pairs:
        layer, blobs = own.wired.layer, other.wired.layer.blobs
        given = [blob.shape for blob in blobs[: other.wired.layer.saved_blobs]]
        if (shapes := [blob.shape for blob in layer.blobs[: layer.settled_by(len(given))]]) != given:
            raise WeightsError(
                f"its blobs of shapes {shapes} cannot share those of {given}", place=own.wired.place
            )
        # This includes blobs that only another fork's layer has, since its weights may be loaded later.
        sources.update((p, x) for p, x in zip(own.parameters, blobs, strict=False) if p.blob.count == x.count)
    for own in weights:
        for blob, parameter in zip(own.wired.layer.blobs, own.parameters, strict=False):
            if parameter in sources:
                blob.share_data(sources[parameter])
    for own, other in pairs:
        own.fork.follow(other.fork)
        for parameter in own.parameters:
            parameter.loaded = True


def namesakes(
    ours: list[LayerWeights], theirs: list[LayerWeights]
) -> list[tuple[LayerWeights, LayerWeights]]:
    """Pairs each of our layers that has blobs with theirs of that name. Repeated names pair in order."""
    by_name = defaultdict(list)
    for other in theirs:
        by_name[other.wired.name].append(other)
    pairs = []
    for own in ours:
        if not own.parameters:
            continue
        alike, layer = by_name[own.wired.name], own.wired.layer
        found = [other for other in alike if other.wired.layer.blobs]
        if not found and layer.settled_by(0) == 0:
            found = [other for other in alike if other.wired.layer.type == layer.type]
        if found:
            alike.remove(found[0])
            pairs.append((own, found[0]))
    return pairs
