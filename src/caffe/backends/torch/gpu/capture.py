"""A function of tensors as one CUDA graph, which the host launches with one call."""

import threading
import weakref
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count

import torch
from torch import Tensor

from ..device import laid_out, strides_of, writable
from .device import Gpu

TensorFunction = Callable[[Sequence[Tensor]], Sequence[Tensor]]

MAX_CAPTURES = 32  # on one GPU
MEMORY_SHARE = 0.25  # of a GPU's memory, for its captures' inputs and outputs

next_use = count().__next__


class Capture:
    """A CUDA graph, with the fixed buffers that it reads and writes.

    Inputs are copied in and results are copied out, so a later call never changes an earlier result.
    """

    def __init__(
        self, function: TensorFunction, like: Sequence[Tensor], gpu: Gpu, channels_last: bool
    ) -> None:
        self._function, self._gpu = function, gpu  # the graph reads the function's constants
        self._lock = captures_on(gpu).lock
        self._inputs = [blank(x, channels_last) for x in like]
        self._strides = [x.stride() if x.is_floating_point() else None for x in self._inputs]
        self._loaded: list[Callable[[], Tensor | None]] = [lambda: None] * len(like)
        # Libraries initialize at their first call, which must not be captured. The inputs are zeros, so
        # the later comparison shows if the capture has a value built in.
        function(self._inputs)
        inputs = self._inputs
        self._replay, self._outputs = gpu.record(
            lambda: [laid_out(y, channels_last) for y in function(inputs)]
        )
        self._floats = [y for y in self._outputs if y.is_floating_point()]
        self.size = sum(x.nbytes for x in [*self._inputs, *self._outputs])
        self.last_use = next_use()

    @writable
    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        with self._lock:
            self.last_use = next_use()
            self._gpu.follow_last_user()
            self._load(inputs)
            self._replay()
            floats = torch._foreach_mul(self._floats, 1.0) if self._floats else ()  # copies, in few launches
            if len(floats) == len(self._outputs):
                return list(floats)
            rest = iter(floats)
            return [next(rest) if y.is_floating_point() else y.clone() for y in self._outputs]

    def _load(self, inputs: Sequence[Tensor]) -> None:
        """Copies the inputs that have changed. Inputs are never written, so the same tensor needs no copy."""
        changed = [place for place, x in enumerate(inputs) if self._loaded[place]() is not x]
        loaded, self._loaded = self._loaded, [lambda: None] * len(inputs)  # in case this is interrupted
        buffers, sources = [], []
        for place in changed:
            x = inputs[place]
            loaded[place] = weakref.ref(x)
            if x.stride() == self._strides[place]:
                buffers.append(self._inputs[place])
                sources.append(x)
            else:  # in the batch below, another layout would make torch copy each tensor on its own
                self._inputs[place].copy_(x)
        if buffers:
            torch._foreach_copy_(buffers, sources)
        self._loaded = loaded


def blank(like: Tensor, channels_last: bool) -> Tensor:
    return like.new_empty_strided(like.shape, strides_of(like.shape, channels_last)).zero_()


class Captures:
    """A GPU's captures. Each lives as long as its owner, unless it is evicted as the least recently used."""

    def __init__(self, gpu: Gpu) -> None:
        self.lock = threading.RLock()
        self._gpu = gpu
        self._held: weakref.WeakKeyDictionary[object, Capture] = weakref.WeakKeyDictionary()

    def of(self, owner: object) -> Capture | None:
        return self._held.get(owner)

    def keep(self, owner: object, capture: Capture) -> None:
        with self.lock:
            others = sorted(self._held.items(), key=lambda pair: pair[1].last_use, reverse=True)
            room = MEMORY_SHARE * self._gpu.total_memory - capture.size
            for rank, (other, theirs) in enumerate(others, 2):
                room -= theirs.size
                if rank > MAX_CAPTURES or room < 0:
                    del self._held[other]
            self._held[owner] = capture

    def drop(self, owner: object) -> None:
        with self.lock:
            self._held.pop(owner, None)

    def drop_all(self) -> None:
        with self.lock:
            self._held.clear()


captures_on = cache(Captures)
