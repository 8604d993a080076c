"""A graph for one set of shapes, placed in memory and cut into calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.shapes import Floats
from ..codegen.compiler import Library
from ..kernels import copying, depthwise, formula, gemm, normalize, separable, window, winograd
from ..lower import nodes as g
from ..lower.fusion import fuse
from ..threads import ThreadPool, Timetable
from .arena import Address, Arena
from .memory import MemoryPlan, widest
from .stages import PackedWeights, Stages

Planner = Callable[[Stages, Any], None]

PLANNERS: dict[type[g.MapNode], Planner] = {
    g.ChannelConcat: copying.plan_concat,
    g.Copy: copying.plan_copy,
    g.Formula: formula.plan_formula,
    g.Lrn: normalize.plan_lrn,
    g.Pool: window.plan_pool,
    g.Resize: window.plan_resize,
    g.Separable: separable.plan_separable,
    g.ChannelSoftmax: normalize.plan_softmax,
    g.Sum: normalize.plan_sum,
}


def planner(graph: g.NodeGraph, node: g.MapNode) -> Planner:
    if not isinstance(node, g.Conv):
        return PLANNERS[type(node)]
    if node.depthwise:
        return depthwise.plan_depthwise
    return winograd.plan_winograd if winograd.form_of(node, graph.shapes[node.output]) else gemm.plan_gemm


def layout_needs(graph: g.NodeGraph) -> tuple[dict[str, g.Pair], set[str]]:
    """The borders that GEMM reads as its padding, and the copies that no kernel reads by vectors."""
    borders: dict[str, g.Pair] = {}
    dense = {node.output for node in graph.nodes if isinstance(node, g.Copy)}
    for node in graph.nodes:
        if isinstance(node, g.Conv) and planner(graph, node) is gemm.plan_gemm:
            source, *residual = node.inputs
            borders[source] = widest(borders.get(source, (0, 0)), node.window.pad)
            dense.difference_update(residual)
        elif not isinstance(node, g.Copy):
            dense.difference_update(node.inputs)
    return borders, dense


@dataclass(frozen=True)
class Resources:
    """What programs share. They run one at a time, so their workspaces may lie in the same pages."""

    library: Library
    weights: PackedWeights
    team: ThreadPool


class Program:
    def __init__(
        self, graph: g.NodeGraph, threads: int, shared: Resources, arena: Arena, workspace: Arena
    ) -> None:
        graph, library, weights, self._team = fuse(graph), shared.library, shared.weights, shared.team
        edges = graph.inputs + graph.outputs
        self._sizes = [graph.shapes[name].channels for name in edges]
        self._slots = arena.zeros(len(edges), dtype=np.int64)
        slots = {name: Address.of(self._slots[index:]) for index, name in enumerate(edges)}
        memory = MemoryPlan(graph, *layout_needs(graph), library.target, arena, workspace)
        plan = Stages(library, weights, memory, slots, arena, threads)
        for node in graph.nodes:
            planner(graph, node)(plan, node)
            memory.retire(node)
        scratch = [Address.of(workspace.empty(plan.scratch_words + 1)) for _ in range(threads)]
        self._alarm = plan.alarm
        self._schedule = Timetable(plan.stages, scratch, library, arena, [workspace, weights.arena])

    def __call__(self, arrays: Sequence[Floats]) -> bool:
        """The arrays are the graph's inputs and then its outputs, which hold only if this returns True."""
        for array, size in zip(arrays, self._sizes, strict=True):
            if array.size != size or array.dtype != np.float32 or not array.flags.c_contiguous:
                raise ValueError(f"expected {size} adjacent floats, not {array.dtype} of shape {array.shape}")
        with self._team.lock:
            for index, array in enumerate(arrays):
                self._slots[index] = array.ctypes.data
            self._alarm[0] = 0
            self._team.run(self._schedule)
            return not self._alarm[0]
