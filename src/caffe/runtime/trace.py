"""The Graph of a segment's work, for one set of shapes."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

from ..backends.session import Session
from ..core.blob import Blob
from ..core.cache import Recent
from ..core.shapes import Shape
from ..ir.graph import INDEX, Graph, Value, new_input
from ..ir.passes import with_own_outputs, without_repeats
from ..ir.tracer import Tracer
from ..model.backward import LayerBackward, Reading, side_of, walk_backward
from ..model.walk import Side, Walk
from ..model.wired import WiredMath
from .work import Expected, Situation, Work


class Recalled(NamedTuple):
    """An input that stands for what an earlier forward saw."""

    value: Value
    layer: int
    place: int


class SlotWalk(Walk):
    """A Walk whose sources are inputs, labelled with their slots."""

    def __init__(self, slots: dict[Side, int]) -> None:
        super().__init__(Tracer())
        self._slots = slots
        self.inputs: dict[Value, int] = {}
        self.keys: dict[Value, int] = {}
        self.recalled: list[Recalled] = []

    def source(self, side: Side, shape: Shape) -> Value:
        self.inputs[value := new_input(self._slots[side], shape)] = self._slots[side]
        return value

    def key(self, wired: WiredMath) -> Value:
        self.keys[value := new_input(("key", wired.number), (1,), INDEX)] = wired.number
        return value

    def recall(self, wired: WiredMath, place: int, like: Value) -> Value:
        value = new_input(("seen", wired.number, place), like.shape, like.element_type)
        self.recalled.append(Recalled(value, wired.number, place))
        return value

    def take_results(self) -> dict[int, Value | None]:
        """By slot, what has been written since the last call. None stands for zeros."""
        written, self.written = self.written, {}
        return {
            self._slots[side]: None if memory in self.zeros else self.read(side, self.shape_of(side.blob))
            for memory, side in written.items()
        }


class Trace:
    """The values that some work computes, by the slots of their blobs.

    It refers to no blob and no layer, only to their numbers. So it stays valid when blobs get new memory, and
    it makes no reference cycle that would keep a dropped net's weights alive. A slot in `steady` becomes one
    of the `params` if nothing here writes it. Every other slot that is read becomes one of the `inputs`.
    """

    def __init__(
        self,
        work: Work,
        slots: dict[Side, int],
        steady: Collection[int],
        situation: Situation,
        expected: Expected,
        open_shapes: dict[Blob, Shape] | None = None,
    ) -> None:
        """`open_shapes` has those of the inputs, if any size is to stay open. It gains those of the tops."""
        sides, walk = list(slots), SlotWalk(slots)
        walk.open_shapes = open_shapes or {}
        walk.zeros.update(sides[slot].memory for slot in situation.zeros)
        overwritten = defaultdict(set)
        for number, reading in situation.overwritten:
            overwritten[number].add(reading)
        for wired in work.forward:
            walk.forward(wired)
        for wired in work.backward:
            walk_backward(walk, wired, overwritten[wired.number], partial(walk.recall, wired))
        results, updates = walk.take_results(), {}
        self.numbers, self.reports = None, []
        if work.update:
            self.numbers = new_input("numbers", work.update.numbers.shape)
            self.reports = work.update.trace(walk, self.numbers)
            updates = walk.take_results()

        self.runs = 0
        self.replays: Recent[Session] = Recent(4)
        self.first_diff = sum(not side.is_diff for side in sides)
        self.keys, self.recalled, self.checks = walk.keys, walk.recalled, walk.checks
        self.results = {slot: value for slot, value in results.items() if value}
        self.cleared = [slot for slot, value in results.items() if not value]
        self.updates = {slot: value for slot, value in updates.items() if value}
        self.seen = {wired.number: values for wired, values in walk.seen.items()}
        written = {sides[slot].memory for slot in results | updates}
        self.params = {x: i for x, i in walk.inputs.items() if i in steady and sides[i].memory not in written}
        self.inputs = {x: slot for x, slot in walk.inputs.items() if x not in self.params}
        if work.backward or work.update:
            self._merge_repeats()
        self.result_slots = list(self.results)
        self._look_ahead(expected, slots)

    def _merge_repeats(self) -> None:
        seen = [x for values in self.seen.values() for x in values]
        checked = [check.values for check in self.checks]
        new = without_repeats(
            [*self.results.values(), *self.updates.values(), *self.reports, *seen, *checked]
        )
        self.results = {slot: new[x] for slot, x in self.results.items()}
        self.updates = {slot: new[x] for slot, x in self.updates.items()}
        self.reports = [new[x] for x in self.reports]
        self.seen = {number: [new[x] for x in values] for number, values in self.seen.items()}
        self.checks = [check._replace(values=new[check.values]) for check in self.checks]

    def _look_ahead(self, expected: Expected, slots: dict[Side, int]) -> None:
        """Find what the backwards to come will read, since computing it later would take a second run."""
        self.read_later: set[int] = set()
        self.kept_in_blobs: dict[Value, int] = {}
        kept: dict[Value, None] = {}
        holders = {value: slot for slot, value in self.results.items()}
        for wired, overwritten in expected.items():
            for reading in readings_of(wired, overwritten):
                if reading.kind != "seen input":
                    self.read_later.add(slots[side_of(wired, reading)])
                elif (value := self.seen[wired.number][reading.place]) in holders:
                    self.kept_in_blobs[value] = holders[value]
                    self.read_later.add(holders[value])
                elif value.op != "input":
                    kept[value] = None
        self.kept = list(kept)

    @property
    def stored_updates(self) -> list[int]:
        """The slots of the new weights and histories. An update's diffs are computed on demand."""
        return [slot for slot in self.updates if slot < self.first_diff]

    def graph(self, produced: Iterable[int]) -> Graph:
        """The outputs are these slots' results, the kept values, the updates, the reports and the checks."""
        return with_own_outputs(
            [
                *(self.results[slot] for slot in produced),
                *self.kept,
                *(self.updates[slot] for slot in self.stored_updates),
                *self.reports,
                *(check.values for check in self.checks),
            ]
        )


def readings_of(wired: WiredMath, overwritten: Collection[Reading]) -> list[Reading]:
    """What a layer's backward will read, and so its forward has to provide."""
    if wired.is_idle:
        return []
    backward = LayerBackward(wired, [True] * len(wired.tops), overwritten)
    return [reading for reading, _ in backward.readings() if reading.kind != "top diff"]
