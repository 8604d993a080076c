"""How a segment gets the session for a run."""

from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

from ..backends.session import Backend, Pipeline, Session
from ..core.cache import Recent
from ..core.device import Device
from ..core.threads import get_num_threads
from .trace import Trace
from .weights import HeldWeights

Slots = tuple[int, ...]


class Choice(NamedTuple):
    """A session, with the slots of the blobs that it produces and of those that it leaves out."""

    session: Session
    produced: Slots
    owed: Slots
    is_final: bool = False  # it would be chosen again for as long as nothing changes, and runs on the host


def left_out(trace: Trace, produced: Slots) -> Slots:
    return tuple(sorted(set(trace.result_slots).difference(produced)))


def choice(trace: Trace, produced: Slots, session: Session) -> Choice:
    runnable = session if session.outputs else Pipeline([], [])
    return Choice(runnable, produced, left_out(trace, produced))


class Chooser(Protocol):
    device: Device
    replayer: Backend  # computes the blobs that a run has left out
    holds_weights: bool  # whether its sessions gain from weights that stay the same
    heeds_demand: bool  # whether a run also produces the blobs that were read after the last one
    patience_for_shapes: int | None  # the number of input shapes after which it wants open sizes, if ever

    def choose(self, trace: Trace, weights: HeldWeights, wanted: Slots) -> Choice:
        """A session that produces the wanted blobs, and perhaps more."""


class Pinned:
    """A Chooser that keeps to one backend, and gives it the weights as inputs."""

    holds_weights = False
    patience_for_shapes: int | None = None

    def __init__(self, backend: Backend, heeds_demand: bool) -> None:
        self.replayer, self.device, self.heeds_demand = backend, backend.device, heeds_demand
        self._choices: WeakKeyDictionary[Trace, Recent[Choice]] = WeakKeyDictionary()

    def choose(self, trace: Trace, weights: HeldWeights, wanted: Slots) -> Choice:
        if (choices := self._choices.get(trace)) is None:
            choices = self._choices[trace] = Recent(2)
        return choices.get(
            (wanted, get_num_threads()),
            lambda: choice(trace, wanted, self.replayer.session(trace.graph(wanted), {})),
        )
