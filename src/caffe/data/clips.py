"""The crops of Temporal Segment Networks (TSN). A clip is video frames stacked along the channels."""

from itertools import product

import numpy as np

from ..core.errors import DataError, SettingError
from ..proto.caffe_pb2 import TransformationParameter, VideoDataParameter
from .images import Pixels, resize

RATIOS = 1, 0.875, 0.75, 0.66
# Where `fix_crop` may put a crop: its row and column, in quarters of the space that is left around it.
CORNERS_AND_CENTRE = [*product((0, 4), repeat=2), (2, 2)]
SIDES_AND_QUARTERS = [(0, 2), (4, 2), (2, 0), (2, 4), *product((1, 3), repeat=2)]


def clip_channels(settings: VideoDataParameter) -> int:
    colours = 1 if settings.grayscale else 3
    per_frame = 2 if settings.modality == settings.FLOW else colours
    return per_frame * settings.new_length * settings.num_segments


class ClipCrop:
    def __init__(self, settings: TransformationParameter, size: tuple[int, int], training: bool) -> None:
        self.settings, self.size, self.training = settings, size, training
        ratios = np.array(settings.scale_ratios or RATIOS, np.float32)
        if not ((ratios > 0) & (ratios <= 1)).all():
            raise SettingError("its scale_ratios must be above 0 and at most 1")
        pairs = product(range(len(ratios)), repeat=2)  # for the height and the width
        self.ratios = [ratios[[i, j]] for i, j in pairs if abs(i - j) <= settings.max_distort]
        self.places = CORNERS_AND_CENTRE + SIDES_AND_QUARTERS * settings.more_fix_crop

    def apply(self, frames: Pixels, random: "np.random.Generator") -> Pixels:
        if all(self.size):
            frames = self._cropped(frames, random)
        if self.settings.mirror and random.random() < 0.5:
            frames = frames[:, ::-1].copy()
            if self.settings.is_flow:
                frames[..., ::2] = 255 - frames[..., ::2]  # horizontal motion changes direction
        return frames

    def _cropped(self, frames: Pixels, random: "np.random.Generator") -> Pixels:
        whole, size = np.array(frames.shape[:2]), np.array(self.size)
        if (size > whole).any():
            raise DataError(f"its frames have the size {frames.shape[:2]}, which is less than the crop's")
        if self.training and self.settings.multi_scale:
            sides = (np.float32(whole.min()) * self.ratios[random.integers(len(self.ratios))]).astype(int)
            size = np.where(abs(sides - size) <= 2, size, sides.clip(1))
        if not self.training:
            start = (whole - size) // 2
        elif self.settings.fix_crop:
            start = (whole - size) // 4 * self.places[random.integers(len(self.places))]
        else:
            start = random.integers(whole - size + 1)
        part = frames[tuple(map(slice, start, start + size))]
        return part if part.shape[:2] == self.size else resize(part, *self.size)
