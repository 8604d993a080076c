"""R-CNN's batches of warped windows."""

import os
from math import copysign, floor

import numpy as np

from ...core import limits
from ...core.errors import DataError
from ...core.shapes import Floats
from ...data.images import Pixels, check_size, decode_image, read_image, resize
from ...data.lists import ListedWindow, read_window_file, under_root
from ...data.prefetch import parallel_map
from ...data.share import Share
from ...formats.files import read_bytes
from ...proto.caffe_pb2 import LayerParameter
from ..base import require
from ..registry import register
from .base import Batch, FeedingLayer, concerning

CHANNELS = 3


@register("WindowData")
class WindowData(FeedingLayer):
    """Random windows of the images in `source`, each warped to `crop_size` with `context_pad` around it.

    A batch ends in `fg_fraction` of windows whose overlap reaches `fg_threshold`. Before them come windows
    below `bg_threshold`, with label 0. What lies outside its image is 0.
    """

    def __init__(self, spec: LayerParameter) -> None:
        self.settings = settings = spec.window_data_param
        super().__init__(spec, settings.source, settings.batch_size)
        self.side, pad = spec.transform_param.crop_size, settings.context_pad
        require(self.side, "it needs a crop_size in its transform_param")
        require(2 * pad < self.side, f"a context_pad of {pad} leaves nothing of a crop_size of {self.side}")
        require(
            0 <= settings.fg_fraction <= 1, f"fg_fraction must be in [0, 1], not {settings.fg_fraction:g}"
        )
        require(
            settings.crop_mode in ("warp", "square"),
            f'crop_mode is "warp" or "square", not "{settings.crop_mode}"',
        )
        check_size(self.side, self.side)

    def open(self) -> None:
        self.mean = self._centre_of_mean()
        with concerning():
            windows = read_window_file(self.source)
        overlaps = np.array([window.overlap for window in windows], np.float32)
        self.foreground, self.background = [], []
        for window, overlap in zip(windows, overlaps.tolist(), strict=True):
            if overlap >= self.settings.fg_threshold:
                if window.label < 1:
                    raise DataError(
                        f"{self._name(window)} is foreground, so its label cannot be {window.label}"
                    )
                self.foreground.append(window)
            elif overlap < self.settings.bg_threshold:
                self.background.append(window._replace(label=0))
        self.folder = os.getcwd()
        self.files: dict[str, bytes] = {}

    def _centre_of_mean(self) -> Floats:
        transform = self.plain_transform()
        _, height, width = transform.mean.shape
        if transform.mean_file is None:
            height = width = self.side
        with concerning(f"the mean {transform.mean_file}" if transform.mean_file else "a window"):
            transform.shape_after((CHANNELS, height, width))
        first = (width - self.side) // 2  # Caffe uses the offset of the columns for the rows too
        top = min(first, height - self.side)
        whole = np.broadcast_to(transform.mean, (CHANNELS, height, width))
        return whole[:, top : top + self.side, first : first + self.side]

    def _name(self, window: ListedWindow) -> str:
        return f"the window on line {window.line} of {self.source}"

    def load(self, share: Share) -> Batch:
        per_step = share.size * share.workers
        backgrounds = per_step - int(np.float32(per_step) * np.float32(self.settings.fg_fraction))
        data, chosen = np.zeros((share.size, CHANNELS, self.side, self.side), np.float32), []
        for number, (choice, coin), out in zip(share.numbers, share.uniform(2), data, strict=True):
            is_background = number % per_step < backgrounds
            if not (windows := self.background if is_background else self.foreground):
                kind = "below bg_threshold" if is_background else "that reaches fg_threshold"
                raise DataError(f"{self.source} has no window with an overlap {kind}")
            mirror = self.spec.transform_param.mirror and coin >= 0.5
            chosen.append((windows[int(choice * len(windows))], mirror, out))
        parallel_map(lambda job: self._draw(*job), chosen)
        return data, np.array([window.label for window, _, _ in chosen], np.float32)

    def _image(self, name: str) -> Pixels:
        path = under_root(os.fsdecode(self.settings.root_folder), name, self.folder)
        if not self.settings.cache_images:
            return read_image(path)
        if name not in self.files:
            self.files[name] = read_bytes(path, limits.LIST_BYTES)
        with concerning(path):
            return decode_image(self.files[name])

    def _draw(self, window: ListedWindow, mirror: bool, out: Floats) -> None:
        """Warps the window into `out`, which is one item of the batch."""
        with concerning(self._name(window)):
            image = self._image(window.image)
            (top, bottom), (left, right) = self._widened(window.box)
            if max(top, 0) > min(bottom, len(image) - 1) or max(left, 0) > min(right, image.shape[1] - 1):
                raise DataError(f"{window.box} holds nothing of its image of {len(image)} x {image.shape[1]}")
        rows, y, height = self._fitted(top, bottom, image.shape[0], False)
        columns, x, width = self._fitted(left, right, image.shape[1], mirror)
        if height > 0 and width > 0:
            pixels = resize(image[rows, columns], height, width)[:, :: -1 if mirror else 1].transpose(2, 0, 1)
            place = np.s_[:, y : y + height, x : x + width]
            with np.errstate(all="ignore"):
                out[place] = (pixels - self.mean[place]) * np.float32(self.settings.scale)

    def _widened(self, box: tuple[int, ...]) -> list[tuple[int, int]]:
        """The box with its context: first and last row, then column. Float32 makes it round as in Caffe."""
        x1, y1, x2, y2 = box
        square, pad = self.settings.crop_mode == "square", self.settings.context_pad
        if not (square or pad) or x2 < x1 or y2 < y1:
            return [(y1, y2), (x1, x2)]
        halves = np.array([y2 - y1 + 1, x2 - x1 + 1], np.float32) / 2
        centres = np.array([y1, x1], np.float32) + halves
        zoom = np.float32(self.side) / np.float32(self.side - 2 * pad)
        reach = (halves.max() if square else halves) * zoom
        return [(rounded(a), rounded(b)) for a, b in zip(centres - reach, centres + reach, strict=True)]

    def _fitted(self, first: int, last: int, size: int, mirror: bool) -> tuple[slice, int, int]:
        """Along one axis: the part that lies in the image, and its start and length once warped."""
        before, after, whole = max(0, -first), max(0, last - size + 1), last - first + 1
        zoom = np.float32(self.side) / np.float32(whole)
        start = rounded(np.float32(after if mirror else before) * zoom)
        length = rounded(np.float32(whole - before - after) * zoom)
        return slice(first + before, last + 1 - after), start, min(length, self.side - start)


def rounded(value: np.floating) -> int:
    """Rounds as C does: halves go away from zero, whereas Python's and NumPy's go to the even number."""
    return int(copysign(floor(abs(float(value)) + 0.5), value))
