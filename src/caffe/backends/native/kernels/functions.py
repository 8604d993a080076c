"""Functions of vectors, lane by lane. None calls a library, and all treat a NaN as Caffe's do."""

from collections.abc import Callable, Sequence
from functools import reduce
from math import factorial, inf, nan, sqrt
from math import log as ln

import numpy as np

from ..codegen.emitter import Emitter, Vector

MANTISSA_BITS = 23
LN2_HIGH = 355 / 512  # so few bits that its products with exponents are exact
TANH_SERIES = (1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835)  # in x^2
MAX_MULTIPLIED_POWER = 4


def polynomial(f: Emitter, x: Vector, coefficients: Sequence[float]) -> Vector:
    """They start with the constant."""
    *rest, highest = map(f.constant, coefficients)
    return reduce(lambda y, coefficient: f.fma(y, x, coefficient), reversed(rest), highest)


def clip(f: Emitter, x: Vector, low: Vector | float, high: Vector | float) -> Vector:
    return f.minimum(f.maximum(x, low), high)


def exp(f: Emitter, x: Vector) -> Vector:
    """As 2^(n - 1) 2 e^r, with a whole n and a small r. It is 0 below -87."""
    x = clip(f, x, -87.5, 89.0)
    # Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits, here with the exponent's bias.
    rounder = 1.5 * 2**MANTISSA_BITS + 126
    biased = f.fma(x, 1 / ln(2), rounder)
    n = biased - rounder
    r = f.fma(n, LN2_HIGH - ln(2), f.fma(n, -LN2_HIGH, x))
    return polynomial(f, r, [2 / factorial(i) for i in range(8)]) * f.on_bits("shl", biased, MANTISSA_BITS)


def log(f: Emitter, x: Vector) -> Vector:
    """As n log 2 + 2 artanh((m - 1) / (m + 1)), where x = 2^n m and m is within a factor sqrt 2 of 1."""
    least = int(np.float32(sqrt(0.5)).view(np.int32))
    bits = f.on_bits("sub", x, least)
    n = f.from_integers(f.on_bits("ashr", bits, MANTISSA_BITS))
    m = f.on_bits("add", f.on_bits("and", bits, 2**MANTISSA_BITS - 1), least)
    s = (m - 1.0) / (m + 1.0)
    y = f.fma(n, ln(2), s * polynomial(f, s * s, [2 / i for i in range(1, 11, 2)]))
    return f.select(
        x > 0.0, f.select(x < inf, y, x), f.select(x.equals(0.0), f.constant(-inf), f.constant(nan))
    )


def power(f: Emitter, x: Vector, exponent: float) -> Vector:
    size = abs(exponent)
    if size % 1:  # C gives both infinities the same fractional powers
        x = f.select(x.equals(-inf), f.constant(inf), x)
    if size == 0.5:
        y = f.sqrt(x)
    elif size == 0.75:  # LRN's
        root = f.sqrt(x)
        y = root * f.sqrt(root)
    elif size % 1:
        return exp(f, log(f, x) * exponent)
    elif size <= MAX_MULTIPLIED_POWER:
        factor = x if exponent > 0 else f.constant(1) / x
        return reduce(Vector.__mul__, [factor] * int(size), f.constant(1))
    else:
        y = exp(f, log(f, f.abs(x)) * exponent)
        return f.intrinsic("copysign", y, x) if size % 2 else y
    return y if exponent > 0 else f.constant(1) / y


def sigmoid(f: Emitter, x: Vector) -> Vector:
    return f.constant(1) / (exp(f, x * -1.0) + 1.0)


def tanh(f: Emitter, x: Vector) -> Vector:
    """Near 0 the quotient would lose its digits, so a series takes over."""
    far = f.constant(1) - f.constant(2) / (exp(f, x + x) + 1.0)
    return f.select(f.abs(x) < 0.25, x * polynomial(f, x * x, TANH_SERIES), far)


def softplus(f: Emitter, x: Vector) -> Vector:
    return f.maximum(x, 0.0) + log(f, exp(f, f.abs(x) * -1.0) + 1.0)


def floor(f: Emitter, x: Vector) -> Vector:
    """Adding 2^23 rounds to a whole number, as all floats from there on are. SSE2 has no such instruction."""
    rounder = f.intrinsic("copysign", f.constant(2.0**MANTISSA_BITS), x)
    nearest = f.select(f.abs(x) < 2.0**MANTISSA_BITS, x + rounder - rounder, x)
    return f.select(nearest > x, nearest - 1.0, nearest)


def relu(f: Emitter, x: Vector, slope: Vector | float) -> Vector:
    return f.maximum(x, 0.0) if slope == 0 else f.select(x < 0.0, x * slope, x)


# By the names of `Ops`. Any operand but the first may be a number.
FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "add": lambda f, a, b: a + b,
    "sub": lambda f, a, b: a - b,
    "mul": lambda f, a, b: a * b,
    "div": lambda f, a, b: a / b,
    "greater": lambda f, a, b: f.select(a > b, f.constant(1), f.constant(0)),
    "equal": lambda f, a, b: f.select(a.equals(b), f.constant(1), f.constant(0)),
    "where": lambda f, condition, a, b: f.select(condition.equals(0.0), f.vector(b), f.vector(a)),
    "elu": lambda f, x, alpha: f.select(x > 0.0, x, (exp(f, x) - 1.0) * alpha),
    "abs": Emitter.abs,
    "sqrt": Emitter.sqrt,
    "floor": floor,
    "maximum": Emitter.maximum,
    "pow": power,
    "exp": exp,
    "log": log,
    "tanh": tanh,
    "sigmoid": sigmoid,
    "softplus": softplus,
    "relu": relu,
    "clip": clip,
}
