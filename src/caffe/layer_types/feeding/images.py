"""Batches from a list of image files."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...data.images import Colors, read_image
from ...data.lists import Listed, read_image_list
from ...data.prefetch import parallel_map
from ...data.share import Share
from ...proto.caffe_pb2 import LayerParameter
from ..registry import register
from .base import Batch
from .listed import ListFollower


@register("ImageData")
class ImageData(ListFollower[Listed]):
    """The images and labels that `source` lists, resized to `new_height` x `new_width` if those are set.

    With `shuffle` each epoch has a new order. `rand_skip: n` skips up to n - 1 lines at the start.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, spec.image_data_param)
        self.colors: Colors = "color" if self.settings.is_color else "gray"

    def open(self) -> None:
        self.transform = self.plain_transform()
        self.open_list(read_image_list)

    def load(self, share: Share) -> Batch:
        chosen = self.lines_of(share)
        images = parallel_map(self._read, [name for name, _ in chosen])
        data = self.transform.batch_for(
            self.destination, images, share, lambda i: f"the image {chosen[i].name}"
        )
        return data, np.array([label for _, label in chosen], np.float32)

    def _read(self, name: str) -> NDArray:
        pixels = self.read_listed(name, partial(read_image, colors=self.colors))
        return self.resized(pixels).transpose(2, 0, 1)
