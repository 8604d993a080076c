"""Which nodes run, and in what order."""

from dataclasses import replace

from .nodes import ChannelSums, Copy, Formula, NodeGraph


def without_unused(graph: NodeGraph) -> NodeGraph:
    wanted, nodes = set(graph.outputs), []
    for node in reversed(graph.nodes):
        if not wanted.isdisjoint(node.writes):
            wanted.update(node.reads)
            nodes.append(node)
    return replace(graph, nodes=nodes[::-1])


def with_early_endings(graph: NodeGraph) -> NodeGraph:
    """Move light work that leads only to outputs as early as it can go.

    So a weight is updated while its gradient is in the cache, and the gradient's memory is soon free.
    """
    needed_later, endings = set[str](), set()
    for node in reversed(graph.nodes):
        if isinstance(node, Formula | ChannelSums | Copy) and node.output not in needed_later:
            endings.add(node)
        else:
            needed_later.update(node.reads)
    made_at: dict[str, int] = {}
    times = {}
    for index, node in enumerate(graph.nodes):
        times[node] = max((made_at.get(x, -1) for x in node.reads), default=-1) if node in endings else index
        made_at.update(dict.fromkeys(node.writes, times[node]))
    return replace(graph, nodes=sorted(graph.nodes, key=times.__getitem__))
