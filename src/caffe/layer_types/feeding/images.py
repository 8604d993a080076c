"""Batches from a list of image files."""

import os
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...core.random import generator
from ...data.images import Colors, check_size, read_image, resize
from ...data.lists import read_image_list, under_root
from ...data.prefetch import parallel_map
from ...data.share import SKIP, Share, shuffled
from ...proto.caffe_pb2 import LayerParameter
from ..base import require
from ..registry import register
from .base import Batch, FeedingLayer, concerning


@register("ImageData")
class ImageData(FeedingLayer):
    """The images and labels that `source` lists, resized to `new_height` x `new_width` if those are set.

    With `shuffle` each epoch has a new order. `rand_skip` starts at a random one of the first so many.
    """

    def __init__(self, spec: LayerParameter) -> None:
        self.settings = settings = spec.image_data_param
        super().__init__(spec, settings.source, settings.batch_size)
        self.size = settings.new_height, settings.new_width
        require(all(self.size) or not any(self.size), "it takes both new_height and new_width, or neither")
        check_size(*self.size)
        self.colors: Colors = "color" if settings.is_color else "gray"

    def open(self) -> None:
        self.transform = self.plain_transform()
        with concerning():
            self.listed = read_image_list(self.source)
        self.folder = os.getcwd()  # what a batch holds must not depend on when it is loaded
        self.order = lru_cache(maxsize=1)(shuffled)

    def load(self, share: Share) -> Batch:
        skip = int(generator(share.seed, SKIP).integers(self.settings.rand_skip or 1))
        chosen = []
        for number in share.numbers:
            epoch, index = divmod(number + skip, len(self.listed))
            chosen.append(
                self.listed[
                    self.order(len(self.listed), share.seed, epoch)[index] if self.settings.shuffle else index
                ]
            )
        images = parallel_map(self._read, [name for name, _ in chosen])
        data = self.transform.batch_for(
            self.destination, images, share, lambda i: f"the image {chosen[i].name}"
        )
        return data, np.array([label for _, label in chosen], np.float32)

    def _read(self, name: str) -> NDArray:
        with concerning(f"an image of the list {self.source}"):
            pixels = read_image(
                under_root(os.fsdecode(self.settings.root_folder), name, self.folder), self.colors
            )
        return (resize(pixels, *self.size) if all(self.size) else pixels).transpose(2, 0, 1)
