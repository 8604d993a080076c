"""What training tells the log, in the words that people's parsers match, and any other watcher."""

import time
from collections.abc import Iterable

from ..core import log
from ..core.workers import workers
from .scores import Score


class Watcher:
    """A progress bar, say. Only rank 0's hear anything."""

    def scalar(self, iteration: int, name: str, value: float) -> None:
        """One of the numbers that the log has just shown."""

    def progress(self, iteration: int, loss: float) -> None:
        """So many iterations are done, with this smoothed loss."""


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
            self._scalar(
                iteration, f"{group}/{score.name}" + f" #{index}" * (score.name in names), score.value
            )
            names.add(score.name)

    def progress(self, iteration: int, loss: float) -> None:
        for watcher in self.watchers:
            watcher.progress(iteration, loss)

    def _scalar(self, iteration: int, name: str, value: float) -> None:
        for watcher in self.watchers:
            watcher.scalar(iteration, name, value)
