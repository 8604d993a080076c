"""A *segment* is the layers between two host layers, which run as one Graph.

Storing every blob would take two to three times as long. So a run *produces* only the blobs that are wanted,
and *owes* the rest: it computes them if someone reads them. A *slot* is the number by which a segment knows
one blob's data or diff.
"""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from ..core.cache import Recent
from ..core.device import HOST, DeviceArray, Later, fetched_later, moved
from ..core.errors import located
from ..core.memory import Memory, changes
from ..core.shapes import Floats
from ..ir.graph import Value
from ..model.overwriting import Overwriters
from ..model.walk import Side
from ..model.wired import WiredMath
from .any_size import AnySize
from .choice import Choice, Chooser
from .repeat import Repeat
from .run import Forwards, Run
from .trace import Recalled, Trace
from .weights import HeldWeights
from .work import Expected, Situation, Work

MAX_SHAPES = 16  # whose traces and programs are kept
MAX_TRACED_LAYERS, MAX_SMALL_SHAPES = 2048, 128  # a small net keeps more, since an image pyramid has many
PLAIN = Situation()

Commit = Callable[[], list[Later[Floats]]]  # stores an update's results, and returns its reports


class Surroundings(NamedTuple):
    """What a segment must know of the rest of its net."""

    needed: list[Side]  # must be produced, even if no user has looked at them
    may_be_zero: list[Side]  # often hold only zeros beforehand, which makes the graph smaller
    overwriters: dict[WiredMath, Overwriters]
    expected: Expected
    forwards: Forwards


