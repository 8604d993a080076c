"""From SSD's predictions to a list of detections."""

import numpy as np

from ...core.blob import Blob
from ...core.log import warn_once
from ...core.scope import Counter
from ...core.shapes import Floats, as_four_axes
from ...ir.ops import LOWEST
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, require
from ..registry import register
from .coding import BoxCoding, Layout, Predictions
from .listing import DetectionList
from .saving import DetectionSaver, asks_for_files, saver_for
from .suppression import Indices, Suppression, at_least_the_best, best_first


@register("DetectionOutput")
class DetectionOutput(DetectionList):
    """Rows of image, class, score, x1, y1, x2, y2: by image, then class, then falling score.

    The bottoms are offsets, scores and priors. For each class, non-maximum suppression runs on the `top_k`
    boxes that score above `confidence_threshold`. Each image then keeps its `keep_top_k` best. If none is
    left in the whole batch, each image has one row that is -1 after its number.
    """

    fork = "SSD"
    arity = Arity(bottoms=(3, 4), tops=1)
    label_bottoms = range(4)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = spec.detection_output_param
        nms, pixel = settings.nms_param, int(not settings.normalized_bbox)
        require(settings.num_classes, "detection_output_param needs num_classes")
        require(nms.nms_threshold >= 0, "nms_threshold must not be negative")
        require(0 < nms.eta <= 1, f"eta must be above 0 and at most 1, but it is {nms.eta:g}")
        self.layout = Layout(settings.num_classes, settings.share_location)
        self.coding = BoxCoding(settings.code_type, settings.variance_encoded_in_target, pixel)
        self.suppression = Suppression(nms.nms_threshold, nms.eta, pixel)
        self.classes, self.in_pixels, self.clip = settings.num_classes, bool(pixel), settings.clip
        named = settings.background_label_id
        self.background = named if 0 <= named < settings.num_classes else None
        self.min_score = (
            settings.confidence_threshold if settings.HasField("confidence_threshold") else LOWEST
        )
        self.top_k = nms.top_k if nms.HasField("top_k") and nms.top_k >= 0 else None
        self.keep_top_k = settings.keep_top_k if settings.keep_top_k >= 0 else None
        self.saver: DetectionSaver | None = None
        if settings.visualize:
            warn_once("DetectionOutput draws nothing, so visualize is ignored")

    @classmethod
    def stop_saving(cls, spec: LayerParameter) -> bool:
        if not spec.detection_output_param.HasField("save_output_param"):
            return False
        saves = asks_for_files(spec.detection_output_param.save_output_param)
        spec.detection_output_param.ClearField("save_output_param")
        return saves

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        labels = (label for label in range(self.layout.classes) if label != self.background)
        position = self.scope.var("picture").get_mutable(Counter)
        self.saver = saver_for(self.spec.detection_output_param.save_output_param, labels, position)

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.layout.check(*bottom[:3])
        super().reshape(bottom, top)

    def predictions(self, bottom: list[Blob]) -> list[Predictions]:
        return self.layout.read(*bottom[:3])

    def further_columns(self, offsets: Floats, priors: Floats, variances: Floats) -> Floats:
        """The columns after the seventh. It is given the kept boxes' offsets beyond the first four."""
        return offsets

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        with np.errstate(all="ignore"):  # an untrained net's boxes may overflow
            found = [self._detect(image, self._bounds(bottom)) for image in self.predictions(bottom)]
            self.write(top[0], found)
            if self.saver:
                for rows in found:
                    self.saver.add(rows[:, :7])

    def _bounds(self, bottom: list[Blob]) -> Floats | None:
        """The upper limits for OpenCV's `clip`, or None. For pixels, a fourth bottom gives the image."""
        if not self.clip:
            return None
        if not (self.coding.pixel and len(bottom) == 4):
            return np.ones(4, np.float32)
        _, _, height, width = as_four_axes(bottom[3].shape)
        return np.array([width - 1, height - 1] * 2, np.float32)

    def _detect(self, image: Predictions, bounds: Floats | None) -> Floats:
        """Returns one image's rows.

        Only a better box can suppress another. So it tries the best few first, and more only if fewer than
        `keep_top_k` of those survive.
        """
        offsets, scores, priors, variances = image.offsets, image.scores, image.priors, image.variances
        eligible = scores > np.float32(self.min_score)
        if self.background is not None:
            eligible[:, self.background] = False
        places = np.flatnonzero(eligible)
        values = scores.reshape(-1)[places]
        most, classes = len(places), self.layout.classes - (self.background is not None)
        if self.top_k is not None:
            most = min(most, self.top_k * classes)
        tried = len(places) if self.keep_top_k is None else min(most, self.keep_top_k * 5 // 4)
        limit = None
        if classes == 1 and self.top_k is not None:  # one list, so suppression itself can stop early
            tried, limit = most, self.keep_top_k
        while True:
            prior, label = self._ranked(places, values, at_least_the_best(values, tried))
            chosen = offsets[prior, 0 if self.layout.share_location else label]
            boxes = self.coding.decode(chosen[:, :4], priors[prior], variances[prior])
            boxes = boxes if bounds is None else boxes.clip(0, bounds)
            kept = self.suppression.keep(boxes, label, limit)
            if tried >= len(places) or len(prior) >= most or len(kept) >= (self.keep_top_k or 0):
                break
            tried *= 3
        rows, prior, label = np.empty((len(kept), self.columns), np.float32), prior[kept], label[kept]
        rows[:, 1], rows[:, 2], rows[:, 3:7] = label, scores[prior, label], boxes[kept]
        rows[:, 7:] = self.further_columns(chosen[kept, 4:], priors[prior], variances[prior])
        if self.keep_top_k is not None and len(rows) > self.keep_top_k:
            return rows[np.sort(best_first(rows[:, 2], self.keep_top_k))]
        return rows

    def _ranked(self, places: Indices, values: Floats, chosen: Indices) -> tuple[Indices, Indices]:
        """The priors and classes of the chosen scores, by class and then best first, within `top_k`."""
        prior, label = np.divmod(places[chosen], self.layout.classes)
        order = np.lexsort((-values[chosen], label))
        if self.top_k is not None and len(order) > self.top_k:
            in_order = label[order]
            order = order[np.arange(len(order)) - np.searchsorted(in_order, in_order) < self.top_k]
        return prior[order], label[order]
