"""Which blob of one side is which of the other, and how far apart the two are."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.shapes import Shape
from ...formats.arrays import file_stem
from .sides import CaffeSide, Compared, OnnxSide


def by_name(own: list[str], others: list[str]) -> dict[str, str]:
    """Equal names, or failing that names that differ only in their punctuation, if no others do."""
    stems = {file_stem(name): name for name in others}
    counts = Counter(map(file_stem, own)) + Counter(map(file_stem, others))
    loose = {name: stems[stem] for name in own if (stem := file_stem(name)) in stems and counts[stem] == 2}
    known = set(others)
    return loose | {name: name for name in own if name in known}


def as_exported(net: Compared, model: Compared) -> dict[str, str]:
    """`caffe export` calls a tensor LAYER.OPERATOR, and a layer's last tensor is its top."""
    if not (isinstance(net, CaffeSide) and isinstance(model, OnnxSide)):
        return {}
    last = {name.rpartition(".")[0]: name for name in model.names if name.rpartition(".")[2][:1].isupper()}
    tops = Counter(net.makers.values())
    return {blob: last[layer] for blob, layer in net.makers.items() if layer in last and tops[layer] == 1}


def matched(first: Compared, second: Compared) -> dict[str, str]:
    """In the first's order. Outputs that have no name in common pair up in order."""
    pairs = as_exported(first, second) | {own: other for other, own in as_exported(second, first).items()}
    pairs |= by_name(first.names, second.names)
    own = [name for name in first.outputs if name not in pairs]
    others = [name for name in second.outputs if name not in pairs.values()]
    if len(own) == len(others):
        pairs |= zip(own, others, strict=True)
    return {name: pairs[name] for name in first.names if name in pairs}


def laid_out(values: NDArray, shape: Shape, channels_last: bool) -> NDArray:
    """In that shape if it is flat, differs only in axes of size 1, or has its channels at the other end."""
    if values.size != np.prod(shape):
        return values
    last = (*shape[:1], *shape[2:], *shape[1:2])
    own, wanted, turned = ([size for size in x if size > 1] for x in (values.shape, shape, last))
    if values.ndim == len(shape) > 3 and own != wanted and np.moveaxis(values, 1, -1).shape == shape:
        return np.moveaxis(values, 1, -1)
    may_be = [x for x in (wanted, turned) if values.ndim <= 1 or own == x]
    if len(shape) > 2 and turned in may_be and (channels_last or wanted not in may_be):
        return np.moveaxis(values.reshape(last), -1, 1)
    return values.reshape(shape) if may_be else values


@dataclass(frozen=True)
class BlobDifference:
    """The numbers are None if the shapes differ, or if a value is not finite on one side only."""

    name: str
    other: str
    shape: Shape
    other_shape: Shape
    error: float | None = None  # the largest difference
    relative_error: float | None = None  # as a share of the first side's largest value
    cosine: float | None = None


def measured(name: str, other: str, wanted: NDArray, found: NDArray) -> BlobDifference:
    if wanted.shape != found.shape:
        return BlobDifference(name, other, wanted.shape, found.shape)
    x, y = wanted.astype(np.float64).ravel(), found.astype(np.float64).ravel()
    finite = np.isfinite(x) & np.isfinite(y)
    if not np.array_equal(x[~finite], y[~finite], equal_nan=True):
        return BlobDifference(name, other, wanted.shape, found.shape)
    x, y = x[finite], y[finite]
    error, lengths = float(np.abs(x - y).max(initial=0)), np.linalg.norm(x) * np.linalg.norm(y)
    cosine = float(x @ y / lengths) if lengths else float(not error)
    return BlobDifference(
        name, other, wanted.shape, found.shape, error, error / float(np.abs(x).max(initial=0) or 1), cosine
    )
