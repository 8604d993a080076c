"""What SSD does to a picture and its boxes: distort, expand, sample, resize and add noise."""

import numpy as np
from numpy.typing import NDArray

from ..core.errors import DataError, SettingError
from ..core.shapes import Floats
from ..proto.caffe_pb2 import TransformationParameter
from .annotations import BOX
from .boxes import areas, intersections, relative_to
from .distortion import Distortion
from .fitting import fill_colour, fit_boxes, fit_image, on_canvas
from .images import check_size
from .noise import add_noise, check_noise
from .sampling import Jitter, WindowSampler

PixelBox = tuple[int, int, int, int]  # top, left, height and width in pixels. It may reach outside.


class Augmentation:
    """Pictures are height x width x channels. `truths` are rows as `annotations.truth_rows` gives them."""

    def __init__(self, settings: TransformationParameter, sampler: WindowSampler | Jitter | None) -> None:
        given = {field.name for field, _ in settings.ListFields()}
        self.settings = settings
        self.distortion = Distortion(settings.distort_param) if "distort_param" in given else None
        self.expansion = settings.expand_param if "expand_param" in given else None
        self.sampler = sampler
        self.resize = settings.resize_param if "resize_param" in given else None
        self.noise = settings.noise_param if "noise_param" in given else None
        self.emit = settings.emit_constraint if "emit_constraint" in given else None
        self.needs_bytes = bool(given & {"distort_param", "expand_param", "resize_param", "noise_param"})
        if self.expansion is not None and not 1 < self.expansion.max_expand_ratio < np.inf:
            raise SettingError("max_expand_ratio must be above 1")
        if self.resize is not None:
            if not (self.resize.height and self.resize.width):
                raise SettingError("resize_param needs a height and a width")
            check_size(self.resize.height, self.resize.width)
        check_noise(settings.noise_param)

    def apply(self, image: NDArray, truths: Floats, random: "np.random.Generator") -> tuple[NDArray, Floats]:
        if self.needs_bytes and image.dtype != np.uint8:
            raise DataError(
                "it holds floats, and only pictures of bytes can be distorted, expanded or resized"
            )
        # The region is chosen first, so that no pixel outside it is ever distorted or filled in.
        region, truths = self._expand(image, truths, random)
        region, truths = self._sample(region, truths, random)
        image = self._render(image, region, random)
        if self.resize is not None:
            modes = self.resize.interp_mode or [self.resize.LINEAR]
            truths = truths.copy()
            truths[:, BOX] = fit_boxes(self.resize, truths[:, BOX], *image.shape[:2])
            image = fit_image(self.resize, image, modes[random.integers(len(modes))])
        return (image if self.noise is None else add_noise(self.noise, image, random)), truths

    def cropped(self, truths: Floats, size: tuple[int, int], crop: PixelBox, mirrored: bool) -> Floats:
        """Moves the truths as the final crop and mirror move a picture of this size."""
        truths = self._within(window_of(crop, size), truths)
        boxes, resize = truths[:, BOX], self.settings.resize_param
        if mirrored:
            boxes[:, ::2] = 1 - boxes[:, 2::-2]
        if resize.resize_mode == resize.FIT_SMALL_SIZE and resize.height_scale and resize.width_scale:
            boxes *= np.tile([crop[3] / resize.width_scale, crop[2] / resize.height_scale], 2)
        return truths

    def _expand(
        self, image: NDArray, truths: Floats, random: "np.random.Generator"
    ) -> tuple[PixelBox, Floats]:
        """At random, a larger region around the picture, which makes its objects smaller."""
        height, width = image.shape[:2]
        region = 0, 0, height, width
        if self.expansion is None:
            return region, truths
        if random.random() < self.expansion.prob:
            ratio = random.uniform(1, self.expansion.max_expand_ratio)
            rows, columns = int(height * ratio), int(width * ratio)
            top, left = (-int(random.uniform(0, spare)) for spare in (rows - height, columns - width))
            region = top, left, rows, columns
        return region, self._within(window_of(region, (height, width)), truths)

    def _sample(
        self, region: PixelBox, truths: Floats, random: "np.random.Generator"
    ) -> tuple[PixelBox, Floats]:
        """The part of the region that the sampler chooses."""
        if self.sampler is None or (window := self.sampler.choose(truths[:, BOX], random)) is None:
            return region, truths
        top, left, height, width = region
        x1, y1, x2, y2 = window * np.array([width, height] * 2, np.float32)
        top, left = top + min(int(y1), height - 1), left + min(int(x1), width - 1)
        return (top, left, max(int(y2 - y1), 1), max(int(x2 - x1), 1)), self._within(window, truths)

    def _render(self, image: NDArray, region: PixelBox, random: "np.random.Generator") -> NDArray:
        """The region's pixels, distorted. Whatever lies outside the picture gets the mean colour."""
        top, left, height, width = region
        seen = image[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        if self.distortion is not None and seen.size:
            seen = self.distortion.apply(seen, random)
        if seen.shape[:2] == (height, width):
            return seen
        fill = fill_colour(list(self.settings.mean_value), "mean_value", image.shape[2])
        return on_canvas(seen, (height, width), (max(-top, 0), max(-left, 0)), fill)

    def _within(self, window: Floats, truths: Floats) -> Floats:
        """The truths that overlap the window and meet `emit_constraint`, in fractions of the window."""
        boxes, moved = truths[:, BOX], truths.copy()
        moved[:, BOX] = relative_to(window, boxes).clip(0, 1)
        kept = areas(moved[:, BOX]) > 0
        if self.emit is not None and self.emit.emit_type == self.emit.CENTER:
            centres = (boxes[:, :2] + boxes[:, 2:]) / 2
            kept &= ((centres >= window[:2]) & (centres <= window[2:])).all(1)
        elif self.emit is not None:
            inside = intersections(boxes[kept], window[None])[:, 0] / areas(boxes[kept])
            kept[kept] = inside > np.float32(self.emit.emit_overlap)
        return moved[kept]


def window_of(region: PixelBox, size: tuple[int, int]) -> Floats:
    """The region's corners, in fractions of a picture of this size."""
    top, left, height, width = region
    return np.divide([left, top, left + width, top + height], size[::-1] * 2, dtype=np.float32)
