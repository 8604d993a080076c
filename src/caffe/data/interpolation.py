"""OpenCV's five ways to resize a picture. The results are within one level of its own."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core.shapes import Floats
from ..proto.caffe_pb2 import ResizeParameter
from .images import Pixels, resize

Taps = tuple[NDArray, NDArray]  # for each new pixel of an axis: its first source, and a row of weights


def resample(image: Pixels, height: int, width: int, mode: int) -> Pixels:
    """Resizes by the method `mode`, which is a `ResizeParameter.Interp_mode`."""
    old, new = image.shape[:2], (height, width)
    if old == new:
        return image
    if mode == ResizeParameter.LINEAR:
        return resize(image, height, width)
    if mode == ResizeParameter.NEAREST:
        rows, columns = (np.arange(b) * (1 / (b / a)) for a, b in zip(old, new, strict=True))
        return image.take(rows.astype(np.intp), 0, mode="clip").take(columns.astype(np.intp), 1, mode="clip")
    enlarges = height > old[0] or width > old[1]
    taps = area_when_enlarging if mode == ResizeParameter.AREA and enlarges else TAPS[mode]
    return filtered(image, taps(old[0], height), taps(old[1], width))


def filtered(image: Pixels, down: Taps, across: Taps) -> Pixels:
    """Applies a separable filter. Pixels beyond the picture's edges repeat the edge."""
    channels = image.shape[2]
    rows = mix_rows(image.reshape(len(image), -1), *down)
    columns = np.ascontiguousarray(rows.T).reshape(image.shape[1], -1)
    mixed = mix_rows(columns, *across).reshape(-1, channels, len(rows))
    return to_bytes(mixed).transpose(2, 0, 1)


def mix_rows(rows: NDArray, first: NDArray, weights: NDArray) -> Floats:
    """Row i of the result is the sum of the rows from `first[i]` on, weighted by `weights[i]`."""
    sources = (first.astype(np.intp)[:, None] + np.arange(weights.shape[1])).clip(0, len(rows) - 1)
    weights, mixed = weights.astype(np.float32)[:, None], np.empty((len(first), 1, rows.shape[1]), np.float32)
    step = max(1, (1 << 17) // (rows.shape[1] * sources.shape[1]))  # so that each part stays in the cache
    for start in range(0, len(first), step):
        part = slice(start, start + step)
        np.matmul(weights[part], rows[sources[part]].astype(np.float32, copy=False), out=mixed[part])
    return mixed[:, 0]


def to_bytes(values: NDArray) -> Pixels:
    """Rounds, and clips to 0..255. It overwrites `values`."""
    return np.rint(values, out=values).clip(0, 255, out=values).astype(np.uint8)


def around_centres(reach: int, kernel: Callable[[NDArray], NDArray]) -> Callable[[int, int], Taps]:
    """Makes the taps of a kernel that covers `reach` pixels on each side of a sample."""

    def taps(old: int, new: int) -> Taps:
        centres = (np.arange(new) + 0.5) * (old / new) - 0.5
        first = np.floor(centres) - reach + 1
        weights = kernel(np.abs((first - centres)[:, None] + np.arange(2 * reach)))
        return first, weights / weights.sum(1, keepdims=True)

    return taps


def cubic(x: NDArray) -> NDArray:
    """Keys' kernel, with a = -0.75."""
    return np.where(x <= 1, (1.25 * x - 2.25) * x * x + 1, -0.75 * (x - 1) * (x - 2) ** 2)


def area(old: int, new: int) -> Taps:
    """Each old pixel counts by how much of it the new pixel covers."""
    starts, step = np.arange(new) * (old / new), old / new
    first = np.floor(starts)
    edges = (first - starts)[:, None] + np.arange(-(-old // new) + 2)
    return first, np.diff(edges.clip(0, step)) / step


def area_when_enlarging(old: int, new: int) -> Taps:
    """If either axis grows, OpenCV mixes two pixels on both."""
    first = np.floor(np.arange(new) * (1 / (new / old)))
    second = (np.arange(1, new + 1) - (first + 1) * (new / old)).astype(np.float32).clip(0) % 1
    return first, np.stack([1 - second, second], 1)


TAPS: dict[int, Callable[[int, int], Taps]] = {
    ResizeParameter.AREA: area,
    ResizeParameter.CUBIC: around_centres(2, cubic),
    ResizeParameter.LANCZOS4: around_centres(4, lambda x: np.sinc(x) * np.sinc(x / 4)),
}
