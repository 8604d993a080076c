"""Gaussian filtering in several dimensions on the permutohedral lattice (Adams, Baek and Davis, 2010).

Neither NumPy nor SciPy has it, and CRF-RNN's weights were trained with this approximation.
"""

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DataError
from ...core.shapes import Floats


class Lattice:
    """The lattice around the features of an image's pixels, each of which lies in one simplex.

    Filtering spreads each pixel's values to its simplex's vertices, blurs them there, and gathers them back.
    """

    def __init__(self, features: Floats) -> None:
        """The features are [pixels, features], in units of the Gaussian's width."""
        if not (abs(features) < 1e6).all():
            raise DataError("its image, divided by the thetas, has values that are huge or not finite")
        self.dims = dims = features.shape[1]
        keys, self.shares = enclosing_simplices(features)
        # The last coordinate of a key follows from the others.
        vertices, where = np.unique(as_records(keys[..., :dims]), return_inverse=True)
        self.corners = where.reshape(self.shares.shape)
        self._order = np.argsort(self.corners, axis=None, kind="stable")
        self._starts = np.searchsorted(self.corners.reshape(-1)[self._order], np.arange(len(vertices)))
        points = keys.reshape(-1, dims + 1)[self._order[self._starts], :dims]
        steps = 1 - (dims + 1) * np.eye(dims + 1, dims, dtype=np.int32)
        self.neighbours = [
            [find(vertices, as_records(points + way * step)) for way in (1, -1)] for step in steps
        ]

    def filter(self, values: Floats, transposed: bool = False) -> Floats:
        """Filters [pixels, channels]. `transposed` blurs in the reverse order, as the gradient needs."""
        spread = values[self._order // (self.dims + 1)] * self.shares.reshape(-1, 1)[self._order]
        # A last row of zeros stands for the vertices that no pixel has.
        cells = np.pad(np.add.reduceat(spread, self._starts), [(0, 1), (0, 0)])
        for ahead, behind in self.neighbours[:: -1 if transposed else 1]:
            cells[:-1] += (cells[ahead] + cells[behind]) / 2
        gathered = np.einsum("pv,pvc->pc", self.shares, cells[self.corners])
        return gathered / np.float32(1 + 2.0**-self.dims)


def enclosing_simplices(features: Floats) -> tuple[NDArray[np.int32], Floats]:
    """For each pixel: its vertices' coordinates, and its barycentric weights."""
    dims = features.shape[1]
    size, axes = dims + 1, np.arange(dims)
    scaled = features * (np.sqrt(2 / 3) * size / np.sqrt((axes + 1) * (axes + 2))).astype(np.float32)
    lifting = np.triu(np.ones((size, dims))) - np.eye(size, dims, -1) * np.arange(size)[:, None]
    lifted = scaled @ lifting.T.astype(np.float32)
    nearest = np.rint(lifted / size).astype(np.int32) * size
    ranks = (
        np.argsort(nearest - lifted, axis=1, kind="stable").argsort(1) + nearest.sum(1, keepdims=True) // size
    )
    nearest -= (ranks // size * size).astype(np.int32)
    ranks %= size
    rising = np.take_along_axis((lifted - nearest) / size, ranks.argsort(1), 1)[:, ::-1]
    shares = np.concatenate([1 + rising[:, :1] - rising[:, -1:], np.diff(rising)], 1).astype(np.float32)
    turns = np.arange(size)[:, None]
    return (nearest[:, None] + turns - size * (ranks[:, None] > dims - turns)).astype(np.int32), shares


def as_records(points: NDArray) -> NDArray:
    """Packs each point's coordinates into one opaque value, so that NumPy can sort and search points."""
    rows = np.ascontiguousarray(points.reshape(-1, points.shape[-1]), np.int32)
    return rows.view(f"V{rows.itemsize * rows.shape[1]}").reshape(-1)


def find(ordered: NDArray, wanted: NDArray) -> NDArray[np.intp]:
    """The index in `ordered` of each wanted value, or the length of `ordered` for one that is absent."""
    places = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, len(ordered))
