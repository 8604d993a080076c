"""Elementwise math on blobs' memory, written once for every device."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .blob import Blob
from .device import HOST, Device, DeviceArray
from .errors import SettingError, ShapeError
from .memory import Memory

ChainOperand = Blob | Memory | NDArray


class Chain:
    """Each link runs at once, on the device that holds its operands, and returns the chain.

    The destination comes last, and may be one of the sources. An operand is a Blob (its data), a Blob's
    `data_memory` or `diff_memory`, or an array. Shapes do not matter, but counts must be equal.
    """

    def __init__(self, device: Device = HOST) -> None:
        self._device = device  # a solver names one, so that its rounding never depends on what was read

    def set(self, value: float, y: ChainOperand) -> Self:
        """y = value."""
        return self._link(lambda _, y: assign(y, float(value)), y)

    def copy(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = x."""
        return self._link(lambda _, x, y: assign(y, x), x, y)

    def add(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a + b."""
        return self._link(lambda on, a, b, y: on.math.add(a, b, out=y), a, b, y)

    def sub(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a - b."""
        return self._link(lambda on, a, b, y: on.math.subtract(a, b, out=y), a, b, y)

    def mul(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a b."""
        return self._link(lambda on, a, b, y: on.math.multiply(a, b, out=y), a, b, y)

    def div(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a / b."""
        return self._link(lambda on, a, b, y: on.math.divide(a, b, out=y), a, b, y)

    def sqr(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = x^2."""
        return self.mul(x, x, y)

    def sqrt(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = x^(1/2)."""
        return self._link(lambda on, x, y: on.math.sqrt(x, out=y), x, y)

    def powx(self, x: ChainOperand, power: float, y: ChainOperand) -> Self:
        """y = x^power."""
        return self._link(lambda _, x, y: assign(y, x ** float(power)), x, y)

    def sign(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = -1, 0 or 1."""
        return self._link(lambda on, x, y: on.math.sign(x, out=y), x, y)

    def add_scalar(self, alpha: float, y: ChainOperand) -> Self:
        """y += alpha."""
        return self._link(lambda on, y: on.math.add(y, float(alpha), out=y), y)

    def scale(self, alpha: float, x: ChainOperand, y: ChainOperand) -> Self:
        """y = alpha x."""
        return self._link(lambda on, x, y: on.math.multiply(x, float(alpha), out=y), x, y)

    def axpy(self, alpha: float, x: ChainOperand, y: ChainOperand) -> Self:
        """y += alpha x."""
        return self._link(lambda on, x, y: on.axpy(float(alpha), x, y), x, y)

    def axpby(self, alpha: float, x: ChainOperand, beta: float, y: ChainOperand) -> Self:
        """y = alpha x + beta y. With beta 0, what y held does not matter, even if it was not finite."""
        if beta == 0:
            return self.scale(alpha, x, y)
        if overlap(storage(x), storage(y)):
            return self._link(lambda _, x, y: assign(y, float(alpha) * x + float(beta) * y), x, y)
        return self.scale(beta, y, y).axpy(alpha, x, y)

    def dot(self, a: ChainOperand, b: ChainOperand) -> float:
        """The sum of a b. This ends a chain."""
        _, (x, y) = self._values(a, b)
        return float(x @ y)

    def asum(self, x: ChainOperand) -> float:
        """The sum of |x|. This ends a chain."""
        return float(abs(self._values(x)[1][0]).sum())

    def _link(self, run: Callable[..., object], *operands: ChainOperand) -> Self:
        *sources, y = map(storage, operands)
        if isinstance(y, Memory):
            device, values = self._values(*sources, like=y)
            y.modify_on(device, (y.count,), lambda result: run(device, *values, result))
        elif isinstance(operands[-1], np.ndarray) and y.dtype.kind == "f" and y.flags.writeable:
            _, values = self._values(*sources, like=y)
            run(HOST, *(x.reshape(y.shape) for x in values), y)
        else:
            raise SettingError("a chain's destination must be a Blob, a memory or a writable array of floats")
        return self

    def _values(
        self, *operands: ChainOperand, like: Memory | NDArray | None = None
    ) -> tuple[Device, list[DeviceArray]]:
        """The operands as flat arrays, on the device that suits them and the destination."""
        sources = [storage(x) for x in operands]
        everything = sources if like is None else [*sources, like]
        counts = [x.count if isinstance(x, Memory) else x.size for x in everything]
        if min(counts) != max(counts):
            raise ShapeError(f"a chain's operands must have equal counts, but they have {counts}")
        devices = [self._device, *(x.device for x in reversed(everything) if isinstance(x, Memory))]
        device = HOST if isinstance(like, np.ndarray) else next((d for d in devices if d is not HOST), HOST)
        return device, [
            x.read_on(device, (x.count,))
            if isinstance(x, Memory)
            else device.upload(np.require(x, np.float32, ["C", "W"]).reshape(-1))
            for x in sources
        ]


def storage(x: ChainOperand) -> Memory | NDArray:
    if isinstance(x, Blob):
        x.data_memory.count = x.count  # another blob that shares it may have been reshaped since
        return x.data_memory
    return x if isinstance(x, Memory) else np.asarray(x)


def overlap(a: Memory | NDArray, b: Memory | NDArray) -> bool:
    if isinstance(a, Memory) and isinstance(b, Memory):
        return a is b
    first, second = (x.read((x.count,)) if isinstance(x, Memory) else x for x in (a, b))
    return np.may_share_memory(first, second)


def assign(y: DeviceArray, x: DeviceArray | float) -> None:
    y[...] = x
