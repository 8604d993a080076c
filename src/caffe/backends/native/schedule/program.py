"""A graph for one set of shapes, placed in memory and cut into calls."""

from collections.abc import Sequence
from ctypes import addressof, c_float
from dataclasses import dataclass
from struct import Struct
from typing import Any

import numpy as np

from ..codegen.library import Library
from ..kernels import copying
from ..lower import nodes as g
from ..lower.fusion import fuse
from ..threads import ThreadPool, Timetable, encode
from .arena import WORD, Arena
from .memory import MemoryPlan
from .planners import layout_needs, plan_nodes, planner
from .stages import PackedWeights, Stages
from .workspace import Workspace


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
