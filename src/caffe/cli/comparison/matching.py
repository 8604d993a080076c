"""Pairs the blobs of one side with those of the other, and measures how far apart they are."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import Shape
from ...formats.arrays import file_stem
from .sides import CaffeSide, Compared, OnnxSide


def by_name(own: list[str], others: list[str]) -> dict[str, str]:
    """Pair equal names, and also names that differ only in punctuation if that is not ambiguous."""
    stems = {file_stem(name): name for name in others}
    counts = Counter(map(file_stem, own)) + Counter(map(file_stem, others))
    loose = {name: stems[stem] for name in own if (stem := file_stem(name)) in stems and counts[stem] == 2}
    known = set(others)
    return loose | {name: name for name in own if name in known}


def as_exported(net: Compared, model: Compared) -> dict[str, str]:
    """Pair a net's blobs with the tensors of its ONNX export.

    `caffe export` calls a tensor LAYER.OPERATOR, and a layer's last tensor is its top.
    """
    if not (isinstance(net, CaffeSide) and isinstance(model, OnnxSide)):
        return {}
    last = {name.rpartition(".")[0]: name for name in model.names if name.rpartition(".")[2][:1].isupper()}
    tops = Counter(net.makers.values())
    return {blob: last[layer] for blob, layer in net.makers.items() if layer in last and tops[layer] == 1}


def matching_blobs(first: Compared, second: Compared) -> dict[str, str]:
    """Map the first side's blobs to the second's. Outputs with no name in common pair up in order."""
    pairs = as_exported(first, second) | {own: other for other, own in as_exported(second, first).items()}
    pairs |= by_name(first.names, second.names)
    own = [name for name in first.outputs if name not in pairs]
    others = [name for name in second.outputs if name not in pairs.values()]
    if len(own) == len(others):
        pairs |= zip(own, others, strict=True)
    return {name: pairs[name] for name in first.names if name in pairs}


def laid_out(values: NDArray, shape: Shape, channels_last: bool) -> NDArray:
    """Rearrange the values into this shape if it is clear how, and otherwise return them as they are.

    They may be flat, differ in axes of size 1, or have their channels at the other end. Where both orders of
    the axes would fit, `channels_last` says which they have.
    """
    if values.size != np.prod(shape):
        return values
    same_sizes = long_axes(values.shape) == long_axes(shape)
    if values.ndim == len(shape) > 3 and not same_sizes and np.moveaxis(values, 1, -1).shape == shape:
        return np.moveaxis(values, 1, -1)  # it is the shape that has its channels last
    turned = (*shape[:1], *shape[2:], *shape[1:2])
    fits_as_is = values.ndim <= 1 or same_sizes
    fits_turned = values.ndim <= 1 or long_axes(values.shape) == long_axes(turned)
    if len(shape) > 2 and fits_turned and (channels_last or not fits_as_is):
        return np.moveaxis(values.reshape(turned), -1, 1)
    return values.reshape(shape) if fits_as_is or fits_turned else values


def long_axes(shape: Shape) -> list[int]:
    return [size for size in shape if size > 1]


@dataclass(frozen=True)
class BlobDifference:
    """How one blob differs between the sides.

    The numbers are None if the shapes differ, or if a value is not finite on one side only.
    """

    name: str
    other: str
    shape: Shape
    other_shape: Shape
    error: float | None = None  # the largest difference
    relative_error: float | None = None  # as a share of the first side's largest value
    cosine: float | None = None


def difference_of(name: str, other: str, wanted: NDArray, found: NDArray) -> BlobDifference:
    if wanted.shape != found.shape:
        return BlobDifference(name, other, wanted.shape, found.shape)
    x, y = wanted.astype(np.float64).ravel(), found.astype(np.float64).ravel()
    finite = np.isfinite(x) & np.isfinite(y)
    if not np.array_equal(x[~finite], y[~finite], equal_nan=True):
        return BlobDifference(name, other, wanted.shape, found.shape)
    x, y = x[finite], y[finite]
    error, lengths = float(np.abs(x - y).max(initial=0)), np.linalg.norm(x) * np.linalg.norm(y)
    cosine = float(x @ y / lengths) if lengths else float(not error)
    relative_error = error / float(np.abs(x).max(initial=0) or 1)
    return BlobDifference(name, other, wanted.shape, found.shape, error, relative_error, cosine)
