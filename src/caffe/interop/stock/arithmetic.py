"""Sums and products that broadcast as NumPy's do, and the activations that are made of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.errors import ExportError
from ...core.shapes import Shape, checked_shape
from .drafts import Wire, as_wire, layer
from .products import reshaped
from .vocabulary import Forks

WireOrConstant = Wire | NDArray | float
UNBOUNDED = 1e38  # exporters write float32's limits for a side that is not clipped


def power(x: Wire, exponent: float = 1, scale: float = 1, shift: float = 0) -> Wire:
    """(scale x + shift) ^ exponent."""
    given = {"power": (exponent, 1), "scale": (scale, 1), "shift": (shift, 0)}
    settings = {name: float(value) for name, (value, default) in given.items() if value != default}
    return layer("Power", x, power_param=settings) if settings else x


def relu(x: Wire, slope: float = 0) -> Wire:
    return layer("ReLU", x, relu_param={"negative_slope": slope} if slope else {})


def eltwise(operation: str, *bottoms: Wire, **settings: Any) -> Wire:
    return layer("Eltwise", *bottoms, eltwise_param={"operation": operation, **settings})


def common_shape(*operands: WireOrConstant) -> Shape:
    return checked_shape(
        np.broadcast_shapes(*(x.shape if isinstance(x, Wire) else np.shape(x) for x in operands))
    )


def with_rank(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def tiled(x: Wire, repeats: Sequence[int]) -> Wire:
    for axis, count in enumerate(repeats):
        if count > 1:
            x = layer("Tile", x, tile_param={"axis": axis, "tiles": count})
    return x


def broadcast(x: Wire, shape: Shape) -> Wire:
    x = reshaped(x, with_rank(x.shape, len(shape)))
    return tiled(x, [wanted // own for wanted, own in zip(shape, x.shape, strict=True)])


def only_value(constant: ArrayLike) -> float | None:
    """The value that all elements have, or None if they differ."""
    values = np.asarray(constant)
    return float(values.flat[0]) if (values == values.flat[0]).all() else None


def with_constant(kind: str, x: Wire, constant: ArrayLike) -> Wire:
    """A Scale or a Bias, over the fewest axes that the constant varies along."""
    values = np.asarray(constant, np.float32)
    x = broadcast(x, common_shape(x, values))
    if (value := only_value(values)) is not None:
        return power(x, scale=value) if kind == "Scale" else power(x, shift=value)
    values = values.reshape(with_rank(values.shape, len(x.shape)))
    axes = [i for i in range(values.ndim) if (values != values.take([0], i)).any() and values.shape[i] > 1]
    first, stop = (axes[0], axes[-1] + 1) if axes else (0, 0)
    blob = np.broadcast_to(values[(0,) * first + (...,) + (0,) * (values.ndim - stop)], x.shape[first:stop])
    settings = {} if (first, stop) == (1, 2) else {"axis": first, "num_axes": stop - first}
    return layer(kind, x, blobs=[blob], **{f"{kind.lower()}_param": settings})


def combined(kind: str, a: WireOrConstant, b: WireOrConstant) -> Wire:
    """The product for a "Scale", and the sum for a "Bias"."""
    if not isinstance(a, Wire):
        return with_constant(kind, as_wire(b), a)
    if not isinstance(b, Wire):
        return with_constant(kind, a, b)
    shape = common_shape(a, b)
    if with_rank(b.shape, len(shape)) == shape and a.shape != shape:
        a, b = b, a
    a, own = broadcast(a, shape), with_rank(b.shape, len(shape))
    # Scale and Bias repeat a second bottom along the last axes, as a squeeze-and-excite gate needs.
    rank = max((axis + 1 for axis, size in enumerate(own) if size > 1), default=min(len(own), 1))
    if own[rank:] == shape[rank:]:
        return eltwise("PROD" if kind == "Scale" else "SUM", a, broadcast(b, shape))
    operand = broadcast(reshaped(b, own[:rank]), shape[:rank])
    return layer(kind, a, operand, blobs=[], **{f"{kind.lower()}_param": {"axis": 0}})


def times(a: WireOrConstant, b: WireOrConstant) -> Wire:
    return combined("Scale", a, b)


def plus(a: WireOrConstant, b: WireOrConstant) -> Wire:
    return combined("Bias", a, b)


def negative(x: WireOrConstant) -> WireOrConstant:
    return power(x, scale=-1) if isinstance(x, Wire) else -np.asarray(x, np.float32)


def minus(a: WireOrConstant, b: WireOrConstant) -> Wire:
    if isinstance(a, Wire) and isinstance(b, Wire) and a.shape == b.shape:
        return eltwise("SUM", a, b, coeff=[1, -1])
    return plus(a, negative(b))


def divided(a: WireOrConstant, b: WireOrConstant) -> Wire:
    return times(a, power(b, -1) if isinstance(b, Wire) else 1 / np.asarray(b, np.float64))


def maximum(a: WireOrConstant, b: WireOrConstant) -> Wire:
    x, other = (a, b) if isinstance(a, Wire) else (as_wire(b), a)
    x = broadcast(x, common_shape(a, b))
    if isinstance(other, Wire):
        return eltwise("MAX", x, broadcast(other, x.shape))
    if (bound := only_value(other)) is not None and bound <= -UNBOUNDED:
        return x
    if bound == 0:
        return relu(x)
    return eltwise("MAX", x, plus(power(x, scale=0), other) if bound is None else power(x, 1, 0, bound))


def minimum(a: WireOrConstant, b: WireOrConstant) -> Wire:
    return power(maximum(negative(a), negative(b)), scale=-1)


def clipped(x: Wire, low: float, high: float, forks: Forks) -> Wire:
    if high >= UNBOUNDED:
        return maximum(x, low)
    if (low, high) == (0, 6) and "ReLU6" in forks:
        return layer("ReLU6", x)
    if "Clip" in forks and low <= high:
        return layer("Clip", x, clip_param={"min": max(low, -UNBOUNDED), "max": high})
    if low == 0 < high:  # unlike high - relu(high - x), this keeps every digit of a small x
        return minus(relu(x), relu(power(x, shift=-high)))
    return minimum(maximum(x, low), high)


def hard_sigmoid(x: Wire, slope: float, offset: float, forks: Forks) -> Wire:
    if "ReLU6" in forks:
        return power(layer("ReLU6", power(x, 1, 6 * slope, 6 * offset)), scale=1 / 6)
    return clipped(power(x, 1, slope, offset), 0, 1, forks)


def swish(x: Wire, beta: float, forks: Forks) -> Wire:
    if "Swish" in forks:
        return layer("Swish", x, swish_param={} if beta == 1 else {"beta": beta})
    return times(x, layer("Sigmoid", power(x, scale=beta)))


def mish(x: Wire, forks: Forks) -> Wire:
    return layer("Mish", x) if "Mish" in forks else times(x, layer("TanH", layer("BNLL", x)))


def above(x: Wire, threshold: float = 0) -> Wire:
    return layer("Threshold", x, threshold_param={"threshold": threshold})


def chosen(condition: WireOrConstant, a: WireOrConstant, b: WireOrConstant) -> Wire:
    """a where the condition is 1, and b where it is 0."""
    if not all(isinstance(x, Wire) or np.isfinite(x).all() for x in (a, b)):
        raise ExportError("stock layers choose by multiplying, which cannot be done with infinity")
    opposite = (
        power(condition, 1, -1, 1) if isinstance(condition, Wire) else 1 - np.asarray(condition, np.float32)
    )
    parts = [
        times(mask, x) if isinstance(mask, Wire) or isinstance(x, Wire) else np.multiply(mask, x)
        for mask, x in ((condition, a), (opposite, b))
    ]
    return plus(*parts)
