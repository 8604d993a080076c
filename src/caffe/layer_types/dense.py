"""Layers whose parameter is a matrix, and the Parameter layer, whose parameter is its top."""

from math import prod

from ..core.errors import ShapeError
from ..core.shapes import Shape, canonical_axis
from ..ir.ops import IndexRange, Ops, T
from ..proto.caffe_pb2 import TRAIN, FillerParameter, LayerParameter
from .base import Arity, MathLayer, require
from .registry import register
from .traits import Pass, Reads


def unit_rows(ops: Ops[T], weights: T, eps: float, store: bool) -> T:
    """Each row divided by its length. With `store`, the result also replaces the weights.

    As in the forks, the gradient skips the division.
    """
    fixed = ops.detach(weights)
    unit = ops.div(fixed, ops.sqrt(ops.add(ops.sum(ops.mul(fixed, fixed), (1,)), eps)))
    if store:
        ops.assign(weights, unit)
    return ops.with_gradient_of(unit, weights)


@register("InnerProduct")
class InnerProduct(MathLayer):
    """y = x W^T + b, with the axes from `axis` on taken as one. With `transpose`, W is stored transposed.

    With `normalize`, each row of W is first divided by sqrt(its squares + 1e-6), and in TRAIN stored so.
    """

    backward_reads = Reads.BOTTOM
    wrong_in_place = Pass.FORWARD
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.inner_product_param
        require(self.settings.num_output, "num_output must be positive")
        require(not (self.settings.normalize and self.settings.transpose), "normalize excludes transpose")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        axis = canonical_axis(self.settings.axis, x)
        width = prod(x[axis:])
        if self.blobs and width != (taken := self.blobs[0].count // self.settings.num_output):
            raise ShapeError(
                f"its weights take {taken} values per item, but a bottom of shape {x} has {width}",
                hint="Resize the input to the size that the model was trained on.",
            )
        return [(*x[:axis], self.settings.num_output)]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,), outputs = bottoms, self.settings.num_output
        width = prod(x[canonical_axis(self.settings.axis, x) :])
        weights = (width, outputs) if self.settings.transpose else (outputs, width)
        return [weights, (outputs,)][: 1 + self.settings.bias_term]

    def param_fillers(self) -> list[FillerParameter]:
        return [self.settings.weight_filler, self.settings.bias_filler]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), (weights, *bias) = bottoms, params
        axis = canonical_axis(self.settings.axis, x.shape)
        rows = ops.reshape(x, (-1, prod(x.shape[axis:])))
        if self.settings.normalize:
            weights = unit_rows(ops, weights, 1e-6, self.spec.phase == TRAIN)
        y = ops.linear(rows, weights, bias[0] if bias else None, self.settings.transpose)
        return [y if axis == 1 else ops.reshape(y, with_free_axis((*x.shape[:axis], y.shape[1])))]


def with_free_axis(shape: Shape) -> Shape:
    """The shape with -1 as its first size, so that one graph serves any batch. A single size stays."""
    return (-1, *shape[1:]) if len(shape) > 1 else shape


@register("Embed")
class Embed(MathLayer):
    """y = W[x] + b: each of the bottom's whole numbers picks one of `input_dim` rows."""

    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.embed_param
        require(
            self.settings.num_output and self.settings.input_dim, "num_output and input_dim must be positive"
        )

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [(*bottoms[0], self.settings.num_output)]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        outputs = self.settings.num_output
        return [(self.settings.input_dim, outputs), (outputs,)][: 1 + self.settings.bias_term]

    def param_fillers(self) -> list[FillerParameter]:
        return [self.settings.weight_filler, self.settings.bias_filler]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        rows = ops.indices(bottoms[0], IndexRange(self.settings.input_dim, "index", "rows"))
        y = ops.take(params[0], rows, 0)
        return [ops.add(y, params[1]) if self.settings.bias_term else y]


@register("Parameter")
class ParameterLayer(MathLayer):
    """The top is a learned blob of the given `shape`."""

    arity = Arity(bottoms=0)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [tuple(self.spec.parameter_param.shape.dim)]

    param_shapes = top_shapes

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return params
