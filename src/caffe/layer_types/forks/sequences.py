"""Layers of the forks that read text. The first axis is time."""

from math import prod

import numpy as np

from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...formats.blobs import StoredBlob
from ...ir.ops import Ops, T
from ...proto.caffe_pb2 import FillerParameter, LayerParameter
from ..base import Arity, MathLayer, require
from ..recurrent import at_step, lstm_cell, over_time
from ..registry import register
from .common import in_shapes_of


@register("ContinuationIndicator")
class ContinuationIndicator(MathLayer):
    """The `cont` of an LSTM for whole sequences: (`time_step`, `batch_size`), 0 in the first row, else 1."""

    arity = Arity(bottoms=0)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        settings = self.spec.continuation_indicator_param
        require(settings.time_step and settings.batch_size, "time_step and batch_size must be positive")
        return [(settings.time_step, settings.batch_size)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        continues = np.ones(self.top_shapes()[0], np.float32)
        continues[0] = 0
        return [ops.constant(continues)]


@register("Lstm")
class Lstm(MathLayer):
    """An LSTM from (T, N, ...) to (T, N, `num_output`) that starts from zeros at every forward.

    Its blobs are W, U and then b. A positive `clipping_threshold` bounds the gradient of the gates' inputs.
    """

    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.lstm_param
        self.size = self.settings.num_output
        require(self.size, "num_output must be positive")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        if len(x := bottoms[0]) < 3:
            raise ShapeError(f"it takes the shape (T, N, ...), but is given {x}")
        return [(*x[:2], self.size)]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        gates = 4 * self.size
        return [(gates, prod(bottoms[0][2:])), (gates, self.size), (gates,)]

    def param_fillers(self) -> list[FillerParameter]:
        return [self.settings.weight_filler, self.settings.weight_filler, self.settings.bias_filler]

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        return in_shapes_of(self.blobs, stored)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), (weights, recurrent, bias), bound = bottoms, params, self.settings.clipping_threshold
        inputs, outputs = over_time(ops, x, weights, bias), []
        hidden = cell = ops.constant(np.zeros((1, self.size)))
        for step in range(x.shape[0]):
            gates = ops.add(at_step(ops, inputs, step), ops.linear(hidden, recurrent, None))
            hidden, cell = lstm_cell(ops, cell, ops.clip_gradient(gates, bound) if bound > 0 else gates, None)
            outputs.append(ops.reshape(hidden, (1, -1, self.size)))
        return [ops.concat(outputs, 0)]
