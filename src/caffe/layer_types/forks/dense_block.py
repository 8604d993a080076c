"""A whole block of a DenseNet, as one layer."""

from math import prod

from ...core.shapes import Shape, with_size
from ...ir.ops import Ops, T
from ...ir.windows import Window
from ...proto.caffe_pb2 import TRAIN, FillerParameter, LayerParameter
from ..base import MathLayer, require
from ..normalization import standardized
from ..registry import register
from .common import ONES, ZEROS, require_axes

EPS = 1e-5
MOST_STEPS = 1000
# A convolution has five blobs: its filters, and the scale, bias, mean and variance of a BatchNorm.
# The layer stores them by kind. A *run* is the blobs of one kind, for all steps.
RUNS = 5
THREE_BY_THREE = Window((3, 3), (1, 1), (1, 1), (1, 1))


@register("DenseBlock")
class DenseBlock(MathLayer):
    """`numTransition` times, `growthRate` channels are appended to z: conv3x3(ReLU(BatchNorm(z))).

    With `use_BC` a 1x1 convolution to four times as many channels, a BatchNorm and a ReLU come before the 3x3
    one. The filters are stored flipped. The blobs come in runs, with one for each step: the 3x3 filters; the
    scales, biases, means and variances for z; and with `use_BC` the same five for the 1x1 filters and their
    result. A last blob divides the means and variances, unless it is 0. TRAIN uses the batch's statistics,
    and moves the stored ones `moving_average_fraction` of the way to them.
    """

    keeps_positions = True
    works_in_place = False

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.denseblock_param
        self.steps, self.growth = settings.numTransition, settings.growthRate
        require(0 < self.steps <= MOST_STEPS, f"numTransition must be from 1 to {MOST_STEPS}")
        require(self.growth > 0, "growthRate must be positive")
        require(not spec.param, "it takes no param")
        self.is_random = spec.phase == TRAIN and settings.use_dropout and settings.dropout_amount != 0
        require(not self.is_random or 0 < settings.dropout_amount < 1, "dropout_amount must be in [0, 1)")
        count = RUNS * (1 + settings.use_BC) * self.steps
        self.fixed_params = [*(i for i in range(count) if i // self.steps % RUNS > 2), count]

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x = require_axes(bottoms[0], 4)
        return [with_size(x, 1, x[1] + self.steps * self.growth)]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        widths = [bottoms[0][1] + step * self.growth for step in range(self.steps)]
        neck, vectors = 4 * self.growth, [(1, width, 1, 1) for width in widths] * 4
        if not self.settings.use_BC:
            return [*((self.growth, width, 3, 3) for width in widths), *vectors, (1,)]
        narrowing = [(neck, width, 1, 1) for width in widths]
        return [
            *[(self.growth, neck, 3, 3)] * self.steps,
            *vectors,
            *narrowing,
            *[(1, neck, 1, 1)] * 4 * self.steps,
            (1,),
        ]

    def param_fillers(self) -> list[FillerParameter]:
        settings = self.settings
        runs = [settings.Filter_Filler, settings.BN_Scaler_Filler, settings.BN_Bias_Filler, ZEROS, ONES]
        return [filler for filler in runs * (1 + settings.use_BC) for _ in range(self.steps)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (z,), (*runs, count), amount = bottoms, params, self.settings.dropout_amount
        divisor = ops.where(ops.equal(count, 0.0), 1.0, ops.detach(count))
        for step in range(self.steps):
            own = runs[step :: self.steps]
            new = self.activated(ops, z, own[1:RUNS], divisor)
            if self.settings.use_BC:
                new = ops.conv(new, own[RUNS], None, Window.covering((1, 1)), 1)
                new = self.activated(ops, new, own[RUNS + 1 :], divisor)
            new = ops.conv(new, ops.flip(ops.flip(own[0], 2), 3), None, THREE_BY_THREE, 1)
            if self.is_random:
                new = ops.mul(new, ops.scale(ops.greater(ops.uniform_like(new), amount), 1 / (1 - amount)))
            z = ops.concat([z, new], 1)
        if self.spec.phase == TRAIN:
            ops.assign(count, ops.constant([0]))
        return [z]

    def activated(self, ops: Ops[T], x: T, blobs: list[T], divisor: T) -> T:
        """BatchNorm and then ReLU. The blobs are the scale, the bias, the mean and the variance."""
        scale, bias = (ops.reshape(blob, (-1,)) for blob in blobs[:2])
        stored = [ops.div(ops.reshape(ops.detach(blob), (-1,)), divisor) for blob in blobs[2:]]
        if self.spec.phase != TRAIN:
            return ops.relu(standardized(ops, x, stored[0], stored[1], EPS, scale, bias))
        y, mean, variance = ops.batch_norm(x, EPS, scale, bias)
        samples, share = x.shape[0] * prod(x.shape[2:]), self.settings.moving_average_fraction
        unbiased = ops.scale(variance, samples / max(samples - 1, 1))
        for blob, old, new in zip(blobs[2:], stored, (mean, unbiased), strict=True):
            blended = ops.add(ops.scale(old, 1 - share), ops.scale(new, share))
            ops.assign(blob, ops.reshape(blended, blob.shape))
        return ops.relu(y)
