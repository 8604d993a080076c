"""Running math layers one after another on any `Ops`."""

from collections.abc import Callable
from typing import Generic

import numpy as np

from ..core.blob import Blob
from ..core.errors import located
from ..core.memory import Memory
from ..core.shapes import Shape
from ..ir.ops import Ops, T
from .wired import WiredMath


class Walk(Generic[T]):
    """Follows values by memory, so a write through one blob shows in all that share with it.

    `source` gives the value of a blob that no step has written yet.
    """

    def __init__(self, ops: Ops[T], source: Callable[[Blob, Shape], T]) -> None:
        self._ops, self._source = ops, source
        self._views: dict[Memory, dict[Blob, T]] = {}

    def read(self, blob: Blob, shape: Shape) -> T:
        views = self._views.setdefault(blob.data_memory, {})
        if blob not in views:
            views[blob] = (
                self._ops.reshape(next(iter(views.values())), shape) if views else self._source(blob, shape)
            )
        return views[blob]

    def write(self, blob: Blob, value: T) -> None:
        self._views[blob.data_memory] = {blob: value}

    def run(self, wired: WiredMath) -> list[T]:
        """Returns the values that went in."""
        inputs = list(map(self.read, wired.inputs, wired.shapes))
        count = len(wired.bottoms)
        if wired.is_idle:
            tops = [self._ops.constant(np.zeros(top.shape, np.float32)) for top in wired.tops]
        else:
            with located(wired.place):
                tops = wired.layer.compute(self._ops, inputs[:count], inputs[count:])
        wired.check_tops([tuple(value.shape) for value in tops])
        for blob, value in zip(wired.tops, tops, strict=True):
            if wired.layer.shares_data:
                self._views[blob.data_memory][blob] = value
            else:
                self.write(blob, value)
        return inputs
