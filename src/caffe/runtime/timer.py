"""pycaffe's stopwatch."""

import time

from ..core.device import Accelerator
from .mode import mode, torch_backend


class Timer:
    """A stopwatch. In GPU mode it waits for the work that is queued, so that this counts too."""

    def __init__(self) -> None:
        self._started: float | None = None
        self._seconds = 0.0

    def start(self) -> None:
        """Start it, unless it is running."""
        if self._started is None:
            self._started = now()

    def stop(self) -> None:
        """Stop it, if it is running."""
        if self._started is not None:
            self._seconds, self._started = now() - self._started, None

    @property
    def ms(self) -> float:
        """The time from the last start to the stop. Reading it stops a timer that is running."""
        self.stop()
        return self._seconds * 1000


def now() -> float:
    if mode.on_gpu and isinstance(device := torch_backend("GPU mode").device, Accelerator):
        device.wait()
    return time.perf_counter()
