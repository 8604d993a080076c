"""A net as a function of its inputs and weights, with no blobs. This is what other frameworks are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Generic, Self

import numpy as np

from ..core.errors import ShapeError, located
from ..core.shapes import Shape
from ..ir.ops import Ops, T
from ..layer_types import HostLayer, LayerType, MathLayer


@dataclass(frozen=True, eq=False)
class Call:
    layer: LayerType
    bottoms: tuple[int, ...]
    tops: tuple[int, ...]
    weights: tuple[int, ...]  # layers that share a weight have the same number for it
    place: str


@dataclass(frozen=True, eq=False)
class Program:
    calls: tuple[Call, ...]
    inputs: dict[str, int]
    outputs: dict[str, int]

    def __deepcopy__(self, _: object) -> Self:
        return self  # it holds no values, and never changes


class Evaluation(Generic[T]):
    """One run of a program. A subclass says what weights, states and host layers mean for its `ops`."""

    ops: Ops[T]

    def weight(self, number: int) -> T:
        raise NotImplementedError

    def states(self, call: Call, shapes: list[Shape]) -> list[T]:
        raise NotImplementedError

    def run_host(self, call: Call, layer: HostLayer, bottoms: list[T]) -> list[T]:
        raise NotImplementedError

    def run(self, program: Program, inputs: Sequence[T]) -> list[T]:
        values = dict(zip(program.inputs.values(), inputs, strict=True))
        sharing: dict[int, set[int]] = {}  # for a blob, all that have its memory
        last_read = {blob: call for call in program.calls for blob in call.bottoms}
        for blob in program.outputs.values():
            last_read.pop(blob, None)
        for call in program.calls:
            with located(call.place):
                tops = self.run_call(call, [values[blob] for blob in call.bottoms])
            for blob, value in zip(call.tops, tops, strict=True):
                if isinstance(call.layer, MathLayer) and call.layer.shares_data:
                    sharing[blob] = sharing.setdefault(call.bottoms[0], {call.bottoms[0]})
                    sharing[blob].add(blob)
                else:  # a layer that works in place changes them all
                    for other in (sharing.get(blob, set()) - {blob}) & values.keys():
                        values[other] = self.shaped(value, values[other].shape)
                values[blob] = value
            for blob in set(call.bottoms):
                if last_read.get(blob) is call:
                    del values[blob]
        return [values[blob] for blob in program.outputs.values()]

    def run_call(self, call: Call, bottoms: list[T]) -> list[T]:
        if isinstance(layer := call.layer, HostLayer):
            return self.run_host(call, layer, bottoms)
        assert isinstance(layer, MathLayer)
        shapes = [tuple(x.shape) for x in bottoms]
        top_shapes, params = layer.top_shapes(*shapes)[: len(call.tops)], []
        for number, shape in zip(call.weights, layer.param_shapes(*shapes), strict=True):
            if prod((weight := self.weight(number)).shape) != prod(shape):
                raise ShapeError(
                    f"its weights have shape {tuple(weight.shape)}, "
                    f"but a bottom of shape {shapes[0]} needs {shape}"
                )
            params.append(self.shaped(weight, shape))
        if not any(map(prod, top_shapes)):
            return [self.ops.constant(np.zeros(shape, np.float32)) for shape in top_shapes]
        return self.compute(call, layer, bottoms, params + self.states(call, layer.state_shapes(*shapes)))

    def compute(self, call: Call, layer: MathLayer, bottoms: list[T], params: list[T]) -> list[T]:
        return layer.compute(self.ops, bottoms, params)

    def shaped(self, x: T, shape: Shape) -> T:
        return x if tuple(x.shape) == tuple(shape) else self.ops.reshape(x, shape)
