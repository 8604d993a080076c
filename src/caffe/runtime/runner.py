"""Forward and backward over a range of layers, on whichever engine suits."""

import threading
from collections.abc import Callable
from itertools import groupby
from typing import cast, get_args

from ..analysis import debug_info
from ..core.cache import Recent
from ..core.chain import Chain
from ..core.errors import SettingError
from ..core.forking import repaired_after_fork
from ..model.wired import WiredHost, WiredLayer, WiredMath
from ..model.wiring import Wiring
from ..proto.caffe_pb2 import TRAIN
from . import eager
from .fusion import FusedStep, fused_steps
from .mode import has_torch, mode, torch_device
from .run import Run
from .segment import Segment
from .tuning import Engine

Callback = Callable[[int], object]
Schedule = list[tuple[range, Segment | WiredHost]]

MAX_RANGES = 8  # of several layers, whose segments are kept


class Runner:
    """By default a TEST net on the CPU runs compiled until its first backward, and others on torch."""

    def __init__(self, wiring: Wiring, engine: Engine | None = None) -> None:
        if engine not in (None, *get_args(Engine)):
            raise SettingError(
                f'there is no engine "{engine}"; the engines are {", ".join(get_args(Engine))}'
            )
        self.wiring, self.layers, self.engine = wiring, wiring.layers, engine
        self.debug_info = wiring.plan.debug_info
        self.before_forward: list[Callback] = []
        self.after_forward: list[Callback] = []
        self.before_backward: list[Callback] = []
        self.after_backward: list[Callback] = []
        self._expects_backward = wiring.plan.phase == TRAIN
        self._prefers_torch = engine == "torch" or (engine is None and self._expects_backward and has_torch())
        self._losses = [(index, top) for index, wired in enumerate(self.layers) for top, _ in wired.losses]
        self.reset_lock()
        self.forget()
        RUNNERS.add(self)

    def reset_lock(self) -> None:
        self.lock = threading.RLock()

    def forget(self) -> None:
        """Drop all that was traced or compiled."""
        self._history: list[eager.Record | Run | None] = [None] * len(self.layers)
        self._schedules: Recent[Schedule] = Recent(MAX_RANGES)
        self._fused = fused_steps(self.layers)
        self._single: Recent[Schedule] = Recent(len(self.layers))

    @property
    def on_torch(self) -> bool:
        return self._prefers_torch or (mode.on_gpu and self.engine is None)

    def reshape(self) -> None:
        with self.lock:
            for wired in self.layers:
                wired.reshape()

    def forward(self, start: int, end: int) -> None:
        """Both ends are included."""
        with self.lock:
            if not (self.before_forward or self.after_forward or self.debug_info):
                return self._forward(start, end)
            for index in range(start, end + 1):
                for callback in self.before_forward:
                    callback(index)
                self._forward(index, index)
                if self.debug_info:
                    debug_info.log_forward(self.wiring, self.layers[index])
                for callback in self.after_forward:
                    callback(index)

    def loss(self, start: int, end: int) -> float:
        """Of the last forward over these layers."""
        op = Chain()
        return sum(
            (op.dot(top, top.diff_memory) for index, top in self._losses if start <= index <= end), 0.0
        )

    def backward(self, start: int, end: int) -> None:
        """From `start` down to `end`."""
        with self.lock:
            callbacks = self.before_backward + self.after_backward
            watched = self.debug_info or not all(hasattr(x, "reads_no_activations") for x in callbacks)
            done = None
            for index in range(start, end - 1, -1):
                for callback in self.before_backward:
                    callback(index)
                if index != done and self.layers[index].gradients.needed:
                    done = self._backward(index, may_fuse=index > end and not watched)
                for callback in self.after_backward:
                    callback(index)
            if self.debug_info and (start, end) == (len(self.layers) - 1, 0):
                debug_info.log_norms(self.wiring)

    def engines(self) -> dict[str, list[str]]:
        """By layer, what ran it in the last whole forward. A layer that was fused away or idle has none."""
        found: dict[str, list[str]] = {
            wired.name: ["host"] * isinstance(wired, WiredHost) for wired in self.layers
        }
        if self.on_torch:
            return {name: engines or ["torch"] for name, engines in found.items()}
        for _, unit in self._schedule(0, len(self.layers) - 1):
            if isinstance(unit, Segment) and unit.latest:
                for engine, names in unit.latest.run.session.engines().items():
                    for name in names & found.keys():
                        found[name].append(engine)
        return found

    def _forward(self, start: int, end: int) -> None:
        if self.on_torch:
            device = torch_device("The torch engine")
            self._note(start, end + 1 - start, None)  # the new tapes can then take the old ones' memory
            while start <= end:
                wired = self._fused.get(start, self.layers[start]) if start < end else self.layers[start]
                count = 2 if isinstance(wired, FusedStep) else 1
                if isinstance(wired, WiredMath):
                    self._note(start, count, eager.forward(wired, device, self._expects_backward))
                else:
                    cast(WiredHost, wired).forward()
                start += count
            return
        for span, unit in self._schedule(start, end):
            self._note(span.start, len(span), unit.forward())

    def _note(self, start: int, count: int, left: eager.Record | Run | None) -> None:
        self._history[start : start + count] = [left] * count

    def record(self, index: int) -> eager.Record | Run | None:
        """What this step's last forward left for a backward of the step on its own."""
        if isinstance(last := self._history[index], eager.Record) and isinstance(last.wired, FusedStep):
            first = index - (last.wired.scale is self.layers[index])
            for place, record in enumerate(last.wired.separate(last), first):
                if self._history[place] is last:
                    self._history[place] = record
        return self._history[index]

    def _backward(self, index: int, may_fuse: bool) -> int:
        """Returns the first of the steps that it has run."""
        last, fused = self._history[index], self._fused.get(index - 1)
        if may_fuse and isinstance(last, eager.Record) and fused and last is self._history[index - 1]:
            self._note(index - 1, 2, fused.backward(torch_device("A backward pass"), last))
            return index - 1
        if isinstance(wired := self.layers[index], WiredMath):
            self._history[index] = eager.backward(wired, torch_device("A backward pass"), self.record(index))
            if not self._expects_backward and self.engine is None:
                self._schedules, self._prefers_torch = Recent(MAX_RANGES), True
            self._expects_backward = True
        else:
            cast(WiredHost, wired).backward()
        if self.debug_info:
            debug_info.log_backward(self.wiring, wired)
        return index

    def _schedule(self, start: int, end: int) -> Schedule:
        schedules = self._single if start == end else self._schedules
        return schedules.get((start, end), lambda: self._divide(start, end))

    def _divide(self, start: int, end: int) -> Schedule:
        """An Input layer does nothing, so it does not end a segment."""
        busy = [index for index in range(start, end + 1) if not is_passive(self.layers[index])]
        schedule: Schedule = []
        for is_math, group in groupby(busy, lambda index: isinstance(self.layers[index], WiredMath)):
            indices = list(group)
            if is_math:
                schedule.append((range(indices[0], indices[-1] + 1), self._segment(indices, end)))
            else:
                schedule += ((range(i, i + 1), cast(WiredHost, self.layers[i])) for i in indices)
        return schedule

    def _segment(self, indices: list[int], end: int) -> Segment:
        last_use, returned = self.wiring.last_use, self.layers[end].tops
        return Segment(
            [cast(WiredMath, self.layers[index]) for index in indices],
            lambda blob: last_use.get(blob, 0) > indices[-1] or blob in returned,
            self.engine,
        )


def is_passive(wired: WiredLayer) -> bool:
    return wired.layer.is_input and not wired.losses


RUNNERS = repaired_after_fork(Runner.reset_lock)  # another thread may have held it
