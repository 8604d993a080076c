"""Initial values. They are made only when first read, so weights from a file cost no filling."""

from __future__ import annotations

import os
from collections.abc import Callable
from math import prod, sqrt

import numpy as np

from ..proto.caffe_pb2 import FillerParameter
from . import limits, log
from .errors import FileError, ParseError, SettingError, ShapeError, located, suggestion
from .random import generator
from .records import record
from .shapes import Floats, Shape


def constant(spec: FillerParameter, shape: Shape, _: np.random.Generator) -> Floats:
    return np.full(shape, spec.value, np.float32)


def uniform(spec: FillerParameter, shape: Shape, random: np.random.Generator) -> Floats:
    return between(spec.min, spec.max, shape, random)


def gaussian(spec: FillerParameter, shape: Shape, random: np.random.Generator) -> Floats:
    """With `sparse`, each input keeps that many of its weights on average."""
    values = normal(spec.mean, spec.std, shape, random)
    if spec.sparse >= 0:
        values *= random.random(shape, np.float32) < spec.sparse / shape[0]
    return values


def positive_unitball(_: FillerParameter, shape: Shape, random: np.random.Generator) -> Floats:
    """Positive values that add up to 1 for each output."""
    values = 1 - random.random((shape[0], prod(shape[1:])), np.float32)
    values /= values.sum(axis=1, keepdims=True)
    return values.reshape(shape)


def xavier(spec: FillerParameter, shape: Shape, random: np.random.Generator) -> Floats:
    """Uniform, with variance 1 / fan."""
    reach = sqrt(3 / fan(spec, shape))
    return between(-reach, reach, shape, random)


def msra(spec: FillerParameter, shape: Shape, random: np.random.Generator) -> Floats:
    """Normal, with variance 2 / fan, over 1 + alpha^2 for a leaky ReLU of that slope."""
    return normal(0, sqrt(2 / (1 + spec.alpha**2) / fan(spec, shape)), shape, random)


def bilinear(_: FillerParameter, shape: Shape, __: np.random.Generator) -> Floats:
    """In every plane, the kernel with which a Deconvolution interpolates."""
    side = shape[-1]
    line = 1 - abs(np.arange(side) - (side - 1) / 2) / ((side + 1) // 2)
    return np.broadcast_to(np.outer(line, line), shape).astype(np.float32, order="C")


def file(spec: FillerParameter, shape: Shape, _: np.random.Generator) -> Floats:
    """The numbers in a text file, which white space separates."""
    path = os.fsdecode(spec.file)
    try:
        with open(path, encoding="utf-8-sig") as stream:
            values = np.array(stream.read(limits.TEXT_BYTES).split(), np.float32)
    except OSError as error:
        raise FileError(f'Could not read the filler\'s file "{path}": {error.strerror}') from error
    except ValueError:
        raise ParseError(f'the filler\'s file "{path}" holds something other than numbers') from None
    if values.size != prod(shape):
        raise ShapeError(f'the filler\'s file "{path}" has {values.size} numbers for a blob of shape {shape}')
    return values.reshape(shape)


def between(low: float, high: float, shape: Shape, random: np.random.Generator) -> Floats:
    values = random.random(shape, np.float32)
    values *= high - low
    values += low
    return values


def normal(mean: float, std: float, shape: Shape, random: np.random.Generator) -> Floats:
    values = random.standard_normal(shape, np.float32)
    values *= std
    values += mean
    return values


def fan(spec: FillerParameter, shape: Shape) -> float:
    """The number of inputs of each output, or the reverse, or their mean, as `variance_norm` says."""
    fan_in, fan_out = prod(shape[1:]), prod(shape[:1] + shape[2:])
    by_norm = {spec.FAN_IN: fan_in, spec.FAN_OUT: fan_out, spec.AVERAGE: (fan_in + fan_out) / 2}
    return max(by_norm[spec.variance_norm], 1)


FILLERS: dict[str, Callable[[FillerParameter, Shape, np.random.Generator], Floats]] = {
    fill.__name__: fill
    for fill in (constant, uniform, gaussian, positive_unitball, xavier, msra, bilinear, file)
}


@record
class Filling:
    """Makes one blob's initial values when they are first read, as a `memory.Source`.

    Each `key` that is given to `produce` draws other values.
    """

    spec: FillerParameter
    shape: Shape
    seed: int
    place: str = ""

    def __post_init__(self) -> None:
        kind, shape = self.kind, self.shape
        if kind == "bilinear" and (len(shape) != 4 or shape[2] != shape[3]):
            raise ShapeError(
                f"the bilinear filler needs 4 axes and a square kernel, but the shape is {shape}"
            )
        if (kind == "positive_unitball" or (kind == "gaussian" and self.spec.sparse >= 0)) and not shape:
            raise ShapeError(f"this {kind} filler needs a blob with at least one axis")

    @property
    def kind(self) -> str:
        """The filler's type. The forks' bilinear filler for volumes counts as an unknown one."""
        return "bilinear in 3-D" if self.spec.type == "bilinear" and len(self.shape) == 5 else self.spec.type

    def require_known(self) -> None:
        """Refuses an unknown filler. Building a net does not, since weights may replace its values."""
        if self.kind not in FILLERS:
            raise SettingError(
                f'there is no filler of type "{self.kind}"; the types are {", ".join(FILLERS)}',
                hint=suggestion(self.spec.type, FILLERS),
                place=self.place,
            )

    def produce(self, key: int) -> Floats:
        if self.kind not in FILLERS:
            log.logger.warning('%s: the filler "%s" is unknown, so it gives zeros', self.place, self.kind)
        if self.kind not in FILLERS or 0 in self.shape:
            return np.zeros(self.shape, np.float32)
        with located(self.place):
            return FILLERS[self.spec.type](self.spec, self.shape, generator(self.seed, key))
