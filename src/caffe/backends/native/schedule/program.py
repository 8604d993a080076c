"""A graph for one set of shapes, placed in memory and cut into calls."""

from collections.abc import Callable, Sequence
from ctypes import addressof, c_float
from dataclasses import dataclass
from struct import Struct
from typing import Any

import numpy as np

from ..codegen.compiler import Library
from ..kernels import (
    copying,
    correlation,
    depthwise,
    gemm,
    moments,
    normalize,
    random,
    separable,
    sweep,
    unpool,
    window,
    winograd,
    winograd_correlation,
)
from ..lower import nodes as g
from ..lower.fusion import fuse
from ..threads import ThreadPool, Timetable, encode
from .arena import WORD, Arena
from .memory import NO_BORDER, MemoryPlan, widest
from .stages import PackedWeights, Stages
from .workspace import Workspace

Planner = Callable[[Stages, Any], None]

PLANNERS: dict[type[g.MapNode], Planner] = {
    g.ChannelConcat: copying.plan_concat,
    g.ChannelSoftmax: normalize.plan_softmax,
    g.Copy: copying.plan_copy,
    g.Interleave: lambda plan, node: None,  # its parts were written in their places
    g.Lrn: normalize.plan_lrn,
    g.Moments: moments.plan_moments,
    g.NeighbourMean: normalize.plan_neighbour_mean,
    g.Pool: window.plan_pool,
    g.Resize: window.plan_resize,
    g.Separable: separable.plan_separable,
    g.Sum: normalize.plan_sum,
    g.Sweep: sweep.plan_sweep,
    g.Uniform: random.plan_uniform,
    g.PoolGradient: unpool.plan_unpool,
}


def planner(graph: g.NodeGraph, node: g.MapNode) -> Planner:
    if isinstance(node, g.Conv):
        if node.depthwise:
            return depthwise.plan_depthwise
        return winograd.plan_winograd if winograd.form_of(node, graph.shapes[node.output]) else gemm.plan_gemm
    if isinstance(node, g.MapCorrelation):
        if node.depthwise:
            return depthwise.plan_depthwise_correlation
        form = winograd_correlation.form_of(node, *map(graph.shapes.__getitem__, node.inputs))
        return winograd_correlation.plan_winograd_correlation if form else correlation.plan_correlation
    return PLANNERS[type(node)]


def layout_needs(graph: g.NodeGraph, planners: list[Planner]) -> tuple[dict[str, g.Pair], set[str]]:
    """The borders that direct products read as their padding, and the copies that no vector touches."""
    borders: dict[str, g.Pair] = {}
    dense = {node.output for node in graph.nodes if isinstance(node, g.Copy)}
    for node, plans in zip(graph.nodes, planners, strict=True):
        by_vectors = [] if isinstance(node, g.Copy | g.Uniform) else list(node.reads)
        if isinstance(node, g.Conv) and isinstance(node.filters.source, str):
            by_vectors.remove(node.filters.source)
        if isinstance(node, g.Conv | g.MapCorrelation) and plans in (
            gemm.plan_gemm,
            correlation.plan_correlation,
        ):
            source, windows = node.inputs[0], node.output if isinstance(node, g.Conv) else node.inputs[1]
            border = overhang(node, graph.shapes[source].size, graph.shapes[windows].size)
            borders[source] = widest(borders.get(source, NO_BORDER), border)
            by_vectors = by_vectors[1:] if isinstance(node, g.Conv) else []
        dense.difference_update(by_vectors)
    return borders, dense


def overhang(node: g.Conv | g.MapCorrelation, size: g.Pair, windows: g.Pair) -> g.Pair:
    axes = zip(size, windows, node.window.extent, node.window.stride, node.window.pad, strict=True)
    return tuple(max(0, pad, (n - 1) * step + extent - pad - length) for length, n, extent, step, pad in axes)


def plan_nodes(plan: Stages, graph: g.NodeGraph, planners: list[Planner]) -> None:
    for node, plans in zip(graph.nodes, planners, strict=True):
        plans(plan, node)


@dataclass(frozen=True)
class Resources:
    """What programs share. They run one at a time."""

    library: Library
    weights: PackedWeights
    team: ThreadPool
    workspace: Workspace


class Program:
    def __init__(self, graph: g.NodeGraph, threads: int, shared: Resources, arena: Arena) -> None:
        graph, self._shared = fuse(graph), shared
        self._sizes = [WORD * graph.shapes[name].channels for name in graph.inputs + graph.outputs]
        self._store_addresses = Struct(f"{len(self._sizes)}P").pack_into
        planners = [planner(graph, node) for node in graph.nodes]
        memory = MemoryPlan(graph, *layout_needs(graph, planners), shared.library.target, arena)
        plan = Stages(shared.library, shared.weights, memory, arena, threads, copying.clear_border)
        plan_nodes(plan, graph, planners)
        calls = encode(plan.stages)
        first, last = memory.regions.lifetimes(calls.words, calls.stage_ends())
        scratches = [WORD * (plan.scratch_words + 1)] * threads
        with shared.team.lock:
            offsets = shared.workspace.place(
                scratches + memory.regions.sizes, [0] * threads + first, [len(plan.stages)] * threads + last
            )
        self._offsets, self._start = np.array(offsets), -1
        self._bases = arena.zeros(len(offsets), dtype=np.int64)
        self._callers = self._bases[threads:][memory.regions.callers].data
        self._alarm = plan.alarm
        self._schedule = Timetable(calls, threads, self._bases, shared.library, arena, shared.weights.arena)

    def __call__(self, arrays: Sequence[Any]) -> bool:
        """The arrays are float32: the inputs, and then the outputs, which hold only if this gives True."""
        if (sizes := [array.nbytes for array in arrays]) != self._sizes:
            raise ValueError(f"expected arrays of {self._sizes} bytes, not {sizes}")
        # Five times as fast as `array.ctypes`, and it refuses an array whose floats are not adjacent.
        addresses = list(map(addressof, map(c_float.from_buffer, arrays)))
        team, workspace = self._shared.team, self._shared.workspace
        with team.lock:
            if self._start != workspace.start:
                self._bases[:], self._start = self._offsets + workspace.start, workspace.start
            self._store_addresses(self._callers, 0, *addresses)
            self._alarm[0] = 0
            team.run(self._schedule)
            return not self._alarm[0]
