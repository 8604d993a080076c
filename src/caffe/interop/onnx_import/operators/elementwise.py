"""Activations, arithmetic and logic. A truth value is a 0 or a 1 in a blob."""

from functools import reduce
from math import pi, sqrt
from typing import Any

import numpy as np

from ....layer_types import LayerType
from ....layer_types.activations import BNLL, Sigmoid, TanH
from ....layer_types.arithmetic import Scale
from ...stock import arithmetic as math
from ...stock.arithmetic import above, chosen, divided, minus, only_value, plus, power, relu, times
from ...stock.drafts import Wire, layer
from ...stock.products import reshaped
from ..call import OperatorCall, Rounded, translates

SAME_LAYERS = {
    "Abs": "AbsVal",
    "Exp": "Exp",
    "Log": "Log",
    "Sigmoid": "Sigmoid",
    "Softplus": "BNLL",
    "Tanh": "TanH",
}
EXPONENTS = {"Reciprocal": -1, "Sqrt": 0.5}


@translates(*SAME_LAYERS)
def same_layer(call: OperatorCall) -> Wire:
    return layer(SAME_LAYERS[call.node.op_type], call.x)


@translates("Identity")
def identity(call: OperatorCall) -> Any:
    return call.contents[0]


@translates("Dropout")
def dropout(call: OperatorCall) -> Wire:
    call.require(not call.constant(2, "mode"), "it was exported in training mode")
    return call.x


@translates("Cast", "CastLike")
def cast(call: OperatorCall) -> Any:
    before, after = np.dtype(call.dtypes[0]), call.results[0].dtype
    if after.kind == "b" and before.kind != "b":
        return above(layer("AbsVal", call.x))
    if isinstance(call.contents[0], Rounded):
        return call.contents[0]
    if before.kind == "f" and after.kind != "f":
        return Rounded(call.x, call.node)
    call.require(
        after.itemsize >= 4 or after.kind == "f" or np.can_cast(before, after), "Caffe cannot wrap around"
    )
    return call.x


@translates("Floor")
def floor(call: OperatorCall) -> Rounded:
    return Rounded(call.x, call.node)


@translates("Relu", "LeakyRelu")
def rectifier(call: OperatorCall) -> Wire:
    return relu(call.x, call.attribute("alpha", 0.01) if call.node.op_type == "LeakyRelu" else 0)


@translates("PRelu")
def learned_rectifier(call: OperatorCall) -> Wire:
    x, slopes = call.x, call.operand(1)
    if not isinstance(slopes, Wire):
        shape = math.with_rank(slopes.shape, len(x.shape))
        if slopes.size == 1:
            return relu(x, slopes.item())
        if len(shape) > 1 and slopes.size == shape[1]:
            return layer("PReLU", x, blobs=[slopes])
    return minus(relu(x), times(relu(power(x, scale=-1)), slopes))


@translates("Elu")
def elu(call: OperatorCall) -> Wire:
    return layer("ELU", call.x, elu_param={"alpha": call.attribute("alpha", 1.0)})


@translates("Selu")
def selu(call: OperatorCall) -> Wire:
    y = layer("ELU", call.x, elu_param={"alpha": call.attribute("alpha", 1.6732632)})
    return power(y, scale=call.attribute("gamma", 1.050701))


@translates("Celu")
def celu(call: OperatorCall) -> Wire:
    call.require((alpha := call.attribute("alpha", 1.0)) > 0, "its alpha is not positive")
    return power(layer("ELU", power(call.x, scale=1 / alpha)), scale=alpha)


@translates("ThresholdedRelu")
def thresholded(call: OperatorCall) -> Wire:
    return times(call.x, above(call.x, call.attribute("alpha", 1.0)))


@translates("Softsign")
def softsign(call: OperatorCall) -> Wire:
    return times(call.x, power(layer("AbsVal", call.x), -1, shift=1))


@translates("Clip")
def clip(call: OperatorCall) -> Wire:
    bounds = [call.attribute(name, call.operand(index)) for index, name in ((1, "min"), (2, "max"))]
    low, high = (default if x is None else x for x, default in zip(bounds, (-np.inf, np.inf), strict=True))
    if isinstance(low, Wire) or isinstance(high, Wire):
        return math.minimum(math.maximum(call.x, low), high)
    return math.clipped(call.x, np.asarray(low).item(), np.asarray(high).item(), call.forks)


@translates("HardSigmoid")
def hard_sigmoid(call: OperatorCall) -> Wire:
    return math.hard_sigmoid(call.x, call.attribute("alpha", 0.2), call.attribute("beta", 0.5), call.forks)


@translates("HardSwish")
def hard_swish(call: OperatorCall) -> Wire:
    return times(call.x, math.hard_sigmoid(call.x, 1 / 6, 0.5, call.forks))


@translates("Swish")
def swish(call: OperatorCall) -> Wire:
    return math.swish(call.x, call.attribute("alpha", 1.0), call.forks)


@translates("Mish")
def mish(call: OperatorCall) -> Wire:
    return math.mish(call.x, call.forks)


