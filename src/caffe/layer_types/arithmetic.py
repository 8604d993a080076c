"""Sums and products of blobs."""

from functools import reduce

from ..core.errors import ShapeError
from ..core.shapes import Shape, canonical_axis
from ..ir.ops import KEEP, Ops, T
from ..proto.caffe_pb2 import BiasParameter, FillerParameter, LayerParameter, ScaleParameter
from .base import Arity, MathLayer, filler_or, require
from .registry import register
from .traits import Pass, Reads


def require_equal(shapes: tuple[Shape, ...]) -> None:
    if any(shape != shapes[0] for shape in shapes[1:]):
        raise ShapeError(f"its bottoms must have one shape, but they have {', '.join(map(str, shapes))}")


def with_gradient_by_division(ops: Ops[T], product: T, factors: list[T]) -> T:
    """The product, with Caffe's gradient for `stable_prod_grad: false`: the top divided by each factor.

    Where a factor is 0 that is NaN in Caffe. Here it is the product of the other factors.
    """
    terms = []
    for place, x in enumerate(factors):
        others = reduce(ops.mul, factors[:place] + factors[place + 1 :])
        terms.append(ops.mul(x, ops.detach(ops.where(ops.equal(x, 0.0), others, ops.div(product, x)))))
    return ops.with_gradient_of(product, reduce(ops.add, terms))


@register("Eltwise")
class Eltwise(MathLayer):
    """The bottoms' sum, weighted by `coeff`, or their product or maximum.

    As in FlowNet's fork, a single bottom will do if it has a `coeff`.
    """

    keeps_positions = True
    arity = Arity(bottoms=(1, None))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.eltwise_param
        count, given = len(spec.bottom), len(settings.coeff)
        require(count > 1 or given, "it takes 2 or more bottoms, but has 1")
        require(given in (0, count), f"it takes a coeff for each of its {count} bottoms, but has {given}")
        require(not given or settings.operation != settings.PROD, "a product takes no coeff")
        self.coefficients = list(settings.coeff) or [1.0] * count
        self.wrong_in_place = Pass.BACKWARD if settings.operation == settings.PROD else Pass.FORWARD
        if settings.operation == settings.PROD:
            self.backward_reads = Reads.BOTTOM if settings.stable_prod_grad else Reads.BOTTOM | Reads.TOP

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        require_equal(bottoms)
        return [bottoms[0]]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        if self.settings.operation == self.settings.PROD:
            y = reduce(ops.mul, bottoms)
            return [y if self.settings.stable_prod_grad else with_gradient_by_division(ops, y, bottoms)]
        if self.settings.operation == self.settings.MAX:
            # In Caffe the second bottom wins a tie with the first, and no later one does.
            return [reduce(ops.maximum, [*bottoms[1::-1], *bottoms[2:]])]
        return [reduce(ops.add, map(ops.scale, bottoms, self.coefficients))]


class Broadcast(MathLayer):
    """The base of Scale and Bias. Their operand is a second bottom, or else a parameter."""

    keeps_positions = True
    arity = Arity(bottoms=(1, 2))
    settings: ScaleParameter | BiasParameter

    def operand_shape(self, x: Shape, given: Shape | None = None) -> Shape:
        """The operand's shape, which matches x's from `axis` on. `given` is the second bottom's, if any."""
        if given == () or (given is None and self.settings.num_axes == 0):
            return ()
        axis, count = canonical_axis(self.settings.axis, x), self.settings.num_axes
        if given is None:
            if not -1 <= count <= len(x) - axis:
                raise ShapeError(f"a bottom of shape {x} does not have {count} axes from axis {axis} on")
            return x[axis:] if count == -1 else x[axis : axis + count]
        if x[axis : axis + len(given)] != given:
            raise ShapeError(f"its second bottom, of shape {given}, does not match {x} from axis {axis} on")
        return given

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        self.operand_shape(*bottoms)
        return [bottoms[0]]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [self.operand_shape(*bottoms)] if len(bottoms) == 1 else []

    def axis(self, x: T, operand: T) -> int:
        return canonical_axis(self.settings.axis, x.shape) if operand.shape else 0


@register("Scale")
class Scale(Broadcast):
    """y = s x, plus a learned b with `bias_term`.

    s is the second bottom, or else is learned. Its axes match x's from `axis` on.
    """

    backward_reads = Reads.BOTTOM
    settings: ScaleParameter

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.scale_param

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return super().param_shapes(*bottoms) + [self.operand_shape(*bottoms)] * self.settings.bias_term

    def param_fillers(self) -> list[FillerParameter]:
        if len(self.spec.bottom) == 2:
            return [self.settings.bias_filler]
        return [filler_or(self.settings, "filler", 1), self.settings.bias_filler]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, scale, *bias = *bottoms, *params
        return [ops.affine(x, scale, bias[0] if bias else None, self.axis(x, scale))]


@register("Bias")
class Bias(Broadcast):
    """y = x + b. b is the second bottom, or else is learned. Its axes match x's from `axis` on."""

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.bias_param

    def param_fillers(self) -> list[FillerParameter]:
        return [self.settings.filler]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x, bias = *bottoms, *params
        return [ops.affine(x, None, bias, self.axis(x, bias))]


@register("Reduction")
class Reduction(MathLayer):
    """`coeff` times the sum or mean of x, or the sum of |x| or x^2, over every axis from `axis` on."""

    wrong_in_place = Pass.FORWARD
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.takes_empty = spec.reduction_param.operation != spec.reduction_param.MEAN
        if spec.reduction_param.operation in (spec.reduction_param.ASUM, spec.reduction_param.SUMSQ):
            self.backward_reads = Reads.BOTTOM

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        return [x[: canonical_axis(self.spec.reduction_param.axis, x)]]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.spec.reduction_param
        axis = canonical_axis(settings.axis, x.shape)
        if settings.operation == settings.ASUM:
            x = ops.abs(x)
        elif settings.operation == settings.SUMSQ:
            x = ops.mul(x, x)
        reduced = ops.mean if settings.operation == settings.MEAN else ops.sum
        y = reduced(x, range(axis, len(x.shape)))
        return [ops.scale(ops.reshape(y, [KEEP] * axis), settings.coeff)]
