"""Weights, rearranged into the order in which the products read them.

A *panel* is the weights of a few vectors of output channels, as [taps, inputs, width]. Weights that never
change are packed once. Live ones are packed in each run, just before they are used, so that the panels are
still in the cache then and take no memory for the rest of the run.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from itertools import groupby
from math import lcm
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ....core.records import record
from ..codegen.emitter import Emitter, Int, Pointer, Vector
from ..codegen.library import Call
from ..codegen.target import Target
from ..lower.nodes import Conv
from ..schedule.arena import Address
from ..schedule.regions import within_reach
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from ..threads import Task
from .epilogue import filled_up

Adjacent = Literal["terms", "outputs", "neither"]  # in the source


@record
class Panels:
    """One or more panels of the same width and inputs, one after another in memory."""

    outputs: range
    inputs: range  # the channels that their groups read
    width: int  # of each, in whole vectors
    words: int  # of each
    weights: Address = Address(0)

    def __len__(self) -> int:
        return -(-len(self.outputs) // self.width)

    def part(self, kept: range) -> "Panels":
        outputs = self.outputs[kept.start * self.width : kept.stop * self.width]
        return Panels(outputs, self.inputs, self.width, self.words, self.weights + kept.start * self.words)

    def each(self) -> Iterator["Panels"]:
        return (self.part(range(index, index + 1)) for index in range(len(self)))


def panels_of(target: Target, node: Conv, words: Callable[[int], int]) -> list[Panels]:
    """Cut a convolution's outputs into panels. `words` gives a panel's size from that of one tap's matrix.

    Panels start on whole vectors, and end with a group wherever that is one too. A panel that straddles
    groups reads the inputs of them all, with zeros for those that do not belong.
    """
    count, group_inputs = len(node.filters.outputs), node.filters.group_inputs
    group_outputs, found = count // node.groups, []
    span = lcm(group_outputs, target.lanes)
    for start in range(0, count, span):
        vectors = target.vectors(min(span, count - start))
        number = -(-vectors // target.panel_vectors)
        for index in range(number):
            width = (vectors // number + (index < vectors % number)) * target.lanes
            outputs, start = range(start, min(start + width, count)), start + width
            groups = outputs[0] // group_outputs, outputs[-1] // group_outputs + 1
            found.append((outputs, range(groups[0] * group_inputs, groups[1] * group_inputs), width))
    runs = ((key, [panel[0] for panel in run]) for key, run in groupby(found, lambda panel: panel[1:]))
    return [
        Panels(range(run[0].start, run[-1].stop), inputs, width, words(len(inputs) * width))
        for (inputs, width), run in runs
    ]


def transposed_terms(target: Target) -> int:
    return min(target.lanes, 64 // target.lanes)


def pack(
    f: Emitter,
    adjacent: Adjacent,
    *,
    panels: Int,
    width: Int,
    words: Int,
    depth: Int,
    source: Pointer,
    outputs: Pointer,
    scales: Pointer,
    terms: Pointer,
    result: Pointer,
    places: Pointer,
) -> None:
    """Each of `depth` terms goes to its place in each panel. A negative output or term gives zeros."""
    with f.loop(panels) as panel, f.loop(width, f.lanes) as column:
        first, own = panel * width + column, result + panel * words + column
        offsets = [f.entry(outputs + first + lane) for lane in range(f.lanes)]
        starts = [source + f.select(offset < 0, f.integer(0), offset) for offset in offsets]
        is_empty, scale = f.from_integers(f.load(outputs + first)) < 0.0, f.load(scales + first)

        def store(term: Int, x: Vector) -> None:
            f.store(own + f.entry(places + term), f.select(is_empty, f.constant(0), x * scale))

        if adjacent == "terms":
            side = transposed_terms(f.target)
            with f.loop(depth, side) as step:
                term = step.at_most(depth - side)
                whole = f.joined([f.load_floats(start + term, side) for start in starts])
                for i in range(side):
                    store(term + i, f.shuffle(whole, whole, range(i, side * f.lanes, side)))
        else:
            with f.loop(depth) as term:
                offset = f.entry(terms + term)
                at = f.select(offset < 0, f.integer(0), offset)
                x = f.load(starts[0] + at) if adjacent == "outputs" else f.gather([x + at for x in starts])
                store(term, f.select(offset < 0, f.constant(0), x))


class Packer:
    """Makes the calls that pack one convolution's weights."""

    def __init__(self, plan: Stages, node: Conv) -> None:
        self._plan, self._node, filters = plan, node, node.filters
        source = filters.source
        self._source = plan.memory[source].origin if isinstance(source, str) else Address.of(source)
        within_reach(int(filters.outputs.max() + filters.terms.max()))
        order = filters.terms.argsort(axis=None, kind="stable")  # so that the source is read in its own order
        terms, self._depth = filters.terms.ravel()[order], len(order)
        self._terms, (self._taps, self._inputs) = plan.table(terms), np.divmod(order, filters.group_inputs)
        self._scales = plan.table(filled_up(plan, node, node.scale), np.float32)
        self._outputs = np.append(filters.outputs, [-1] * (-len(filters.outputs) % plan.target.lanes)).astype(
            int
        )
        self._all_outputs = plan.table(self._outputs)
        self._places: dict[Hashable, Address] = {}
        self._adjacent: Adjacent = "neither"
        if self._depth >= transposed_terms(plan.target) and np.array_equal(terms, np.arange(self._depth)):
            self._adjacent = "terms"
        elif (np.diff(self._outputs.reshape(-1, plan.target.lanes)) == 1).all():
            self._adjacent = "outputs"

    def calls(self, panels: Panels) -> list[Call]:
        node, plan, first, adjacent = self._node, self._plan, panels.outputs.start, self._adjacent
        group_inputs, group_outputs = node.filters.group_inputs, len(node.filters.outputs) // node.groups
        groups = range(panels.inputs.start // group_inputs, panels.inputs.stop // group_inputs)
        if (key := (len(groups), panels.width)) not in self._places:
            self._places[key] = plan.table((self._taps * len(panels.inputs) + self._inputs) * panels.width)

        def outputs_of(group: int) -> Address:
            if len(groups) == 1:
                return self._all_outputs + first
            channels = np.arange(first, first + len(panels) * panels.width)
            return plan.table(np.where(channels // group_outputs == group, self._outputs[channels], -1))

        return [
            plan.library.get(pack, "neither" if adjacent == "outputs" and len(groups) > 1 else adjacent)(
                panels=len(panels),
                width=panels.width,
                words=panels.words,
                depth=self._depth,
                source=self._source,
                outputs=outputs_of(group),
                scales=self._scales + first,
                terms=self._terms,
                result=panels.weights + index * group_inputs * panels.width,
                places=self._places[key],
            )
            for index, group in enumerate(groups)
        ]


def placed_at(start: Address, layout: list[Panels]) -> list[Panels]:
    placed = []
    for panels in layout:
        placed.append(replace(panels, weights=start))
        start += len(panels) * panels.words
    return placed


def size_of(layout: list[Panels]) -> int:
    return sum(len(panels) * panels.words for panels in layout)


def packed_in_each_run(plan: Stages, layout: list[Panels], calls: Callable[[Panels], Task]) -> list[Panels]:
    placed = placed_at(plan.temporary(size_of(layout)), layout)
    plan.stage(
        calls(panels.part(block))
        for panels in placed
        for block in plan.blocks(len(panels), MIN_ITEM_WORDS // panels.words, alone=True)
    )
    return placed


def packed_now(
    plan: Stages, layout: list[Panels], calls: Callable[[Panels], Task]
) -> tuple[list[Panels], NDArray]:
    """Pack the weights at once. Returns the placed panels, and the array that holds them."""
    array = plan.weights.arena.zeros(size_of(layout))
    placed = placed_at(Address.of(array), layout)
    for panels in placed:
        for call in calls(panels):
            call.run()
    return placed, array


def packed(plan: Stages, node: Conv, layout: list[Panels]) -> list[Panels]:
    if node.filters.is_live:
        return packed_in_each_run(plan, layout, Packer(plan, node).calls)
    return plan.weights.get(node, None, lambda: packed_now(plan, layout, Packer(plan, node).calls)[0])
