"""Elementwise math on blobs' memory, written once for every device and for the Graph."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .blob import Blob
from .device import HOST, Device, DeviceArray
from .errors import SettingError, ShapeError
from .memory import Memory

ChainOperand = Blob | Memory | NDArray
Link = Callable[..., Any]  # takes the primitives, its numbers and its sources, and gives the result


class Chain:
    """Elementwise math on blobs and arrays, as in `Chain().sqr(x, y).add_scalar(1, y)`.

    Each operation, or link, runs at once on the device that holds its operands, and returns the chain. The
    destination comes last, and may be one of the sources. An operand is a Blob (its data), a Blob's
    `data_memory` or `diff_memory`, or an array. Shapes do not matter, but counts must be equal.
    """

    def __init__(self, device: Device = HOST) -> None:
        # A solver names its device. Otherwise reading a blob could move the math, and change its rounding.
        self._device = device

    def set(self, value: float, y: ChainOperand) -> Self:
        """y = value."""
        return self._link(lambda ops, value: value, [value], [], y)

    def copy(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = x."""
        return self._link(lambda ops, x: x, [], [x], y)

    def add(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a + b."""
        return self._link(lambda ops, a, b: ops.add(a, b), [], [a, b], y)

    def sub(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a - b."""
        return self._link(lambda ops, a, b: ops.sub(a, b), [], [a, b], y)

    def mul(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a b."""
        return self._link(lambda ops, a, b: ops.mul(a, b), [], [a, b], y)

    def div(self, a: ChainOperand, b: ChainOperand, y: ChainOperand) -> Self:
        """y = a / b."""
        return self._link(lambda ops, a, b: ops.div(a, b), [], [a, b], y)

    def sqr(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = x^2."""
        return self.mul(x, x, y)

    def sqrt(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = x^(1/2)."""
        return self._link(lambda ops, x: ops.sqrt(x), [], [x], y)

    def powx(self, x: ChainOperand, power: float, y: ChainOperand) -> Self:
        """y = x^power."""
        return self._link(raising_to(float(power)), [], [x], y)

    def sign(self, x: ChainOperand, y: ChainOperand) -> Self:
        """y = -1, 0 or 1, as x is negative, zero or positive."""
        return self._link(lambda ops, x: ops.sign(x), [], [x], y)

    def add_scalar(self, alpha: float, y: ChainOperand) -> Self:
        """y += alpha."""
        return self._link(lambda ops, alpha, y: ops.add(y, alpha), [alpha], [y], y)

    def scale(self, alpha: float, x: ChainOperand, y: ChainOperand) -> Self:
        """y = alpha x."""
        return self._link(lambda ops, alpha, x: ops.mul(x, alpha), [alpha], [x], y)

    def axpy(self, alpha: float, x: ChainOperand, y: ChainOperand) -> Self:
        """y += alpha x."""
        return self._link(lambda ops, alpha, x, y: ops.add(y, ops.mul(x, alpha)), [alpha], [x, y], y)

    def axpby(self, alpha: float, x: ChainOperand, beta: float, y: ChainOperand) -> Self:
        """y = alpha x + beta y. With beta 0, what y held does not matter, even if it was not finite."""
        if beta == 0:
            return self.scale(alpha, x, y)
        return self._link(weighted_sum, [alpha, beta], [x, y], y)

    def dot(self, a: ChainOperand, b: ChainOperand) -> float:
        """Return the sum of a b, as a float."""
        _, (x, y) = self._values(a, b)
        return float(x @ y)

    def asum(self, x: ChainOperand) -> float:
        """Return the sum of |x|, as a float."""
        return float(abs(self._values(x)[1][0]).sum())

    def _link(
        self, link: Link, numbers: Sequence[float], sources: Sequence[ChainOperand], destination: ChainOperand
    ) -> Self:
        if isinstance(y := storage(destination), Memory):
            device, values = self._values(*sources, like=y)
            result = link(device.math, *map(float, numbers), *values)
            y.modify_on(device, (y.count,), lambda target: assign(target, result))
        elif isinstance(destination, np.ndarray) and y.dtype.kind == "f" and y.flags.writeable:
            _, values = self._values(*sources, like=y)
            assign(y, link(HOST.math, *map(float, numbers), *(x.reshape(y.shape) for x in values)))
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


def weighted_sum(ops: Any, alpha: Any, beta: Any, x: Any, y: Any) -> Any:
    return ops.add(ops.mul(y, beta), ops.mul(x, alpha))


@lru_cache(maxsize=64)  # a solver traces anew whenever a rule's links are not the same functions
def raising_to(power: float) -> Link:
    return lambda ops, x: ops.pow(x, power)


def assign(y: DeviceArray, x: DeviceArray | float) -> None:
    y[...] = x
