"""Runs of nodes that are computed together, a *band* of rows at a time, so that their maps stay in the cache.

A map that is too large for the cache would otherwise go out to memory and come back for the next node. In a
run, each item takes some rows of the last node's output. It works down them band by band, and for each band
every node computes only the rows that the next one still lacks. A map that nothing else reads is a *ring*
in the thread's scratch: a few rows, which are overwritten once they have been used.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

from ....core.records import record
from ....core.sizes import is_open
from ..codegen.host import second_level_bytes
from ..kernels import depthwise, gemm, normalize, window, winograd
from ..lower import nodes as g
from ..threads import Task
from .arena import WORD
from .planners import Planner
from .stages import Stages, split

LARGE_SHARE = 0.5  # of the second-level cache: a thread's part of a map does not stay there if it is larger
WEIGHTS_SHARE = 0.35  # that a run's weights may take, since every band reads them all
BAND_PIXELS = 112  # of the run's smallest map, to pay for a call
# Where two items meet, both compute the rows that their windows share. By items for each thread, how much
# more work that may be.
MAX_REPEATED = {4: 0.03, 2: 0.07, 1: 0.15}

PixelWork = Callable[[range], Task]  # computes these pixels of a node's output, which are whole rows


class RunNode(NamedTuple):
    """A *link*: one node of a run."""

    node: g.MapNode
    prepare: Callable[[Stages, Any], PixelWork]
    rows: int  # of its output
    kernel: int = 1  # this and the rest are down the rows
    stride: int = 1
    pad: int = 0
    grain: int = 1  # it computes so many rows at once
    weight_words: int = 0

    def whole(self, rows: range) -> range:
        """The rows that it has to compute to give these."""
        return range(
            rows.start - rows.start % self.grain, min(rows.stop + -rows.stop % self.grain, self.rows)
        )

    def reads(self, rows: range, input_rows: int) -> range:
        """At the end it takes any rows that are left, since other nodes may read those."""
        stop = (
            input_rows if rows.stop == self.rows else (rows.stop - 1) * self.stride - self.pad + self.kernel
        )
        return range(max(rows.start * self.stride - self.pad, 0), min(stop, input_rows))


Band = list[range]  # the new rows of each link


@record
class BandedRun(g.MapNode):
    links: tuple[RunNode, ...]
    items: list[list[Band]]  # for one image
    rings: frozenset[str]


def links_of(graph: g.NodeGraph, node: g.MapNode) -> list[RunNode]:
    """Empty if the node cannot be computed by rows, from a source that only tables point into."""
    if isinstance(node, g.Separable):
        pair = links_of(graph, node.depthwise), links_of(graph, node.pointwise)
        return [*pair[0], *pair[1]] if all(pair) else []
    y = graph.shapes[node.output]
    if is_open(*y) or y.height == 1:
        return []
    if isinstance(node, g.Lrn):
        return [RunNode(node, normalize.lrn_work, y.height)]
    if not isinstance(node, g.Conv | g.Pool) or max(node.window.dilation) > 1:
        return []
    down = y.height, node.window.kernel[0], node.window.stride[0], node.window.pad[0]
    if not 0 <= down[3] < down[1] or down[2] > down[1]:  # some rows would be read by no window, or read none
        return []
    if isinstance(node, g.Pool):
        return [] if node.indices else [RunNode(node, window.pool_work, *down)]
    if node.filters.is_live:
        return []
    if node.depthwise:
        return [RunNode(node, depthwise.depthwise_work, *down)]
    words = y.channels * node.filters.terms.size
    if form := winograd.form_of(node, y):
        words = words * winograd.count_positions(form) // prod(node.window.kernel)
        return [RunNode(node, winograd.winograd_work, *down, form[0].step, words)]
    return [RunNode(node, gemm.gemm_work, *down, 1, words)]


def bands_of(links: list[RunNode], rows: range, height: int) -> list[Band]:
    """For an item that gives these rows of the last link, so many at a time."""
    bands: list[Band] = []
    done = [0] * len(links)
    for start in range(rows.start, rows.stop, height):
        band, wanted = [range(0)] * len(links), range(start, min(start + height, rows.stop))
        for index in reversed(range(len(links))):
            whole = links[index].whole(wanted)
            if not (new := range(max(whole.start, done[index]), whole.stop)):
                break
            band[index], done[index] = new, new.stop
            wanted = links[index].reads(new, links[index - 1].rows)
        bands.append(band)
    return bands


def divided(graph: g.NodeGraph, links: list[RunNode], threads: int) -> list[list[Band]] | None:
    """Each item's bands. None if the items would repeat too much of each other's work."""
    last, y = links[-1], graph.shapes[links[-1].node.output]
    height = -(-BAND_PIXELS // (y.width * last.grain)) * last.grain
    for each, most in MAX_REPEATED.items():
        grains = split(-(-last.rows // last.grain), -(-threads * each // y.batch))
        parts = [range(x.start * last.grain, min(x.stop * last.grain, last.rows)) for x in grains]
        items = [bands_of(links, part, height) for part in parts]
        computed = [sum(len(band[index]) for item in items for band in item) for index in range(len(links))]
        repeated = sum(rows / link.rows - 1 for rows, link in zip(computed, links, strict=True)) / len(links)
        if repeated <= most and len(items) * y.batch >= threads:
            return items
    return None


def may_follow(graph: g.NodeGraph, run: list[RunNode], links: list[RunNode], threads: int) -> bool:
    first, between, cache = links[0], run[-1].node.output, second_level_bytes()
    made = {link.node.output for link in run}
    others = [*first.node.reads[1:], *(name for link in links[1:] for name in link.node.reads[1:])]
    # A direct product finds a window's pixels by fixed offsets, in a border that is cleared meanwhile.
    is_direct = first.prepare is gemm.gemm_work and not (
        isinstance(first.node, g.Conv) and first.node.pointwise
    )
    return (
        first.node.inputs[0] == between
        and made.isdisjoint(others)
        and not is_direct
        and WORD * prod(graph.shapes[between]) > LARGE_SHARE * cache * threads
        and WORD * sum(link.weight_words for link in run + links) < WEIGHTS_SHARE * cache
        and divided(graph, run + links, threads) is not None
    )


def runs_of(graph: g.NodeGraph, threads: int) -> Iterator[tuple[range, list[RunNode]]]:
    """The places of nodes in a row that form a run, and their links."""
    start, run = 0, list[RunNode]()
    for place, node in enumerate(graph.nodes):
        links = links_of(graph, node)
        if run and links and may_follow(graph, run, links, threads):
            run += links
        else:
            yield range(start, place), run
            start, run = place, links
    yield range(start, len(graph.nodes)), run


def in_bands(plan: Stages, graph: g.NodeGraph, planners: list[Planner]) -> tuple[g.NodeGraph, list[Planner]]:
    """With one node in the place of each run."""
    readers, sharing = graph.readers(), plan.memory.sharing
    steps: list[tuple[g.MapNode, Planner]] = []
    for places, links in runs_of(graph, plan.threads):
        if len(places) > 1 and (items := divided(graph, links, plan.threads)):
            names = [link.node.output for link in links]
            rings = frozenset(
                name for name in names[:-1] if readers[name] <= 1 and name not in sharing.inside
            )
            steps.append((BandedRun(links[0].node.inputs, names[-1], tuple(links), items, rings), plan_bands))
        else:
            steps += [(graph.nodes[place], planners[place]) for place in places]
    return replace(graph, nodes=[node for node, _ in steps]), [planner for _, planner in steps]


def ring_rows(run: BandedRun, index: int) -> int:
    """The most rows of a link's output that are in use at once."""
    reader, most = run.links[index + 1], 1
    for item in run.items:
        newest = 0
        for band in item:
            newest = max(newest, band[index].stop)
            if read := band[index + 1]:
                oldest = reader.reads(read, run.links[index].rows).start
                most = max(most, newest - oldest, len(band[index]))
    return most


def plan_bands(plan: Stages, run: BandedRun) -> None:
    for index, link in enumerate(run.links):
        if (name := link.node.output) in run.rings:
            plan.scratch_start += plan.memory.place_ring(name, plan.scratch(0), ring_rows(run, index))
    plan.scratch(0)  # which makes room for the rings
    works = [link.prepare(plan, link.node) for link in run.links]
    shapes = [plan.memory[link.node.output].shape for link in run.links]

    def item(image: int, bands: list[Band]) -> Task:
        calls: Task = []
        for band in bands:
            for work, y, rows in zip(works, shapes, band, strict=True):
                first = (image * y.height + rows.start) * y.width
                calls += work(range(first, first + len(rows) * y.width)) if rows else []
        return calls

    plan.stage(item(image, bands) for image in range(shapes[0].batch) for bands in run.items)
    plan.scratch_start = 0
