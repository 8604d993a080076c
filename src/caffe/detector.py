"""R-CNN's way to detect: cut out each proposed window, warp it to the input's size, and classify it."""

import importlib
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import io
from .classifier import PictureNet
from .core.errors import MissingModuleError, SettingError, ShapeError
from .formats.files import FilePath

__all__ = ["Detector"]

Detection = dict[str, Any]


class Detector(PictureNet):
    """A net that classifies proposed windows of a picture, as R-CNN does.

    A window is (top, left, bottom, right), in pixels. With `context_pad` it is widened so that, once it is
    warped to the input's size, that many pixels of its surroundings lie on each side. The other arguments are
    as for `Classifier`.
    """

    def __init__(
        self,
        model_file: FilePath,
        pretrained_file: FilePath,
        mean: ArrayLike | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
        context_pad: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model_file, pretrained_file, mean, input_scale, raw_scale, channel_swap, **options)
        self.configure_crop(context_pad)

    def configure_crop(self, context_pad: int | None) -> None:
        """Set `context_pad`, and work out `crop_dims` and `crop_mean` from the input and the transformer.

        Context that lies beyond the picture is filled with `crop_mean`, which preprocessing turns into zeros.
        """
        name = self.inputs[0]
        _, channels, height, width = self.blobs[name].shape
        if context_pad and not 0 < 2 * context_pad < min(height, width):
            raise SettingError(f"a context_pad of {context_pad} does not fit an input of {height} x {width}")
        self.context_pad, self.crop_dims = context_pad, np.array([height, width, channels])
        self.crop_mean = self.transformer.deprocess(name, np.zeros((channels, height, width), np.float32))

    def detect_windows(
        self, images_windows: Iterable[tuple[FilePath, Iterable[ArrayLike]]]
    ) -> list[Detection]:
        """Classify windows, which are given as pairs of a picture's path and its list of windows.

        It returns a dict for each window, with the `filename`, the `window`, and the scores as `prediction`.
        """
        detections = []
        for filename, proposals in images_windows:
            picture, windows = io.load_image(filename), list(proposals)
            scores = self._scores(self.crop(picture, window) for window in windows)
            detections += [
                {"window": window, "prediction": row, "filename": filename}
                for window, row in zip(windows, scores, strict=True)
            ]
        return detections

    def detect_selective_search(self, image_fnames: Iterable[FilePath]) -> list[Detection]:
        """Propose windows by selective search, and return what `detect_windows` does for them.

        It needs the module `selective_search_ijcv_with_python`, which calls MATLAB.
        """
        try:
            search = importlib.import_module("selective_search_ijcv_with_python")
        except ModuleNotFoundError as error:
            raise MissingModuleError(
                str(error), hint="Add it to PYTHONPATH, or give your own windows to detect_windows."
            ) from error
        paths = [os.path.abspath(name) for name in image_fnames]
        windows = search.get_windows(paths, cmd="selective_search_rcnn")
        return self.detect_windows(zip(paths, windows, strict=True))

    def crop(self, im: NDArray, window: ArrayLike) -> NDArray:
        """Return the part of the picture in a window. With `context_pad` it has the input's size."""
        corners = np.reshape(window, (2, 2)).astype(float)
        if not self.context_pad:
            return part_between(im, corners, window)
        size, extent = self.crop_dims[:2], corners[1] - corners[0] + 1
        radius = extent / 2 * size / (size - 2 * self.context_pad)
        widened = np.round(corners[0] + extent / 2 + [-radius, radius])
        visible = widened.clip(0, im.shape[:2])
        # Where the visible part lands, once the whole widened window is warped to the input's size.
        zoom = size / (widened[1] - widened[0] + 1)
        top, left = start = np.round((visible[0] - widened[0]) * zoom).astype(int)
        height, width = np.minimum(np.round((visible[1] - visible[0] + 1) * zoom).astype(int), size - start)
        warped = io.resize_image(part_between(im, visible, window), (height, width))
        crop = self.crop_mean.copy()
        crop[top : top + height, left : left + width] = warped
        return crop


def part_between(picture: NDArray, corners: NDArray, window: ArrayLike) -> NDArray:
    (top, left), (bottom, right) = corners.clip(0).astype(int)
    if not (part := picture[top:bottom, left:right]).size:
        raise ShapeError(f"the window {window!r} holds nothing of a picture of shape {picture.shape}")
    return part
