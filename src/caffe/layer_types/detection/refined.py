"""RefineDet: SSD's layers, with priors that a first stage has judged and moved."""

from dataclasses import replace

import numpy as np

from ...core.blob import Blob
from ...core.errors import ShapeError
from ...core.shapes import Floats
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity
from ..neighbourhood import Neighbourhood
from ..registry import register
from .coding import BoxCoding, Predictions
from .loss import MultiBoxLoss
from .output import DetectionOutput


def check_first_stage(stage: list[Blob], offsets: Blob, priors: Blob) -> None:
    for blob, noun, width in zip(stage, ("probabilities", "offsets"), (2, 4), strict=False):
        shape = offsets.num, priors.shape[2] // 4 * width
        if blob.num != shape[0] or blob.count != shape[0] * shape[1]:
            raise ShapeError(f"its first stage's {noun} must have the shape {shape}, not {blob.shape}")


def refined(
    images: list[Predictions], stage: list[Blob], coding: BoxCoding, least: float
) -> list[Predictions]:
    """Applies the first stage's bottoms: none, its probabilities, or those and its offsets."""
    if stage:
        doubtful = stage[0].read().reshape(len(images), -1, 2)[..., 1] < np.float32(least)
        images = [replace(image, doubtful=own) for image, own in zip(images, doubtful, strict=True)]
    if len(stage) == 2:
        moves = stage[1].read().reshape(len(images), -1, 4)
        images = [
            replace(image, priors=coding.decode(own, image.priors, image.variances))
            for image, own in zip(images, moves, strict=True)
        ]
    return images


def refines_output(spec: LayerParameter) -> bool:
    return len(spec.bottom) == 5 or spec.detection_output_param.HasField("objectness_score")


@register("DetectionOutput", when=refines_output)
class RefinedOutput(DetectionOutput):
    """RefineDet's, with five bottoms or `objectness_score`: the last two are a first stage's predictions.

    They are probabilities (N, P 2) and offsets (N, P 4). The offsets move the priors. A prior whose second
    probability is below `objectness_score` scores 1 for class 0, and 0 for the others.
    """

    fork = "RefineDet"
    arity = Arity(bottoms=(3, 5))
    label_bottoms = range(5)

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        super().reshape(bottom, top)
        check_first_stage(bottom[3:], bottom[0], bottom[2])

    def predictions(self, bottom: list[Blob]) -> list[Predictions]:
        least = self.spec.detection_output_param.objectness_score
        images = refined(super().predictions(bottom), bottom[3:], self.coding, least)
        nothing = np.eye(1, self.classes, dtype=np.float32)  # the scores of pure background
        return [
            x if x.doubtful is None else replace(x, scores=np.where(x.doubtful[:, None], nothing, x.scores))
            for x in images
        ]


def refines_loss(spec: LayerParameter) -> bool:
    return len(spec.bottom) > 4 or spec.multibox_loss_param.HasField("objectness_score")


@register("MultiBoxLoss", when=refines_loss)
class RefinedLoss(MultiBoxLoss):
    """RefineDet's, with `objectness_score` or further bottoms: a first stage's probabilities and offsets.

    The offsets move the priors. A prior whose second probability is below `objectness_score` is not mined.
    With two classes, every truth is of class 1. It is also selected for a loss that shares its ground truth
    with such a layer.
    """

    fork = "RefineDet"
    arity = Arity(bottoms=(4, 6))
    label_bottoms = range(2, 6)

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        siblings = (wire.layer.spec for source in layer.sources[3:4] for wire in source.layer.readers)
        return any(spec.type == layer.spec.type and refines_loss(spec) for spec in siblings)

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        super().reshape(bottom, top)
        check_first_stage(bottom[4:], bottom[0], bottom[2])

    def predictions(self, bottom: list[Blob]) -> list[Predictions]:
        return refined(super().predictions(bottom), bottom[4:], self.coding, self.settings.objectness_score)

    def classes_of(self, labels: Floats) -> Floats:
        return np.minimum(labels, 1) if self.layout.classes == 2 else labels
