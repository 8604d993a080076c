"""The two layers named Normalize."""

from collections.abc import Sequence
from math import prod

import numpy as np

from ...core.shapes import Shape, as_four_axes, with_size
from ...formats.blobs import StoredBlob
from ...ir.ops import Ops, T
from ...proto.caffe_pb2 import FillerParameter, LayerParameter
from ..ambiguous import Ambiguous
from ..base import Arity, MathLayer, filler_or, require, with_axes
from ..registry import register
from ..traits import Reads
from .common import in_shapes_of, require_axes

PLAIN_EPS = 1e-6


def length(ops: Ops[T], x: T, axes: Sequence[int], eps: float) -> T:
    return ops.sqrt(ops.add(ops.sum(ops.mul(x, x), axes), eps))


@register("Normalize")
class Normalize(MathLayer, Ambiguous):
    """SSD's: y = s x / sqrt(sum x^2 + `eps`), summed over each item if `across_spatial`, else over channels.

    The scale s is learned for each channel, or once if `channel_shared`. As in SSD, the bottom's diff is
    the true gradient only while all scales are equal. A layer without settings becomes NormFace's once it
    is given weights that hold no blob for it, and warns if its bottom is a map, where the two differ.
    """

    fork = "SSD"
    keeps_positions = True

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x = require_axes(bottoms[0], 2, 4)
        if prod(x[2:]) > 1 and not self.spec.HasField("norm_param"):
            self.warn(
                "without settings it has two meanings. It normalizes each item as a whole, as SSD's does, or "
                "each position, as NormFace's does, if its weights hold no blob for it. To choose, add "
                "norm_param {} for SSD's, or normalize_param {} for NormFace's."
            )
        return [x]

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        return [() if self.spec.norm_param.channel_shared else bottoms[0][1:2]]

    def param_fillers(self) -> list[FillerParameter]:
        return [filler_or(self.spec.norm_param, "scale_filler", 1)]

    def settled_by(self, stored: int) -> int | None:
        return None if stored or self.spec.fork or self.spec.HasField("norm_param") else 0

    def adapt_weights(self, stored: list[StoredBlob]) -> list[StoredBlob]:
        if self.settled_by(len(stored)) == 0:
            return [StoredBlob(np.ones((), np.float32))]
        return in_shapes_of(self.blobs, stored)

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        (x,), (scale,), settings = bottoms, params, self.spec.norm_param
        if self.saved_blobs == 0:
            return [ops.div(x, length(ops, x, (1,), PLAIN_EPS))]
        axes = range(1, len(x.shape)) if settings.across_spatial else (1,)
        # SSD applies the scale to the gradient after it has passed the division, and not before.
        x = ops.with_gradient_of(x, ops.affine(x, ops.detach(scale), None, 1))
        unit = ops.div(x, length(ops, x, axes, settings.eps))
        y = ops.affine(ops.detach(unit), scale, None, 1)
        return [ops.with_gradient_of(y, ops.add(y, unit))]


def is_plain(spec: LayerParameter) -> bool:
    return spec.HasField("normalize_param") or (len(spec.top) == 2 and not spec.HasField("norm_param"))


@register("Normalize", when=is_plain)
class PlainNormalize(MathLayer):
    """NormFace's: y = x / sqrt(sum x^2 + 1e-6) over channels, or x / (sum |x| + 1e-6) for "L1".

    It is selected by a `normalize_param` or a second top, which gives the divisor and passes a gradient only
    with `bp_norm`. The tops have 4 axes. With `fix_gradient`, the first top's gradient is multiplied by the
    divisor, as on the fork's GPU.
    """

    fork = "NormFace"
    backward_reads = Reads.WHOLE_TOP
    keeps_positions = True
    arity = Arity(tops=(1, 2))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = spec.normalize_param
        norm = self.settings.normalize_type
        require(norm in ("L1", "L2"), f'normalize_type must be "L1" or "L2", not "{norm}"')
        require(not spec.HasField("norm_param"), "it takes either norm_param or normalize_param, not both")

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        x = as_four_axes(bottoms[0])
        return [x, with_size(x, 1, 1)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        x = with_axes(ops, bottoms[0], 4)
        if self.settings.normalize_type == "L1":
            divisor = ops.add(ops.sum(ops.abs(x), (1,)), PLAIN_EPS)
        else:
            divisor = length(ops, x, (1,), PLAIN_EPS)
        y = ops.div(x, divisor)
        if self.settings.fix_gradient:
            y = ops.with_gradient_of(y, ops.mul(y, ops.detach(divisor)))
        tops = [y, divisor if self.settings.bp_norm else ops.detach(divisor)]
        return tops[: len(self.spec.top)]
