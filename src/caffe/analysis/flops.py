"""Counting a layer's arithmetic, from the operations that it traces to."""

from ..ir.graph import Graph, new_input
from ..ir.table import cost
from ..ir.tracer import Tracer
from ..model.walk import computed
from ..model.wired import WiredLayer, WiredMath


def count_flops(wired: WiredLayer) -> int:
    """The operations of one forward at the present shapes.

    Work that depends on the parameters and the shapes alone is left out, and a host layer counts as 0.
    """
    if not isinstance(wired, WiredMath):
        return 0
    ops, inputs = Tracer(), [new_input(place, shape) for place, shape in enumerate(wired.shapes)]
    ops.begin(wired.name, new_input("key", (1,), "int64"))
    varying, total = set(inputs[: len(wired.bottoms)]), 0
    for node in Graph(computed(ops, wired, inputs)).nodes:
        if node.op not in ("positions", "length") and not varying.isdisjoint(node.operands):
            varying.add(node)
            total += cost(node)
    return total
