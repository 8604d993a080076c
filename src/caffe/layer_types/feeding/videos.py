"""Batches of frames, from videos that were saved as folders of pictures."""

import os
import re
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DataError
from ...data.clips import ClipCrop, clip_channels
from ...data.images import Colors, read_image
from ...data.lists import ListedVideo, read_video_list
from ...data.prefetch import parallel_map
from ...data.share import Share
from ...data.transform import Transform
from ...proto.caffe_pb2 import LayerParameter, TransformationParameter
from ..base import require
from ..registry import register
from .base import CLIP_STEPS, Batch, concerning
from .listed import ListFollower

MOST_CHANNELS = 1 << 16
NUMBERED = r"[^%]*%0?\d?d[^%]*"  # a name_pattern with one place for the frame's number


@register("VideoData")
class VideoData(ListFollower[ListedVideo]):
    """TSN's: `new_length` frames from each of the `num_segments` of a video, and its label.

    That field or `modality` must be set. A line of `source` is a folder, its number of frames and a
    label. The frames are numbered from 1 by `name_pattern`. TRAIN starts anywhere in a segment, and TEST in
    its middle. The channels go by segment, frame, and then colour, or x and y for FLOW. All share one crop
    and mirror, and `mean_value` is repeated over them. In TRAIN, `multi_scale` crops to two of `scale_ratios`
    and resizes, and `fix_crop` keeps to the corners and the centre. With `is_flow`, mirroring also turns v
    into 255 - v in the even channels.
    """

    fork = "TSN"

    def __init__(self, spec: LayerParameter) -> None:
        settings = spec.video_data_param
        settled = spec.fork or settings.HasField("num_segments") or settings.HasField("modality")
        require(settled, "only TSN's VideoData is built in, which needs num_segments or modality")
        super().__init__(spec, settings)
        require(settings.num_segments and settings.new_length, "num_segments and new_length must be positive")
        self.is_flow = settings.modality == settings.FLOW
        usual = "flow_%c_%04d.jpg" if self.is_flow else "image_%04d.jpg"
        self.pattern = settings.name_pattern or usual
        form = "[^%]*%[cs]" * self.is_flow + NUMBERED
        require(re.fullmatch(form, self.pattern), f'its name_pattern must be like "{usual}"')
        self.colors: Colors = "gray" if self.is_flow or settings.grayscale else "color"
        self.channels = clip_channels(settings)
        require(self.channels <= MOST_CHANNELS, f"its frames have over {MOST_CHANNELS} channels in all")

    def open(self) -> None:
        given = self.spec.transform_param
        self.crop = ClipCrop(given, self.plain_transform(*CLIP_STEPS).crop, self.training)
        arithmetic = TransformationParameter(scale=given.scale)
        if given.mean_value:
            arithmetic.mean_value.extend(np.resize(given.mean_value, self.channels).tolist())
        require(not given.HasField("mean_file"), "it takes mean_value, and no mean_file")
        self.transform = Transform(arithmetic, self.training)
        self.open_list(read_video_list)

    def load(self, share: Share) -> Batch:
        videos = self.lines_of(share)
        jobs = zip(videos, map(share.generator, share.numbers), strict=True)
        clips = parallel_map(lambda job: self._clip(*job), list(jobs))
        data = self.transform.batch(clips, share, lambda i: f"the video {videos[i].folder}")
        return data, np.array([video.label for video in videos], np.float32).reshape(-1, 1, 1, 1)

    def _clip(self, video: ListedVideo, random: "np.random.Generator") -> NDArray:
        length, span = self.settings.new_length, video.frames // self.settings.num_segments
        frames, read = [], partial(read_image, colors=self.colors)
        for segment in range(self.settings.num_segments):
            start, choices = 0, span - length + 1
            if choices > 0:
                start = segment * span + (int(random.integers(choices)) if self.training else choices // 2)
            for number in range(start + 1, start + length + 1):
                for fields in [("x", number), ("y", number)] if self.is_flow else [(number,)]:
                    name = os.path.join(video.folder, self.pattern % fields)
                    frames.append(self.resized(self.read_listed(name, read)))
        with concerning(f"the video {video.folder}"):
            if len({frame.shape for frame in frames}) > 1:
                raise DataError("its frames differ in size", hint="Set new_height and new_width.")
            return self.crop.apply(np.concatenate(frames, 2), random).transpose(2, 0, 1)
