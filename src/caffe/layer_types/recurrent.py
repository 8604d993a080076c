"""Layers that run along the first axis, which is time."""

from math import prod
from typing import ClassVar

from ..core.errors import ShapeError
from ..core.shapes import Shape
from ..ir.ops import Ops, T
from ..proto.caffe_pb2 import FillerParameter, LayerParameter
from .base import Arity, MathLayer, require
from .registry import register


def lstm_cell(ops: Ops[T], cell: T, gates: T, carry: T | None) -> tuple[T, T]:
    """Returns the next hidden and cell values. The gates lie along the last axis, in the order i, f, o, g.

    `carry` is Caffe's `cont`: 0 where a new sequence starts, and 1 elsewhere.
    """
    axis, size = len(gates.shape) - 1, cell.shape[-1]
    i, f, o, g = (ops.slice(gates, axis, n * size, (n + 1) * size) for n in range(4))
    forget = ops.sigmoid(f) if carry is None else ops.mul(ops.sigmoid(f), carry)
    cell = ops.add(ops.mul(forget, cell), ops.mul(ops.sigmoid(i), ops.tanh(g)))
    return ops.mul(ops.sigmoid(o), ops.tanh(cell)), cell


def over_time(ops: Ops[T], x: T, weights: T, bias: T | None) -> T:
    """An inner product of every step and stream at once: [T, N, ...] to [T, N, outputs]."""
    y = ops.linear(ops.reshape(x, (-1, weights.shape[1])), weights, bias)
    return ops.reshape(y, (x.shape[0], -1, weights.shape[0]))


def at_step(ops: Ops[T], x: T, step: int) -> T:
    """One time step of [T, N, ...], as a matrix with N rows."""
    return ops.reshape(ops.slice(x, 0, step, step + 1), (-1, prod(x.shape[2:])))


@register("LSTMUnit")
class LSTMUnit(MathLayer):
    """One step of an LSTM: c = cont f c' + i g and h = o tanh c. The tops are c and h.

    The bottoms are the previous cell c', the inputs of the gates i, f, o and g, and cont.
    """

    arity = Arity(bottoms=3, tops=2)
    works_in_place = False
    label_bottoms = (2,)
    gives_every_gradient = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        cell, gates, carry = bottoms
        if len(cell) != 3 or cell[0] != 1 or gates != (*cell[:2], 4 * cell[2]) or carry != cell[:2]:
            raise ShapeError(f"it takes the shapes (1, N, H), (1, N, 4 H) and (1, N), but is given {bottoms}")
        return [cell, cell]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        cell, gates, carry = bottoms
        carry = ops.reshape(ops.detach(carry), (1, -1, 1))
        return [*reversed(lstm_cell(ops, cell, gates, carry))]


class Recurrent(MathLayer):
    """The base of LSTM and RNN.

    The bottoms are x (T, N, ...), cont (T, N), an optional static input, and with `expose_hidden` the first
    state.
    """

    arity = Arity(bottoms=(2, 5), tops=(1, 3))
    works_in_place = False
    label_bottoms = (1,)
    gives_every_gradient = True
    states: ClassVar[int]  # how many tensors make up the state
    gates: ClassVar[int]

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.recurrent_param
        self.size = self.settings.num_output
        require(self.size, "num_output must be positive")
        self.exposed = self.states * self.settings.expose_hidden
        Arity((2 + self.exposed, 3 + self.exposed), 1 + self.exposed).check(len(spec.bottom), len(spec.top))
        self.has_static = len(spec.bottom) - self.exposed == 3

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x, carry, *others = bottoms
        if len(x) < 2 or carry != x[:2] or not x[0]:
            raise ShapeError(f"it takes the shapes (T, N, ...) and (T, N), but is given {x} and {carry}")
        state = (1, x[1], self.size)
        if self.has_static and others.pop(0)[:1] != (x[1],):
            raise ShapeError(f"its static input must have {x[1]} items, but the shape is {bottoms[2]}")
        if any(shape != state for shape in others):
            raise ShapeError(f"its initial state must have the shape {state}, but is given {others}")
        return [(*x[:2], self.size), *[state] * self.exposed]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        width = self.gates * self.size
        static = [(width, prod(bottoms[2][1:]))] if self.has_static else []
        return [(width, prod(bottoms[0][2:])), (width,), *static, *self.step_shapes()]

    def param_fillers(self) -> list[FillerParameter]:
        weight, bias = self.settings.weight_filler, self.settings.bias_filler
        return [weight, bias, *[weight] * self.has_static, weight, weight, bias]

    def state_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [] if self.exposed else [(1, bottoms[0][1], self.size)] * self.states

    def step_shapes(self) -> list[Shape]:
        """The shapes of the parameters after those for the inputs. The first multiplies the hidden state."""
        return [(self.gates * self.size, self.size)]

    def step(self, ops: Ops[T], total: T, state: list[T], carry: T) -> list[T]:
        """Returns the next state, hidden value first. `total` is the sum of all the weighted inputs."""
        raise NotImplementedError

    def output(self, ops: Ops[T], hidden: T, params: list[T]) -> T:
        return hidden

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        first_state = (bottoms if self.exposed else params)[-self.states :]
        state = [ops.reshape(ops.remembered(ops.detach(x)), (-1, self.size)) for x in first_state]
        inputs = over_time(ops, bottoms[0], params[0], params[1])
        if self.has_static:
            static = ops.reshape(bottoms[2], (-1, params[2].shape[1]))
            inputs = ops.add(inputs, ops.linear(static, params[2], None))
        recurrent, *others = params[2 + self.has_static :]
        hidden, carries = [], ops.remembered(ops.detach(bottoms[1]))
        for step in range(inputs.shape[0]):
            carry = at_step(ops, carries, step)
            total = ops.add(at_step(ops, inputs, step), ops.linear(ops.mul(state[0], carry), recurrent, None))
            state = self.step(ops, ops.remembered(total), state, carry)
            hidden.append(ops.reshape(state[0], (1, -1, self.size)))
        last_state = [ops.reshape(ops.detach(value), (1, -1, self.size)) for value in state]
        if not self.exposed:
            for target, value in zip(first_state, last_state, strict=True):
                ops.assign(target, value)
        return [self.output(ops, ops.concat(hidden, 0), others), *last_state[: self.exposed]]


@register("LSTM")
class LSTM(Recurrent):
    """i, f, o, g = W x + b + U (cont h'), then c = cont f c' + i g and h = o tanh c. The top is every h.

    h' and c' are those of the previous step. The bottoms are x (T, N, ...), cont (T, N), which is 0 where a
    sequence starts, and optionally a static input. The state carries over between forwards. With
    `expose_hidden` it comes in as two more bottoms instead, and goes out as two more tops.
    """

    states, gates = 2, 4

    def step(self, ops: Ops[T], total: T, state: list[T], carry: T) -> list[T]:
        return [*lstm_cell(ops, state[1], total, carry)]


@register("RNN")
class RNN(Recurrent):
    """h = tanh(W x + b + U (cont h')), and the top is tanh(V h + d). It is wired as LSTM, with one state."""

    states, gates = 1, 1

    def step_shapes(self) -> list[Shape]:
        return [(self.size, self.size), (self.size, self.size), (self.size,)]

    def step(self, ops: Ops[T], total: T, state: list[T], carry: T) -> list[T]:
        return [ops.tanh(total)]

    def output(self, ops: Ops[T], hidden: T, params: list[T]) -> T:
        total = ops.remembered(over_time(ops, hidden, params[0], params[1]))
        return ops.remembered(ops.tanh(total))  # Caffe's top is a copy, which its backward does not read
