"""OpenCV's wrappers that take a frame and give classes, boxes, points or a mask."""

# ruff: noqa: N802, N803

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import SettingError, ShapeError
from ..core.shapes import Floats
from .blobs import as_picture, blobFromImage, checked_size
from .conventions import CvVector, opencv_errors, vector
from .net import Net
from .readers import readNet


class Model:
    """A net together with the preprocessing of its input, as `cv2.dnn.Model`.

    It takes a net, or the paths that `readNet` takes. The input's size starts as the one that the prototxt
    declares. Every setter but `setInputParams` returns the model, so that calls can be chained.
    """

    def __init__(self, model: Any = None, config: Any = "", *, network: Any = None) -> None:
        source = model if network is None else network
        self._net = source if hasattr(source, "forward") else readNet(source, config)
        self._outputs = self._net.getUnconnectedOutLayersNames()
        self.setInputParams()
        shape = self._net._declared_shape() if isinstance(self._net, Net) else ()
        if len(shape) == 4 and min(shape[2:]) > 0:
            self.setInputSize(shape[3], shape[2])

    def setInputParams(
        self,
        scale: ArrayLike = 1.0,
        size: Sequence[int] | None = None,
        mean: ArrayLike | None = None,
        swapRB: bool = False,
        crop: bool = False,
    ) -> None:
        """Set all of the preprocessing, as for `blobFromImage`. What is left out is reset, even the size."""
        self._scale, self._size, self._mean, self._swap, self._crop = scale, size, mean, swapRB, crop

    def setInputScale(self, scale: ArrayLike) -> Self:
        """Set the factor that is applied after the mean: one number, or one for each channel."""
        self._scale = scale
        return self

    def setInputSize(self, width: Any = None, height: int | None = None, *, size: Any = None) -> Self:
        """Set the size that frames are resized to: a width and a height, or one pair of them."""
        if width is None:
            self._size = size
        else:
            self._size = width if height is None else (width, height)
        return self

    def setInputMean(self, mean: ArrayLike) -> Self:
        """Set the mean to subtract, with a number for each channel."""
        self._mean = mean
        return self

    def setInputSwapRB(self, swapRB: bool) -> Self:
        """Set whether the first and the third channel of a frame are swapped."""
        self._swap = swapRB
        return self

    def setInputCrop(self, crop: bool) -> Self:
        """Set whether a frame keeps its proportions and loses its margins when it is resized."""
        self._crop = crop
        return self

    def setOutputNames(self, outNames: Iterable[str]) -> Self:
        """Choose the layers whose results `predict` returns. The default is those that no layer reads."""
        self._outputs = tuple(outNames)
        return self

    def setPreferableBackend(self, backendId: int) -> Self:
        """Pass the call on to the net. It has no effect on a Caffe net."""
        self._net.setPreferableBackend(backendId)
        return self

    def setPreferableTarget(self, targetId: int) -> Self:
        """Pass the call on to the net. It has no effect on a Caffe net."""
        self._net.setPreferableTarget(targetId)
        return self

    def enableWinograd(self, useWinograd: bool) -> Self:
        """Pass the call on to the net. It has no effect on a Caffe net."""
        self._net.enableWinograd(useWinograd)
        return self

    @opencv_errors()
    def predict(self, frame: ArrayLike) -> tuple[Floats, ...]:
        """Preprocess a frame, run the net, and return a tuple of its outputs."""
        if not checked_size(self._size):
            raise SettingError("the size of the net's input is not known", hint="Call setInputSize first.")
        blob = blobFromImage(frame, 1.0, self._size, self._mean, self._swap, self._crop)
        factors = np.ravel(self._scale).astype(np.float32)
        blob *= factors[: blob.shape[1], None, None] if factors[1:].any() else factors[0]
        self._net.setInput(blob)
        return self._net.forward(self._outputs)


class ClassificationModel(Model):
    """A `Model` for a net that gives a score for each class."""

    _softmax = False

    def setEnableSoftmaxPostProcessing(self, enable: bool) -> Self:
        """Set whether `classify` applies a softmax to the scores. By default it does not."""
        self._softmax = enable
        return self

    def getEnableSoftmaxPostProcessing(self) -> bool:
        """Return whether `classify` applies a softmax."""
        return self._softmax

    def classify(self, frame: ArrayLike) -> tuple[int, float]:
        """Return the frame's best class and its score."""
        scores = self.predict(frame)[0].ravel()
        best = scores.max()
        return int(scores.argmax()), float(1 / np.exp(scores - best).sum() if self._softmax else best)


class SegmentationModel(Model):
    """A `Model` for a net that gives a map of scores for each class."""

    def segment(self, frame: ArrayLike) -> NDArray[np.uint8]:
        """Return the best class at each position, in the size of the net's output and not of the frame."""
        return self.predict(frame)[0][0].argmax(0).astype(np.uint8)


class KeypointsModel(Model):
    """A `Model` for a net that gives points, or a heat map for each point."""

    def estimate(self, frame: ArrayLike, thresh: float = 0.5) -> Floats:
        """Return a row of x, y for each point.

        For heat maps that is each map's peak in the frame's pixels, or -1, -1 if the peak is not above
        `thresh`. The last map is taken for the background, and skipped.
        """
        output = self.predict(frame)[0]
        if output.ndim != 4:
            return output.reshape(len(output), -1, 2)[0]
        maps = output[0, :-1]
        scores = maps.reshape(len(maps), output[0, 0].size)
        peaks = np.stack(np.unravel_index(scores.argmax(1), maps.shape[1:])[::-1], 1)
        scale = np.divide(as_picture(frame).shape[1::-1], maps.shape[:0:-1], dtype=np.float32)
        return np.where(scores.max(1)[:, None] > thresh, peaks * scale, -1).astype(np.float32)


class DetectionModel(Model):
    """A `Model` for a net that ends in DetectionOutput."""

    _across_classes = False

    def setNmsAcrossClasses(self, value: bool) -> Self:
        """Store the flag. It has no effect, since DetectionOutput has already suppressed overlaps."""
        self._across_classes = value
        return self

    def getNmsAcrossClasses(self) -> bool:
        """Return what `setNmsAcrossClasses` stored, which starts as False."""
        return self._across_classes

    @opencv_errors()
    def detect(
        self, frame: ArrayLike, confThreshold: float = 0.5, nmsThreshold: float = 0.0
    ) -> tuple[CvVector, CvVector, CvVector]:
        """Return the classes, scores and boxes of the detections that reach `confThreshold`.

        A box is x, y, width, height in the frame's pixels. If nothing is found, all three are empty tuples.
        `nmsThreshold` has no effect, since DetectionOutput has already suppressed overlaps.
        """
        outputs = self.predict(frame)
        if any(output.shape[-1] != 7 for output in outputs):
            raise ShapeError(f"detections are rows of 7, but the net gives {[x.shape for x in outputs]}")
        rows = np.concatenate([output.reshape(-1, 7) for output in outputs])
        rows = rows[rows[:, 2] >= confThreshold]
        size = np.array(as_picture(frame).shape[1::-1], np.float32)
        corners = np.trunc(rows[:, 3:])
        relative = (corners[:, 2:] - corners[:, :2] < 2).any(1)  # too small to be meant as pixels
        corners[relative] = np.trunc(rows[relative, 3:] * np.tile(size, 2))
        origins = corners[:, :2].clip(0, size - 1)
        sides = (corners[:, 2:] - corners[:, :2] + 1).clip(1, size - origins)
        return vector(rows[:, 1]), vector(rows[:, 2], np.float32), vector(np.hstack([origins, sides]))
