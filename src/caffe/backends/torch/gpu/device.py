"""A GPU. Every call of CUDA's own interface is here, so that a test can put a stand-in in its place."""

import gc
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from weakref import WeakSet

import torch
from numpy.typing import NDArray
from torch import Tensor, cuda

from ....core.device import Accelerator, Later, PictureBuffer
from ....core.shapes import Shape
from ..device import TorchDevice, writable
from .pictures import PinnedPictures

LARGE_COPY = 1 << 18  # bytes, from which a copy is worth a stream of its own
CAPTURE_LOCK = threading.Lock()  # torch allows one capture at a time in a process


class Gpu(TorchDevice, Accelerator):
    """Its arrays are row-major when they arrive. A session lays them out as it needs them."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.total_memory = cuda.get_device_properties(self.place).total_memory
        # Torch deals out a few streams of each priority in turn, so these two are never the same one.
        self._copying, self._capturing = cuda.Stream(self.place, priority=-1), cuda.Stream(self.place)
        self._recordings: WeakSet[cuda.CUDAGraph] = WeakSet()
        self._last_used = cuda.current_stream(self.place)

    @writable
    def pinned(self, shape: Shape, dtype: torch.dtype) -> Tensor:
        """Page-locked host memory, for asynchronous copies. Torch reuses it only once they are done."""
        with cuda.device(self.place):  # or pinning would take memory on GPU 0 too
            return torch.empty(shape, dtype=dtype, pin_memory=True)

    @writable
    def send(self, pinned: Tensor) -> Tensor:
        """Copies to the GPU without waiting. A large copy overlaps with the work that is already queued."""
        if pinned.nbytes < LARGE_COPY:
            return pinned.to(self.place, non_blocking=True, copy=True)
        working = cuda.current_stream(self.place)
        with cuda.device(self.place), cuda.stream(self._copying):
            value = pinned.to(self.place, non_blocking=True, copy=True)
        working.wait_stream(self._copying)
        value.record_stream(working)
        return value

    def upload(self, host: NDArray) -> Tensor:
        pinned = self.pinned(host.shape, torch.float32 if host.dtype.kind == "f" else torch.int64)
        pinned.numpy()[...] = host
        return self.send(pinned)

    def wait(self) -> None:
        cuda.synchronize(self.place)

    def to_host_later(self, value: Tensor) -> Later[NDArray]:
        pinned, done = self.pinned(value.shape, value.dtype), cuda.Event()
        pinned.copy_(value, non_blocking=True)
        done.record(cuda.current_stream(self.place))

        def wait() -> NDArray:
            done.synchronize()
            return pinned.numpy()

        return wait

    def picture_buffer(self, shape: Shape, channels_last: bool) -> PictureBuffer:
        return PinnedPictures(self, shape, channels_last)

    def record(self, launch: Callable[[], list[Tensor]]) -> tuple[Callable[[], None], list[Tensor]]:
        """Records a function's kernels without running them. Returns a function that does, and the results.

        All recordings share their working memory, so the results last only until any of them is run.
        """
        graph, other = cuda.CUDAGraph(), next(iter(self._recordings), None)
        # The outer `stream` restores the caller's after a failure. The mode lets other threads use the GPU.
        with (
            undisturbed(),
            cuda.device(self.place),
            cuda.stream(self._capturing),
            cuda.graph(graph, other.pool() if other else None, self._capturing, "thread_local"),
        ):
            results = launch()
        self._recordings.add(graph)
        return graph.replay, results

    def follow_last_user(self) -> None:
        """Waits for the previous caller's stream, since recordings share memory and must not overlap."""
        if (stream := cuda.current_stream(self.place)) != self._last_used:
            stream.wait_stream(self._last_used)
            self._last_used = stream


@contextmanager
def undisturbed() -> Iterator[None]:
    """Protects a capture from other CUDA graphs.

    The garbage collector is paused, because destroying a graph would spoil the capture. And the capture gets
    a cuBLAS workspace of its own, because a shared one would be freed with another graph (pytorch#193402).
    """
    library: Any = torch._C
    with CAPTURE_LOCK, warnings.catch_warnings(), ExitStack() as stack:
        warnings.filterwarnings("ignore", "The CUDA Graph is empty")
        if gc.isenabled():
            stack.callback(gc.enable)
            gc.disable()
        library._cuda_clearCublasWorkspaces()
        stack.callback(library._cuda_clearCublasWorkspaces)
        yield


@cache
def gpu_numbered(index: int) -> Gpu:
    return Gpu(f"cuda:{index}")
