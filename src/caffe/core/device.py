"""What memory and the math chain need from a place that holds arrays. The torch backend supplies others."""

from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .shapes import Floats

DeviceArray = Any  # has `shape`, `reshape` and arithmetic, like an ndarray


class Device(Protocol):
    math: Any  # has the primitives that a chain uses, under their names

    def upload(self, host: NDArray) -> DeviceArray:
        """A copy, on any device but the host."""

    def download(self, value: DeviceArray, host: Floats) -> None:
        """Copy to a flat array, in row-major order."""

    def to_host(self, value: DeviceArray) -> NDArray:
        """A row-major array with the same shape and type."""

    def copy_of(self, value: DeviceArray) -> DeviceArray:
        """A row-major copy."""

    def zeros(self, count: int) -> DeviceArray: ...


class Host:
    """NumPy."""

    math: Any = SimpleNamespace(
        add=np.add, sub=np.subtract, mul=np.multiply, div=np.divide, sqrt=np.sqrt, pow=np.power, sign=np.sign
    )

    def upload(self, host: NDArray) -> NDArray:
        return host

    def download(self, value: Floats, host: Floats) -> None:
        host.reshape(value.shape)[...] = value

    def to_host(self, value: NDArray) -> NDArray:
        return value

    def copy_of(self, value: Floats) -> Floats:
        return value.copy()

    def zeros(self, count: int) -> Floats:
        return np.zeros(count, np.float32)


HOST: Device = Host()


def moved(array: DeviceArray, source: Device, target: Device) -> DeviceArray:
    """The array itself if the two devices are one, and otherwise a copy."""
    return array if source is target else target.upload(source.to_host(array))
