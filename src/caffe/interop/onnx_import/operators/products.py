"""Products of matrices."""

from typing import Any

import numpy as np

from ...stock.arithmetic import plus, power, times
from ...stock.drafts import Wire, layer
from ...stock.products import inner_product, mixed, reshaped
from ...stock.transposition import transposed
from ...stock.vocabulary import Forks
from ..call import OperatorCall, translates


def flipped(matrices: Any, forks: Forks) -> Any:
    rank = len(matrices.shape)
    order = [*range(rank - 2), rank - 1, rank - 2]
    return transposed(matrices, order, forks) if isinstance(matrices, Wire) else matrices.transpose(order)


def with_shape(x: Any, shape: tuple[int, ...]) -> Any:
    return reshaped(x, shape) if isinstance(x, Wire) else x.reshape(shape)


def product(a: Any, b: Any, forks: Forks) -> Wire:
    """The matrix product of operands with two axes or more.

    Caffe has no layer for a product of two blobs, so that becomes elementwise products and a Reduction.
    """
    if not isinstance(b, Wire) and b.size == np.prod(b.shape[-2:]):
        return inner_product(a, b.reshape(b.shape[-2:]).T)
    if not isinstance(a, Wire) and a.size == np.prod(a.shape[-2:]):
        return mixed(b, len(b.shape) - 2, a.reshape(a.shape[-2:]))
    b = flipped(b, forks)
    terms = times(
        with_shape(a, (*a.shape[:-1], 1, a.shape[-1])), with_shape(b, (*b.shape[:-2], 1, *b.shape[-2:]))
    )
    return layer("Reduction", terms, reduction_param={"axis": len(terms.shape) - 1})


@translates("MatMul")
def matmul(call: OperatorCall) -> Wire:
    a, b = call.operands
    a = with_shape(a, (1, *a.shape)) if len(a.shape) == 1 else a
    b = with_shape(b, (*b.shape, 1)) if len(b.shape) == 1 else b
    return reshaped(product(a, b, call.forks), call.shape)


@translates("Gemm")
def gemm(call: OperatorCall) -> Wire:
    a, b = (
        flipped(x, call.forks) if call.attribute(name) else x
        for x, name in zip(call.operands, ("transA", "transB"), strict=False)
    )
    alpha, beta, c = call.attribute("alpha", 1.0), call.attribute("beta", 1.0), call.operand(2)
    if isinstance(a, Wire) or isinstance(b, Wire):
        y: Any = power(product(a, b, call.forks), scale=alpha)
    else:
        y = alpha * a @ b
    if c is None or not beta:
        return y
    return plus(y, power(c, scale=beta) if isinstance(c, Wire) else c * beta)