@translates("Gelu")
def gelu(call: OperatorCall) -> Wire:
    call.require(call.attribute("approximate") == "tanh", 'Caffe has no erf, but approximate="tanh" imports')
    inner = times(call.x, power(power(call.x, 2), 1, 0.044715, 1))
    return times(call.x, layer("Sigmoid", power(inner, scale=2 * sqrt(2 / pi))))


@translates("Neg")
def negate(call: OperatorCall) -> Wire:
    return power(call.x, scale=-1)


@translates("Sign")
def sign(call: OperatorCall) -> Wire:
    return minus(above(call.x), above(power(call.x, scale=-1)))


@translates(*EXPONENTS)
def root(call: OperatorCall) -> Wire:
    return power(call.x, EXPONENTS[call.node.op_type])


@translates("Pow")
def to_the_power(call: OperatorCall) -> Wire:
    base, exponent = call.operands
    if isinstance(base, Wire):
        value = only_value(call.constant(1, "exponent"))
        call.require(value is not None, "Caffe's Power has one exponent for all values")
        return math.broadcast(power(base, value or 0), call.shape)
    call.require((base > 0).all(), "its base is not positive")
    return layer("Exp", times(exponent, np.log(base)))


@translates("Add", "Sum")
def add(call: OperatorCall) -> Any:
    wires, constants = split_operands(call)
    if "Axpy" in call.forks and len(wires) == 2 and (y := gated_sum(*wires) or gated_sum(*wires[::-1])):
        wires = [y]
    if len(wires) > 2 and all(x.shape == call.shape for x in wires):
        wires = [math.eltwise("SUM", *wires)]
    return reduce(plus, [*wires, *constants])


def gated_sum(gated: Wire, shortcut: Wire) -> Wire | None:
    """SENet's layer for the end of a block: a map times a gate for each channel, plus the shortcut."""
    if not gated.is_from(Scale) or len(gated.maker.bottoms) != 2 or len(gated.shape) != 4:
        return None
    x, gate = gated.maker.bottoms
    if gate.shape != x.shape[:2] or shortcut.shape != x.shape:
        return None
    return layer("Axpy", reshaped(gate, (*gate.shape, 1, 1)), x, shortcut)


def split_operands(call: OperatorCall) -> tuple[list[Any], list[Any]]:
    wires = [x for x in call.operands if isinstance(x, Wire)]
    return wires, [x for x in call.operands if not isinstance(x, Wire)]


@translates("Mean")
def mean(call: OperatorCall) -> Wire:
    return power(add(call), scale=1 / len(call.contents))


@translates("Sub")
def subtract(call: OperatorCall) -> Wire:
    return minus(*call.operands)


@translates("Mul", "And")
def multiply(call: OperatorCall) -> Wire:
    """Older opsets spell SiLU and Mish as products."""
    a, b = call.operands
    for x, gate in (a, b), (b, a):
        if not isinstance(x, Wire):
            continue
        if "Swish" in call.forks and input_of(gate, Sigmoid) is x:
            return math.swish(x, 1, call.forks)
        if "Mish" in call.forks and input_of(input_of(gate, TanH), BNLL) is x:
            return math.mish(x, call.forks)
    return times(a, b)


def input_of(y: Any, kind: type[LayerType]) -> Wire | None:
    return y.maker.bottoms[0] if isinstance(y, Wire) and y.is_from(kind) else None


@translates("Div")
def divide(call: OperatorCall) -> Wire:
    call.require(call.results[0].dtype.kind == "f", "Caffe cannot divide whole numbers")
    return divided(*call.operands)


@translates("Max", "Or", "Min")
def extreme(call: OperatorCall) -> Any:
    wires, constants = split_operands(call)
    return reduce(math.minimum if call.node.op_type == "Min" else math.maximum, [*wires, *constants])


def greater(a: Any, b: Any) -> Wire:
    if isinstance(a, Wire) and not isinstance(b, Wire) and (bound := only_value(b)) is not None:
        return math.broadcast(above(a, bound), math.common_shape(a, b))
    return above(minus(a, b))


def opposite(truth: Wire) -> Wire:
    return power(truth, 1, -1, 1)


@translates("Greater", "Less", "GreaterOrEqual", "LessOrEqual")
def compare(call: OperatorCall) -> Wire:
    a, b = call.operands if call.node.op_type in ("Greater", "LessOrEqual") else call.operands[::-1]
    return opposite(greater(a, b)) if call.node.op_type.endswith("OrEqual") else greater(a, b)


@translates("Equal", "Xor")
def equal(call: OperatorCall) -> Wire:
    differs = above(layer("AbsVal", minus(*call.operands)))
    return differs if call.node.op_type == "Xor" else opposite(differs)


@translates("Not")
def invert(call: OperatorCall) -> Wire:
    return opposite(call.x)


@translates("Where")
def where(call: OperatorCall) -> Wire | Rounded:
    """An index that is chosen and then rounded equals one that is rounded and then chosen."""
    _, index, other = call.contents
    if isinstance(index, Rounded) and isinstance(other, np.ndarray) and (other == np.floor(other)).all():
        return index._replace(source=chosen(call.operand(0), index.source, other))
    return chosen(*call.operands)
