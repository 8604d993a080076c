"""The forks' layers as plain loops in float64, written from their descriptions. No fork was run for these."""

from collections import defaultdict
from itertools import product
from math import ceil, floor, sqrt

import numpy as np


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def with_zeros_around(maps, row, column):
    """A bilinear sample of [channels, H, W]."""
    total = np.zeros(len(maps))
    for i, j in product((floor(row), floor(row) + 1), (floor(column), floor(column) + 1)):
        if 0 <= i < maps.shape[1] and 0 <= j < maps.shape[2]:
            total += maps[:, i, j] * (1 - abs(row - i)) * (1 - abs(column - j))
    return total


def clamped(maps, row, column):
    return with_zeros_around(maps, np.clip(row, 0, maps.shape[1] - 1), np.clip(column, 0, maps.shape[2] - 1))


def near_map(maps, row, column):
    """0 if it is over half a cell outside."""
    inside = -0.5 <= row <= maps.shape[1] - 0.5 and -0.5 <= column <= maps.shape[2] - 0.5
    return clamped(maps, row, column) * inside


def in_map(maps, row, column):
    return clamped(maps, row, column) * (0 <= row < maps.shape[1] and 0 <= column < maps.shape[2])


def by_cell(items, size, cell):
    """[items, channels, H, W] from cell(item, i, j)."""
    values = [[[cell(n, i, j) for j in range(size[1])] for i in range(size[0])] for n in range(items)]
    return np.moveaxis(values, -1, 1)


def by_bin(x, regions, size, cell):
    return by_cell(len(regions), size, lambda n, i, j: cell(x[int(regions[n, 0])], *regions[n, 1:], i, j))


def grid_roi_align(x, regions, size, scale, ratio):
    def cell(maps, x1, y1, x2, y2, i, j):
        places = []
        for first, last, index, bins in (y1, y2, i, size[0]), (x1, x2, j, size[1]):
            margin = ratio * (last - first + 1)
            a, b = (first - margin) * scale - 0.5, (last + margin) * scale - 0.5
            places.append(a + index * (b - a) / bins if b > a else -9)
        return near_map(maps, *places)

    return by_bin(x, regions, (size[0] + 1, size[1] + 1), cell)


def mean_roi_align(x, regions, size, scale):
    def points(first, last, index, bins, length):
        step = max((last - first) * scale, 1) / bins
        start, stop = np.clip(first * scale + np.array([index, index + 1]) * step, 0, length)
        return [start + (k + 0.5) * step / ceil(stop - start) for k in range(ceil(stop - start))]

    def cell(maps, x1, y1, x2, y2, i, j):
        grid = product(points(y1, y2, i, size[0], x.shape[2]), points(x1, x2, j, size[1], x.shape[3]))
        return np.mean([clamped(maps, *place) for place in grid] or [np.zeros(len(maps))], 0)

    return by_bin(x, regions, size, cell)


def corner_roi_align(x, regions, size, scale):
    def cells(first, last, index, bins, length):
        a, b = first * scale, last * scale
        start, stop = np.clip(a + np.array([index, index + 1]) * max(b - a + 1, 1) / bins, 0, length)
        whole = range(ceil(start), floor(stop) + 1)
        return [(k, 0 if a == b else np.clip(2 * (k - a) / (b - a) - 1, -1, 1)) for k in whole]

    def cell(maps, x1, y1, x2, y2, i, j):
        maps, sums = np.pad(maps, [(0, 0), (0, 1), (0, 1)]), []
        four = [*product(cells(y1, y2, i, size[0], x.shape[2]), cells(x1, x2, j, size[1], x.shape[3]))][:4]
        for p, r in product((-0.5, 0.5), repeat=2):
            terms = (
                maps[:, k, m] * max(0, 1 - abs(p - u)) * max(0, 1 - abs(r - v)) for (k, v), (m, u) in four
            )
            sums.append(sum(terms, np.zeros(len(maps))))
        return np.max(sums, 0)

    return by_bin(x, regions, size, cell)


def roi_warping(x, regions, size, scale):
    def cell(maps, *numbers):
        x1, y1, x2, y2 = (np.sign(v) * floor(abs(v * scale) + 0.5) for v in numbers[:4])
        return near_map(
            maps, y1 + numbers[4] * max(y2 - y1, 0) / size[0], x1 + numbers[5] * max(x2 - x1, 0) / size[1]
        )

    return by_bin(x, regions, size, cell)


