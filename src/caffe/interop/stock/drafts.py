"""Layers that are not yet in a net, and the wires between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import ExportError, ShapeError
from ...core.shapes import Floats, Shape, checked_shape
from ...layer_types import LayerType, MathLayer, registry
from ...proto.caffe_pb2 import TEST, LayerParameter


@dataclass(eq=False)
class Wire:
    """A blob that is written once."""

    shape: Shape
    maker: "Draft"
    name: str = ""  # a wish, since names must differ in the end
    origin: Any = None  # how its values were moved here from another wire, if that is all that happened

    def is_from(self, *kinds: type[LayerType]) -> bool:
        return self.maker.kind in kinds


@dataclass(eq=False)
class Draft:
    spec: LayerParameter  # its bottoms and tops are filled in last
    bottoms: list[Wire]
    blobs: list[Floats]
    tops: list[Wire] = field(default_factory=list)
    serial: int = field(default_factory=count().__next__)  # a layer is drafted after those that it reads

    @property
    def kind(self) -> type[LayerType]:
        return registry.kind_of(self.spec)


def drafted(
    spec: LayerParameter, bottoms: Sequence[Wire], blobs: Sequence[Floats], shapes: Sequence[Shape]
) -> list[Wire]:
    draft = Draft(spec, list(bottoms), list(blobs))
    draft.tops = [Wire(checked_shape(shape), draft) for shape in shapes]
    return list(draft.tops)


def layers_tops(
    kind: str, bottoms: Sequence[Wire], blobs: Sequence[ArrayLike], tops: int, **blocks: Any
) -> list[Wire]:
    """The layer's own class works out the shapes, of its tops and of its blobs."""
    spec = LayerParameter(type=kind, **{name: block for name, block in blocks.items() if block})
    wired = LayerParameter(bottom=["x"] * len(bottoms), top=["y"] * tops, phase=TEST)
    wired.MergeFrom(spec)
    made, shapes = registry.find(wired)(wired), [x.shape for x in bottoms]
    assert isinstance(made, MathLayer)
    top_shapes, arrays = made.top_shapes(*shapes)[:tops], []
    for blob, shape in zip(blobs, made.param_shapes(*shapes), strict=True):
        if np.size(blob) != prod(shape):
            raise ShapeError(f"its weights have the shape {np.shape(blob)}, where {shape} is needed")
        arrays.append(np.asarray(blob, np.float32).reshape(shape))
    return drafted(spec, bottoms, arrays, top_shapes)


def layer(kind: str, *bottoms: Wire, blobs: Sequence[ArrayLike] = (), **blocks: Any) -> Wire:
    return layers_tops(kind, bottoms, blobs, 1, **blocks)[0]


def input_wire(name: str, shape: Shape) -> Wire:
    (wire,) = drafted(LayerParameter(type="Input", input_param={"shape": [{"dim": shape}]}), [], [], [shape])
    wire.name = name
    return wire


def as_wire(value: Wire | ArrayLike) -> Wire:
    """A constant becomes the weights of a layer that does nothing else."""
    if isinstance(value, Wire):
        return value
    if not np.size(value):
        raise ExportError("Caffe has no use for an empty constant")
    return layer("Parameter", blobs=[value], parameter_param={"shape": {"dim": np.shape(value)}})
