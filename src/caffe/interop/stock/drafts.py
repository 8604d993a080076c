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
    """The top of a draft. Unlike a blob, it is never overwritten."""

    shape: Shape
    maker: "Draft"
    name: str = ""  # the preferred name, which is changed if another wire has it too
    origin: Any = None  # if it only rearranges another wire, how: a Transposed or a Cells

    def is_from(self, *kinds: type[LayerType]) -> bool:
        return self.maker.kind in kinds


@dataclass(eq=False)
class Draft:
    """A layer that is not yet in a net."""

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
    """Drafts a layer whose tops have known shapes, and returns those tops."""
    draft = Draft(spec, list(bottoms), list(blobs))
    draft.tops = [Wire(checked_shape(shape), draft) for shape in shapes]
    return list(draft.tops)


def layers_tops(
    kind: str, bottoms: Sequence[Wire], blobs: Sequence[ArrayLike], tops: int, **blocks: Any
) -> list[Wire]:
    """Drafts a layer and returns its tops. The layer's own class gives the shapes of its tops and weights."""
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
    """Drafts a layer with one top. `blocks` are its settings, such as `pooling_param={...}`."""
    return layers_tops(kind, bottoms, blobs, 1, **blocks)[0]


def input_wire(name: str, shape: Shape) -> Wire:
    (wire,) = drafted(LayerParameter(type="Input", input_param={"shape": [{"dim": shape}]}), [], [], [shape])
    wire.name = name
    return wire


def as_wire(value: Wire | ArrayLike) -> Wire:
    """The wire itself, or for a constant the top of a Parameter layer that holds it."""
    if isinstance(value, Wire):
        return value
    if not np.size(value):
        raise ExportError("Caffe has no use for an empty constant")
    return layer("Parameter", blobs=[value], parameter_param={"shape": {"dim": np.shape(value)}})
