"""Layers that pull the embeddings of one face together, and push others apart.

The second bottom of each holds the labels.
"""

from math import cos, pi, prod, sin

import numpy as np

from ...core.errors import ShapeError
from ...core.shapes import Shape, canonical_axis
from ...ir.ops import KEEP, TINY, IndexRange, Ops, T
from ...proto.caffe_pb2 import TRAIN, FillerParameter, LayerParameter
from ..base import Arity, MathLayer, require
from ..dense import unit_rows
from ..labels import Classes
from ..losses import Loss, per_item, rows
from ..registry import register
from .comparisons import negated

NEARLY_NOTHING = 2.0**-40


def item_width(x: Shape, labels: Shape, axis: int = 1) -> int:
    """The number of values of each item, from `axis` on. It checks that each item has one label."""
    axis = canonical_axis(axis, x)
    if prod(x[:axis]) != prod(labels):
        raise ShapeError(f"a bottom of shape {x} needs {prod(x[:axis])} labels, but they have shape {labels}")
    return prod(x[axis:])


@register("CenterLoss")
class CenterLoss(Loss):
    """The sum of |x - c[label]|^2, divided by twice the batch size. Its blob has `num_output` centres c.

    A centre's diff is the sum of c - x over the n items of its class, divided by n + 1, whatever the loss
    weight is.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.center_loss_param
        require(self.settings.num_output, "num_output must be positive")

    def check(self, *bottoms: Shape) -> None:
        item_width(bottoms[0], bottoms[1], self.settings.axis)

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [(self.settings.num_output, item_width(bottoms[0], bottoms[1], self.settings.axis))]

    def param_fillers(self) -> list[FillerParameter]:
        return [self.settings.center_filler]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (centres,) = params
        x = ops.reshape(bottoms[0], (-1, centres.shape[1]))
        labels = ops.indices(ops.reshape(ops.detach(bottoms[1]), (-1,)), IndexRange(centres.shape[0]))
        own = ops.take(centres, labels, 0)
        gap = ops.remembered(ops.sub(x, ops.detach(own)))
        loss = per_item(ops, ops.mul(gap, gap), 0.5)
        class_sizes = ops.sum(ops.equal(ops.reshape(labels, (-1, 1)), labels), (1,))
        pull = ops.total(ops.mul(own, ops.div(ops.detach(gap), ops.scale(class_sizes, -1, -1))))
        # The centres' gradient must ignore the loss weight, so that is clipped to a tiny value and scaled up.
        pull = ops.clip_gradient(ops.scale(pull, 1 / NEARLY_NOTHING), NEARLY_NOTHING)
        return [ops.with_gradient_of(loss, ops.add(loss, pull))]


@register("MarginInnerProduct")
class MarginInnerProduct(MathLayer):
    """SphereFace's: y = x W^T with rows of unit length, in which the label's angle counts m times.

    m is 1 to 4, by `type`. For the label, |x| cos t becomes |x| ((-1)^k cos mt - 2k) with k = floor(mt / pi),
    and is averaged with its plain value, which has the weight max(`base` (1 + `gamma` i)^-`power`,
    `lambda_min`). i counts the forwards after `iteration`. A second top gives that weight. As in the fork,
    TRAIN stores the unit rows, W has an InnerProduct's gradient, and the margin's gradient for x is scaled to
    unit length.
    """

    arity = Arity(bottoms=2, tops=(1, 2))
    works_in_place = False
    label_bottoms = (1,)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.margin_inner_product_param
        self.times = self.settings.type + 1
        require(self.settings.num_output, "num_output must be positive")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x = bottoms[0]
        return [(*x[: canonical_axis(self.settings.axis, x)], self.settings.num_output), (1,)]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [(self.settings.num_output, item_width(bottoms[0], bottoms[1], self.settings.axis))]

    def param_fillers(self) -> list[FillerParameter]:
        return [self.settings.weight_filler]

    def state_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [(1,)]  # the number of forwards

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (stored, forwards), settings = params, self.settings
        ops.assign(forwards, count := ops.add(forwards, 1.0))
        age = ops.scale(count, settings.gamma, 1 + settings.gamma * settings.iteration)
        blend = ops.maximum(ops.scale(ops.pow(age, -settings.power), settings.base), settings.lambda_min)
        weights = unit_rows(ops, stored, TINY, self.spec.phase == TRAIN)
        x = ops.reshape(bottoms[0], (-1, stored.shape[1]))
        y = ops.linear(x, weights, None)
        if self.times > 1:
            classes = Classes(ops, ops.detach(y), bottoms[1], 1)
            own = ops.take(ops.detach(weights), ops.reshape(classes.labels, (-1,)), 0)
            change = ops.div(self.margin(ops, x, own), ops.add(blend, 1.0))
            y = ops.add(y, ops.mul(rows(ops, classes.one_hot()), change))
        shape = self.top_shapes(bottoms[0].shape)[0]
        return [ops.reshape(y, (-1, *shape[1:]) if len(shape) > 1 else shape), blend][: len(self.spec.top)]

    def margin(self, ops: Ops[T], x: T, own: T) -> T:
        """What the margin adds to the label's score, given its row of the weights."""
        fixed, plain = ops.detach(x), ops.sum(ops.mul(x, own), (1,))
        size = ops.maximum(ops.sqrt(ops.sum(ops.mul(fixed, fixed), (1,))), 1e-12)
        cosine = ops.div(ops.detach(plain), size)
        turns = ops.constant(np.cos(np.arange(1, self.times) * pi / self.times))
        k = ops.sum(ops.greater(turns, cosine), (1,))
        sign = ops.scale(ops.sub(k, ops.scale(ops.floor(ops.scale(k, 0.5)), 2)), -2, 1)
        # cos mt is a Chebyshev polynomial of cos t. psi is the paper's name for (-1)^k cos mt - 2k.
        multiple = np.polynomial.Chebyshev.basis(self.times).convert(kind=np.polynomial.Polynomial)
        psi = ops.sub(ops.mul(sign, polynomial(ops, multiple.coef, cosine)), ops.scale(k, 2))
        a = ops.mul(sign, polynomial(ops, multiple.deriv().coef, cosine))
        b = ops.div(ops.sub(psi, ops.mul(cosine, a)), size)
        length = ops.maximum(ops.sqrt(ops.add(ops.mul(a, a), ops.mul(b, b))), 1e-12)
        slope = ops.div(ops.add(ops.mul(a, own), ops.mul(b, fixed)), length)
        return ops.sub(ops.with_gradient_of(ops.mul(size, psi), ops.sum(ops.mul(slope, x), (1,))), plain)


