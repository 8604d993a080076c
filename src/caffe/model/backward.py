"""A layer's backward, derived from its forward. It reads what Caffe's backward reads.

That is the bottoms, parameters and tops as they are *now*, so a script may edit them between the passes. The
exceptions are values that the layer or a primitive marks as `remembered`, and blobs that have been
overwritten in place. Those are computed again from the *seen* inputs: the values that the forward had.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from ..ir.gradient import gradient
from ..ir.graph import INDEX, Graph, Value, new_input
from ..ir.passes import inlined, with_operands
from ..ir.tracer import Tracer
from .walk import Check, Side, Walk, computed
from .wired import WiredMath


class Reading(NamedTuple):
    """One thing that a backward may read, by its place among the layer's inputs or tops."""

    kind: Literal["input", "seen input", "top", "top diff"]
    place: int


class LayerBackward:
    """The Graph of one layer's backward. Each of its inputs is labelled with a `Reading`.

    `live` says which tops have a gradient, and `overwritten` which readings must not be used. `gradients`
    maps the place of each bottom or parameter to its gradient, and leaves out those that are zero.
    """

    def __init__(self, wired: WiredMath, live: Sequence[bool], overwritten: Collection[Reading]) -> None:
        ops = Tracer(keeps_markers=True)
        inputs = [new_input(Reading("input", place), shape) for place, shape in enumerate(wired.shapes)]
        seen = {x: new_input(Reading("seen input", place), x.shape) for place, x in enumerate(inputs)}
        ops.begin(wired.name, new_input(Reading("seen input", len(inputs)), (1,), INDEX))
        tops = computed(ops, wired, inputs)
        seeds = [(y, new_input(Reading("top diff", i), y.shape)) for i, y in enumerate(tops) if live[i]]
        wanted = [place for place, yes in enumerate(wired.gradients.bottoms + wired.gradients.params) if yes]
        found = zip(wanted, gradient(ops, seeds[::-1], [inputs[place] for place in wanted]), strict=True)
        gradients = {place: dx for place, dx in found if dx}

        lost = {x for x in inputs if x.args[0] in overwritten} | {target for target, _ in ops.assigned}
        new = {x: seen[x] for x in lost}
        top_readings = {y: Reading("top", place) for place, y in enumerate(tops)}
        # Where a top takes another expression's gradient, that gradient may read the top as its value.
        top_readings |= {y.args[0]: x for y, x in top_readings.items() if y.op == "with_gradient_of"}
        for node in Graph(gradients.values()).nodes:
            seen[node] = with_operands(node, seen)
            reading = top_readings.get(node)
            if node.op == "remembered" or reading in overwritten:
                new[node] = seen[node]
            else:
                new[node] = new_input(reading, node.shape) if reading else with_operands(node, new)
        self.gradients = {place: new.get(dx, dx) for place, dx in gradients.items()}
        self.graph = Graph(self.gradients.values())

    def readings(self) -> list[tuple[Reading, Value]]:
        return [(x.args[0], x) for x in self.graph.inputs if x.op == "input"]


def does_work(wired: WiredMath) -> bool:
    wanted = wired.gradients
    return wanted.needed and not wired.layer.shares_diff and any(wanted.bottoms + wanted.params)


def side_of(wired: WiredMath, reading: Reading) -> Side:
    blobs = wired.tops if reading.kind in ("top", "top diff") else wired.inputs
    return Side(blobs[reading.place], reading.kind == "top diff")


def walk_backward(
    walk: Walk, wired: WiredMath, overwritten: Collection[Reading], recall: Callable[[int, Value], Value]
) -> None:
    """Adds the layer's backward to the walk. It sets the bottoms' diffs, and adds to the parameters'.

    If the forward ran in an earlier graph, `recall(place, like)` gives the input that it saw at that place,
    with the shape and type of `like`.
    """
    if not does_work(wired):
        return
    ops, live = walk.ops, [top.diff_memory not in walk.zeros for top in wired.tops]
    ops.begin(walk.label(wired))
    gradients: dict[int, Value] = {}
    if any(live) and not wired.is_idle:
        backward, given = LayerBackward(wired, live, overwritten), {}
        for reading, x in backward.readings():
            if reading.kind != "seen input":
                given[x] = walk.read(side_of(wired, reading), x.shape)
            else:
                given[x] = walk.seen[wired][reading.place] if wired in walk.seen else recall(reading.place, x)
        gradients = dict(zip(backward.gradients, inlined(ops, backward.graph, given), strict=True))
        if wired not in walk.seen:  # a script may have changed the labels since they were checked
            walk.checks += (Check(*check, wired.place) for check in ops.checks)
    for place, blob in enumerate(wired.bottoms):
        if wired.gradients.bottoms[place]:
            walk.write(Side(blob, True), gradients.get(place))
    for place, blob in enumerate(wired.layer.blobs, len(wired.bottoms)):
        if (dx := gradients.get(place)) is not None:
            diff = Side(blob, True)
            walk.write(diff, dx if diff.memory in walk.zeros else ops.add(walk.read(diff, dx.shape), dx))
