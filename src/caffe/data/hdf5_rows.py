"""The rows of several HDF5 files, as one endless sequence."""

import os
from bisect import bisect_right
from functools import lru_cache, partial
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np

from ..core.errors import DataError
from ..core.shapes import Floats, Shape, checked_shape
from ..formats import hdf5
from ..formats.files import read_lines
from .lists import as_path
from .share import Share, shuffled

PIECE_VALUES = 2 << 20


class Piece(NamedTuple):
    """A run of one file's rows that has been read into memory, with an array for each dataset."""

    file: int
    first: int
    arrays: list[Floats]

    def holds(self, file: int, row: int) -> bool:
        return file == self.file and 0 <= row - self.first < len(self.arrays[0])


class Hdf5Rows:
    """Reads batches from the datasets `names` of the files that `source` lists.

    A file is open only while a piece of it is read. With `shuffle` a piece is a whole file, as in Caffe.
    """

    def __init__(self, source: str, names: list[str], shuffle: bool) -> None:
        self.names, self.shuffle = names, shuffle
        if os.path.isfile(source) and hdf5.is_hdf5(source):
            raise DataError(f"{source} is an HDF5 file, where a text file that lists such files was expected")
        self.files: list[str] = []
        for _, text in read_lines(source):
            line = as_path(text)
            # Caffe splits at any white space, so a line may hold several names.
            self.files += map(os.path.abspath, [line] if os.path.exists(line) else line.split())
        self.item_shapes: list[Shape] = []
        self.counts = []
        for path in self.files:
            with hdf5.open_file(path) as file:
                self.counts.append(self._count_rows(file))
        self.total = sum(self.counts)
        if not self.total:
            raise DataError(f"the list {source} is empty, or its files have no rows")
        self.piece: Piece | None = None
        self.file_order = lru_cache(maxsize=1)(partial(file_order, tuple(self.counts), shuffle))
        self.row_order = lru_cache(maxsize=1)(shuffled)

    def _count_rows(self, file: hdf5.Group) -> int:
        shapes = [hdf5.numeric_shape(file, name) for name in self.names]
        self.item_shapes = self.item_shapes or [shape[1:] for shape in shapes]
        for name, shape, item in zip(self.names, shapes, self.item_shapes, strict=True):
            if not shape:
                raise DataError(f'the dataset "{name}" is a single number, so it has no rows')
            if shape[0] != shapes[0][0]:
                raise DataError(f'"{name}" has {shape[0]} rows, but "{self.names[0]}" has {shapes[0][0]}')
            if shape[1:] != item:
                raise DataError(
                    f'the rows of "{name}" have shape {shape[1:]}, but those in {self.files[0]} have {item}'
                )
        return shapes[0][0]

    def read(self, share: Share) -> list[Floats]:
        batch = [np.empty(checked_shape((share.size, *item)), np.float32) for item in self.item_shapes]
        done, numbers = 0, share.numbers
        while done < share.size:
            epoch, place = divmod(numbers[done], self.total)
            order, starts = self.file_order(share.seed, epoch)
            turn = bisect_right(starts, place) - 1
            file, row = order[turn], place - starts[turn]
            _, first, arrays = self._piece_with(file, row)
            rows = np.array(range(row - first, len(arrays[0]), numbers.step)[: share.size - done])
            if self.shuffle:
                rows = self.row_order(self.counts[file], share.seed, epoch, file)[rows]
            for values, array in zip(batch, arrays, strict=True):
                values[done : done + len(rows)] = array[rows]
            done += len(rows)
        return batch

    def _piece_with(self, index: int, row: int) -> Piece:
        if self.piece and self.piece.holds(index, row):
            return self.piece
        self.piece = None  # so that two are never held at once
        with hdf5.open_file(self.files[index]) as file, np.errstate(all="ignore"):
            if (count := self._count_rows(file)) != self.counts[index]:
                raise DataError(
                    f"it had {self.counts[index]} rows when the net was built, and now has {count}"
                )
            datasets = [hdf5.member(file, name) for name in self.names]
            # A compressed chunk is unpacked whole, so a piece is no shorter than one.
            chunk = max((dataset.chunks or [1])[0] for dataset in datasets)
            fitting = PIECE_VALUES // max(1, sum(map(prod, self.item_shapes)))
            length = count if self.shuffle else max(1, fitting // chunk) * chunk
            first = row - row % length
            arrays = [np.asarray(dataset[first : first + length], np.float32) for dataset in datasets]
        self.piece = Piece(index, first, arrays)
        return self.piece


def file_order(counts: tuple[int, ...], shuffle: bool, seed: int, epoch: int) -> tuple[list[int], list[int]]:
    """An epoch's files, and the place in the epoch where each starts."""
    order = shuffled(len(counts), seed, epoch).tolist() if shuffle else list(range(len(counts)))
    return order, [0, *accumulate(counts[file] for file in order)]
