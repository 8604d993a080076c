"""Convolutions and matrices with weights that are given, and the reshapes that they need."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import LimitError
from ...core.shapes import Shape, with_size
from ...layer_types.shaping import Flatten, Reshape
from .drafts import Wire, layer

MADE_UP_WEIGHTS = 1 << 26  # the most values in a matrix that only moves or mixes cells


def before_reshapes(x: Wire) -> Wire:
    return x.maker.bottoms[0] if x.is_from(Reshape, Flatten) else x


def reshaped(x: Wire, shape: Sequence[int]) -> Wire:
    """x in this shape. The first size is not spelled out, so that most nets take other batch sizes too."""
    source, shape = before_reshapes(x), tuple(shape)
    if shape in (x.shape, source.shape):
        return x if shape == x.shape else source
    keeps_batch = shape[:1] == source.shape[:1]
    if keeps_batch and len(shape) == 2 and len(source.shape) > 2:
        return layer("Flatten", source)
    sizes = [0 if keeps_batch else -1, *shape[1:]] if shape else []
    return layer("Reshape", source, reshape_param={"shape": {"dim": sizes}})


def around(shape: Shape, axis: int) -> tuple[int, int, int]:
    """How many values lie before this axis, along it, and after it."""
    return prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])


def require_few_weights(rows: int, columns: int) -> None:
    if rows * columns > MADE_UP_WEIGHTS:
        raise LimitError(f"stock layers would need a matrix of {rows} x {columns} to move its values")


def zero_matrix(rows: int, columns: int) -> NDArray:
    """The start of weights that only move or mix cells."""
    require_few_weights(rows, columns)
    return np.zeros((rows, columns), np.float32)


def one_hot(indices: NDArray, length: int) -> NDArray:
    """A matrix with a row for each index, which has a 1 at that index. The index -1 gives a row of zeros."""
    matrix = zero_matrix(len(indices), length)
    matrix[np.arange(len(indices)), indices] = indices >= 0
    return matrix


def window_settings(is_pooling: bool, **sizes: Sequence[int]) -> dict[str, Any]:
    """`kernel`, `stride`, `pad` and `dilation`, each in the spelling that the most programs read."""
    settings: dict[str, Any] = {}
    for name, values in sizes.items():
        plain = "kernel_size" if name == "kernel" else name
        if name != "kernel" and set(values) <= {0 if name == "pad" else 1}:
            continue
        if len(set(values)) == 1:
            settings[plain] = values[0] if is_pooling else values[:1]
        elif len(values) == 2 and name != "dilation":
            settings[f"{name}_h"], settings[f"{name}_w"] = values
        else:
            settings[plain] = values
    return settings


def filtered(
    x: Wire,
    weights: NDArray,
    bias: NDArray | None = None,
    group: int = 1,
    kind: str = "Convolution",
    **window: Sequence[int],
) -> Wire:
    """One Convolution or Deconvolution."""
    outputs = weights.shape[1] * group if kind == "Deconvolution" else len(weights)
    settings = {"num_output": outputs, **window_settings(False, kernel=weights.shape[2:], **window)}
    settings |= {"group": group} if group > 1 else {}
    settings |= {"bias_term": False} if bias is None else {}
    return layer(kind, x, blobs=[weights] if bias is None else [weights, bias], convolution_param=settings)


def each_channel_filtered(
    x: Wire, kernel: NDArray, kind: str = "Convolution", **window: Sequence[int]
) -> Wire:
    """Applies one kernel to each channel on its own."""
    channels = x.shape[1]
    require_few_weights(channels, kernel.size)
    return filtered(x, np.tile(kernel, (channels, 1, *[1] * kernel.ndim)), None, channels, kind, **window)


def inner_product(x: Wire, weights: NDArray) -> Wire:
    """An InnerProduct along the last axis. The weights have a row for each output."""
    settings = {"num_output": len(weights), "bias_term": False}
    source = before_reshapes(x)
    if len(x.shape) != 2:
        settings["axis"] = len(x.shape) - 1
    elif len(source.shape) > 1 and source.shape[0] == x.shape[0]:  # the layer flattens by itself
        x = source
    return layer("InnerProduct", x, blobs=[weights], inner_product_param=settings)


def mixed(x: Wire, axis: int, matrix: NDArray) -> Wire:
    """Cell i along the axis becomes the sum over j of matrix[i, j] times cell j."""
    if axis == len(x.shape) - 1:
        return inner_product(x, matrix)
    maps = x if (axis, len(x.shape)) == (1, 4) else reshaped(x, (*around(x.shape, axis), 1))
    return reshaped(filtered(maps, matrix[:, :, None, None]), with_size(x.shape, axis, len(matrix)))
