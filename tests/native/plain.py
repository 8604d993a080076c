"""Each operation's definition in plain NumPy and float64, for the tests to hold the kernels to."""

from dataclasses import replace
from itertools import pairwise, product
from math import ceil, copysign, floor

import numpy as np

from caffe.ir.windows import Window

LOWEST = np.finfo(np.float32).min


def per_channel(values, x):
    return 0 if values is None else np.reshape(values, (-1,) + (1,) * (x.ndim - 2))


def taps(window, counts):
    """Each tap's place in the kernel, and the cells of the padded map that it meets."""
    for place in product(*map(range, window.kernel)):
        axes = zip(place, window.dilation, window.stride, counts, strict=True)
        yield place, [slice(i * gap, i * gap + (n - 1) * step + 1, step) for i, gap, step, n in axes]


def conv(x, weights, bias, window, groups):
    padded = np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in window.pad)])
    size = [(n - e) // s + 1 for n, e, s in zip(padded.shape[2:], window.extent, window.stride, strict=True)]
    weights, y = weights.reshape(groups, -1, *weights.shape[1:]), 0
    for place, cells in taps(window, size):
        y += weights[..., *place] @ padded[..., *cells].reshape(len(x), groups, weights.shape[2], -1)
    return y.reshape(len(x), -1, *size) + per_channel(bias, x)


def deconv(x, weights, bias, window, groups):
    size = [(n - 1) * s + e for n, e, s in zip(x.shape[2:], window.extent, window.stride, strict=True)]
    y = np.zeros((len(x), weights.shape[1] * groups, *size))
    weights = weights.reshape(groups, -1, *weights.shape[1:]).swapaxes(1, 2)
    for place, cells in taps(window, x.shape[2:]):
        share = weights[..., *place] @ x.reshape(len(x), groups, weights.shape[2], -1)
        y[..., *cells] += share.reshape(len(x), -1, *x.shape[2:])
    inner = (slice(pad, n - pad) for pad, n in zip(window.pad, size, strict=True))
    return y[..., *inner] + per_channel(bias, x)


def conv_input_gradient(dy, weights, size, window, groups):
    whole = deconv(dy, weights, None, replace(window, pad=(0,) * len(size)), groups)
    whole = np.pad(whole, [(0, 0), (0, 0), *((0, step) for step in window.stride)])
    return whole[..., *(slice(pad, pad + n) for pad, n in zip(window.pad, size, strict=True))]


def conv_weight_gradient(dy, x, window, groups):
    padded = np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in window.pad)])
    dw = np.zeros((dy.shape[1], x.shape[1] // groups, *window.kernel))
    rows = len(x), groups, -1, dy[0, 0].size
    for place, cells in taps(window, dy.shape[2:]):
        products = dy.reshape(rows) @ padded[..., *cells].reshape(rows).swapaxes(2, 3)
        dw[..., *place] = products.sum(0).reshape(dw.shape[:2])
    return dw


def max_pool_indices(x, window):
    positions = np.arange(x[0, 0].size).reshape(x.shape[2:])
    both = x + 1j * positions

    def first_largest(cells, area):
        if not cells.size:
            return np.full(x.shape[:2], -1.0)
        return np.take_along_axis(cells.imag, cells.real.argmax(2)[..., None], 2)[..., 0]

    return pool(both, window, first_largest)


def max_pool_gradient(dy, indices, size, window):
    dx, (items, channels, *_) = np.zeros((*dy.shape[:2], np.prod(size) + 1)), np.indices(dy.shape)
    np.add.at(dx, (items, channels, indices.astype(int)), dy)
    return dx[..., :-1].reshape(*dy.shape[:2], *size)


def mean_pool_gradient(dy, size, window, count_pad):
    """By the pooling's own matrix, whose rows are what it makes of each single cell."""
    cells = np.eye(np.prod(size)).reshape(1, -1, *size)
    matrix = mean_pool(cells, window, count_pad).reshape(np.prod(size), -1)
    return (dy.reshape(*dy.shape[:2], -1) @ matrix.T).reshape(*dy.shape[:2], *size)


def roi_max_pool(x, regions, size, scale):
    """The bins' edges are worked out in float32, as in Fast R-CNN. Corners are clipped to 2^22."""

    def bins(first, last, count):
        step = np.float32(max(last - first + 1, 1)) / np.float32(count)
        edges = step * np.arange(count + 1, dtype=np.float32)
        return [slice(max(first + floor(a), 0), max(first + ceil(b), 0)) for a, b in pairwise(edges)]

    y = np.zeros((len(regions), x.shape[1], *size))
    for pooled, (item, *corners) in zip(y, regions, strict=True):
        image = x[int(item) if 0 <= item < len(x) else 0]
        scaled = np.nan_to_num(np.float32(corners) * np.float32(scale)).clip(-(2**22), 2**22).tolist()
        left, top, right, bottom = (int(z + copysign(0.5, z)) for z in scaled)
        for i, rows in enumerate(bins(top, bottom, size[0])):
            for j, columns in enumerate(bins(left, right, size[1])):
                if (cells := image[:, rows, columns]).size:
                    pooled[:, i, j] = np.fmax.reduce(cells, (1, 2), initial=LOWEST)
    return y


def indices(x, allowed):
    return np.where((x > -1) & (x < allowed.limit) & (np.trunc(x) != allowed.ignored), np.trunc(x), 0)


def put_along(x, indices, length):
    y = np.zeros((*x.shape[:-1], length))
    for i in range(x.shape[-1]):  # in order, so that the last wins
        np.put_along_axis(y, indices[..., i, None].astype(int), x[..., i, None], -1)
    return y


def top_k(x, k, axis):
    """NumPy sorts a NaN above every number."""
    return np.flip(np.argsort(x, axis, kind="stable"), axis).take(range(k), axis)


def standardize(x, moments, eps):
    return (x - per_channel(moments[0], x)) / per_channel(np.sqrt(moments[1] + eps), x)


def standardize_gradient(dy, x, moments, eps):
    y, axes = standardize(x, moments, eps), (0, *range(2, x.ndim))
    centred = dy - dy.mean(axes, keepdims=True) - y * (dy * y).mean(axes, keepdims=True)
    return centred / per_channel(np.sqrt(moments[1] + eps), x)


def neighbour_mean(x, span):
    padded = np.pad(x, [(0, 0), (span // 2,) * 2, (0, 0), (0, 0)])
    return sum(padded[:, i : i + x.shape[1]] for i in range(span)) / span


def pool(x, window, reduce):
    """`reduce` takes a window's cells, as [batch, channels, cells], and its area."""
    window = window or Window.covering(x.shape[2:])
    counts = window.output_size(x.shape[2:])

    def spans(axis):
        """Each window's part of the map, and its length with the padding."""
        size, kernel, pad = x.shape[2 + axis], window.kernel[axis], window.pad[axis]
        for start in np.arange(counts[axis]) * window.stride[axis] - pad:
            yield slice(max(start, 0), start + kernel), min(kernel, size + pad - start)

    results = []
    for sides in product(*map(spans, range(len(counts)))):
        cells, lengths = zip(*sides, strict=True)
        results.append(reduce(x[:, :, *cells].reshape(*x.shape[:2], -1), np.prod(lengths)))
    return np.stack(results, 2).reshape(*x.shape[:2], *counts)


def max_pool(x, window):
    return pool(x, window, lambda cells, area: np.fmax.reduce(cells, 2, initial=LOWEST))


def mean_pool(x, window, count_pad):
    return pool(x, window, lambda cells, area: cells.sum(2) / (area if count_pad else cells.shape[2]))


def resize(x, size):
    for axis, length in enumerate(size, 2):
        last = x.shape[axis] - 1
        share, before = np.modf(np.linspace(0, last, length))
        first, second = (x.take(np.minimum(before + i, last).astype(int), axis) for i in (0, 1))
        share = share.reshape(-1, *[1] * (3 - axis))
        x = first * (1 - share) + second * share
    return x


def lrn(x, span, alpha, beta, k):
    return x / (k + alpha * neighbour_mean(x**2, span)) ** beta


def softmax(x, axis):
    y = np.exp(x - x.max(axis, keepdims=True))
    return y / y.sum(axis, keepdims=True)


def affine(x, scale, bias, axis):
    def lined_up(y):
        return y.reshape(y.shape + (1,) * (x.ndim - axis - y.ndim))

    return x * (1 if scale is None else lined_up(scale)) + (0 if bias is None else lined_up(bias))


def crop(x, like, axis, offsets):
    return x[
        *[slice(None)] * axis, *(slice(i, i + n) for i, n in zip(offsets, like.shape[axis:], strict=True))
    ]


OPERATIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "greater": lambda a, b: 1.0 * (a > b),
    "equal": lambda a, b: 1.0 * (a == b),
    "maximum": lambda a, b: np.where(a < b, b, a),
    "where": lambda condition, a, b: np.where(condition != 0, a, b),
    "pow": np.power,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x: np.logaddexp(x, 0),
    "relu": lambda x, slope: np.where(x < 0, x * slope if slope else 0, x),
    "elu": lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
    "prelu": lambda x, slopes: np.where(x > 0, x, x * per_channel(slopes, x)),
    "clip": np.clip,
    "affine": affine,
    "reshape": np.reshape,
    "transpose": np.transpose,
    "concat": np.concatenate,
    "slice": lambda x, axis, start, stop: x[*[slice(None)] * axis, start:stop],
    "crop": crop,
    "pad": lambda x, before, after: np.pad(
        x, [(0, 0)] * (x.ndim - len(before)) + [*zip(before, after, strict=True)]
    ),
    "take": lambda x, indices, axis: x.take(indices.astype(int), axis),
    "flip": np.flip,
    "tile": lambda x, axis, count: np.concatenate([x] * count, axis),
    "repeat": lambda x, factor: x.repeat(factor, 2).repeat(factor, 3),
    "sum": lambda x, axes: x.sum(axes, keepdims=True),
    "mean": lambda x, axes: x.mean(axes, keepdims=True),
    "linear": lambda x, w, bias, transposed: x @ (w if transposed else w.T) + (0 if bias is None else bias),
    "conv": conv,
    "deconv": deconv,
    "max_pool": max_pool,
    "roi_max_pool": roi_max_pool,
    "put_along": put_along,
    "top_k": top_k,
    "mean_pool": mean_pool,
    "resize": resize,
    "lrn": lrn,
    "softmax": softmax,
    "log_softmax": lambda x, axis: x - np.logaddexp.reduce(x, axis, keepdims=True),
    "floor": np.floor,
    "broadcast": np.broadcast_to,
    "indices": indices,
    "take_along": lambda x, indices, axis: np.take_along_axis(x, indices.astype(int), axis),
    "outer_sum": lambda a, b: a.T @ b,
    "conv_input_gradient": conv_input_gradient,
    "conv_weight_gradient": conv_weight_gradient,
    "max_pool_indices": max_pool_indices,
    "max_pool_gradient": max_pool_gradient,
    "mean_pool_gradient": mean_pool_gradient,
    "relu_gradient": lambda dy, x, slope: np.where(x > 0, dy, dy * slope),
    "moments": lambda x: np.array([f(x, (0, *range(2, x.ndim))) for f in (np.mean, np.var)]),
    "standardize": standardize,
    "standardize_gradient": standardize_gradient,
    "neighbour_mean": neighbour_mean,
}
