"""How SSD encodes boxes, and the bottoms that its layers share.

*Priors* are fixed boxes all over the image. The net predicts each box as four *offsets* from its prior.
"""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from ...core.blob import Blob
from ...core.errors import DataError, ShapeError
from ...core.shapes import Floats, Shape, as_four_axes
from ...data.boxes import sizes
from ...proto.caffe_pb2 import PriorBoxParameter

CORNER, CENTER_SIZE = PriorBoxParameter.CORNER, PriorBoxParameter.CENTER_SIZE


@dataclass(frozen=True)
class BoxCoding:
    """Converts between boxes and their offsets from priors.

    Let u be the offsets times the prior's variances. CORNER adds u to the prior's corners, and CORNER_SIZE
    adds u times its size. CENTER_SIZE moves its centre by u[:2] times its size, and multiplies its size by
    exp u[2:].
    """

    code_type: int  # a PriorBoxParameter.CodeType
    variance_in_target: bool = False  # then u is the offset itself
    pixel: int = 0  # 1 for boxes in pixels, whose sizes count both ends

    def decode(self, offsets: Floats, priors: Floats, variances: Floats) -> Floats:
        moves = offsets if self.variance_in_target else offsets * variances
        if self.code_type == CORNER:
            return priors + moves
        size = self._sizes(priors)
        if self.code_type != CENTER_SIZE:
            return priors + moves * np.tile(size, 2)
        centre = moves[..., :2] * size + self._centres(priors)
        half = np.exp(moves[..., 2:]) * size / 2
        return np.concatenate([centre - half, centre + half], -1)

    def encode(self, boxes: Floats, priors: Floats, variances: Floats) -> Floats:
        if self.code_type == CORNER:
            moves = boxes - priors
        elif self.code_type != CENTER_SIZE:
            moves = (boxes - priors) / np.tile(self._sizes(priors), 2)
        else:
            size = self._sizes(priors)
            shift = (self._centres(boxes) - self._centres(priors)) / size
            moves = np.concatenate([shift, np.log(sizes(boxes, self.pixel) / size)], -1)
        return moves if self.variance_in_target else moves / variances

    def _centres(self, boxes: Floats) -> Floats:
        return (boxes[..., :2] + boxes[..., 2:] + np.float32(self.pixel)) * np.float32(0.5)

    def _sizes(self, priors: Floats) -> Floats:
        size = sizes(priors, self.pixel)
        if size.size and size.min() <= 0:
            name = PriorBoxParameter.CodeType.Name(self.code_type)
            empty = ", ".join(f"{x:g}" for x in priors[(size <= 0).any(-1)][0])
            raise DataError(f"code_type {name} needs priors that have an area, but one is ({empty})")
        return size


@dataclass(frozen=True)
class Predictions:
    """One image's part of the bottoms."""

    offsets: Floats
    scores: Floats
    priors: Floats
    variances: Floats
    doubtful: NDArray[np.bool_] | None = None  # the priors that RefineDet's first stage has ruled out


@dataclass(frozen=True)
class Layout:
    """How the first three bottoms are laid out. They are the offsets, the scores, and the priors."""

    classes: int
    share_location: bool  # or else each class has offsets of its own
    offsets: int = 4

    @property
    def box_classes(self) -> int:
        return 1 if self.share_location else self.classes

    def shapes(self, offsets: Blob, priors: Blob) -> tuple[Shape, Shape]:
        """The offsets' shape as [images, priors, box classes, offsets], and the scores' likewise."""
        images, count = offsets.num, priors.shape[2] // 4
        return (images, count, self.box_classes, self.offsets), (images, count, self.classes)

    def check(self, offsets: Blob, scores: Blob, priors: Blob) -> None:
        images, channels, values, depth = as_four_axes(priors.shape)
        if not images or channels != 2 or values % 4 or depth != 1:
            raise ShapeError(f"its priors must have a shape such as (1, 2, 4 x count), not {priors.shape}")
        needs = zip((offsets, scores), ("offsets", "scores"), self.shapes(offsets, priors), strict=True)
        for blob, noun, shape in needs:
            if blob.num != shape[0] or blob.count != prod(shape):
                raise ShapeError(
                    f"{shape[1]} priors and {self.classes} classes need {noun} of shape "
                    f"{(shape[0], prod(shape[1:]))}, but they have shape {blob.shape}",
                    hint="num_classes, the PriorBox layers and the num_output of the predictions must agree.",
                )

    def read(self, offsets: Blob, scores: Blob, priors: Blob) -> list[Predictions]:
        shapes, (boxes, variances) = self.shapes(offsets, priors), priors.read()[0].reshape(2, -1, 4)
        images = zip(offsets.read().reshape(shapes[0]), scores.read().reshape(shapes[1]), strict=True)
        return [Predictions(*image, boxes, variances) for image in images]
