"""LSTM becomes Caffe's layer. Caffe has no GRU, and its RNN has another formula, so those are unrolled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...stock.arithmetic import minus, plus, relu, times
from ...stock.drafts import Wire, as_wire, layer, layers_tops
from ...stock.products import inner_product, reshaped
from ...stock.selection import joined, sliced, taken
from ...stock.transposition import transposed
from ..call import OperatorCall, translates

USUAL_ACTIVATIONS = {"LSTM": ["sigmoid", "tanh", "tanh"], "GRU": ["sigmoid", "tanh"], "RNN": ["tanh"]}
GATE_ORDER = [0, 2, 1, 3]  # Caffe's i, f, o, g, from ONNX's i, o, f, c
MOST_STEPS = 1024  # the most steps that are unrolled


@translates(*USUAL_ACTIVATIONS)
def recurrent(call: OperatorCall) -> tuple[Any, ...]:
    """The outputs are every hidden value, the last one, and for an LSTM the last cell."""
    require_plain(call)
    x, direction = call.x, call.attribute("direction", "forward")
    backwards = {"forward": [False], "reverse": [True]}.get(direction, [False, True])
    run: Callable[..., list[Wire]] = lstm if call.node.op_type == "LSTM" else unrolled
    passes = []
    for number, is_backwards in enumerate(backwards):
        order = np.arange(x.shape[0])[:: -1 if is_backwards else 1]
        weights, feedback, biases = (call.constant(index, "weights") for index in (1, 2, 3))
        both = np.zeros((2, weights.shape[1])) if biases is None else biases[number].reshape(2, -1)
        states = [first_state(call, index, number, feedback.shape[2]) for index in (5, 6)]
        hidden, *others = run(call, taken(x, 0, order), weights[number], feedback[number], both, states)
        last = sliced(hidden, 0, len(order) - 1, len(order))
        passes.append([taken(hidden, 0, order), last, *others])
    steps, *lasts = zip(*passes, strict=True)
    # Exporters go on to put the directions beside the channels, and then the two transpositions cancel.
    beside = reshaped(joined(steps, 2), (*x.shape[:2], len(steps), steps[0].shape[2]))
    return transposed(beside, (0, 2, 1, 3), call.forks), *(joined(parts, 0) for parts in lasts)


def require_plain(call: OperatorCall) -> None:
    usual, lengths = USUAL_ACTIVATIONS[call.node.op_type], call.constant(4, "sequence lengths")
    given = [name.lower() for name in call.attribute("activations", usual)]
    is_rectified = call.node.op_type == "RNN" and set(given) == {"relu"}
    call.require(is_rectified or given in (usual, usual * 2), f"it has the activations {given}")
    call.require(lengths is None or (lengths == call.x.shape[0]).all(), "its sequences have several lengths")
    peepholes = call.constant(7, "peepholes")
    call.require(peepholes is None or not peepholes.any(), "Caffe's LSTM has no peepholes")
    for name in "clip", "input_forget", "layout":
        call.require(not call.attribute(name), f"Caffe has nothing for its {name}")


def first_state(call: OperatorCall, index: int, direction: int, size: int) -> Any:
    if isinstance(given := call.operand(index), Wire):
        return sliced(given, 0, direction, direction + 1)
    return np.zeros((1, call.x.shape[1], size)) if given is None else given[direction : direction + 1]


def lstm(
    call: OperatorCall, x: Wire, weights: Any, feedback: Any, biases: Any, states: list[Any]
) -> list[Wire]:
    size = feedback.shape[1]
    blobs = [blob.reshape(4, size, -1)[GATE_ORDER] for blob in (weights, biases.sum(0), feedback)]
    continues = np.ones(x.shape[:2])
    if call.needs(2) or any(isinstance(state, Wire) or state.any() for state in states):
        bottoms = [x, *map(as_wire, [continues, *states])]
        settings = {"num_output": size, "expose_hidden": True}
        return layers_tops("LSTM", bottoms, blobs, 3, recurrent_param=settings)[::2]
    continues[0] = 0
    return [layer("LSTM", x, as_wire(continues), blobs=blobs, recurrent_param={"num_output": size})]


def unrolled(
    call: OperatorCall, x: Wire, weights: Any, feedback: Any, biases: Any, states: list[Any]
) -> list[Wire]:
    call.require(x.shape[0] <= MOST_STEPS, f"it has more than {MOST_STEPS} steps to unroll")
    size, hidden, steps = feedback.shape[1], as_wire(states[0]), []
    inputs = plus(inner_product(x, weights), biases[0])

    def fed_back(h: Wire, start: int, stop: int) -> Wire:
        return plus(
            inner_product(h, feedback[start * size : stop * size]), biases[1, start * size : stop * size]
        )

    for step in range(x.shape[0]):
        given = sliced(inputs, 0, step, step + 1)
        if call.node.op_type == "RNN":
            total = plus(given, fed_back(hidden, 0, 1))
            is_rectified = call.attribute("activations", ["tanh"])[0].lower() == "relu"
            hidden = relu(total) if is_rectified else layer("TanH", total)
        else:
            gates = layer("Sigmoid", plus(sliced(given, 2, 0, 2 * size), fed_back(hidden, 0, 2)))
            keep, reset = sliced(gates, 2, 0, size), sliced(gates, 2, size, 2 * size)
            if call.attribute("linear_before_reset"):
                recalled = times(reset, fed_back(hidden, 2, 3))
            else:
                recalled = fed_back(times(reset, hidden), 2, 3)
            new = layer("TanH", plus(sliced(given, 2, 2 * size, 3 * size), recalled))
            hidden = plus(new, times(keep, minus(hidden, new)))
        steps.append(hidden)
    return [joined(steps, 0)]
