"""The test pictures' names and sizes, which turn a net's boxes into pixels."""

from typing import NamedTuple

import numpy as np

from ...core.errors import DataError, ParseError
from ...core.scope import Counter
from ...core.shapes import Floats
from ...data.boxes import relative_to
from ...data.fitting import content_window
from ...formats.files import read_lines
from ...proto.caffe_pb2 import ResizeParameter


class Picture(NamedTuple):
    name: str
    height: int
    width: int


class Pictures:
    """The pictures that a `name_size_file` lists, each as a name, a height and a width. They come in turn."""

    def __init__(self, path: str, resize: ResizeParameter, position: Counter) -> None:
        self.resize, self.position = resize, position
        self.lines = [parse_line(text, f"{path}, line {number}") for number, text in read_lines(path)]
        if not self.lines:
            raise DataError(f"the name_size_file {path} is empty")

    @property
    def present(self) -> Picture:
        return self.lines[self.position.value % len(self.lines)]

    def advance(self, count: int) -> bool:
        """Moves on to the next of the first `count` pictures. Returns whether that is the first again."""
        self.position.value = (self.position.value + 1) % count
        return self.position.value == 0

    def in_pixels(self, boxes: Floats) -> Floats:
        """Turns boxes in fractions of the net's input into pixels of the present picture, before resizing."""
        (_, height, width), resize = self.present, self.resize
        extent = np.array([width, height] * 2, np.float32)
        if resize.resize_mode == resize.FIT_SMALL_SIZE and resize.height_scale and resize.width_scale:
            scales = np.array([resize.width_scale, resize.height_scale] * 2, np.float32)
            return (boxes * scales).clip(0, extent)
        return relative_to(content_window(resize, height, width), boxes).clip(0, 1) * extent


def parse_line(text: str, place: str) -> Picture:
    name, *size = text.rsplit(None, 2)
    if len(size) != 2 or not all(word.isdecimal() and len(word) < 10 and int(word) for word in size):
        raise ParseError(f'expected a name, a height and a width, but found "{text[:100]}"', place=place)
    return Picture(name, *map(int, size))
