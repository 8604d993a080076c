"""Loading batches in the background. Since a batch depends on its Share alone, timing changes no result."""

import atexit
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Generic, TypeVar

from ..core.threads import get_num_threads
from .share import Share

A = TypeVar("A")
B = TypeVar("B")

MAX_BURST, BURST_BYTES = 16, 2 << 20


class Loader(threading.Thread):
    """A thread that loads the ordered batches one at a time, so `load` needs no locks.

    It holds `load` by a weak reference, so that an idle thread does not keep a dropped net alive.
    """

    def __init__(self, load: weakref.WeakMethod) -> None:
        super().__init__(name="caffe-prefetch", daemon=True)
        self.load, self.process, self.stopping = load, os.getpid(), False
        self.orders: SimpleQueue[tuple[Share, Future] | None] = SimpleQueue()

    def run(self) -> None:
        while self._serve():
            pass

    def _serve(self) -> bool:
        if (order := self.orders.get()) is None or self.stopping or (load := self.load()) is None:
            return False
        share, batch = order
        if batch.set_running_or_notify_cancel():
            try:
                batch.set_result(load(share))
            except BaseException as error:  # it is raised in the forward that needs this batch
                batch.set_exception(error)
        return True

    def stop(self) -> None:
        self.stopping = True
        self.orders.put(None)


def stop_loaders() -> None:
    """A thread that is frozen at exit while it holds a library's lock could hang the process."""
    for thread in threading.enumerate():
        if isinstance(thread, Loader):
            thread.stop()
            thread.join()


atexit.register(stop_loaders)


class Prefetcher(Generic[B]):
    """Keeps `depth` batches loaded ahead of the last one taken. The first `take` starts its thread."""

    def __init__(self, load: Callable[[Share], B], depth: int, batch_bytes: int) -> None:
        """`load` must be a bound method.

        Small batches are ordered several at a time, because waking the thread costs more than loading one.
        """
        self.load, self.depth = weakref.WeakMethod(load), depth
        self.burst = min(MAX_BURST, 1 + BURST_BYTES // (batch_bytes + 1)) if depth else 1
        self.ahead: deque[tuple[Share, Future[B]]] = deque()
        self.loader: Loader | None = None

    def keep(self, share: Share, batch: B) -> None:
        """Queues a batch that the caller has loaded already."""
        self.ahead.append((share, Future()))
        self.ahead[-1][1].set_result(batch)

    def take(self, share: Share) -> B:
        """Waits for the share's batch, and orders those that follow it."""
        loader = self._running_loader()
        if self.ahead and self.ahead[0][0] != share:  # a snapshot was restored
            while self.ahead:
                self.ahead.pop()[1].cancel()
        if len(self.ahead) <= self.depth:
            while len(self.ahead) < self.depth + self.burst:
                self.ahead.append((self.ahead[-1][0].following() if self.ahead else share, Future()))
                loader.orders.put(self.ahead[-1])
        return self.ahead.popleft()[1].result()

    def _running_loader(self) -> Loader:
        if self.loader is None or self.loader.process != os.getpid() or self.loader.stopping:
            if self.loader is not None:  # after a fork, nobody would fill these orders
                self.ahead.clear()
            self.loader = Loader(self.load)
            self.loader.start()
            weakref.finalize(self, self.loader.stop)
        return self.loader


def parallel_map(function: Callable[[A], B], items: Sequence[A]) -> list[B]:
    """`map` on several threads, for work that releases the GIL. It raises the earliest item's error."""
    threads = min(get_num_threads(), len(items)) or 1
    parts = [items[i * len(items) // threads : (i + 1) * len(items) // threads] for i in range(threads)]
    results: list[Future[list[B]]] = [Future() for _ in parts]

    def work(index: int) -> None:
        try:
            results[index].set_result([function(item) for item in parts[index]])
        except Exception as error:
            results[index].set_exception(error)

    # An executor would refuse work once the main thread has ended, while another may still be training.
    helpers = [threading.Thread(target=work, args=[index], daemon=True) for index in range(1, threads)]
    for helper in helpers:
        helper.start()
    work(0)
    for helper in helpers:
        helper.join()
    return [value for part in results for value in part.result()]
