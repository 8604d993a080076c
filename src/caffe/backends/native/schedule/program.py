"""A graph, placed in memory and cut into calls. With open sizes, one program serves many shapes."""

from collections.abc import Sequence
from ctypes import addressof, c_float
from itertools import chain
from operator import attrgetter
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.records import record
from ....core.sizes import formulas_of, largest
from ..codegen.library import Library
from ..kernels import copying
from ..lower import nodes as g
from ..lower.fusion import fuse
from ..threads import ThreadPool, Timetable, encode
from .arena import WORD, Address, Arena
from .bands import in_bands
from .memory import MemoryPlan
from .planners import layout_needs, plan_nodes, planner
from .regions import region_number
from .scripts import ScriptedStages
from .stages import PackedWeights, Stages
from .workspace import Workspace

bytes_of = attrgetter("nbytes")


@record
class Resources:
    """What the programs of one backend share. They run one at a time."""

    library: Library
    weights: PackedWeights
    pool: ThreadPool
    workspace: Workspace


class ShapePlan(NamedTuple):
    """All that a program needs to know of one shape."""

    array_bytes: list[int]  # of the inputs, and then the outputs
    offsets: NDArray[np.int64]  # in the workspace: each thread's scratch, and then each region
    sizes: Sequence[int] = ()  # that scripts read
    tables: Sequence[NDArray] = ()


class Program:
    """A graph as native calls. It is planned once, and then run on any arrays of the right sizes."""

    def __init__(self, graph: g.NodeGraph, threads: int, shared: Resources, arena: Arena) -> None:
        graph, self._shared = fuse(graph), shared
        planners = [planner(graph, node) for node in graph.nodes]
        memory = MemoryPlan(graph, *layout_needs(graph, planners), shared.library.target, arena)
        plan = Stages(shared.library, shared.weights, memory, arena, threads, copying.clear_border)
        plan_nodes(plan, *in_bands(plan, graph, planners))

        regions, self._alarm, self._tables = memory.regions, plan.alarm.data, plan.computed_tables
        self._bases = arena.zeros(threads + len(regions.sizes), dtype=np.int64)
        self._regions = self._bases[threads:]
        self._callers = self._regions[regions.callers].data
        array_bytes = [WORD * graph.shapes[name].channels for name in graph.inputs + graph.outputs]
        self._store_addresses = Struct(f"{len(array_bytes)}P").pack_into
        if formulas := formulas_of(chain(*graph.shapes.values())):
            scripted = ScriptedStages(plan, formulas, Address.of(self._regions))
            calls, self._sizes = encode(scripted.stages), scripted.table
            first, last = regions.lifetimes(*scripted.words())
        else:
            calls = encode(plan.stages)
            first, last = regions.lifetimes(calls.words, calls.stage_ends())
        sizes = [WORD * (plan.scratch_words + 1)] * threads + regions.sizes
        with shared.pool.lock:
            offsets = shared.workspace.place(
                sizes, [0] * threads + first, [len(plan.stages)] * threads + last
            )
        self._schedule = Timetable(calls, threads, self._bases, shared.library, arena, shared.weights.arena)
        self._installed: ShapePlan | None = None
        self._fixed: ShapePlan | None = None
        self._start = -1
        if formulas:
            total = largest({offset + size for offset, size in zip(offsets, sizes, strict=True)})
            groups = array_bytes, offsets, scripted.sizes, *(table.sizes for table in self._tables)
            self._evaluate = formulas.function([total, *map(tuple, groups)])
        else:
            self._fixed = ShapePlan(array_bytes, np.array(offsets))

    def shape_plan(self, given: Sequence[int] = ()) -> ShapePlan | None:
        """What it needs to run at the given sizes, or None if it cannot take those or lacks the memory."""
        if self._fixed:
            return self._fixed
        if not (found := self._evaluate(*given)):
            return None
        total, array_bytes, offsets, sizes, *others = found
        try:
            with self._shared.pool.lock:
                self._shared.workspace.reserve(total)
        except g.UnsupportedError:
            return None
        tables: list[NDArray] = [
            np.array(x.make(*own), x.dtype, order="C") for x, own in zip(self._tables, others, strict=True)
        ]
        return ShapePlan(list(array_bytes), np.array(offsets), sizes, tables)

    def __call__(self, arrays: Sequence[Any], shape: ShapePlan | None = None) -> bool:
        """Run on float32 arrays, the inputs and then the outputs. False means that the alarm was raised."""
        shape = shape or self._fixed
        assert shape
        if (found := [*map(bytes_of, arrays)]) != shape.array_bytes:
            raise ValueError(f"expected arrays of {shape.array_bytes} bytes, not {found}")
        # Five times as fast as `array.ctypes`, and it refuses an array whose floats are not adjacent.
        addresses = map(addressof, map(c_float.from_buffer, arrays))
        pool = self._shared.pool
        with pool.lock:
            if shape is not self._installed or self._start != self._shared.workspace.start:
                self._install(shape)
            self._store_addresses(self._callers, 0, *addresses)
            self._alarm[0] = 0
            pool.run(self._schedule)
            return not self._alarm[0]

    def _install(self, shape: ShapePlan) -> None:
        workspace, self._installed = self._shared.workspace, None
        if shape.sizes:
            self._sizes[: len(shape.sizes)] = shape.sizes
        np.add(shape.offsets, workspace.start, out=self._bases)
        for table, array in zip(self._tables, shape.tables, strict=True):
            self._regions[region_number(table.region)] = array.ctypes.data
        self._installed, self._start = shape, workspace.start
