"""Elementwise math over many tensors, in pieces of the size that suits the device.

Large tensors are cut, so that a piece stays in the processor's cache from the first operation to the last.
Small ones are joined, so that an operation is launched once for all of them.
"""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

SMALL = {"cpu": 1 << 11, "cuda": 1 << 20}  # in floats, as is the next
PIECE = {"cpu": 1 << 18, "cuda": 1 << 26}


def in_pieces(rows: Sequence[Sequence[Tensor]], run: Callable[..., None]) -> None:
    """A row is flat tensors of one length. `run` takes a piece of each and a scratch, and writes in place."""
    kind = "cuda" if rows[0][0].is_cuda else "cpu"
    small = [row for row in rows if len(row[0]) <= SMALL[kind]]
    scratch = rows[0][0].new_empty(min(PIECE[kind], sum(len(row[0]) for row in rows)))
    for row in rows:
        if len(row[0]) > SMALL[kind]:
            for piece in zip(*(x.split(PIECE[kind]) for x in row), strict=True):
                run(*piece, scratch[: len(piece[0])])
    for group in groups([len(row[0]) for row in small], PIECE[kind]):
        columns = list(zip(*small[group], strict=True))
        joined = [torch.cat(column) for column in columns]
        run(*joined, scratch[: len(joined[0])])
        for whole, column in zip(joined, columns, strict=True):
            torch.split_with_sizes_copy(whole, [len(x) for x in column], out=column)


def groups(sizes: Sequence[int], limit: int) -> Iterator[slice]:
    """Runs of neighbours that together stay within the limit. One that is larger stands alone."""
    start = total = 0
    for index, size in enumerate(sizes):
        if index > start and total + size > limit:
            yield slice(start, index)
            start, total = index, 0
        total += size
    if sizes:
        yield slice(start, len(sizes))
