"""The training log, in Caffe's words because people's parsers match them, and its other watchers."""

import time
from collections.abc import Iterable

from ..core import log
from ..core.workers import workers
from .scores import Score


class Watcher:
    """Follows a training run, as a progress bar does. Of several workers, only rank 0 has watchers."""

    def scalar(self, iteration: int, name: str, value: float) -> None:
        """Called with each number that the log shows."""

    def progress(self, iteration: int, loss: float) -> None:
        """Called after each iteration, with the count of those done and the smoothed loss."""


class Reports:
    def __init__(self) -> None:
        self.watchers: list[Watcher] = []
        self.start_clock(0)

    def start_clock(self, iteration: int) -> None:
        self._since = iteration, time.perf_counter()

    def line(self, message: str, *arguments: object) -> None:
        if not workers.rank:
            log.logger.info(message, *arguments, stacklevel=2)

    def loss(self, iteration: int, loss: float, display: int) -> None:
        done, seconds = iteration - self._since[0], time.perf_counter() - self._since[1]
        speed = done / seconds if seconds else 0.0
        self.line(
            "Iteration %d (%g iter/s, %gs/%d iters), loss = %g", iteration, speed, seconds, display, loss
        )
        self.start_clock(iteration)
        self._scalar(iteration, "train/smoothed loss", loss)

    def rate(self, iteration: int, rate: float) -> None:
        self.line("Iteration %d, lr = %g", iteration, rate)
        self._scalar(iteration, "train/lr", rate)

    def outputs(self, iteration: int, test_net: int | None, scores: Iterable[Score]) -> None:
        phase, group = ("Train", "train") if test_net is None else ("Test", f"test{test_net or ''}")
        names = set()
        for index, score in enumerate(scores):
            self.line("    %s net output #%d: %s", phase, index, score.text)
            name = f"{score.name} #{index}" if score.name in names else score.name
            self._scalar(iteration, f"{group}/{name}", score.value)
            names.add(score.name)

    def progress(self, iteration: int, loss: float) -> None:
        for watcher in self.watchers:
            watcher.progress(iteration, loss)

    def _scalar(self, iteration: int, name: str, value: float) -> None:
        for watcher in self.watchers:
            watcher.scalar(iteration, name, value)