def deformable_convolution(x, offsets, weights, bias, stride, pad, dilation):
    (outputs, per_group, rows, columns), y = (
        weights.shape,
        np.zeros((len(x), len(weights), *offsets.shape[2:])),
    )
    offsets = offsets.reshape(len(x), -1, rows, columns, 2, *y.shape[2:])
    for n, o, i, j, k, a, b in np.ndindex(*y.shape, *weights.shape[1:]):
        c = o // (outputs // (x.shape[1] // per_group)) * per_group + k
        down, across = offsets[n, c // (x.shape[1] // offsets.shape[1]), a, b, :, i, j]
        place = i * stride - pad + a * dilation + down, j * stride - pad + b * dilation + across
        y[n, o, i, j] += weights[o, k, a, b] * in_map(x[n, c : c + 1], *place)[0]
    return y + bias[:, None, None]


def spatial_transformer(x, theta, size):
    def cell(n, i, j):
        p, q = theta[n].reshape(2, 3) @ [2 * i / size[0] - 1, 2 * j / size[1] - 1, 1]
        return with_zeros_around(x[n], (p + 1) * x.shape[2] / 2, (q + 1) * x.shape[3] / 2)

    return by_cell(len(x), size, cell)


def filtered(x, size, weight):
    """The weighted mean of the cells that are not NaN, with weight(i, j, row, column)."""

    def cell(n, i, j):
        weights = np.array([[weight(i, j, r, c) for c in range(x.shape[3])] for r in range(x.shape[2])])
        known = (weights * ~np.isnan(x[n])).sum((1, 2))
        with np.errstate(all="ignore"):
            return np.where(
                weights.sum() - known > known / 2, np.nan, np.nansum(weights * x[n], (1, 2)) / known
            )

    return by_cell(len(x), size, cell)


def tent(gap):
    return max(0, 1 - abs(gap))


def keys_cubic(gap):
    t = abs(gap)
    return 1.5 * t**3 - 2.5 * t**2 + 1 if t <= 1 else -0.5 * (t - 1) * (t - 2) ** 2 * (t < 2)


def pooled(x, kernel, stride, before, after, size, reduce, counts_padding=False):
    def cell(n, i, j):
        top, left = i * stride - before[0], j * stride - before[1]
        window = x[n, :, max(top, 0) : top + kernel, max(left, 0) : left + kernel]
        area = min(kernel, x.shape[2] + after[0] - top) * min(kernel, x.shape[3] + after[1] - left)
        return window.sum((1, 2)) / area if counts_padding else reduce(window, (1, 2))

    return by_cell(len(x), size, cell)


def unpooled(x, kernel, stride, side, divides):
    y = np.zeros((*x.shape[:2], side, side))
    for i, j in np.ndindex(x.shape[2:]):
        window = y[..., i * stride : i * stride + kernel, j * stride : j * stride + kernel]
        window += x[..., i, j, None, None] / (window[0, 0].size if divides else 1)
    return y


def lattice(features):
    """The matrix of the permutohedral filter, for [pixels, d]."""
    d, vertices = features.shape[1], defaultdict(lambda: np.zeros(len(features)))
    for pixel, own in enumerate(features):
        c = [f * sqrt(2 / 3) * (d + 1) / sqrt((i + 1) * (i + 2)) for i, f in enumerate(own)]
        lifted = np.array([sum(c[j:]) - j * c[j - 1] for j in range(d + 1)])
        near = (d + 1) * np.rint(lifted / (d + 1)).astype(int)
        order = sorted(range(d + 1), key=lambda j: near[j] - lifted[j])
        rank, shares = [order.index(j) + near.sum() // (d + 1) for j in range(d + 1)], np.zeros(d + 2)
        for j in range(d + 1):
            wrap = (d + 1) * (int(rank[j] < 0) - int(rank[j] > d))
            rank[j] += wrap
            near[j] += wrap
            shares[d - rank[j] : d - rank[j] + 2] += np.array([1, -1]) * (lifted[j] - near[j]) / (d + 1)
        shares[0] += 1 + shares[d + 1]
        for r in range(d + 1):
            vertices[tuple(near[j] + r - (d + 1) * (rank[j] > d - r) for j in range(d + 1))][pixel] += shares[
                r
            ]
    blurred = dict(vertices)
    for step in 1 - (d + 1) * np.eye(d + 1, dtype=int):
        blurred = {
            key: own + (blurred.get(tuple(key + step), 0) + blurred.get(tuple(key - step), 0)) / 2
            for key, own in blurred.items()
        }
    return sum(np.outer(vertices[key], blurred[key]) for key in vertices) / (1 + 2.0**-d)


def mean_field(unaries, start, image, spatial, bilateral, compatibility, thetas, iterations):
    places, results = np.indices(image.shape[2:])[::-1].reshape(2, -1), []
    for u, q, colors in zip(*(x.reshape(*x.shape[:2], -1) for x in (unaries, start, image)), strict=True):
        filters = (
            lattice((places / thetas[2]).T),
            lattice(np.vstack([places / thetas[0], colors / thetas[1]]).T),
        )
        near, alike = ((matrix / matrix.sum(1, keepdims=True)).T for matrix in filters)
        for _ in range(iterations):
            p = softmax(q, 0)
            q = u - compatibility[0, 0] @ (spatial[0, 0] @ p @ near + bilateral[0, 0] @ p @ alike)
        results.append(q)
    return np.reshape(results, unaries.shape)
