"""Operators that reduce axes, and those that normalize over them."""

from math import prod
from typing import Any

import numpy as np

from ....ir.ops import TINY
from ...stock.arithmetic import above, divided, minus, plus, power, times
from ...stock.drafts import Wire, layer
from ...stock.products import reshaped
from ...stock.reductions import log_sum_exp, over_root_mean_square, reduced, standardized, summed
from ...stock.selection import taken
from ..call import OperatorCall, translates

REDUCTIONS: dict[str, Any] = {
    "ReduceMean": lambda x, axes: reduced(x, axes, "AVE"),
    "ReduceMax": lambda x, axes: reduced(x, axes, "MAX"),
    "ReduceMin": lambda x, axes: power(reduced(power(x, scale=-1), axes, "MAX"), scale=-1),
    "ReduceSum": summed,
    "ReduceSumSquare": lambda x, axes: summed(power(x, 2), axes),
    "ReduceL1": lambda x, axes: summed(layer("AbsVal", x), axes),
    "ReduceL2": lambda x, axes: power(summed(power(x, 2), axes), 0.5),
    "ReduceLogSum": lambda x, axes: layer("Log", summed(x, axes)),
    "ReduceLogSumExp": lambda x, axes: plus(*log_sum_exp(x, axes)),
}


@translates(*REDUCTIONS)
def reduction(call: OperatorCall) -> Wire:
    kind, rank = call.node.op_type, len(call.x.shape)
    default_axes = [] if call.attribute("noop_with_empty_axes") else range(rank)
    axes = np.ravel(call.setting("axes", 1, [])).tolist() or default_axes
    call.require(
        call.results[0].dtype.kind == "f" or kind in ("ReduceMax", "ReduceMin", "ReduceSum"),
        "Caffe cannot round",
    )
    return reshaped(REDUCTIONS[kind](call.x, {axis % rank for axis in axes}), call.shape)


@translates("ArgMax", "ArgMin")
def best_place(call: OperatorCall) -> Wire:
    """Of equal values, Caffe's ArgMax gives the last. To get the first, the axis is reversed."""
    x, axis = power(call.x, scale=1 if call.node.op_type == "ArgMax" else -1), call.axis(0)
    if call.attribute("select_last_index"):
        return reshaped(layer("ArgMax", x, argmax_param={"axis": axis}), call.shape)
    from_end = layer("ArgMax", taken(x, axis, np.arange(x.shape[axis])[::-1]), argmax_param={"axis": axis})
    return reshaped(power(from_end, 1, -1, x.shape[axis] - 1), call.shape)


@translates("Softmax", "LogSoftmax")
def softmax(call: OperatorCall) -> Wire:
    """Before opset 13, all the axes from `axis` on count as one."""
    x, axis = call.x, call.axis(-1 if call.opset >= 13 else 1)
    if call.opset < 13 and prod(x.shape[axis + 1 :]) > 1:
        x = reshaped(x, (*x.shape[:axis], prod(x.shape[axis:])))
    if call.node.op_type == "Softmax":
        return reshaped(layer("Softmax", x, softmax_param={} if axis == 1 else {"axis": axis}), call.shape)
    largest, rest = log_sum_exp(x, [axis])
    return reshaped(minus(minus(x, largest), rest), call.shape)


def by_channel(values: Any, rank: int) -> Any:
    shape = (*values.shape, *[1] * (rank - 1 - len(values.shape)))
    return reshaped(values, shape) if isinstance(values, Wire) else values.reshape(shape)


def scaled_and_shifted(x: Wire, gain: Any, shift: Any) -> Wire:
    return times(x, gain) if shift is None else plus(times(x, gain), shift)


@translates("BatchNormalization")
def batch_norm(call: OperatorCall) -> Wire:
    is_training = call.attribute("training_mode") or len(call.results) > 1
    call.require(not is_training, "it was exported in training mode")
    gain, shift, mean, variance = (
        by_channel(call.constant(index, "statistics").astype(np.float64), len(call.shape))
        for index in range(1, 5)
    )
    gain = gain / np.sqrt(variance + call.attribute("epsilon", 1e-5))
    return scaled_and_shifted(call.x, gain, shift - mean * gain)


@translates("InstanceNormalization")
def instance_norm(call: OperatorCall) -> Wire:
    rank = len(call.shape)
    y = standardized(call.x, range(2, rank), call.attribute("epsilon", 1e-5))
    return scaled_and_shifted(y, *(by_channel(x, rank) for x in call.operands[1:]))


@translates("GroupNormalization")
def group_norm(call: OperatorCall) -> Wire:
    """Opset 18 has a gain for each group, and later ones for each channel."""
    (items, channels, *_), groups = call.shape, call.attribute("num_groups")
    grouped = reshaped(call.x, (items, groups, channels // groups, prod(call.shape[2:])))
    y = reshaped(standardized(grouped, (2, 3), call.attribute("epsilon", 1e-5)), call.shape)
    blobs = (call.constant(index, "weights") for index in (1, 2))
    return scaled_and_shifted(y, *(by_channel(x.repeat(channels // x.size), len(call.shape)) for x in blobs))


@translates("LayerNormalization", "RMSNormalization")
def layer_norm(call: OperatorCall) -> Wire:
    normalized = standardized if call.node.op_type == "LayerNormalization" else over_root_mean_square
    y = normalized(call.x, range(call.axis(-1), len(call.shape)), call.attribute("epsilon", 1e-5))
    return scaled_and_shifted(y, call.operand(1), call.operand(2))


@translates("MeanVarianceNormalization")
def mean_variance_norm(call: OperatorCall) -> Wire:
    return standardized(call.x, {axis % len(call.shape) for axis in call.attribute("axes", (0, 2, 3))}, 1e-18)


@translates("LpNormalization")
def unit_length(call: OperatorCall) -> Wire:
    """A vector of zeros is divided by 1, so that it stays zeros."""
    length = REDUCTIONS[f"ReduceL{call.attribute('p', 2)}"](call.x, [call.axis(-1)])
    return divided(call.x, plus(length, power(above(length, TINY), 1, -1, 1)))
