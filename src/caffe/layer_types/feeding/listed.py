"""What the layers that follow a list of files share."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from ...core.random import generator
from ...data.images import check_size, resize
from ...data.lists import under_root
from ...data.share import SKIP, Share, shuffled
from ...proto.caffe_pb2 import LayerParameter
from ..base import require
from .base import FeedingLayer, concerning

ListedItem = TypeVar("ListedItem")


class ListFollower(FeedingLayer, Generic[ListedItem]):
    """The base of the data layers whose `source` is a text file with a line for each item.

    Their block must have `source`, `batch_size`, `shuffle`, `rand_skip`, `new_height` and `new_width`.
    """

    def __init__(self, spec: LayerParameter, settings: Any) -> None:
        super().__init__(spec, settings.source, settings.batch_size)
        self.settings, self.size = settings, (settings.new_height, settings.new_width)
        require(all(self.size) or not any(self.size), "it takes both new_height and new_width, or neither")
        check_size(*self.size)

    def open_list(self, read: Callable[[str], Sequence[ListedItem]]) -> None:
        with concerning():
            self.listed = read(self.source)
        self.folder = os.getcwd()  # so that a later chdir cannot change which files are read
        self.order = lru_cache(maxsize=1)(shuffled)

    def lines_of(self, share: Share) -> list[ListedItem]:
        """The lines of the list that make up this batch."""
        skip = int(generator(share.seed, SKIP).integers(self.settings.rand_skip or 1))
        count, lines = len(self.listed), []
        for number in share.numbers:
            epoch, index = divmod(number + skip, count)
            if self.settings.shuffle:
                index = self.order(count, share.seed, epoch)[index]
            lines.append(self.listed[index])
        return lines

    def read_listed(self, name: str, read: Callable[[str], NDArray]) -> NDArray:
        root = os.fsdecode(getattr(self.settings, "root_folder", ""))
        with concerning(f"an image of the list {self.source}"):
            return read(under_root(root, name, self.folder))

    def resized(self, pixels: NDArray) -> NDArray:
        return resize(pixels, *self.size) if all(self.size) else pixels
