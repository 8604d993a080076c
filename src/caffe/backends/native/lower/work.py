"""Whether some work is large enough to be worth switching engines, planning or more threads.

Work is counted in multiplications. This module loads no LLVM, so asking is cheap.
"""

from collections.abc import Iterable
from math import prod

from ....ir.graph import Value
from ....ir.primitives.products import MultiplyAdding
from ....ir.table import PRIMITIVES, cost

CROSSING_WORK = 100_000  # pays for switching between the engines
PLANNING_WORK = 150_000_000  # pays for planning one convolution, even if it runs only once
THREAD_WORK = 1_000_000  # pays for waking a thread
ELEMENT_WORK = 10  # takes as long as writing one float


def multiplications(nodes: Iterable[Value]) -> list[int]:
    """A count for each product among the nodes."""
    return [cost(node) // 2 for node in nodes if isinstance(PRIMITIVES[node.op], MultiplyAdding)]


def pays_for_crossing(nodes: Iterable[Value]) -> bool:
    return sum(multiplications(nodes)) >= CROSSING_WORK


def pays_for_planning(nodes: Iterable[Value]) -> bool:
    counts = multiplications(nodes)
    return sum(counts) > PLANNING_WORK * len(counts)


def useful_threads(nodes: list[Value]) -> int:
    work = sum(multiplications(nodes)) + ELEMENT_WORK * sum(prod(node.shape) for node in nodes)
    return 1 + work // THREAD_WORK
