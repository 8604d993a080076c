"""Three forks' batch normalizations, each with a scale and a shift of its own."""

from typing import ClassVar

import numpy as np

from ...core import limits
from ...core.shapes import Shape, as_four_axes
from ...formats.blobs import StoredBlob
from ...formats.weights import Neighbours, StoredLayer
from ...ir.ops import Ops, T
from ...proto.caffe_pb2 import TEST, FillerParameter, LayerParameter
from ..base import Arity, MathLayer, filler_or, given_fields, require, with_axes
from ..normalization import standardized
from ..registry import register
from .batch_norm_files import from_stock, in_latest_layout, separate_scale
from .common import ONES, ZEROS, in_shapes_of, require_axes

SEGNET_FIELDS = {"bn_mode", "scale_filler", "shift_filler"}
SEGNET_EPS, LEAST_NVCAFFE_EPS = 1e-9, 1e-5


def bn_fields(spec: LayerParameter) -> set[str]:
    return set(given_fields(spec.bn_param))


def blend(ops: Ops[T], stored: T, new: T, share: T | float) -> None:
    """Moves a stored statistic this share of the way to the new value."""
    old = ops.detach(stored)
    ops.assign(stored, ops.add(old, ops.mul(ops.sub(ops.reshape(new, stored.shape), old), share)))


def without_memory(ops: Ops[T], x: T, params: list[T], learns: bool = True) -> list[T]:
    """SegNet's BN, which stores no statistics. Returns its top, and if it `learns` the mean and variance."""
    scale, shift = (ops.reshape(blob, (-1,)) for blob in params[:2])
    unit, *statistics = ops.batch_norm(x, SEGNET_EPS) if learns else [x]
    return [ops.affine(unit, scale, shift, 1), *(ops.reshape(value, (1, -1, 1, 1)) for value in statistics)]


class BN(MathLayer):
    keeps_positions = True
    blob_count: ClassVar[int]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [(1, require_axes(bottoms[0], 2, limits.BLOB_AXES)[1], 1, 1)] * self.blob_count

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        return in_shapes_of(self.blobs, stored)


@register("BN")
class RunningBN(BN):
    """PSPNet's: y = a (x - mean) / sqrt(variance + `eps`) + b. The blobs are a, b, the mean and the variance.

    TEST and `frozen` use the stored statistics. Otherwise it uses the batch's, and the stored ones keep the
    share `momentum`. A `frozen` layer learns nothing. A layer without settings becomes SegNet's once it is
    given weights that hold two blobs for it.
    """

    fork = "PSPNet"
    blob_count = 4

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.bn_param
        self.fixed_params = range(0 if self.settings.frozen else 2, 4)

    def param_fillers(self) -> list[FillerParameter]:
        settings = self.settings
        return [settings.slope_filler, settings.bias_filler, ZEROS, ONES if settings.frozen else ZEROS]

    def settled_by(self, stored: int) -> int | None:
        return 2 if stored == 2 and not (bn_fields(self.spec) or self.spec.fork) else None

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        unused = [StoredBlob(np.zeros(blob.shape, np.float32)) for blob in self.blobs[2:]]
        return super().adapt_weights(stored + unused if self.settled_by(len(stored)) else stored)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), settings = bottoms, self.settings
        if self.saved_blobs:
            return without_memory(ops, x, params)[:1]
        slope, bias, mean, variance = (
            ops.reshape(ops.detach(blob) if index in self.fixed_params else blob, (-1,))
            for index, blob in enumerate(params)
        )
        if settings.frozen:
            unit = standardized(ops, x, mean, variance, settings.eps)
        elif self.spec.phase == TEST:
            unit = ops.detach(standardized(ops, x, mean, variance, settings.eps))
            # The fork's backward treats the stored statistics as if they were the batch's.
            axes = [0, *range(2, len(x.shape))]
            scaled = ops.affine(x, ops.pow(ops.add(variance, settings.eps), -0.5), None, 1)
            drift = ops.add(ops.mean(scaled, axes), ops.mul(unit, ops.mean(ops.mul(scaled, unit), axes)))
            unit = ops.with_gradient_of(unit, ops.sub(scaled, drift))
        else:
            y, *statistics = ops.batch_norm(x, settings.eps, slope, bias)
            for stored, new in zip(params[2:], statistics, strict=True):
                blend(ops, stored, new, 1 - settings.momentum)
            return [y]
        return [ops.affine(unit, slope, bias, 1)]


