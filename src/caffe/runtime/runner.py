"""Forward, backward and update over a range of layers."""

import threading
from collections.abc import Callable, Collection, Hashable
from typing import Protocol

from ..core.blob import Blob
from ..core.cache import Recent
from ..core.chain import Chain
from ..core.device import HOST, Device, Later
from ..core.forking import repaired_after_fork
from ..model.wired import WiredHost, WiredLayer
from ..model.wiring import Wiring
from ..proto.caffe_pb2 import TRAIN
from .division import Divider, HostForward, Passes, Unit
from .mode import mode
from .placement import Engine, Placement
from .run import Forwards
from .segment import Commit, Segment
from .work import Update

Callback = Callable[[int], object]

MAX_RANGES = 8  # of several layers, whose segments are kept


def weighted_total(loss: Blob) -> float:
    """A loss blob's values times its loss weight, which its diff holds, added up."""
    if loss.count == 1:
        return float(loss.data_memory.read(()) * loss.diff_memory.read(()))
    return Chain().dot(loss, loss.diff_memory)


class Inspector(Protocol):
    """Looks at each layer right after it has run."""

    def after_forward(self, wired: WiredLayer) -> None: ...
    def after_backward(self, wired: WiredLayer) -> None: ...
    def after_whole_backward(self) -> None: ...


