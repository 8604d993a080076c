"""Which planner takes each node, and what the planners need of the maps' layout."""

from collections.abc import Callable
from typing import Any

from ..kernels import (
    copying,
    correlation,
    counting,
    depthwise,
    gemm,
    indexed,
    moments,
    normalize,
    random,
    roi,
    separable,
    sweep,
    unpool,
    window,
    winograd,
    winograd_correlation,
)
from ..lower import nodes as g
from .memory import NO_BORDER, widest
from .stages import Stages

Planner = Callable[[Stages, Any], None]

PLANNERS: dict[type[g.MapNode], Planner] = {
    g.ChannelArgMax: indexed.plan_arg_max,
    g.ChannelConcat: copying.plan_concat,
    g.ChannelSoftmax: normalize.plan_softmax,
    g.Copy: copying.plan_copy,
    g.Counting: counting.plan_counting,
    g.Gather: indexed.plan_gather,
    g.Interleave: lambda plan, node: None,  # its parts were written in their places
    g.Lrn: normalize.plan_lrn,
    g.Moments: moments.plan_moments,
    g.NeighbourMean: normalize.plan_neighbour_mean,
    g.Pool: window.plan_pool,
    g.PoolGradient: unpool.plan_unpool,
    g.Resize: window.plan_resize,
    g.RoiPool: roi.plan_roi_pool,
    g.Scatter: indexed.plan_scatter,
    g.Separable: separable.plan_separable,
    g.Sum: normalize.plan_sum,
    g.Sweep: sweep.plan_sweep,
    g.Uniform: random.plan_uniform,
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
    """The border of zeros that each map needs, and the maps that may be *dense*.

    A product without Winograd's method reads its padding from a border around its input. A dense map's
    pixels are not filled up to whole vectors, which is safe if a copy makes it and no kernel reads vectors.
    """
    borders: dict[str, g.Pair] = {}
    dense = {node.output for node in graph.nodes if isinstance(node, g.Copy)}
    for node, plans in zip(graph.nodes, planners, strict=True):
        by_vectors = [] if isinstance(node, g.Copy | g.Uniform) else list(node.reads)
        if isinstance(node, g.Conv) and isinstance(node.filters.source, str):
            by_vectors.remove(node.filters.source)
        is_direct = plans in (gemm.plan_gemm, correlation.plan_correlation)
        if is_direct and isinstance(node, g.Conv | g.MapCorrelation):
            source, windows = node.inputs[0], node.output if isinstance(node, g.Conv) else node.inputs[1]
            border = overhang(node, graph.shapes[source].size, graph.shapes[windows].size)
            borders[source] = widest(borders.get(source, NO_BORDER), border)
            by_vectors = by_vectors[1:] if isinstance(node, g.Conv) else []
        dense.difference_update(by_vectors)
    return borders, dense


def overhang(node: g.Conv | g.MapCorrelation, size: g.Pair, windows: g.Pair) -> g.Pair:
    """How far so many windows reach beyond a map of this size, on its worse side."""
    axes = zip(size, windows, node.window.extent, node.window.stride, node.window.pad, strict=True)
    return tuple(max(0, pad, (n - 1) * step + extent - pad - length) for length, n, extent, step, pad in axes)


def plan_nodes(plan: Stages, graph: g.NodeGraph, planners: list[Planner]) -> None:
    for node, plans in zip(graph.nodes, planners, strict=True):
        plans(plan, node)
