"""Taking a solver's snapshots, and resuming from them."""

from itertools import cycle

from ..analysis.divergence import described
from ..core import log
from ..core.blob import Blob
from ..core.errors import DivergenceError, located
from ..core.workers import workers
from ..model.loading import all_finite
from ..model.storing import stored_layers
from ..net import Net
from ..proto.caffe_pb2 import SolverParameter
from . import snapshots, variables
from .reports import Reports
from .state import TrainingState
from .team import Team


class Keeper:
    """Writes and restores the snapshots of one solver. `source` is the path of the solver file."""

    def __init__(
        self, net: Net, state: TrainingState, param: SolverParameter, source: str, reports: Reports
    ) -> None:
        self._net, self._state, self._param, self._source, self._reports = net, state, param, source, reports
        self._folder_checked = False

    @property
    def prefix(self) -> str:
        return snapshots.prefix_of(self._param, self._source)

    def check_folder(self) -> None:
        if not self._folder_checked and not workers.rank:
            snapshots.prepare_folder(self.prefix)
        self._folder_checked = True

    def write(self, team: Team) -> None:
        param, state = self._param, self._state
        if part := first_not_finite(self._net, state.history, param.snapshot_diff):
            raise DivergenceError(
                f"at iteration {state.iteration.value} the {part} are not finite, so no snapshot is written",
                hint="Earlier snapshots are intact.",
                place=self._source,
            )
        stored = state.stored(team)
        if not workers.rank:
            layers = stored_layers(state.train_net, param.snapshot_expand_shared, param.snapshot_diff)
            snapshots.write(self._net.plan.name, layers, stored, param, self.prefix)

    def resume(self, snapshot: snapshots.Snapshot) -> None:
        self._reports.line("Resuming from %s", snapshot.path)
        with located(snapshot.path):
            restore = self._state.restorer(snapshot.state)
        if not snapshot.paired:
            log.logger.warning("%s has changed since %s was written", snapshot.weights_path, snapshot.path)
        if snapshot.weights:
            with located(snapshot.weights_path):
                self._net.load_layers(snapshot.weights)
        restore()
        self._reports.start_clock(self._state.iteration.value)


def first_not_finite(net: Net, history: list[Blob], diffs: bool) -> str:
    """The first thing with NaN or infinity that a snapshot would store, in words. Empty if there is none."""
    owned = net.wiring.parameters.owned
    parts = []
    for parameter in owned:
        noun = "statistics" if parameter.index in parameter.wired.layer.fixed_params else "weights"
        parts.append((noun, parameter.wired, parameter.blob.data_memory))
    parts += [("histories", p.wired, blob.data_memory) for p, blob in zip(cycle(owned), history)]
    parts += [("diffs", p.wired, p.blob.diff_memory) for p in owned if diffs]
    for wired in net.wiring.layers:
        held = (variable for _, variable in variables.walk(wired.layer.scope) if variable.is_type(Blob))
        parts += [("states", wired, variable.get(Blob).data_memory) for variable in held]
    for noun, wired, memory in parts:
        if not memory.is_clear and not all_finite(memory.read((memory.count,))):
            return f"{noun} of layer {described(wired)}"
    return ""