class Runner:
    """Runs as many layers as it can in one Graph, or one by one if a callback or an inspector watches."""

    def __init__(self, wiring: Wiring, engine: Engine | None = None, in_solver: bool = False) -> None:
        self.wiring, self.layers, self.placement = wiring, wiring.layers, Placement(engine, in_solver)
        self.inspector: Inspector | None = None
        self.before_forward: list[Callback] = []
        self.after_forward: list[Callback] = []
        self.before_backward: list[Callback] = []
        self.after_backward: list[Callback] = []
        self._expects_backward = wiring.plan.phase == TRAIN
        self._losses = [(wired.number, top) for wired in self.layers for top, _ in wired.losses]
        self._feeders = [wired.layer for wired in self.layers if wired.layer.destination]
        self.reset_lock()
        self.forget()
        RUNNERS.add(self)

    def reset_lock(self) -> None:
        self.lock = threading.RLock()

    def forget(self) -> None:
        """Drop all that was traced or compiled."""
        self.forwards = Forwards(len(self.layers))
        self._divider = Divider(self.wiring, self.forwards)
        self._drop_segments()

    def _drop_segments(self) -> None:
        self._last_forward: tuple[Hashable, list[Unit]] = None, []
        self._long: Recent[list[Unit]] = Recent(MAX_RANGES)
        self._short: Recent[list[Unit]] = Recent(2 * len(self.layers))

    @property
    def is_watched(self) -> bool:
        callbacks = self.before_forward or self.after_forward or self.before_backward or self.after_backward
        return bool(callbacks or self.inspector)

    @property
    def device(self) -> Device:
        backend = self.placement.backend()
        return backend.device if backend else HOST

    def reshape(self) -> None:
        with self.lock:
            for wired in self.layers:
                wired.reshape()

    def forward(self, start: int, end: int) -> None:
        """Run the layers from `start` to `end`, both included."""
        with self.lock:
            if not (self.before_forward or self.after_forward or self.inspector):
                # Looking the units up would take a tenth of a small net's forward.
                if self._last_forward[0] != (
                    key := (start, end, mode.on_gpu, mode.device_id, mode.precision)
                ):
                    self._last_forward = key, self._units(Passes(range(start, end + 1)))
                for unit in self._last_forward[1]:
                    unit.run()
                return
            for index in range(start, end + 1):
                for callback in self.before_forward:
                    callback(index)
                self._perform(Passes(range(index, index + 1)))
                if self.inspector:
                    self.inspector.after_forward(self.layers[index])
                for callback in self.after_forward:
                    callback(index)

    def backward(self, start: int, end: int) -> None:
        """Run the backward from `start` down to `end`, both included."""
        with self.lock:
            if not self._expects_backward:
                self._expects_backward = True
                self._drop_segments()
            stops, first = self._stops(), start
            for last in range(start, end - 1, -1):
                if last == end or last in stops:
                    self._backward(range(first, last - 1, -1))
                    first = last - 1
            if self.inspector and (start, end) == (len(self.layers) - 1, 0):
                self.inspector.after_whole_backward()

    def _stops(self) -> Collection[int]:
        """The layers after which a backward pauses. A callback may list those that it needs in `stops`."""
        named = [getattr(callback, "stops", None) for callback in self.after_backward]
        if self.inspector or self.before_backward or None in named:
            return range(len(self.layers))
        return {index for stops in named for index in stops or ()}

    def _backward(self, indices: range) -> None:
        for callback in self.before_backward:
            callback(indices[0])
        self._perform(Passes(backward=indices))
        for index in indices if self.inspector or self.after_backward else ():
            if self.inspector and self.layers[index].gradients.needed:
                self.inspector.after_backward(self.layers[index])
            for callback in self.after_backward:
                callback(index)

    def forward_and_backward(self, update: Update | None = None) -> Commit | None:
        """The whole net in as few graphs as can be, with no callbacks. See `Segment.run` for the update."""
        every = range(len(self.layers))
        with self.lock:
            return self._perform(Passes(every, every[::-1], update))

    def lone_segment(self, update: Update) -> Segment | None:
        """The segment of a solver step, if it has only one and every host layer merely feeds it."""
        every = range(len(self.layers))
        *first, last = self._units(Passes(every, every[::-1], update))
        only_feed = all(isinstance(unit, HostForward) and not unit.wired.losses for unit in first)
        return last if only_feed and isinstance(last, Segment) and last.has_forward else None

    def update(self, update: Update) -> Commit:
        """Compute an update from the diffs as they are. Returns the function that stores it."""
        with self.lock:
            commit = self._perform(Passes(update=update))
        assert commit
        return commit

    def loss(self, start: int, end: int) -> float:
        """The loss of these layers in their last forward."""
        tops = [top for index, top in self._losses if start <= index <= end]
        return sum([weighted_total(top) for top in tops], 0.0)

    def loss_later(self) -> Later[float]:
        """The loss of the last whole forward, as a function that waits for a GPU only when it is called."""
        tops = [
            (x.data_memory.loan_later(x.shape), x.diff_memory.loan_later(x.shape)) for _, x in self._losses
        ]
        return lambda: sum((Chain().dot(values(), weights()) for values, weights in tops), 0.0)

    def engines(self) -> dict[str, list[str]]:
        """By layer, what ran it in the last whole forward. A layer that was fused away or idle has none."""
        found = {wired.name: ["host"] * isinstance(wired, WiredHost) for wired in self.layers}
        for unit in self._units(Passes(range(len(self.layers)))):
            if isinstance(unit, Segment) and unit.latest:
                for engine, names in unit.latest.session.engines().items():
                    for name in names & found.keys():
                        found[name].append(engine)
        return found

    def _perform(self, passes: Passes) -> Commit | None:
        commit = None
        for unit in self._units(passes):
            commit = unit.run()
        return commit

    def _units(self, passes: Passes) -> list[Unit]:
        backend, self._last_forward = self.placement.backend(), (None, [])
        for feeder in self._feeders:
            feeder.destination = backend.device if backend else HOST
        is_long = len(passes.forward) > 1 or (len(passes.backward) > 1 and not self.after_backward)
        return (self._long if is_long else self._short).get(
            (passes, backend),
            lambda: self._divider.units(
                passes, self._expects_backward, lambda: self.placement.chooser(backend)
            ),
        )


RUNNERS = repaired_after_fork(Runner.reset_lock)  # another thread may have held it
