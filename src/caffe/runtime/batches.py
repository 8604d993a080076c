"""Fitting a caller's arrays to a net's blobs: one batch, or any number of items a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.blob import Blob
from ..core.errors import SettingError, ShapeError
from ..core.shapes import Shape

NamedArrays = dict[str, NDArray]

# The messages start as pycaffe's do, since callers match them.
WORDS = {"inputs": ("Input blob", "Input"), "outputs": ("Top diff", "Diff")}


def fitted(
    arrays: Mapping[str, ArrayLike], blobs: Mapping[str, Blob], role: str
) -> list[tuple[Blob, NDArray]]:
    """Each blob with its array, broadcast to its shape. The role is "inputs" or "outputs"."""
    arguments, noun = WORDS[role]
    if arrays.keys() != blobs.keys():
        raise SettingError(
            f"{arguments} arguments do not match net {role}. Given {list(arrays)}, the net has {list(blobs)}"
        )
    pairs = []
    for name, blob in blobs.items():
        values = np.asarray(arrays[name])
        if values.shape != blob.shape:
            detail = f'"{name}" has shape {blob.shape}, and is given {values.shape}'
            hint = f'To change it, call net.blobs["{name}"].reshape first.'
            if blob.shape and values.shape[:1] != blob.shape[:1]:
                raise ShapeError(f"{noun} is not batch sized: {detail}", hint=hint)
            given, values = values, np.empty(blob.shape, np.float32)
            try:
                values[...] = given
            except ValueError:
                raise ShapeError(f"could not broadcast input array: {detail}", hint=hint) from None
        pairs.append((blob, values))
    return pairs


class Batches:
    """Lists of items, cut into batches of `size`. Zeros fill up the last, or stand in if there is none."""

    def __init__(self, arrays: Mapping[str, ArrayLike], blobs: Mapping[str, Blob], size: int) -> None:
        self.size, self.items = size, {name: np.asarray(values) for name, values in arrays.items()}
        for name, values in self.items.items():
            self.items[name] = as_items(name, values, blobs[name].shape if name in blobs else values.shape)
        counts = {name: len(values) for name, values in self.items.items()}
        if len(set(counts.values())) != 1:
            raise ShapeError(f"each input needs the same number of items, but they have {counts}")
        if size < 1:
            raise ShapeError("the net's batch size is 0", hint="Reshape its inputs first.")
        self.count = max(counts.values())

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for start in range(0, max(self.count, 1), self.size):
            yield {
                name: self._filled(values[start : start + self.size]) for name, values in self.items.items()
            }

    def _filled(self, part: NDArray) -> NDArray:
        missing = self.size - len(part)
        return np.pad(part, [(0, missing)] + [(0, 0)] * (part.ndim - 1)) if missing else part

    def joined(self, results: Sequence[NamedArrays]) -> NamedArrays:
        """The batches' results, without the rows that the zeros gave. A scalar gives a row a batch."""
        return {name: self._joined(name, [result[name] for result in results]) for name in results[0]}

    def _joined(self, name: str, parts: list[NDArray]) -> NDArray:
        if len(shapes := {part.shape[1:] for part in parts}) > 1:
            raise ShapeError(
                f'the items of "{name}" differ in shape from batch to batch: {sorted(shapes)}',
                hint="Call forward for each batch.",
            )
        rows = np.concatenate([np.atleast_1d(part) for part in parts])
        regular = all(part.ndim and len(part) == len(parts[0]) for part in parts)
        if regular and len(parts[0]) % self.size == 0:
            return rows[: len(parts[0]) // self.size * self.count]
        return rows


def as_items(name: str, values: NDArray, batch: Shape) -> NDArray:
    """The values as a list of items of the blob's shape.

    Only axes of size 1 may be missing or extra, or one picture would pass for three items.
    """
    if values.ndim and values.ndim == len(batch):
        return values
    found, wanted = ([size for size in shape[1:] if size != 1] for shape in (values.shape, batch))
    if not values.ndim or found != wanted:
        raise ShapeError(f'"{name}" takes a list of items of shape {batch[1:]}, but is given {values.shape}')
    return values.reshape(len(values), *batch[1:])
