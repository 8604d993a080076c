"""What memory and the math chain need from a place that holds arrays. The torch engine supplies others."""

from typing import Any, Protocol

import numpy as np

from .shapes import Floats

DeviceArray = Any  # has `shape`, `reshape` and arithmetic, like an ndarray


class Device(Protocol):
    math: Any  # a module with NumPy's add, subtract, multiply, divide, sqrt and sign

    def upload(self, host: Floats) -> DeviceArray:
        """A row-major copy, on any device but the host."""

    def download(self, value: DeviceArray, host: Floats) -> None:
        """Copy to a flat array, in row-major order."""

    def copy_of(self, value: DeviceArray) -> DeviceArray:
        """A row-major copy."""

    def zeros(self, count: int) -> DeviceArray: ...

    def axpy(self, alpha: float, x: DeviceArray, y: DeviceArray) -> None:
        """y += alpha x."""


class Host:
    """NumPy."""

    math: Any = np

    def upload(self, host: Floats) -> Floats:
        return host

    def download(self, value: Floats, host: Floats) -> None:
        host.reshape(value.shape)[...] = value

    def copy_of(self, value: Floats) -> Floats:
        return value.copy()

    def zeros(self, count: int) -> Floats:
        return np.zeros(count, np.float32)

    def axpy(self, alpha: float, x: Floats, y: Floats) -> None:
        y += np.float32(alpha) * x


HOST: Device = Host()
