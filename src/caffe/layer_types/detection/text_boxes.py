"""TextBoxes' forms of SSD's layers. Often only the number of offsets that a net predicts reveals them."""

from dataclasses import replace

import numpy as np

from ...core.errors import CaffeError
from ...core.shapes import Floats
from ...data.boxes import sizes
from ...proto.caffe_pb2 import LayerParameter
from ..base import require
from ..convolution import Convolution
from ..forks.rearranging import Permute
from ..neighbourhood import Neighbourhood
from ..registry import only_if_chosen, register, registry
from ..routing import Concat
from ..shaping import Reshaping
from .coding import CENTER_SIZE
from .loss import MultiBoxLoss
from .output import DetectionOutput
from .priors import PriorBox

CORNERS = [0, 1, 2, 1, 2, 3, 0, 3]  # of a box x1, y1, x2, y2: x and y of each, clockwise


def joined_into(reader: Neighbourhood, bottom: int) -> list[LayerParameter]:
    """The layers whose tops are rearranged and joined to make this bottom, in order."""
    waiting, found, seen = [wire.layer for wire in reader.sources[bottom : bottom + 1]], [], set()
    while waiting:
        if (layer := waiting.pop()) in seen:
            return []
        seen.add(layer)
        if issubclass(registry.kind_of(layer.spec), Concat | Permute | Reshaping):
            waiting += (wire.layer for wire in reversed(layer.sources))
        else:
            found.append(layer.spec)
    return found


def offsets_per_prior(reader: Neighbourhood) -> float | None:
    """How many offsets the convolutions predict for each of SSD's priors, or None if that is unclear."""
    ratios, predictors, priors = set(), joined_into(reader, 0), joined_into(reader, 2)
    if len(predictors) != len(priors):
        return None
    for predictor, spec in zip(predictors, priors, strict=True):
        if not (
            issubclass(registry.kind_of(predictor), Convolution)
            and issubclass(registry.kind_of(spec), PriorBox)
        ):
            return None
        try:
            ratios.add(predictor.convolution_param.num_output / PriorBox(spec).per_cell)
        except CaffeError:  # the error is raised again when that layer is built
            return None
    return ratios.pop() if len(ratios) == 1 else None


def shares_offsets(spec: LayerParameter) -> bool:
    """Whether it is one of SSD's last layers, with one set of offsets for all classes."""
    is_last = issubclass(registry.kind_of(spec), DetectionOutput | MultiBoxLoss)
    return is_last and spec.detection_output_param.share_location and spec.multibox_loss_param.share_location


@register("PriorBox", when=only_if_chosen)
class TextPriors(PriorBox):
    """TextBoxes' always has `denser_prior_boxes`, and `clip` is true unless it is set.

    It is selected if the net's convolutions predict offsets for exactly twice as many priors as SSD's gives.
    """

    fork = "TextBoxes"

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = spec.prior_box_param
        self.clip = settings.clip or not settings.HasField("clip")
        self.offsets = self.offsets if settings.denser_prior_boxes else self.denser(self.offsets)

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        readers = (wire.layer for wire in layer.downstream() if wire.place == 2)
        return any(shares_offsets(reader.spec) and offsets_per_prior(reader) == 8 for reader in readers)


@register("DetectionOutput", when=lambda spec: spec.detection_output_param.HasField("use_polygon"))
class PolygonOutput(DetectionOutput):
    """TextBoxes++'s, with `use_polygon` or 12 offsets for each prior: rows also have x and y of four points.

    The first four offsets are SSD's, and alone decide the suppression. The points start at the prior's
    corners, clockwise from x1, y1, and move by the other offsets times its first two variances and its size.
    """

    fork = "TextBoxes++"
    columns = 15

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        require(
            spec.detection_output_param.use_polygon, "rotated boxes, use_polygon: false, are not built in"
        )
        plain = self.coding.code_type == CENTER_SIZE and not self.coding.variance_in_target
        require(plain, "polygons need code_type CENTER_SIZE, without variance_encoded_in_target")
        self.layout = replace(self.layout, offsets=12)

    @classmethod
    def meant_by(cls, layer: Neighbourhood) -> bool:
        return shares_offsets(layer.spec) and offsets_per_prior(layer) == 12

    def further_columns(self, offsets: Floats, priors: Floats, variances: Floats) -> Floats:
        return priors[:, CORNERS] + offsets * np.tile(variances[:, :2] * sizes(priors), 4)
