"""A model holds what depends on the weights, and a program what depends on the input's shape."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...core.threads import get_num_threads
from . import gemm, layout, normalize, separable, window, winograd
from .arena import Address, Arena
from .compiler import Library
from .fusion import fuse
from .graph import (
    Concat,
    Conv,
    Floats,
    Graph,
    Lrn,
    Node,
    Pair,
    Pool,
    Separable,
    Shape,
    Softmax,
    UnsupportedError,
)
from .memory import MemoryPlan, widest
from .plan import Plan, Weights
from .target import host_targets
from .team import Schedule, Team


def planner(node: Node) -> Callable[[Plan, Node], None]:
    match node:
        case Conv(depthwise=True):
            return window.plan_depthwise
        case Conv():
            return winograd.plan_winograd if winograd.suits(node) else gemm.plan_gemm
        case Separable():
            return separable.plan_separable
        case Pool():
            return window.plan_pool
        case Lrn():
            return normalize.plan_lrn
        case Softmax():
            return normalize.plan_softmax
        case Concat():
            return layout.plan_concat
    raise UnsupportedError(f"{node.output}: there is no kernel for {type(node).__name__}")


def layout_needs(graph: Graph) -> tuple[dict[str, Pair], set[str]]:
    """The borders that GEMM reads as its padding, and the inputs that nothing but GEMM reads."""
    borders, dense = {}, set(graph.inputs)
    for node in graph.nodes:
        source, *others = node.inputs
        dense -= set(others)
        if planner(node) is not gemm.plan_gemm:
            dense.discard(source)
        elif node.window:
            borders[source] = widest(borders.get(source, (0, 0)), node.window.pad)
    return borders, dense


class Model:
    """A graph with its packed weights, kernels and threads. Its programs run one at a time.

    Weights are read when a program first needs them in some form, so they must not change meanwhile.
    """

    def __init__(
        self,
        graph: Graph,
        threads: int | Team | None = None,
        library: Library | None = None,
        new_arena: Callable[[], Arena] = Arena,
    ) -> None:
        if not (library or host_targets()):
            raise UnsupportedError("there are no kernels for this processor")
        self.graph, self.new_arena = fuse(graph), new_arena
        self.library = library or Library(host_targets()[0])
        self.weights = Weights(self.library.target, new_arena())
        self.team = threads if isinstance(threads, Team) else Team(threads or get_num_threads())

    def program(self, *shapes: Sequence[int]) -> "Program":
        """Plan for inputs of these NCHW shapes."""
        with self.team.lock:
            return Program(self, [Shape(*map(int, shape)) for shape in shapes])


class Program:
    """Call it with NCHW arrays, to get the graph's outputs as new NCHW arrays."""

    def __init__(self, model: Model, shapes: list[Shape]) -> None:
        graph, self._team, self.shapes = model.graph, model.team, shapes
        self.arena = arena = model.new_arena()
        all_shapes = graph.shapes(*shapes)
        memory = MemoryPlan(graph, all_shapes, *layout_needs(graph), model.library.target, arena)
        plan = Plan(model.library, model.weights, memory, arena, model.team.size)
        self._slots = arena.zeros(len(shapes), 1, dtype=np.int64)
        self._outputs = [arena.zeros(*all_shapes[name]) for name in graph.outputs]

        for name, slot in zip(graph.inputs, self._slots, strict=True):
            layout.plan_input(plan, name, Address.of(slot))
        for node in graph.nodes:
            planner(node)(plan, node)
            memory.retire(node)
        for name, output in zip(graph.outputs, self._outputs, strict=True):
            layout.plan_output(plan, name, Address.of(output))
        self._schedule = Schedule(
            plan.stages, plan.scratch_words, plan.threads, model.library, arena, model.weights.arena
        )

    def __call__(self, *inputs: ArrayLike) -> list[Floats]:
        arrays = [np.ascontiguousarray(x, np.float32) for x in inputs]
        if (found := [x.shape for x in arrays]) != self.shapes:
            raise ValueError(f"this program takes the shapes {[*map(tuple, self.shapes)]}, not {found}")
        with self._team.lock:
            for i, x in enumerate(arrays):
                self._slots[i, 0] = x.ctypes.data
            self._team.run(self._schedule)
            return [y.copy() for y in self._outputs]
