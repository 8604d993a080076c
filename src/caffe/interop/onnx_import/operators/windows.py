"""Convolution and pooling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...stock.drafts import Wire, layer
from ...stock.products import reshaped
from ...stock.reductions import reduced
from ...stock.windows import AxisWindow, convolved, deconvolved, pooled
from ..call import OperatorCall, translates


def sweeps_of(call: OperatorCall, kernel: Sequence[int], is_transposed: bool = False) -> list[AxisWindow]:
    axes, mode = len(kernel), call.attribute("auto_pad", "NOTSET")
    strides, dilations = (call.attribute(name) or [1] * axes for name in ("strides", "dilations"))
    extras = call.attribute("output_padding") or [0] * axes
    pads = [0] * axes if mode == "VALID" else call.attribute("pads") or [0] * axes
    sweeps = []
    for axis, (length, count) in enumerate(zip(call.x.shape[2:], call.shape[2:], strict=True)):
        sweep = AxisWindow(kernel[axis], strides[axis], pads[axis], count, dilations[axis])
        if mode.startswith("SAME") or call.attribute("output_shape"):
            small, large = (length, count - extras[axis]) if is_transposed else (count, length)
            total = max((small - 1) * sweep.stride + sweep.extent - large, 0)
            sweep = replace(sweep, pad=total // 2 if mode == "SAME_UPPER" else total - total // 2)
        sweeps.append(sweep)
    return sweeps


@translates("Conv", "ConvTranspose")
def convolution(call: OperatorCall) -> Wire:
    weights, bias, group = call.constant(1, "weights"), call.constant(2, "bias"), call.attribute("group", 1)
    if call.node.op_type == "Conv":
        return convolved(call.x, weights, bias, group, sweeps_of(call, weights.shape[2:]), call.forks)
    return deconvolved(call.x, weights, bias, group, sweeps_of(call, weights.shape[2:], is_transposed=True))


@translates("MaxPool")
def max_pool(call: OperatorCall) -> Wire:
    return pooled(call.x, sweeps_of(call, call.attribute("kernel_shape")), call.forks)


@translates("AveragePool")
def average_pool(call: OperatorCall) -> Wire:
    sweeps = sweeps_of(call, call.attribute("kernel_shape"))
    return pooled(call.x, sweeps, call.forks, divisors_of(call, sweeps))


def divisors_of(call: OperatorCall, sweeps: list[AxisWindow]) -> list[NDArray]:
    """What counts in an average has changed between opsets, so it is read from the averages of ones."""
    size = call.x.shape[2:]
    (means,) = call.evaluator.run_node(
        call.node, {call.node.input[0]: np.ones((1, 1, *size), call.dtypes[0])}
    )
    inside = [sweep.inside(length) for sweep, length in zip(sweeps, size, strict=True)]
    call.require(all(x.all() for x in inside), "some of its windows lie wholly in the padding")
    areas = np.rint(np.prod(np.meshgrid(*inside, indexing="ij"), 0) / means[0, 0])
    corner = (0,) * len(size)
    lines = [areas[(*corner[:axis], slice(None), *corner[axis + 1 :])] for axis in range(len(size))]
    return [lines[0], *(line / areas[corner] for line in lines[1:])]


@translates("GlobalAveragePool", "GlobalMaxPool")
def global_pool(call: OperatorCall) -> Wire:
    return reduced(call.x, range(2, len(call.shape)), "MAX" if "Max" in call.node.op_type else "AVE")


@translates("LRN")
def local_response(call: OperatorCall) -> Wire:
    call.require((size := call.attribute("size")) % 2, "Caffe's LRN has an odd size")
    alpha, beta, k = call.attribute("alpha", 1e-4), call.attribute("beta", 0.75), call.attribute("bias", 1.0)
    x = call.x
    if len(x.shape) != 4:
        x = reshaped(x, (*x.shape[:2], int(np.prod(x.shape[2:])), 1))
    y = layer("LRN", x, lrn_param={"local_size": size, "alpha": alpha, "beta": beta, "k": k})
    return reshaped(y, call.shape)
