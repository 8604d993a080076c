"""Merging a layer that only scales and shifts channels into the layer before it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...layer_types.activations import Power
from ...layer_types.arithmetic import Bias, Scale
from ...layer_types.convolution import Convolution, Deconvolution
from ...layer_types.dense import InnerProduct
from ...layer_types.forks.sliding import ConvolutionDepthwise, DepthwiseConvolution
from ...proto.caffe_pb2 import LayerParameter
from .drafts import Draft


class GainAndShift(NamedTuple):
    """gain x + shift. Each has a value for every place along the axis, or just one."""

    gain: NDArray
    shift: NDArray
    axis: int | None  # None: the same everywhere


def as_affine(draft: Draft) -> GainAndShift | None:
    """What the layer computes, if it only scales and shifts along one axis."""
    spec, blobs, one, zero = draft.spec, [x.astype(np.float64) for x in draft.blobs], np.ones(1), np.zeros(1)
    # With a scale of 0 a Power ignores its input, while a gain of 0 would turn an infinity into NaN.
    if draft.kind is Power and spec.power_param.power == 1 and spec.power_param.scale:
        return GainAndShift(one * spec.power_param.scale, one * spec.power_param.shift, None)
    if draft.kind not in (Scale, Bias) or len(draft.bottoms) > 1 or blobs[0].ndim > 1:
        return None
    axis = (spec.scale_param if draft.kind is Scale else spec.bias_param).axis
    gain, shift = [*blobs, zero][:2] if draft.kind is Scale else (one, blobs[0])
    return GainAndShift(
        gain.ravel(), shift.ravel(), axis % len(draft.tops[0].shape) if blobs[0].ndim else None
    )


def absorbed(draft: Draft, later: GainAndShift) -> bool:
    """Changes the layer so that it also applies `later`. Returns whether that was possible."""
    spec, shape = draft.spec, draft.tops[0].shape
    if len(draft.tops) > 1:
        return False
    if first := as_affine(draft):
        return chained(draft, first, later)
    if draft.kind is InnerProduct and not spec.inner_product_param.normalize:
        axis = len(shape) - 1
    elif draft.kind in (Convolution, Deconvolution, DepthwiseConvolution, ConvolutionDepthwise):
        axis = spec.convolution_param.axis % len(shape)
    else:
        return False
    if later.axis not in (None, axis):
        return False
    (weights, *bias), gain = draft.blobs, np.broadcast_to(later.gain, shape[axis])
    if draft.kind is Deconvolution:  # [groups x inputs, outputs of a group, ...]
        groups = spec.convolution_param.group
        grouped = weights.reshape(groups, len(weights) // groups, weights.shape[1], -1)
        scaled = grouped * gain.reshape(groups, 1, -1, 1).astype(np.float32)
    elif spec.inner_product_param.transpose:
        scaled = weights * gain.astype(np.float32)
    else:
        scaled = weights.reshape(len(gain), -1) * gain[:, None].astype(np.float32)
    draft.blobs = [scaled.reshape(weights.shape)]
    if bias or later.shift.any():
        draft.blobs.append((gain * (bias[0] if bias else 0) + later.shift).astype(np.float32))
        settings = spec.inner_product_param if draft.kind is InnerProduct else spec.convolution_param
        settings.ClearField("bias_term")
    return True


def chained(draft: Draft, first: GainAndShift, later: GainAndShift) -> bool:
    """Turns the layer, which computes `first`, into one Power or Scale that also applies `later`."""
    if len(axes := {first.axis, later.axis} - {None}) > 1:
        return False
    gain, shift, name = first.gain * later.gain, first.shift * later.gain + later.shift, draft.spec.name
    if (axis := next(iter(axes), None)) is None:
        draft.spec = LayerParameter(type="Power", power_param={"scale": gain[0], "shift": shift[0]})
        draft.blobs = []
    else:
        settings = {"bias_term": True} | ({} if axis == 1 else {"axis": axis})
        draft.spec = LayerParameter(type="Scale", scale_param=settings)
        draft.blobs = [
            np.broadcast_to(x, draft.tops[0].shape[axis]).astype(np.float32) for x in (gain, shift)
        ]
    draft.spec.name = name
    return True
