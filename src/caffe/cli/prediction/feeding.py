"""From a picture to a net's input, and back."""

import argparse
import os
import re

import numpy as np

from ...core.errors import DataError, FileError, SettingError, ShapeError
from ...core.shapes import Floats
from ...data.images import Pixels, resize
from ...data.noise import luma
from ...formats.arrays import read_npy
from ...formats.blobs import read_blob_file
from ...net import Net
from ..flags import comma_list

OWN_SIZE = "own"


def picture_size(text: str) -> tuple[int, int] | str:
    """Parse `-size`, which is WIDTHxHEIGHT or the side of a square, into a height and a width."""
    if text == OWN_SIZE:
        return text
    if not (match := re.fullmatch(r"([1-9]\d*)(?:[x,]([1-9]\d*))?", text)):
        raise argparse.ArgumentTypeError(f'"{text}" is not a size, such as 224, 320x240 or {OWN_SIZE}')
    return int(match[2] or match[1]), int(match[1])


def numbers(text: str) -> list[float]:
    """Parse numbers that are separated by commas. Each may be a fraction."""
    fractions = [item.partition("/") for item in comma_list(text)]
    try:
        values = [float(above) / float(below if slash else 1) for above, slash, below in fractions]
    except ZeroDivisionError:
        raise ValueError(text) from None
    if not values or not np.isfinite(values).all():
        raise ValueError(text)
    return values


class Feeder:
    """Prepares pictures for one input, and writes them to it.

    A mean or a scale that the flags do not give comes from the `transform_param` of the net's data layer.
    """

    def __init__(
        self,
        net: Net,
        name: str,
        mean: str | None,
        scale: list[float] | None,
        size: tuple[int, int] | str | None,
        rgb: bool,
    ) -> None:
        if len(shape := net.blobs[name].shape) != 4 or shape[1] not in (1, 3):
            raise SettingError(
                f'a picture needs 4 axes and 1 or 3 channels, but "{name}" has the shape {shape}',
                hint="Give it an array, as a .npy file.",
                place=net.plan.source,
            )
        self._blob, self._rgb, self._channels = net.input_blobs[name], rgb, shape[1]
        self._size = size or shape[2:]
        self._batch = smallest_batch(net, name)
        transform = next(x.spec.transform_param for x in net.plan.layers if name in x.spec.top)
        self.has_scale = scale is not None or transform.HasField("scale")
        self.has_mean = mean is not None or transform.HasField("mean_file") or bool(transform.mean_value)
        self._scale = self._checked("scale", np.reshape(scale or transform.scale, (-1, 1, 1)))
        if mean is not None:
            self._mean = self._checked("mean", given_mean(mean))
        elif transform.HasField("mean_file"):
            self._mean = self._checked("mean", data_layers_mean(os.fsdecode(transform.mean_file)))
        else:
            self._mean = self._checked("mean", np.reshape(list(transform.mean_value) or 0, (-1, 1, 1)))

    def _checked(self, noun: str, planes: np.ndarray) -> Floats:
        if len(planes) not in (1, self._channels):
            raise SettingError(
                f"the {noun} has {len(planes)} channels, but the net's input has {self._channels}"
            )
        return planes.astype(np.float32)

    def feed(self, picture: Pixels) -> None:
        height, width = self._size if isinstance(self._size, tuple) else picture.shape[:2]
        if self._channels == 1:
            picture = luma(picture)
        planes = resize(picture, height, width).transpose(2, 0, 1)[:: -1 if self._rgb else 1]
        values = (planes - self._mean_at(height, width)) * self._scale
        self._blob.write(np.broadcast_to(values, (self._batch, *planes.shape)))

    def restored(self, planes: Floats) -> Pixels:
        """Undo `feed`: return the picture that would be fed as these values."""
        values = planes / self._scale + self._mean_at(*planes.shape[1:])
        colors = np.broadcast_to(values, (3, *planes.shape[1:]))[:: -1 if self._rgb else 1]
        return np.rint(colors).clip(0, 255).astype(np.uint8).transpose(1, 2, 0)

    def _mean_at(self, height: int, width: int) -> Floats:
        if self._mean.shape[1:] in ((1, 1), (height, width)):
            return self._mean
        return resize(self._mean.transpose(1, 2, 0), height, width).transpose(2, 0, 1)


def smallest_batch(net: Net, name: str) -> int:
    """Return 1, or the declared batch size if a later layer or another input depends on that."""
    blob = net.input_blobs[name]
    declared, *item = blob.shape
    blob.reshape(1, *item)
    try:
        net.reshape()
    except ShapeError:
        blob.reshape(declared, *item)
        return declared
    return 1


def given_mean(text: str) -> np.ndarray:
    try:
        return np.reshape(numbers(text), (-1, 1, 1))
    except ValueError:
        return mean_picture(text)


def data_layers_mean(path: str) -> np.ndarray:
    try:
        return mean_picture(path)
    except FileError as error:
        error.hint = "That is the data layer's mean_file. Give another with -mean, such as -mean 104,117,123."
        raise


def mean_picture(path: str) -> np.ndarray:
    """Read a mean as channels x height x width."""
    mean = read_npy(path) if path.lower().endswith(".npy") else read_blob_file(path).data
    if not mean.size or mean.size != np.prod(mean.shape[-3:]):
        raise DataError(f"a mean of shape {mean.shape} is not that of one image", place=path)
    return mean.reshape(-1, 1, 1) if mean.ndim < 2 else mean.reshape(-1, *mean.shape[-2:])
