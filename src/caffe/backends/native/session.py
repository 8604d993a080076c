"""Sessions that run a traced graph on our kernels, and on ONNX Runtime wherever there is no kernel."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TypeVar

import numpy as np

from ...core.device import HOST
from ...core.shapes import Floats
from ...ir.folding import folded
from ...ir.given_sizes import GivenSizes
from ...ir.graph import Graph, Value
from ...ir.passes import following_from
from ..onnx.session import UNTUNED, OnnxBackend
from ..session import Arrays, OpenPipeline, OpenSession, Session, SessionForEachSize, joined
from .codegen.host import best_target
from .codegen.library import Library
from .lower.division import Division
from .lower.rewrites import for_kernels
from .lower.support import operands
from .lower.translation import AllowedShortCuts
from .part import NativePart
from .schedule.arena import Arena
from .schedule.program import Resources
from .schedule.stages import PackedWeights
from .schedule.workspace import Recycler, Workspace
from .threads import ThreadPool

T = TypeVar("T")

WATCHED, DIRECT = AllowedShortCuts(), AllowedShortCuts("none", "none")
# Where dy is zero, Winograd's method leaves rounding errors. They are nothing to a sum over all the pixels.
FOR_TRAINING = AllowedShortCuts("watched", "unwatched")

shared_library = cache(Library)


class Known:
    """A session for outputs that depend on nothing but the weights."""

    def __init__(self, outputs: list[Value], arrays: Arrays) -> None:
        self.inputs: list[Value] = []
        self.outputs, self._arrays = outputs, [arrays[y] for y in outputs]

    def __call__(self, arrays: Arrays) -> list[Floats]:
        return [array.copy() for array in self._arrays]

    def at(self, sizes: GivenSizes) -> Session:
        return self

    def engines(self) -> dict[str, set[str]]:
        return {"constant": {node.layer for node in Graph(self.outputs).nodes}}


class NativeBackend:
    """Makes sessions that share their threads, working memory and packed weights.

    So all of them that have known weights must have the same ones.
    """

    device = HOST

    def __init__(
        self, fallback: OnnxBackend, allowed: AllowedShortCuts = WATCHED, shared: Resources | None = None
    ) -> None:
        self.fallback, self.allowed, self.recycler = fallback, allowed, Recycler()
        self.is_for_training = allowed == FOR_TRAINING
        self.shared = shared or Resources(
            shared_library(best_target()), PackedWeights(Arena()), ThreadPool(), Workspace()
        )

    @cached_property
    def without_short_cuts(self) -> "NativeBackend | None":
        """What computes a run again after an alarm. None if this one takes no short cuts either."""
        return None if self.allowed == DIRECT else NativeBackend(self.fallback, DIRECT, self.shared)

    def session(self, graph: Graph, known: Arrays) -> Session:
        """A session for fixed sizes. It raises an UnsupportedError if a value is too large."""
        pieces, outputs = self._pieces(graph, known, self.fallback.session)
        return joined([x.fixed() if isinstance(x, NativePart) else x for x in pieces], outputs)

    def open_session(self, graph: Graph, known: Arrays) -> OpenSession:
        """A session for open sizes. It raises a FixedSizeError if some planner needs a size itself."""
        pieces, outputs = self._pieces(graph, known, partial(SessionForEachSize, self.fallback))
        return OpenPipeline(pieces, outputs)

    @np.errstate(all="ignore")  # weights that are not finite are packed like any others
    def _pieces(
        self, graph: Graph, known: Arrays, elsewhere: Callable[[Graph, Arrays], T]
    ) -> tuple[list[Known | NativePart | T], list[Value]]:
        """The pieces that run one after another, and the outputs, which rewriting may have replaced."""
        graph = for_kernels(graph)
        weights = {**known, **graph.constants()}
        fixed = following_from(graph, weights) if known else set(weights)
        division = Division(graph, fixed)
        settled = [value for value in graph.outputs if value in fixed]
        read = [x for node in graph.nodes if node in division.native for x in operands(node) if x in fixed]
        arrays = evaluated(settled + read, weights)

        pieces: list[Known | NativePart | T] = [Known(settled, arrays)] if settled else []
        for part, (inputs, outputs) in zip(division.parts, division.edges(), strict=True):
            if set(outputs) == set(graph.outputs):
                outputs = graph.outputs  # in their order, so that one piece needs no pipeline
            if part[0] in division.native:
                pieces.append(NativePart(part, inputs, outputs, arrays, self))
            else:
                pieces.append(elsewhere(Graph(outputs, set(inputs)), weights))
        return pieces, graph.outputs


def evaluated(values: list[Value], weights: Arrays) -> Arrays:
    """The weights, with these values that follow from them, such as BatchNorm's gains."""
    weights = folded(Graph(values, weights).nodes, weights)
    derived = [value for value in dict.fromkeys(values) if value not in weights]
    if not derived:
        return weights
    session = UNTUNED.session(Graph(derived, weights), weights)
    return {**weights, **dict(zip(derived, session({}), strict=True))}
