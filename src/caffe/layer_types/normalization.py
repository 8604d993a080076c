"""Layers that divide by a statistic of their bottom."""

from math import prod

import numpy as np

from ..core.errors import ShapeError, WeightsError
from ..core.shapes import Shape, as_four_axes, canonical_axis
from ..formats.blobs import StoredBlob
from ..ir.ops import Ops, T
from ..ir.windows import Window
from ..proto.caffe_pb2 import TEST, LayerParameter
from .base import MathLayer, require, with_axes
from .registry import register
from .traits import Pass, Reads
from .windows import require_bounded


def standardized(
    ops: Ops[T], x: T, mean: T, variance: T, eps: float, scale: T | None = None, bias: T | None = None
) -> T:
    """scale (x - mean) / sqrt(variance + eps) + bias for each channel.

    It is one multiplication and one addition, so that a backend can fold it into a convolution.
    """
    gain = ops.pow(ops.add(variance, eps), -0.5)
    gain = gain if scale is None else ops.mul(gain, scale)
    shift = ops.mul(ops.mul(mean, gain), -1.0)
    return ops.affine(x, gain, shift if bias is None else ops.add(shift, bias), 1)


def is_variance(blob: StoredBlob) -> bool:
    """Whether the blob can hold trained variances: none is negative, and not all are 0."""
    return bool(blob.data.any() and not (blob.data < 0).any())


def with_true_weight(stored: list[StoredBlob]) -> list[StoredBlob]:
    """BatchNorm's three blobs, with a weight of 1 in place of the 0 that NVCaffe 0.16 stores.

    In Caffe's own files the weight is 0 only while the sums are 0 too.
    """
    means, variances, weight = stored
    if weight.data.size == 1 and not weight.data.any() and is_variance(variances):
        weight = StoredBlob(np.ones_like(weight.data), weight.diff, weight.legacy)
    return [means, variances, weight]


@register("BatchNorm")
class BatchNorm(MathLayer):
    """y = (x - mean) / sqrt(variance + `eps`) for each channel, with no scale or bias.

    The statistics are the batch's, or with `use_global_stats` (the default in TEST) the stored ones. The
    blobs are running sums of the mean and the unbiased variance, and the weight of those sums. In a file,
    variances beside a weight of 0 are NVCaffe's plain statistics, and load with a weight of 1.
    With DeepLab's `update_global_stats`, TRAIN adds the batch's spread about the stored mean to the stored
    variance, and then divides by that spread.
    """

    fork = "Caffe"
    keeps_positions = True
    gives_every_gradient = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.batch_norm_param
        self.stored = (
            settings.use_global_stats if settings.HasField("use_global_stats") else spec.phase == TEST
        )
        self.fixed_params = range(3)

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        if not x:
            raise ShapeError("it needs a bottom with at least one axis")
        return [x[1:2] or (1,)] * 2 + [(1,)]

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        if len(stored) == 5:
            raise WeightsError(
                f'layer "{self.spec.name}" has 3 blobs, but 5 are stored for it',
                hint="NVCaffe's BatchNorm has five. For that, set scale_bias: true in its batch_norm_param.",
            )
        return with_true_weight(stored) if len(stored) == 3 else stored

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        if len(x.shape) == 1:
            return [ops.reshape(self.normalize(ops, ops.reshape(x, (-1, 1)), params), (-1,))]
        return [self.normalize(ops, x, params)]

    def normalize(self, ops: Ops[T], x: T, params: list[T]) -> T:
        if self.stored:
            means, variances, weight = (ops.remembered(ops.detach(blob)) for blob in params)
            share = ops.where(ops.equal(weight, 0.0), 0.0, ops.pow(weight, -1.0))
            mean, variance = ops.mul(means, share), ops.mul(variances, share)
            if not (self.settings.update_global_stats and self.spec.phase != TEST):
                return standardized(ops, x, mean, variance, self.settings.eps)
            gaps = ops.affine(ops.remembered(ops.detach(x)), None, ops.scale(mean, -1), 1)
            variance = ops.reshape(ops.mean(ops.mul(gaps, gaps), [0, *range(2, len(x.shape))]), (-1,))
            y = standardized(ops, x, mean, variance, self.settings.eps)
        else:
            y, mean, variance = ops.batch_norm(x, self.settings.eps)
        samples, kept = x.shape[0] * prod(x.shape[2:]), self.settings.moving_average_fraction
        unbiased = ops.scale(variance, samples / (samples - 1) if samples > 1 else 1)
        additions: list[T | float] = [mean, unbiased, 1.0]
        for total, new in zip(params, additions, strict=True):
            ops.assign(total, ops.add(ops.scale(ops.detach(total), kept), new))
        return y


@register("LRN")
class LRN(MathLayer):
    """y = x / (`k` + `alpha` mean(x^2))^`beta`, over `local_size` channels.

    WITHIN_CHANNEL takes the mean over a square of that side instead, and ignores `k`.
    """

    keeps_positions = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.lrn_param
        span = self.settings.local_size
        require(span % 2, f"local_size must be odd, not {span}")
        self.square = Window((span, span), (1, 1), (span // 2, span // 2), (1, 1))
        across = self.settings.norm_region == self.settings.ACROSS_CHANNELS
        self.gives_every_gradient = across
        self.backward_reads = Reads.BOTTOM | Reads.TOP if across else Reads.BOTTOM
        self.wrong_in_place = Pass.FORWARD if across else Pass.BACKWARD

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        if len(x) != 4:
            raise ShapeError(f"it takes a bottom with 4 axes, but the shape is {x}")
        if self.settings.norm_region == self.settings.WITHIN_CHANNEL:
            require_bounded(self.square, x[:2], x[2:])
        return [x]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.settings
        if settings.norm_region == settings.ACROSS_CHANNELS:
            return [ops.lrn(x, settings.local_size, settings.alpha, settings.beta, settings.k)]
        mean = ops.remembered(ops.mean_pool(ops.mul(x, x), self.square))
        return [ops.mul(x, ops.pow(ops.scale(mean, settings.alpha, 1), -settings.beta))]


@register("MVN")
class MVN(MathLayer):
    """y = (x - mean) / (std + `eps`), over each plane, or over each item if `across_channels`."""

    keeps_positions = True
    gives_every_gradient = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        if spec.mvn_param.normalize_variance:
            self.backward_reads, self.wrong_in_place = Reads.WHOLE_TOP, Pass.BACKWARD

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [as_four_axes(bottoms[0])]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.spec.mvn_param
        x = with_axes(ops, x, 4)
        axes = (1, 2, 3) if settings.across_channels else (2, 3)
        centred = ops.sub(x, ops.mean(x, axes))
        if not settings.normalize_variance:
            return [centred]
        variance = ops.mean(ops.mul(centred, centred), axes)
        divisor = ops.remembered(ops.detach(ops.add(ops.sqrt(variance), settings.eps)))
        y = ops.div(centred, divisor)
        # Caffe takes the gradient from the top, and as if the root included eps.
        top = ops.detach(y)
        along_top = ops.mul(top, ops.mean(ops.mul(x, top), axes))
        return [ops.with_gradient_of(y, ops.div(ops.sub(centred, along_top), divisor))]


@register("Softmax")
class Softmax(MathLayer):
    """y = exp x / sum(exp x), along `axis`."""

    backward_reads = Reads.TOP
    keeps_positions = True
    gives_every_gradient = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        canonical_axis(self.spec.softmax_param.axis, bottoms[0])
        return [bottoms[0]]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,) = bottoms
        return [ops.softmax(x, canonical_axis(self.spec.softmax_param.axis, x.shape))]
