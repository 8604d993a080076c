"""A net as a function of its inputs and weights, without values. Export and `to_torch` start from it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from ..core.blob import Blob
from ..core.scope import Scope
from ..layer_types import LayerType
from ..model.plan import PlannedLayer
from ..model.wired import WiredLayer, wire


class LayerCall(NamedTuple):
    """One layer of a function. Its own blobs hold no values, and only stand for the numbered `weights`."""

    planned: PlannedLayer
    layer: LayerType
    weights: tuple[int, ...]  # layers that share a weight have the same number for it


@dataclass(frozen=True, eq=False)
class NetFunction:
    calls: tuple[LayerCall, ...]
    inputs: dict[str, int]  # the number of each input's blob, by its name
    outputs: dict[str, int]
    blob_count: int

    def __deepcopy__(self, _: object) -> Self:
        return self  # it holds no values, and never changes

    def wired(self) -> tuple[list[Blob], list[WiredLayer]]:
        """New blobs and layers for a `Walk`. They are only ever given shapes, and so take no memory."""
        blobs = [Blob() for _ in range(self.blob_count)]
        return blobs, [wire(i, call.planned, call.layer, blobs, Scope()) for i, call in enumerate(self.calls)]

    def weight_numbers(self) -> dict[Blob, int]:
        return {
            x: number for call in self.calls for x, number in zip(call.layer.blobs, call.weights, strict=True)
        }
