"""Contrast-limited adaptive histogram equalization (Zuiderveld, 1994), with OpenCV's tiles and rounding."""

import numpy as np
from numpy.typing import NDArray

TILES, LEVELS = 8, 256  # the tiles along each axis


def locally_equalized(grey: NDArray[np.uint8], limit: float) -> NDArray[np.floating]:
    """Each tile gets a table that equalizes it, and each pixel blends the four nearest tiles' tables.

    A tile's histogram is first clipped at `limit` times its mean, so that flat areas do not turn into noise.
    """
    uneven = any(side % TILES for side in grey.shape)
    padded = np.pad(grey, [(0, (TILES - side % TILES) * uneven) for side in grey.shape], "reflect")
    height, width = (side // TILES for side in padded.shape)
    tiles = padded.reshape(TILES, height, TILES, width).swapaxes(1, 2).reshape(TILES**2, -1)
    tables = np.reshape([table_of(tile, limit) for tile in tiles], (TILES, TILES, LEVELS))
    down, across = neighbours(grey.shape[0], height), neighbours(grey.shape[1], width)
    blends = []
    for rows, row_shares in down:
        for columns, column_shares in across:
            blends.append(tables[rows[:, None], columns, grey] * np.outer(row_shares, column_shares))
    return np.rint(np.sum(blends, 0))


def table_of(tile: NDArray[np.uint8], limit: float) -> NDArray[np.floating]:
    """The new value of each grey level. What is clipped off the histogram is spread over all levels."""
    counts = np.bincount(tile, minlength=LEVELS).clip(max=max(int(limit * tile.size / LEVELS), 1))
    each, rest = divmod(tile.size - int(counts.sum()), LEVELS)
    counts += each
    if rest:
        counts[:: LEVELS // rest][:rest] += 1
    return np.rint(counts.cumsum() * ((LEVELS - 1) / tile.size))


def neighbours(length: int, tile: int) -> list[tuple[NDArray, NDArray]]:
    """Along one axis: the tile before each pixel and the one after it, each with its share."""
    before, share = np.divmod(np.arange(length) / tile - 0.5, 1)
    return [
        ((before + step).clip(0, TILES - 1).astype(int), part) for step, part in enumerate((1 - share, share))
    ]
