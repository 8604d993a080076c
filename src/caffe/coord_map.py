"""Relates positions in the blobs of a NetSpec, so that a fully convolutional net can be cropped.

A map is `(axis, a, b)`: on each axis after `axis`, position x goes to `a x + b`. An axis of None fits any.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .core.errors import CaffeError, SettingError
from .layer_types import LayerType, registry
from .layer_types.convolution import Convolution, Deconvolution, Im2col
from .layer_types.pooling import Pooling
from .layer_types.shaping import Crop
from .net_spec import Function, Top, layers
from .proto.caffe_pb2 import LayerParameter

__all__ = [
    "PASS_THROUGH_LAYERS",
    "AxisMismatchException",
    "UndefinedMapException",
    "compose",
    "conv_params",
    "coord_map",
    "coord_map_from_to",
    "crop",
    "crop_params",
    "inverse",
]

Map = tuple[int | None, Any, Any]
IDENTITY: Map = (None, 1, 0)

# The layer types that leave every value in its position. Scripts append their own.
PASS_THROUGH_LAYERS = [name for name in registry.names() if registry.classes(name)[0].keeps_positions]


class UndefinedMapException(CaffeError):  # noqa: N818
    """A layer has no map, because positions in its top do not correspond to those in its bottom."""


class AxisMismatchException(CaffeError):  # noqa: N818
    """Two maps cannot be composed, because they start at different axes."""


class CropError(SettingError, AssertionError):
    """No crop can align two blobs. It is an AssertionError, as in pycaffe."""


def conv_params(fn: Function) -> tuple[int, NDArray, NDArray, NDArray]:
    """Return the axis, stride, kernel size and pad of a convolution or a pooling layer.

    The last three are arrays, and the kernel size includes the dilation.
    """
    given = fn.params.get("convolution_param") or fn.params.get("pooling_param") or fn.params

    def per_axis(name: str, default: int | None) -> NDArray:
        stem = name.removesuffix("_size")
        both: Any = given.get(name, default)
        pair: list[Any] = [given.get(f"{stem}_{side}", both) for side in "hw"]
        if any(size is None for size in pair):
            raise UndefinedMapException(f"a {fn.type_name} layer without {name} has no map")
        return np.atleast_1d(pair if f"{stem}_h" in given or f"{stem}_w" in given else both)

    extent = (per_axis("kernel_size", None) - 1) * per_axis("dilation", 1) + 1
    return given.get("axis", 1), per_axis("stride", 1), extent, per_axis("pad", 0)


def crop_params(fn: Function) -> tuple[int, NDArray]:
    """Return the first axis that a Crop layer cuts, and its offsets."""
    given = fn.params.get("crop_param", fn.params)
    return given.get("axis", 2), np.atleast_1d(given.get("offset", 0))


def kind_of(fn: Function) -> type[LayerType]:
    return registry.kind_of(LayerParameter(type=fn.type_name))


def coord_map(fn: Function) -> Map:
    """Return the map from a layer's bottom to its top, or raise `UndefinedMapException`."""
    kind = kind_of(fn)
    if kind.keeps_positions or fn.type_name in PASS_THROUGH_LAYERS:
        return IDENTITY
    if kind is Crop:
        axis, offset = crop_params(fn)
        return axis - 1, 1, -offset
    if kind not in (Convolution, Deconvolution, Im2col, Pooling):
        raise UndefinedMapException(f"a {fn.type_name} layer has no map")
    axis, stride, extent, pad = conv_params(fn)
    cell_to_centre = axis, stride, (extent - 1) / 2 - pad
    return cell_to_centre if kind is Deconvolution else inverse(cell_to_centre)


def compose(base_map: Map, next_map: Map) -> Map:
    """Return the map that applies `next_map` first, and then `base_map`."""
    (base_axis, scale, shift), (next_axis, a, b) = base_map, next_map
    if len({base_axis, next_axis} - {None}) > 1:
        raise AxisMismatchException(f"one map has axis {base_axis}, and the other {next_axis}")
    return next_axis if base_axis is None else base_axis, scale * a, scale * b + shift


def inverse(coord_map: Map) -> Map:
    """Return the map that undoes this one."""
    axis, a, b = coord_map
    return axis, 1 / a, -b / a


def ancestors(top: Top) -> Iterator[tuple[Top, Map]]:
    """Yield the top and each blob that leads to it through layers with maps, each with its map to the top."""
    maps, waiting = {top: IDENTITY}, [top]
    while waiting:
        blob = waiting.pop()
        yield blob, maps[blob]
        with suppress(UndefinedMapException):
            through = compose(maps[blob], coord_map(blob.fn))
            # A Crop takes only a size from its second bottom.
            bottoms = blob.fn.inputs[:1] if kind_of(blob.fn) is Crop else blob.fn.inputs
            for bottom in bottoms:
                if bottom not in maps:
                    maps[bottom] = through
                    waiting.append(bottom)


def coord_map_from_to(top_from: Top, top_to: Top) -> Map:
    """Return the map from one blob to another. Both must be computed from some common blob."""
    to_source = dict(ancestors(top_from))
    for blob, to_target in ancestors(top_to):
        if blob in to_source:
            return compose(to_target, inverse(to_source[blob]))
    raise SettingError("Could not compute map between tops: no spatial layers lead to both from one blob")


def crop(top_from: Top, top_to: Top) -> Top:
    """Add a Crop layer that cuts the first blob to the size of the second, aligned, and return its top.

    It raises an AssertionError if their scales differ, or if the offset would be negative or fractional.
    """
    axis, a, b = coord_map_from_to(top_from, top_to)
    if not np.allclose(a, 1):
        raise CropError(f"scale mismatch on crop (a = {a})")
    offset = np.atleast_1d(-np.round(b))
    if np.max(b) > 1e-8:
        raise CropError(f"cannot crop negative offset (b = {b})", hint="Pad the first convolution more.")
    if not np.allclose(offset, -b):
        raise CropError(f"cannot crop noninteger offset (b = {b})")
    settings = {"axis": 2 if axis is None else axis + 1, "offset": offset.astype(int).tolist()}
    return layers.Crop(top_from, top_to, crop_param=settings)
