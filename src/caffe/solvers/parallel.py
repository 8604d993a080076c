"""Data-parallel training, under pycaffe's names. Each worker is a process with a solver of its own."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..backends.torch.loading import import_torch
from ..core.errors import SettingError
from ..core.workers import workers
from ..model.parameters import Parameter
from ..model.wired import WiredHost
from ..proto.caffe_pb2 import SolverState, StoredVariable
from ..runtime.mode import has_torch
from . import variables
from .signals import Request
from .solver import Solver
from .team import Team

# The floats that are averaged in one message: few enough to start early in a backward, yet enough to be fast.
BUCKET = 1 << 22
TIMEOUT = 1800.0  # seconds. The other workers wait for rank 0's tests, which may be long.


def solver_count() -> int:
    """The number of workers that train together. It is 1 unless `set_solver_count` changed it."""
    return workers.count


def solver_rank() -> int:
    """This process's number among the workers, from 0."""
    return workers.rank


def set_solver_count(count: int) -> None:
    """Say how many workers train together. Call it in each of them, before you make the solver."""
    if count < 1:
        raise SettingError(f"there must be at least 1 solver, not {count}")
    workers.count = count


def set_solver_rank(rank: int) -> None:
    """Give this process its number among the workers, from 0, before you make the solver.

    The rank decides which records it reads. Only rank 0 logs, tests and writes snapshots.
    """
    if rank < 0:
        raise SettingError(f"ranks start at 0, so there is no rank {rank}")
    workers.rank = rank


def set_multiprocess(value: bool) -> None:
    """Do nothing, since workers are always processes. pycaffe's scripts call it."""


def has_nccl() -> bool:
    """Whether `NCCL` can be used, which needs the `[train]` extra. On CPUs it runs on gloo."""
    if not has_torch():
        return False
    from ..backends.torch import distributed

    return distributed.is_available()


class NCCL(Team):
    """Connects a solver to the other workers, so that they average their gradients.

    Set the count and the rank before you make the solver. Then call `bcast()`, and pass this object to
    `solver.add_callback` and to `solver.net.after_backward`.

    Workers on one machine are all given the same `uid`, from `new_uid()`. Under torchrun, give none. A worker
    waits `timeout` seconds for the others before it raises.
    """

    def __init__(self, solver: Solver, uid: bytes | str | None = None, *, timeout: float = TIMEOUT) -> None:
        import_torch("Training with several workers")
        from ..backends.torch.distributed import WorkerGroup

        if workers.rank >= workers.count:
            raise SettingError(f"there is no rank {workers.rank} among {workers.count} solvers")
        self._solver, self._device = solver, solver.net.runner.device
        store = None if uid is None else os.fsdecode(uid)
        self._group = WorkerGroup(self._device, workers.rank, workers.count, store, timeout)
        # A backward finishes the last layers first, and a shared parameter at its owner.
        wiring = solver.net.wiring
        learning = [parameter for parameter in wiring.parameters.owned if gets_gradient(parameter)][::-1]
        self._buckets = [learning[run] for run in groups([p.blob.count for p in learning], BUCKET)]
        # The layers that complete a bucket. A backward need not pause to call this object after any other.
        self.stops = [bucket[-1].wired.number for bucket in self._buckets]
        self._started: list[Callable[[], Sequence[Any]]] = []
        self._may_start = False

    @staticmethod
    def new_uid() -> bytes:
        """Return a `uid` for one job: the name of a file in a private folder, where its workers meet."""
        return os.fsencode(os.path.join(tempfile.mkdtemp(prefix="caffe-"), "store"))

    def close(self) -> None:
        """Disconnect from the other workers."""
        self._group.close()

    def bcast(self, _resumed: Iterable[StoredVariable] = ()) -> None:
        """Give every worker rank 0's weights, histories, iteration and seeds. Every worker must call it."""
        solver = self._solver
        # A recurrent layer's state is each worker's own, unless it is in a snapshot that only rank 0 read.
        stored = [*(x for x in variables.stored(solver.scope) if x.type != "Blob"), *_resumed]
        data = self.gather(SolverState(variable=stored).SerializeToString())[0]
        solver.state.variables_restorer(SolverState.FromString(data).variable)()
        blobs = [
            *(parameter.blob for parameter in solver.net.wiring.parameters.owned),
            *solver.state.history,
        ]
        clear = self.gather(bytes(blob.data_memory.is_clear for blob in blobs))[0]
        if not workers.rank:
            solver.net.wiring.parameters.require_known_fillers()
        for blob, is_clear in zip(blobs, clear, strict=True):
            if workers.rank:
                blob.data_memory.clear()  # so that its filler never runs
            if not is_clear:
                blob.data_memory.modify_on(self._device, (blob.count,), self._group.broadcast)

    def __call__(self, layer: int) -> None:
        """Start averaging the gradients that are complete once this layer's backward has run."""
        for index in range(len(self._started), len(self._buckets)):
            if not self._may_start or self.stops[index] < layer:
                return
            blobs = [parameter.blob for parameter in self._buckets[index]]
            diffs = [blob.diff_memory.loan_on(self._device, blob.shape) for blob in blobs]
            self._started.append(self._group.start_mean(diffs))

    def before_last_backward(self) -> None:
        """The solver calls this before the last of an iteration's `iter_size` backwards."""
        self._may_start = True

    def agree(self, loss: float, request: Request) -> tuple[float, Request]:
        """Finish averaging the gradients. Returns the mean loss, and the requests of all workers."""
        self._may_start = True
        self(0)
        started, self._started, self._may_start = self._started, [], False
        loss, *votes = self._group.means([loss, *(float(flag in request) for flag in Request)])
        for bucket, wait in zip(self._buckets, started, strict=True):
            for parameter, mean in zip(bucket, wait(), strict=True):
                parameter.blob.diff_memory.take_on(self._device, mean, private=True)
        return loss, Request(sum(flag for flag, vote in zip(Request, votes, strict=True) if vote))

    def gather(self, data: bytes) -> list[bytes]:
        """Return the data that each worker gave, in the order of their ranks."""
        return self._group.gather(data)


def groups(sizes: Sequence[int], limit: int) -> Iterator[slice]:
    """Splits the sizes into runs whose sums stay within the limit. A size over the limit is a run alone."""
    start = total = 0
    for index, size in enumerate(sizes):
        if index > start and total + size > limit:
            yield slice(start, index)
            start, total = index, 0
        total += size
    if sizes:
        yield slice(start, len(sizes))


def gets_gradient(parameter: Parameter) -> bool:
    wired = parameter.wired
    return (
        bool(parameter.spec.lr_mult)
        or wired.gradients.params[parameter.index]
        or isinstance(wired, WiredHost)
    )