@register("BN", when=lambda spec: bool(bn_fields(spec) & SEGNET_FIELDS) or len(spec.top) > 1)
class BatchBN(BN):
    """SegNet's: y = a (x - mean) / sqrt(variance + 1e-9) + b with the batch's statistics, in either phase.

    It is selected by `bn_mode`, `scale_filler` or `shift_filler`, or by further tops, which give the mean and
    the variance. The tops have 4 axes. INFERENCE is y = a x + b.
    """

    fork = "SegNet"
    arity = Arity(tops=(1, 3))
    blob_count = 2

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.learns = spec.bn_param.bn_mode == spec.bn_param.LEARN
        foreign = sorted(bn_fields(spec) - SEGNET_FIELDS - {"engine"})
        require(not foreign, f"it mixes SegNet's settings with PSPNet's {', '.join(foreign)}")
        require(self.learns or len(spec.top) == 1, "only bn_mode LEARN has more than one top")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x = as_four_axes(bottoms[0])
        return [x, (1, x[1], 1, 1), (1, x[1], 1, 1)]

    def param_fillers(self) -> list[FillerParameter]:
        return [self.spec.bn_param.scale_filler, self.spec.bn_param.shift_filler]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return without_memory(ops, with_axes(ops, bottoms[0], 4), params, self.learns)[: len(self.spec.top)]


def has_scale_and_bias(spec: LayerParameter) -> bool:
    settings = spec.batch_norm_param
    return settings.scale_bias or settings.HasField("scale_filler") or settings.HasField("bias_filler")


@register("BatchNorm", when=has_scale_and_bias)
class ScaledBatchNorm(MathLayer):
    """NVCaffe's, with `scale_bias` or a filler: y = a (x - mean) / sqrt(variance + `eps`) + b.

    The blobs are the mean, the variance, an unused count, a and b. TEST uses the stored statistics. TRAIN
    uses the batch's. Its first two forwards store those as they are, and later ones keep the share
    `moving_average_fraction` of the stored ones.
    Weights load in the order of any version, or from a stock BatchNorm and the Scale that follows it.
    """

    fork = "NVCaffe"
    keeps_positions = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.batch_norm_param
        self.eps = max(self.settings.eps, LEAST_NVCAFFE_EPS)
        self.fixed_params = range(3)

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        channels = require_axes(bottoms[0], 2, limits.BLOB_AXES)[1:2]
        return [channels, channels, (1,), channels, channels]

    def param_fillers(self) -> list[FillerParameter]:
        return [ZEROS, ZEROS, ONES, filler_or(self.settings, "scale_filler", 1), self.settings.bias_filler]

    def state_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [] if self.spec.phase == TEST else [(1,)]  # the number of forwards

    def gather_weights(self, own: StoredLayer, neighbours: Neighbours) -> list[StoredBlob]:
        if len(own.values) != 3:
            return own.values
        return from_stock(own.values) + separate_scale(own, neighbours, self.blobs[0].count)

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        return in_shapes_of(self.blobs, in_latest_layout(self.spec.name, stored))

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), (means, variances, _, scale, bias, *states) = bottoms, params
        if self.spec.phase == TEST:
            return [standardized(ops, x, ops.detach(means), ops.detach(variances), self.eps, scale, bias)]
        (forwards,) = states
        y, mean, variance = ops.batch_norm(x, self.eps, scale, bias)
        share = ops.where(ops.greater(forwards, 1.0), 1 - self.settings.moving_average_fraction, 1.0)
        blend(ops, means, mean, share)
        blend(ops, variances, ops.add(variance, self.eps), share)
        ops.assign(forwards, ops.add(forwards, 1.0))
        return [y]
