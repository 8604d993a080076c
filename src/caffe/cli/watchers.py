"""The watchers that follow a training run besides the log: a progress bar, and TensorBoard's files."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from tqdm import tqdm

from ..core.errors import FileError, import_extra
from ..core.workers import workers
from ..formats.files import reason
from ..solvers import Solver
from ..solvers.reports import Watcher
from .progress import progress_bar


class Bar(Watcher):
    def __init__(self, bar: tqdm) -> None:
        self._bar = bar

    def progress(self, iteration: int, loss: float) -> None:
        if not self._bar.disable:
            self._bar.set_postfix_str(f"loss {loss:.4g}", refresh=False)
            self._bar.update(iteration - self._bar.n)


class TensorBoard(Watcher):
    def __init__(self, folder: str) -> None:
        writer = import_extra("tensorboardX", "plot", "-tensorboard").SummaryWriter
        try:
            self._writer: Any = writer(f"./{folder}" if ":" in folder else folder)  # never a remote store
        except OSError as error:
            raise FileError(f"Could not write to the folder {folder}: {reason(error)}") from error

    def scalar(self, iteration: int, name: str, value: float) -> None:
        self._writer.add_scalar(name, value, iteration)

    def close(self) -> None:
        self._writer.close()


@contextmanager
def watching(solver: Solver, tensorboard: str | None = None) -> Iterator[None]:
    with ExitStack() as stack:
        watchers = solver.reports.watchers
        stack.callback(watchers.clear)
        if not workers.rank:
            if tensorboard:
                watchers.append(stack.enter_context(closing(TensorBoard(tensorboard))))
            bar = stack.enter_context(progress_bar(solver.param.max_iter, "iter", solver.iter))
            watchers.append(Bar(bar))
        yield
