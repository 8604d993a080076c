"""Everything that training carries from one iteration to the next. It is all in one tree of scopes."""

from collections.abc import Callable, Iterable
from math import prod

import numpy as np

from ..core import log
from ..core.blob import Blob
from ..core.errors import SettingError, WeightsError
from ..core.scope import Counter, Scope
from ..core.workers import workers
from ..formats.blobs import StoredBlob
from ..formats.solverstate import StoredState
from ..formats.weights import FORMAT_VERSION, require_known_version
from ..proto.caffe_pb2 import SolverState, StoredVariable
from . import variables
from .rates import RecentLosses, Schedule
from .team import Team
from .update import histories_in

TRAIN_NET = "train"
WORKER = "worker"  # a stored path that starts with this and a rank is that worker's own value


class TrainingState:
    """The solver's own variables. Each net's scope is a child of `scope`, so one walk finds all state."""

    def __init__(self) -> None:
        self.scope = scope = Scope()
        self.iteration = scope.var("iteration").get_mutable(Counter)
        self.losses = scope.var("losses").get_mutable(RecentLosses)
        self.schedule = scope.var("schedule").get_mutable(Schedule)
        self._workers = scope.var("workers").get_mutable(Counter)

    @property
    def train_net(self) -> Scope:
        return self.scope.var(TRAIN_NET).get(Scope)

    @property
    def history(self) -> list[Blob]:
        return histories_in(self.train_net)

    def stored_variables(self, team: Team) -> list[StoredVariable]:
        """All of rank 0's variables, and then those of the other workers' training nets."""
        self._workers.value = workers.count
        own = SolverState(variable=variables.stored(self.scope))
        first, *others = map(SolverState.FromString, team.gather(own.SerializeToString()))
        found = list(first.variable)
        for rank, theirs in enumerate(others, 1):
            for variable in theirs.variable:
                if variable.path[0] == TRAIN_NET:
                    variable.path[:0] = WORKER, str(rank)
                    found.append(variable)
        return found

    def stored(self, team: Team) -> StoredState:
        message = SolverState(
            iter=self.iteration.value,
            current_step=self.schedule.drops,
            format_version=FORMAT_VERSION,
            variable=self.stored_variables(team),
        )
        return StoredState(message, "", [stored_history(blob) for blob in self.history if not workers.rank])

    def restorer(self, stored: StoredState) -> Callable[[], None]:
        """Checks the stored state, and returns a function that restores it. Until then nothing changes."""
        message, history = stored.message, self.history
        require_known_version(message.format_version)
        if min(message.iter, message.current_step, message.iter_last_event) < 0:
            raise SettingError(f"its iteration {message.iter} or step {message.current_step} is negative")
        check_history(stored.history, history)
        set_variables = self.variables_restorer(message.variable)

        def restore() -> None:
            for blob, source in zip(history, stored.history, strict=True):
                if source.data.view("u4").any():  # by its bits, so that minus zero is kept
                    blob.data_memory.take(source.data)
                else:
                    blob.data_memory.clear()
            # Caffe's files have no variables, only these fields.
            self.iteration.value, self._workers.value = message.iter, workers.count
            self.losses.clear()
            vars(self.schedule).update(
                drops=message.current_step,
                minimum_loss=message.minimum_loss,
                last_event=message.iter_last_event,
            )
            set_variables()
            if self._workers.value != workers.count:
                log.logger.warning(
                    "The snapshot is of %d workers, and there are %d now, so the data resumes elsewhere",
                    self._workers.value,
                    workers.count,
                )

        return restore

    def variables_restorer(self, stored: Iterable[StoredVariable]) -> Callable[[], None]:
        """Like `restorer`, for the variables. A worker takes rank 0's values, and then its own."""
        mine = []
        for variable in stored:
            if variable.path[:1] != [WORKER]:
                mine.append(variable)
            elif variable.path[1:2] == [str(workers.rank)]:
                mine.append(StoredVariable(path=variable.path[2:], type=variable.type, value=variable.value))
        return variables.restorer(self.scope, mine)


def stored_history(blob: Blob) -> StoredBlob:
    """A frozen parameter's history is not read: that would allocate it, and every update would use it."""
    return StoredBlob(np.zeros(blob.shape, np.float32) if blob.data_memory.is_clear else blob.read())


def check_history(stored: list[StoredBlob], history: list[Blob]) -> None:
    hint = "It may be truncated, or belong to another net or solver type. To fine-tune, use -weights."
    if len(stored) != len(history):
        raise WeightsError(
            f"it has {len(stored)} history blobs, but this solver has {len(history)}", hint=hint
        )
    for index, (source, blob) in enumerate(zip(stored, history, strict=True)):
        if not source.fits(blob.shape) and not source.data.size == prod(blob.shape) == 1:
            raise WeightsError(
                f"its history blob {index} has shape {source.data.shape}, but this solver's has {blob.shape}",
                hint=hint,
            )