class Segment:
    def __init__(self, work: Work, around: Surroundings, chooser: Chooser) -> None:
        self._work, self._around, self._chooser, self._device = work, around, chooser, chooser.device
        self._layers = {wired.number: wired for wired in work.layers}
        self._span = slice(work.forward[0].number, work.forward[-1].number + 1) if work.forward else None
        self._sides = work.sides()
        self._slots = {side: slot for slot, side in enumerate(self._sides)}
        params = {blob for wired in work.layers for blob in wired.layer.blobs if chooser.holds_weights}
        self._steady = {self._slots[Side(blob)] for blob in params}
        self._changing = list(dict.fromkeys(x.blob for x in self._sides if x.is_diff or x.blob not in params))
        self._streams = [wired.stream for wired in work.forward if wired.stream]
        self._traces: Recent[Trace] = Recent(
            min(max(MAX_SHAPES, MAX_TRACED_LAYERS // (len(self._layers) or 1)), MAX_SMALL_SHAPES)
        )
        self._stamps: list[int] = []
        self._situation = PLAIN
        self._weights: HeldWeights | None = None
        self._checked: int | None = None  # the latest change when the stamps and weights were compared
        self._is_forward = not (work.backward or work.update)
        self._may_open = AnySize.suits(work) and not around.expected
        self._any_size: AnySize | None = None
        self._repeat: Repeat | None = None
        self.has_forward = bool(work.forward)
        self.latest: Choice | None = None

    def run(self) -> Commit | None:
        """Run it. If it has an update, this returns a function that stores the new weights."""
        forwards, repeat = self._around.forwards, self._repeat
        if repeat and repeat.try_again():
            if self._span and forwards.latest is not repeat.run:
                forwards.begin(self._span)
                forwards.keep(self._span, repeat.run)
            return None
        self._repeat = None
        if self._span:
            forwards.begin(self._span)
        weights, situation = self._weights, PLAIN if self._is_forward else self._find_situation()
        if (
            weights is None
            or weights.loose
            or self._checked != changes.latest
            or situation != self._situation
        ):
            weights = self._catch_up(situation)
        trace, memories, device = self._trace, self._memories, self._device

        feeds = self._feeds(weights)
        asked = [slot for slot, memory in self._optional if memory.in_demand]
        wanted = tuple(sorted([*self._required, *asked])) if asked else self._required
        session, produced, owed, is_final = self.latest = self._chooser.choose(trace, weights, wanted)
        if not self._is_forward:
            self._make_room(owed)
        arrays = list(session(feeds))
        for values, allowed, place in reversed(trace.checks):
            with located(place):
                allowed.check(self._on_host(values, arrays.pop()))

        run = Run(trace, self._chooser.replayer, weights, feeds, owed)
        for slot, array in zip(produced, arrays, strict=False):
            memories[slot].take_on(device, array)
        for slot in owed:
            memories[slot].owe(run, slot)
        if self._span:
            self._around.forwards.keep(self._span, run)
        if self._is_forward and not self._around.expected:
            if (
                is_final
                and produced == self._required
                and not (weights.loose or self._streams or trace.checks)
            ):
                made, left_out = ([memories[slot] for slot in slots] for slots in (produced, owed))
                self._repeat = Repeat(run, session, self._inputs, made, left_out, self._checked)
            return None
        return self._finish(run, arrays[len(produced) :])

    def rewinder(self) -> Callable[[], None]:
        """Call this right after a forward. It returns a function that puts back all that the forward read."""
        run = self._around.forwards.runs[self._work.forward[0].number]
        assert run
        trace, shapes, positions = self._trace, self._shapes, [x.position - 1 for x in self._streams]

        def rewind() -> None:
            for value, slot in trace.inputs.items():
                self._sides[slot].blob.reshape(*shapes[slot])
                self._sides[slot].memory.take_on(self._device, run.given(value))
            for stream, position in zip(self._streams, positions, strict=True):
                stream.position = position

        return rewind

    def _on_host(self, value: Value, array: DeviceArray) -> Floats:
        """The array on the host. Labels are there already, which spares waiting for a GPU."""
        while value.op == "reshape":
            value = value.operands[0]
        if self._device is not HOST and value in self._trace.inputs:
            return self._memories[self._trace.inputs[value]].loan(value.shape)
        return moved(array, self._device, HOST)

    def _feeds(self, weights: HeldWeights) -> dict[Value, DeviceArray]:
        trace, memories, device = self._trace, self._memories, self._device
        feeds = {value: memory.loan_on(device, value.shape) for value, memory in self._inputs}
        if weights.loose:
            loose = ((x, slot) for x, slot in trace.params.items() if slot in weights.loose)
            feeds.update((x, memories[slot].loan(x.shape)) for x, slot in loose)
        for stream in self._streams:
            stream.position += 1
        for value, layer in trace.keys.items():
            feeds[value] = device.upload(self._layers[layer].key)
        for recalled in trace.recalled:
            feeds[recalled.value] = self._recall(recalled)
        if trace.numbers and self._work.update:
            feeds[trace.numbers] = device.upload(self._work.update.numbers)
        return feeds

    def _recall(self, recalled: Recalled) -> DeviceArray:
        """What a layer's last forward saw. If that had other sizes or never ran, the blob as it is now."""
        value, layer, place = recalled
        wired, run = self._layers[layer], self._around.forwards.runs[layer]
        counts = [prod(x.shape) for x in run.saw(layer)] if run else []
        if run and counts[: len(wired.shapes)] == list(map(prod, wired.shapes)):
            return run.seen(layer, place, self._device).reshape(value.shape)
        if place == len(wired.inputs):
            return self._device.upload(wired.key)
        return wired.inputs[place].data_memory.loan_on(self._device, value.shape)

    def _make_room(self, owed: Sequence[int]) -> None:
        """Let go of the last run, which holds a copy of the weights, before this one makes another."""
        if self._span:
            self._around.forwards.keep(self._span, None)
        for slot in owed:
            if self._memories[slot].source:
                self._memories[slot].clear()

    def _finish(self, run: Run, arrays: list[DeviceArray]) -> Commit | None:
        """Store the session's outputs that follow the blobs: values for the backward, and the update."""
        trace, memories, device = self._trace, self._memories, self._device
        for slot in trace.cleared:
            memories[slot].clear()
        run.kept.update(zip(trace.kept, arrays, strict=False))
        run.kept.update(
            (x, memories[slot].loan_on(device, x.shape)) for x, slot in trace.kept_in_blobs.items()
        )

        def commit() -> list[Later[Floats]]:
            rest = iter(arrays[len(trace.kept) :])
            for slot in trace.updates:
                if slot < trace.first_diff:
                    memories[slot].take_on(device, next(rest))
                else:
                    memories[slot].owe(run, ~slot)
            return [fetched_later(array, device) for array in rest]

        return commit if self._work.update else None

    def _find_situation(self) -> Situation:
        """What the trace depends on now, apart from shapes."""
        around, update = self._around, self._work.update
        return Situation(
            tuple([self._slots[side] for side in around.may_be_zero if side.memory.holds_zeros()]),
            tuple(
                [
                    (wired.number, reading)
                    for wired in self._work.backward
                    for reading, layers in around.overwriters.get(wired, {}).items()
                    if around.forwards.any_since(wired.number, layers)
                ]
            ),
            update.form if update else None,
        )

    def _catch_up(self, situation: Situation) -> HeldWeights:
        """Take account of whatever has changed since the last run. Returns the weights to run with."""
        latest, weights = changes.latest, self._weights
        is_current = weights is not None and weights.is_current()
        if not is_current and self._may_open and self._chooser.patience_for_shapes:
            self._any_size = AnySize(self._work, self._slots, self._steady, self._chooser.patience_for_shapes)
        if (
            not is_current
            or situation != self._situation
            or self._stamps != [x.stamp for x in self._changing]
        ):
            self._bind(situation)
        if weights is None or not is_current or not weights.slots >= set(self._trace.params.values()):
            weights = HeldWeights({slot: self._sides[slot].blob for slot in self._trace.params.values()})
        self._weights, self._checked = weights, latest
        return weights

    def _bind(self, situation: Situation) -> None:
        """Bring the shapes up to date, and find the trace and the memories that go with them."""
        any_size = self._any_size
        found = any_size.reshape() if any_size else None
        if not found:
            for wired in self._layers.values():
                wired.reshape()
        if self._work.update:
            self._work.update.reshape()
        self._memories = memories = [side.memory for side in self._sides]
        first: dict[Memory, int] = {}
        sharing = tuple([first.setdefault(memory, slot) for slot, memory in enumerate(memories)])
        self._shapes = tuple([side.blob.shape for side in self._sides])

        def traced() -> Trace:
            if any_size and (sized := any_size.sized(found, sharing)):
                return sized
            for wired in self._layers.values() if found else ():
                wired.reshape()
            return Trace(self._work, self._slots, self._steady, situation, self._around.expected)

        self._trace = trace = self._traces.get((sharing, self._shapes, situation), traced)
        self._inputs = [(value, memories[slot]) for value, slot in trace.inputs.items()]
        # The next run reads what this one writes to an input, such as a state.
        needed = {side.memory for side in self._around.needed} | {memory for _, memory in self._inputs}
        needed.update(memories[slot] for slot in trace.read_later)
        self._required = tuple(sorted(slot for slot in trace.result_slots if memories[slot] in needed))
        optional = [(slot, memories[slot]) for slot in trace.result_slots if memories[slot] not in needed]
        self._optional = optional if self._chooser.heeds_demand else []
        self._stamps, self._situation = [blob.stamp for blob in self._changing], situation
