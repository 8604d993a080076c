"""Reads a net's output as classes, boxes, text, a segmentation or a picture."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DataError, SettingError
from ...core.shapes import Floats
from ...layer_types import LayerType, registry
from ...layer_types.activations import Sigmoid
from ...layer_types.detection.listing import DetectionList
from ...layer_types.detection.loss import MultiBoxLoss
from ...layer_types.detection.suppression import best_first
from ...layer_types.forks.ctc import Alphabet, CTCGreedyDecoder
from ...layer_types.labels import softmax
from ...layer_types.losses import SigmoidCrossEntropyLoss, SoftmaxWithLoss
from ...layer_types.normalization import Softmax
from ...layer_types.ranking import ArgMax
from ...model.recovery import read_model
from ...net import Net
from ...proto.caffe_pb2 import LayerParameter
from .findings import Finding, Findings
from .labels import Labels
from .likeness import is_filtered_input
from .text import TextReader, text_reader


class UnreadableOutputError(SettingError):
    """An output is none of the things that can be listed or drawn."""


def sigmoid(scores: Floats) -> Floats:
    return (0.5 + 0.5 * np.tanh(scores / 2)).astype(np.float32)


# These losses apply an activation themselves, so it is missing once the loss has been removed.
ACTIVATIONS: dict[type[LayerType], Callable[[Floats], Floats]] = {
    SoftmaxWithLoss: softmax,
    SigmoidCrossEntropyLoss: sigmoid,
}


class OutputReader:
    """Runs the net and reads one blob as findings.

    That is the first of the `named` blobs. By default it is the detections or the CTC decoder, or else the
    last Softmax, or else the last output.
    """

    def __init__(
        self,
        net: Net,
        model: str,
        named: Sequence[str] | None,
        labels: Labels,
        top: int,
        threshold: float,
        makes_pictures: bool | None,
        blank: int | None = None,
    ) -> None:
        self._net, self._labels, self._top, self._threshold = net, labels, top, threshold
        makers = {name: spec for spec in net.spec.layer for name in spec.top}
        if not (outputs := named[:1] if named else [name for name in makers if name in net.outputs]):
            raise SettingError("the net has no outputs", hint="Name a blob with -outputs.", place=model)
        self._name = max(reversed(outputs), key=lambda name: preference(makers[name]))
        if registry.kind_of(makers[self._name]) in (ArgMax, CTCGreedyDecoder):
            self._name = makers[self._name].bottom[0]  # these layers drop the scores
        self._maker = makers[self._name]
        self._kind = registry.kind_of(self._maker)
        # The net has lost its losses, but the file still has them, and they tell what the scores mean.
        readers = [spec for spec in read_model(model).layer if self._name in spec.bottom]
        if not named and any(registry.kind_of(spec) is MultiBoxLoss for spec in readers):
            raise SettingError(
                "it has no DetectionOutput layer, so it gives no boxes",
                hint="Use SSD's deploy.prototxt or test.prototxt.",
                place=model,
            )
        scoring = [spec for spec in readers if spec.bottom[0] == self._name]
        self._text = text_reader(scoring) if blank is None else TextReader(Alphabet(blank))
        kinds = map(registry.kind_of, scoring)
        self._activation = next((ACTIVATIONS[kind] for kind in kinds if kind in ACTIVATIONS), None)
        gives_scores = self._activation or labels.path or issubclass(self._kind, Softmax | Sigmoid)
        # None means that it is not known yet. The first output then decides for all.
        self._makes_pictures = False if makes_pictures is None and gives_scores else makes_pictures

    def run(self, others: Sequence[str] = ()) -> int:
        """Run the net, keeping these other blobs too. Return how many items of the batch can be read."""
        self._values = self._net.forward([self._name, *others])[self._name]
        batch = self._net.input_blobs[self._net.inputs[0]].shape[:1]
        has_items = self._values.ndim > 1 and self._values.shape[:1] == batch
        return batch[0] if has_items or self._text or issubclass(self._kind, DetectionList) else 1

    def read(self, height: int, width: int, index: int = 0) -> Findings:
        """Return the findings for one item of the latest run, which came from a picture of this size."""
        values = self._values
        if isinstance(layer := self._net.layer_dict[self._maker.name], DetectionList):
            return self._boxes(layer, values.reshape(-1, layer.columns), np.array([width, height] * 2), index)
        if not np.isfinite(values).all():
            raise DataError(
                f'"{self._name}" has NaN or infinity', hint="Check the weights, -mean and -scale."
            )
        if self._text:
            batch = self._net.input_blobs[self._net.inputs[0]].num
            return Findings("text", [Finding(0, *self._text.read(values, batch, index, self._labels))])
        item = values[index] if values.ndim > 1 else values
        if self._makes_pictures is None:
            self._makes_pictures = is_filtered_input(item, self._net)
        if self._makes_pictures:
            return self._picture(self._activation(item) if self._activation else item)
        is_vector = item.size == max(item.shape, default=1)
        if not is_vector and item.ndim != 3:
            raise UnreadableOutputError(
                f'"{self._name}" has the shape {values.shape}, which is not that of classes, boxes or a map',
                hint="Choose another blob with -outputs, or save the values with -raw DIR.",
                place=self._net.plan.source,
            )
        scores = item.ravel() if is_vector and (item.ndim != 3 or len(item) == item.size) else item
        scores = self._activation(scores) if self._activation else scores
        return self._classes(scores) if scores.ndim == 1 else self._segmentation(scores)

    def _finding(self, number: float, score: float, box: Sequence[float] = ()) -> Finding:
        return Finding(int(number), self._labels[int(number)], float(score), tuple(map(float, box)))

    def _picture(self, planes: Floats) -> Findings:
        if planes.ndim != 3 or len(planes) not in (1, 3):
            raise SettingError(
                f'"{self._name}" has items of shape {planes.shape}, but a picture has 1 or 3 channels',
                hint="Leave -picture out, or choose another blob with -outputs.",
                place=self._net.plan.source,
            )
        return Findings("picture", [], planes=planes)

    def _classes(self, scores: Floats) -> Findings:
        self._labels.check_count(len(scores))
        best = [self._finding(i, scores[i]) for i in best_first(scores, self._top)]
        return Findings("classes", best, scores=scores)

    def _segmentation(self, scores: Floats) -> Findings:
        """Give each cell its best class. A single map marks class 1 where it reaches the threshold."""
        self._labels.check_count(max(len(scores), 2))
        mask = scores.argmax(0) if len(scores) > 1 else (scores[0] >= self._threshold).astype(np.intp)
        shares = np.bincount(mask.ravel()) / mask.size
        present = [self._finding(i, shares[i]) for i in best_first(shares) if shares[i]]
        return Findings("classes", present, mask)

    def _boxes(self, layer: DetectionList, rows: Floats, bounds: NDArray, index: int) -> Findings:
        """Read rows of item, class, score and corners. `bounds` is the picture's width and height, twice."""
        if layer.adds_background:
            self._labels = self._labels.leaving_out(0, layer.classes)
        self._labels.check_count(layer.classes)
        _, _, height, width = self._net.blobs[self._net.inputs[0]].shape
        zoom = bounds / (np.array([width, height] * 2) if layer.in_pixels else 1)
        rows = rows[(rows[:, 0] == index) & (rows[:, 1] >= 0) & (rows[:, 2] >= self._threshold)]
        rows = rows[best_first(rows[:, 2])]
        boxes = np.nan_to_num(rows[:, 3:7] * zoom).clip(0, bounds)
        return Findings("boxes", list(map(self._finding, rows[:, 1], rows[:, 2], boxes)))


def preference(maker: LayerParameter) -> int:
    """Rank an output by its layer: the higher, the more likely it is the one that the user wants."""
    kind = registry.kind_of(maker)
    if issubclass(kind, DetectionList | CTCGreedyDecoder):
        return 2
    return 1 if issubclass(kind, Softmax | ArgMax) else 0
