"""ROI pooling. Torch has it only in torchvision, which we do not depend on."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ...core.shapes import Shape

FAR = 1 << 22  # beyond every map, and still exact in float32


def roi_max_pool(x: Tensor, regions: Tensor, size: Shape, scale: float) -> Tensor:
    """Each bin is a bag for `embedding_bag`. An empty bin gives 0. The first maximum gets the gradient."""
    rows = np.zeros(regions.shape) if regions.is_meta else regions.detach().cpu().numpy()
    rows = rows.astype(np.float32)
    rows[:, 0] = np.nan_to_num(rows[:, 0]).clip(0, len(x) - 1)  # a wrong item is reported after the run
    cells, outside, starts = bags(rows, tuple(x.shape[2:]), size, scale)
    table = x.movedim(1, -1).reshape(-1, x.shape[1])
    if outside.any():  # such a cell can be the maximum, but the fork gives it no gradient
        cells, table = cells + outside * len(table), torch.cat([table, table.detach()])
    indices, offsets = (torch.as_tensor(array, device=x.device) for array in (cells, starts))
    maxima = functional.embedding_bag(indices, table, offsets, mode="max")
    return maxima.reshape(-1, *size, x.shape[1]).movedim(-1, 1)


def bags(regions: NDArray, plane: Shape, size: Shape, scale: float) -> tuple[NDArray, NDArray, NDArray]:
    """Every bin's cells in row-major order, which of them lie beyond their region, and each bin's start."""
    with np.errstate(all="ignore"):
        corners = np.nan_to_num(regions[:, 1:] * np.float32(scale)).clip(-FAR, FAR).astype(np.float64)
    left, top, right, bottom = np.trunc(corners + np.copysign(0.5, corners)).astype(np.int64).T
    first_rows, heights = bins(top, bottom, size[0], plane[0])
    first_columns, widths = bins(left, right, size[1], plane[1])
    areas = (heights[:, :, None] * widths[:, None, :]).reshape(-1)
    starts = areas.cumsum() - areas
    owners = np.repeat(np.arange(len(areas)), areas)
    region, i, j = np.unravel_index(owners, (len(regions), *size))
    down, across = np.divmod(np.arange(len(owners)) - starts[owners], widths[region, j])
    row, column = first_rows[region, i] + down, first_columns[region, j] + across
    cells = (regions[region, 0].astype(np.int64) * plane[0] + row) * plane[1] + column
    return cells, (row > bottom[region]) | (column > right[region]), starts


def bins(first: NDArray, last: NDArray, count: int, length: int) -> tuple[NDArray, NDArray]:
    """[regions, bins] along one axis: where each starts, and its length. The fork divides in float32."""
    step = np.maximum(last - first + 1, 1).astype(np.float32) / np.float32(count)
    edges = step[:, None] * np.arange(count + 1, dtype=np.float32)
    starts, stops = (
        (first[:, None] + edge.astype(np.int64)).clip(0, length)
        for edge in (np.floor(edges[:, :-1]), np.ceil(edges[:, 1:]))
    )
    return starts, stops - starts
