"""Stock layers for those that a deployed net is better without: BatchNorm, Dropout, and the forks'."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core import log
from ...core.errors import ExportError, LimitError
from ...core.shapes import Floats, Shape
from ...layer_types import LayerType
from ...layer_types.activations import Clip, Swish
from ...layer_types.convolution import Convolution
from ...layer_types.dropout import Dropout
from ...layer_types.forks.batch_statistics import BatchBN, RunningBN, ScaledBatchNorm
from ...layer_types.forks.pointwise import Axpy, Mish, ReLU6
from ...layer_types.forks.rearranging import Permute, ShuffleChannel, Transpose
from ...layer_types.forks.resampling import AutoCrop, Interp
from ...layer_types.forks.sliding import (
    ConvolutionDepthwise,
    DepthwiseConvolution,
    NdConvolution,
    NdPooling,
    Pooling3D,
    PoolingND,
)
from ...layer_types.forks.upsampling import Enlarge, UpsampleDarknet
from ...layer_types.normalization import BatchNorm
from ...layer_types.pooling import Pooling
from ...layer_types.windows import has_margins
from ...proto.caffe_pb2 import LayerParameter
from ..stock import arithmetic as math
from ..stock.drafts import Wire, layer, layers_tops
from ..stock.products import filtered, reshaped, window_settings
from ..stock.resampling import aligned_corners, repeated, resampled
from ..stock.selection import zero_padded
from ..stock.transposition import shuffled, transposed
from ..stock.vocabulary import Forks, beyond_stock
from ..stock.windows import AxisWindow, pooled


@dataclass(frozen=True)
class Original:
    """A layer of the net, with all that a rewrite needs to know of it."""

    layer: Any  # of the type that the rewrite is listed under
    settings: LayerParameter
    bottoms: list[Wire]
    blobs: list[Floats]
    shapes: list[Shape]  # of its tops
    forks: Forks
    keeps_batch_norm: bool

    @property
    def x(self) -> Wire:
        return self.bottoms[0]


def rewritten(original: Original) -> list[Wire]:
    """The tops of the layers that replace the original, or none if it stays as it is."""
    rewrite = REWRITES.get(type(original.layer))
    if not rewrite or original.settings.type in original.forks:
        return []
    try:
        made = rewrite(original)
    except (ExportError, LimitError):  # stock layers cannot do it at this size
        return []
    return [reshaped(made, original.shapes[0])] if isinstance(made, Wire) else made or []


def dropout(original: Original) -> Wire | None:
    return None if original.layer.is_random else math.power(original.x, scale=original.layer.gain)


def scaled(x: Wire, gain: Any, shift: Any) -> Wire:
    return layer("Scale", x, blobs=[gain, shift], scale_param={"bias_term": True})


def normalized(original: Original, mean: Any, variance: Any, eps: float, *affine: Floats) -> Wire:
    if original.keeps_batch_norm:
        settings = {"use_global_stats": True, "eps": eps}
        y = layer("BatchNorm", original.x, blobs=[mean, variance, [1]], batch_norm_param=settings)
        return scaled(y, *affine) if affine else y
    gain, shift = [x.ravel() for x in affine] or (1, 0)
    gain = gain / np.sqrt(variance.ravel().astype(np.float64) + eps)
    return scaled(original.x, gain, shift - mean.ravel() * gain)


def batch_norm(original: Original) -> Wire | None:
    if not original.layer.stored:
        log.logger.warning(
            'Layer "%s" stays, since with use_global_stats: false it uses the statistics of each batch',
            original.settings.name,
        )
        return None
    if len(original.x.shape) < 2:
        return None
    means, variances, weight = (x.astype(np.float64) for x in original.blobs)
    share = 1 / weight.item() if weight.item() else 0
    return normalized(original, means * share, variances * share, original.layer.settings.eps)


def scaled_batch_norm(original: Original) -> Wire:
    mean, variance, _, gain, shift = original.blobs
    return normalized(original, mean, variance, original.layer.eps, gain, shift)


def running_bn(original: Original) -> Wire | None:
    if len(original.blobs) < 4:
        return None
    gain, shift, mean, variance = original.blobs
    return normalized(original, mean, variance, original.layer.settings.eps, gain, shift)


def batch_bn(original: Original) -> Wire | None:
    return None if original.layer.learns else scaled(original.x, *original.blobs)


def convolution(original: Original) -> Wire | None:
    axis, window = original.layer.geometry(original.x.shape)
    if axis != 1 or len(original.bottoms) > 1 or not beyond_stock([original.settings]):
        return None
    weights, bias = original.blobs[0], next(iter(original.blobs[1:]), None)
    group = original.layer.channels(original.x.shape[1])[1]
    before, after = original.layer.margins(window, original.x.shape[2:])
    x = original.x
    if has_margins(original.layer.settings):
        x = zero_padded(x, (0, 0, *before), (0, 0, *after))
    return filtered(x, weights, bias, group, stride=window.stride, pad=window.pad, dilation=window.dilation)


def pooling(original: Original) -> Wire | list[Wire] | None:
    x, settings, size = original.x, original.layer.settings, original.x.shape[2:]
    if original.forks.issuperset(beyond_stock([original.settings])) or settings.pool == settings.STOCHASTIC:
        return None
    window = original.layer.window(x.shape)
    if len(original.shapes) > 1:  # the places of the maxima cannot be cropped by a filter
        plain = window_settings(True, kernel=window.kernel, stride=window.stride, pad=window.pad)
        tops = layers_tops("Pooling", [x], [], 2, pooling_param=plain) if len(size) == 2 else []
        return tops if tops and tops[0].shape == original.shapes[0] else None
    sweeps = list(map(AxisWindow, window.kernel, window.stride, window.pad, original.shapes[0][2:]))
    if settings.pool == settings.MAX:
        return pooled(x, sweeps, original.forks)
    margins = [pad * original.layer.counts_pad for pad in window.pad]
    axes = zip(sweeps, size, margins, strict=True)
    divisors = [replace(s, pad=s.pad - margin).inside(n + 2 * margin).clip(1) for s, n, margin in axes]
    return pooled(x, sweeps, original.forks, divisors)


def relu6(original: Original) -> Wire:
    if not (slope := original.settings.relu6_param.negative_slope):
        return math.clipped(original.x, 0, 6, original.forks)
    return math.minus(math.relu(original.x, slope), math.relu(math.power(original.x, shift=-6)))


def clip(original: Original) -> Wire:
    settings = original.settings.clip_param
    return math.clipped(original.x, settings.min, max(settings.min, settings.max), original.forks)


def axpy(original: Original) -> Wire:
    gate, x, other = original.bottoms
    return math.plus(math.times(x, reshaped(gate, (*x.shape[:2], *[1] * len(x.shape[2:])))), other)


def shuffle(original: Original) -> Wire:
    maps = reshaped(original.x, original.shapes[0])
    return shuffled(maps, original.settings.shuffle_channel_param.group, original.forks)


def interp(original: Original) -> Wire:
    settings = original.layer.settings
    x = zero_padded(original.x, [0, 0, *[settings.pad_beg] * 2], [0, 0, *[settings.pad_end] * 2])
    return resampled(x, list(map(aligned_corners, original.shapes[0][2:], x.shape[2:])), original.forks)


def enlarge(original: Original) -> Wire | None:
    own = original.layer
    if isinstance(own, Enlarge) and (
        own.bilinear or own.gain != 1 or len(original.bottoms) > 1 or (own.fixed and not own.factors)
    ):
        return None
    factors = [new // old for new, old in zip(original.shapes[0][2:], original.x.shape[2:], strict=True)]
    return repeated(original.x, factors, original.forks)


def auto_crop(original: Original) -> Wire:
    """A plain Crop, with the offsets that were worked out when the net was built."""
    return layer("Crop", *original.bottoms, crop_param=original.settings.crop_param)


Rewrite = Callable[[Original], Wire | list[Wire] | None]
# The layers that replace these are right only for the present shapes.
SIZED: dict[type[LayerType], Rewrite] = {
    **dict.fromkeys([Pooling, NdPooling, PoolingND, Pooling3D], pooling),
    **dict.fromkeys([Permute, Transpose], lambda o: transposed(o.x, o.layer.order(o.x.shape), o.forks)),
    Interp: interp,
}
REWRITES: dict[type[LayerType], Rewrite] = {
    **SIZED,
    **dict.fromkeys([Convolution, ConvolutionDepthwise, DepthwiseConvolution, NdConvolution], convolution),
    AutoCrop: auto_crop,
    Axpy: axpy,
    BatchBN: batch_bn,
    BatchNorm: batch_norm,
    Clip: clip,
    Dropout: dropout,
    Mish: lambda o: math.mish(o.x, o.forks),
    ReLU6: relu6,
    **dict.fromkeys([Enlarge, UpsampleDarknet], enlarge),
    RunningBN: running_bn,
    ScaledBatchNorm: scaled_batch_norm,
    ShuffleChannel: shuffle,
    Swish: lambda o: math.swish(o.x, o.settings.swish_param.beta, o.forks),
}
