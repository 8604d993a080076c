"""Filling all of a net's inputs from one sample and the `-input` flags."""

import argparse

import numpy as np

from ...core import log
from ...core.errors import SettingError, ShapeError, suggestion
from ...core.shapes import Floats
from ...data.images import Pixels, read_image
from ...formats.arrays import DUMP_EXTENSIONS, read_dump
from ...layer_types.detection.proposal import Proposals
from ...net import Net
from ..input_arrays import with_input_axes
from .feeding import Feeder, numbers
from .samples import Sample


def given_value(text: str) -> tuple[Floats | Pixels, bool]:
    """Read an `-input` value: an array's file, numbers or a picture. Also return whether it is a picture."""
    if text.lower().endswith(DUMP_EXTENSIONS):
        return read_dump(text), False
    try:
        return np.array(numbers(text), np.float32), False
    except ValueError:
        return read_image(text), True


class Inputs:
    """Fills a net's inputs. A sample goes to the `main` one, which is the first that no flag fills."""

    def __init__(self, net: Net, args: argparse.Namespace) -> None:
        self._net, self._args = net, args
        self._shapes = {name: net.blobs[name].shape for name in net.inputs}
        if not self._shapes:
            raise SettingError("the net has no inputs", place=net.plan.source)
        self._given = {self._known(name or net.inputs[0]): given_value(text) for name, text in args.input}
        readers = {wired.name for wired in net.wiring.layers if isinstance(wired.layer, Proposals)}
        # The inputs that are Faster R-CNN's `im_info`, which is filled in unless it is given.
        self._infos = {spec.bottom[-1] for spec in net.spec.layer if spec.name in readers}
        self._infos &= set(self._shapes)
        free = [name for name in net.inputs if name not in self._given and name not in self._infos]
        self.main = (free or net.inputs)[0]
        self._feeders: dict[str, Feeder] = {}

    def _known(self, name: str) -> str:
        if name not in self._shapes:
            raise SettingError(
                f'a value is given for "{name}", but the inputs are {list(self._shapes)}',
                hint=suggestion(name, self._shapes),
                place=self._net.plan.source,
            )
        return name

    def feeder(self, name: str) -> Feeder:
        if name not in self._feeders:
            args = self._args
            self._feeders[name] = Feeder(
                self._net, name, args.mean, args.scale, args.size, args.channels == "rgb"
            )
        return self._feeders[name]

    def fill(self, sample: Sample) -> None:
        values = dict(self._given)
        for name, array in sample.arrays.items():
            values[self._known(name or self.main)] = array, False
        if sample.picture is not None:
            values[self.main] = sample.picture, True
        if missing := [name for name in self._shapes if name not in values and name not in self._infos]:
            raise SettingError(
                f'nothing is given for the input "{missing[0]}", of shape {self._shapes[missing[0]]}',
                hint=f"Give -input {missing[0]}=X, where X is a .npy file, a picture or a list of numbers.",
                place=self._net.plan.source,
            )
        for name, (value, is_picture) in values.items():
            if is_picture:
                self.feeder(name).feed(value)  # type: ignore[arg-type]
            else:
                self._net.blobs[name].write(with_input_axes(value, self._shapes[name]))  # type: ignore[arg-type]
        if not any(is_picture for _, is_picture in values.values()) and (self._args.mean or self._args.scale):
            log.warn_once("Arrays are fed as they are, so -mean and -scale are not applied to them")
        for name in self._infos - set(values):
            self._describe_picture(name, sample.picture)

    def _describe_picture(self, name: str, picture: Pixels | None) -> None:
        """Fill `im_info` with the input's height and width, and how much the picture was enlarged."""
        if len(shape := self._net.blobs[self.main].shape) != 4:
            raise ShapeError(f'"{name}" describes a picture, but "{self.main}" has the shape {shape}')
        zoom = 1 if picture is None else shape[2] / picture.shape[0]
        self._net.blobs[name].write(np.array([[*shape[2:], zoom]], np.float32))