def polynomial(ops: Ops[T], coefficients: np.ndarray, x: T) -> T:
    """Evaluates a polynomial by Horner's rule. The constant is the first coefficient."""
    y = ops.scale(x, float(coefficients[-1]), float(coefficients[-2]))
    for coefficient in coefficients[-3::-1] if len(coefficients) > 2 else ():
        y = ops.add(ops.mul(y, x), float(coefficient))
    return y


class LabelledScores(MathLayer):
    """The base of the layers that change only the score of each item's label."""

    arity = Arity(bottoms=2)
    label_bottoms = (1,)

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        item_width(bottoms[0], bottoms[1])
        return [bottoms[0], (1,)]

    def classes(self, ops: Ops[T], bottoms: list[T]) -> Classes[T]:
        return Classes(ops, rows(ops, bottoms[0]), bottoms[1], 1)


@register("LabelSpecificAdd")
class LabelSpecificAdd(LabelledScores):
    """AM-Softmax's: in TRAIN, the label's score gains `bias` if it is above -`bias`. TEST copies.

    If `bias_base` is set, the bias is `bias_base` + (1 + `bias_gamma` i)^`bias_power` - 1, within `bias_min`
    and `bias_max`. i counts the forwards from `iteration`. A second top gives the bias.
    """

    arity = Arity(bottoms=2, tops=(1, 2))

    def state_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [(1,)] * self.spec.label_specific_add_param.HasField("bias_base")  # the number of forwards

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        y, settings = bottoms[0], self.spec.label_specific_add_param
        bias = ops.constant([settings.bias])
        if params:
            (forwards,) = params
            age = ops.scale(forwards, settings.bias_gamma, 1 + settings.bias_gamma * settings.iteration)
            bias = ops.add(ops.pow(age, settings.bias_power), settings.bias_base - 1)
            bias = ops.clip(bias, min(settings.bias_min, settings.bias_max), settings.bias_max)
            ops.assign(forwards, ops.add(forwards, 1.0))
        if self.spec.phase == TRAIN:
            classes = self.classes(ops, bottoms)
            gains = ops.mul(classes.one_hot(), ops.greater(classes.scores, ops.scale(bias, -1)))
            y = ops.add(y, ops.reshape(ops.mul(gains, bias), (KEEP, *y.shape[1:])))
        return [y, bias][: len(self.spec.top)]


@register("CosinAddm")
class CosinAddm(LabelledScores):
    """ArcFace's: the label's score cos t becomes cos(t + `m`), or cos t - m sin m once t + m reaches pi."""

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        classes, m = self.classes(ops, bottoms), self.spec.cosin_add_m_param.m
        own = classes.of_label(classes.scores)
        cosine = ops.clip(ops.detach(own), -np.inf, 1)
        sine = ops.sqrt(ops.relu(negated(ops, ops.mul(cosine, cosine))))
        turned = ops.greater(cosine, cos(pi - m))
        with_margin = ops.sub(ops.scale(cosine, cos(m)), ops.scale(sine, sin(m)))
        value = ops.where(turned, with_margin, ops.sub(cosine, m * sin(m)))
        slope = ops.scale(ops.div(cosine, sine), sin(m), cos(m))
        slope = ops.where(ops.mul(turned, ops.greater(sine, 0.0)), slope, 1.0)
        y = ops.where(classes.one_hot(), ops.with_gradient_of(value, ops.mul(own, slope)), classes.scores)
        return [ops.reshape(y, (KEEP, *bottoms[0].shape[1:]))]
