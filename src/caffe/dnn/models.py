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
    """A net, or the paths that `readNet` takes, with the settings of `blobFromImage`."""

    def __init__(self, model: Any = None, config: Any = "", *, network: Any = None) -> None:
        source = model if network is None else network
        self._net = source if hasattr(source, "forward") else readNet(source, config)
        self._outputs = self._net.getUnconnectedOutLayersNames()
        self.setInputParams()
        if (
            isinstance(self._net, Net)
            and len(shape := self._net._declared_shape()) == 4
            and min(shape[2:]) > 0
        ):
            self.setInputSize(shape[3], shape[2])

    def setInputParams(
        self,
        scale: ArrayLike = 1.0,
        size: Sequence[int] | None = None,
        mean: ArrayLike | None = None,
        swapRB: bool = False,
        crop: bool = False,
    ) -> None:
        self._scale, self._size, self._mean, self._swap, self._crop = scale, size, mean, swapRB, crop

    def setInputScale(self, scale: ArrayLike) -> Self:
        """One factor, or one for each channel."""
        self._scale = scale
        return self

    def setInputSize(self, width: Any = None, height: int | None = None, *, size: Any = None) -> Self:
        self._size = size if width is None else width if height is None else (width, height)
        return self

    def setInputMean(self, mean: ArrayLike) -> Self:
        self._mean = mean
        return self

    def setInputSwapRB(self, swapRB: bool) -> Self:
        self._swap = swapRB
        return self

    def setInputCrop(self, crop: bool) -> Self:
        self._crop = crop
        return self

    def setOutputNames(self, outNames: Iterable[str]) -> Self:
        self._outputs = tuple(outNames)
        return self

    def setPreferableBackend(self, backendId: int) -> Self:
        self._net.setPreferableBackend(backendId)
        return self

    def setPreferableTarget(self, targetId: int) -> Self:
        self._net.setPreferableTarget(targetId)
        return self

    def enableWinograd(self, useWinograd: bool) -> Self:
        self._net.enableWinograd(useWinograd)
        return self

    @opencv_errors()
    def predict(self, frame: ArrayLike) -> tuple[Floats, ...]:
        """The net's outputs."""
        if not checked_size(self._size):
            raise SettingError("the size of the net's input is not known", hint="Call setInputSize first.")
        blob = blobFromImage(frame, 1.0, self._size, self._mean, self._swap, self._crop)
        factors = np.ravel(self._scale).astype(np.float32)
        blob *= factors[: blob.shape[1], None, None] if factors[1:].any() else factors[0]
        self._net.setInput(blob)
        return self._net.forward(self._outputs)


class ClassificationModel(Model):
    _softmax = False

    def setEnableSoftmaxPostProcessing(self, enable: bool) -> Self:
        self._softmax = enable
        return self

    def getEnableSoftmaxPostProcessing(self) -> bool:
        return self._softmax

    def classify(self, frame: ArrayLike) -> tuple[int, float]:
        """The best class and its score."""
        scores = self.predict(frame)[0].ravel()
        best = scores.max()
        return int(scores.argmax()), float(1 / np.exp(scores - best).sum() if self._softmax else best)


class SegmentationModel(Model):
    def segment(self, frame: ArrayLike) -> NDArray[np.uint8]:
        """The best class of each cell of the net's output."""
        return self.predict(frame)[0][0].argmax(0).astype(np.uint8)


class KeypointsModel(Model):
    def estimate(self, frame: ArrayLike, thresh: float = 0.5) -> Floats:
        """Rows of x, y. From heat maps, each map's peak in the frame's pixels, or -1, -1 if it is too low."""
        output = self.predict(frame)[0]
        if output.ndim != 4:
            return output.reshape(len(output), -1, 2)[0]
        maps = output[0, :-1]  # the last is the background's
        scores = maps.reshape(len(maps), output[0, 0].size)
        peaks = np.stack(np.unravel_index(scores.argmax(1), maps.shape[1:])[::-1], 1)
        scale = np.divide(as_picture(frame).shape[1::-1], maps.shape[:0:-1], dtype=np.float32)
        return np.where(scores.max(1)[:, None] > thresh, peaks * scale, -1).astype(np.float32)


class DetectionModel(Model):
    """For a net that ends in DetectionOutput, which has suppressed the overlapping boxes already."""

    _across_classes = False

    def setNmsAcrossClasses(self, value: bool) -> Self:
        self._across_classes = value
        return self

    def getNmsAcrossClasses(self) -> bool:
        return self._across_classes

    @opencv_errors()
    def detect(
        self, frame: ArrayLike, confThreshold: float = 0.5, nmsThreshold: float = 0.0
    ) -> tuple[CvVector, CvVector, CvVector]:
        """The classes, the scores, and the boxes as x, y, width, height in the frame's pixels."""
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
