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

BUCKET = 1 << 22  # floats: few enough to start early in a backward, and enough to use the link well
TIMEOUT = 1800.0  # seconds. The other workers wait for rank 0's tests, which may be long.


def solver_count() -> int:
    return workers.count


def solver_rank() -> int:
    return workers.rank


def set_solver_count(count: int) -> None:
    if count < 1:
        raise SettingError(f"there must be at least 1 solver, not {count}")
    workers.count = count


def set_solver_rank(rank: int) -> None:
    if rank < 0:
        raise SettingError(f"ranks start at 0, so there is no rank {rank}")
    workers.rank = rank


def set_multiprocess(value: bool) -> None:
    """Changes nothing, since workers are always processes."""


def has_nccl() -> bool:
    """Whether `NCCL` can be used. On CPUs it runs on gloo."""
    if not has_torch():
        return False
    from ..backends.torch import distributed

    return distributed.is_available()


class NCCL(Team):
    """Joins the other workers. Set the count and the rank before you make the solver.

    Workers on one machine are all given one `uid`. Under torchrun, give none.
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
        self.stops = [
            bucket[-1].wired.number for bucket in self._buckets
        ]  # as a callback, it needs no others
        self._started: list[Callable[[], Sequence[Any]]] = []
        self._may_start = False

    @staticmethod
    def new_uid() -> bytes:
        """Names a file, in a private folder, where workers can meet."""
        return os.fsencode(os.path.join(tempfile.mkdtemp(prefix="caffe-"), "store"))

    def close(self) -> None:
        self._group.close()

    def bcast(self, _resumed: Iterable[StoredVariable] = ()) -> None:
        """Give every worker rank 0's weights, histories, iteration and seeds."""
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
        """As a net's `after_backward`, it sends gradients while the backward goes on."""
        while self._may_start and (self.stops[len(self._started) :] or [-1])[0] >= layer:
            blobs = [parameter.blob for parameter in self._buckets[len(self._started)]]
            self._started.append(
                self._group.start_mean([x.diff_memory.loan_on(self._device, x.shape) for x in blobs])
            )

    def before_last_backward(self) -> None:
        self._may_start = True

    def agree(self, loss: float, request: Request) -> tuple[float, Request]:
        self._may_start = True
        self(0)
        started, self._started, self._may_start = self._started, [], False
        loss, *votes = self._group.means([loss, *(float(flag in request) for flag in Request)])
        for bucket, wait in zip(self._buckets, started, strict=True):
            for parameter, mean in zip(bucket, wait(), strict=True):
                parameter.blob.diff_memory.take_on(self._device, mean, private=True)
        return loss, Request(sum(flag for flag, vote in zip(Request, votes, strict=True) if vote))

    def gather(self, data: bytes) -> list[bytes]:
        return self._group.gather(data)


def groups(sizes: Sequence[int], limit: int) -> Iterator[slice]:
    """Runs of neighbours that together stay within the limit. One that is larger stands alone."""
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
