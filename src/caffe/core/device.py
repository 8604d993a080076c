"""What memory and the math chain need from a place that holds arrays. The torch backend supplies others."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .shapes import Floats, Shape

DeviceArray = Any  # has `shape`, `reshape` and arithmetic, like an ndarray

V = TypeVar("V")
Later = Callable[[], V]  # waits for a value that is on its way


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


class PictureBuffer(Protocol):
    """A batch of pictures on the host, in memory from which an accelerator can fetch them by itself."""

    pixels: NDArray[np.uint8]  # items x channels x height x width, to be filled

    def transformed(
        self, mean: DeviceArray, corners: NDArray, mirrored: NDArray, scale: float
    ) -> DeviceArray:
        """(pixels - mean) scale, and then mirrored. A mean picture is cropped at each item's top and left."""


class Accelerator(Device, ABC):
    """A device that works through a queue while the host goes on. A download waits for all of that queue."""

    @abstractmethod
    def wait(self) -> None:
        """Until the queue is empty."""

    @abstractmethod
    def to_host_later(self, value: DeviceArray) -> Later[NDArray]:
        """Queues the copy. The result waits for it, and not for what has been queued since."""

    @abstractmethod
    def picture_buffer(self, shape: Shape, channels_last: bool) -> PictureBuffer:
        """Any thread may ask for one."""


def moved(array: DeviceArray, source: Device, target: Device) -> DeviceArray:
    """The array itself if the two devices are one, and otherwise a copy."""
    return array if source is target else target.upload(source.to_host(array))


def fetched_later(array: DeviceArray, source: Device) -> Later[NDArray]:
    return source.to_host_later(array) if isinstance(source, Accelerator) else lambda: source.to_host(array)
