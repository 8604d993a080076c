"""Consecutive whole numbers, for the positions along an axis whose length is known only at run time."""

from ....core.sizes import length
from ..codegen.emitter import Emitter, Int, Pointer
from ..lower.nodes import Counting
from ..schedule.stages import MIN_ITEM_WORDS, Stages


def count_up(f: Emitter, *, first: Int, count: Int, result: Pointer) -> None:
    with f.loop(count) as index:
        f.store(result + index, (first + index).as_float())


def plan_counting(plan: Stages, node: Counting) -> None:
    y, kernel = plan.memory[node.output], plan.library.get(count_up)
    plan.stage(
        [kernel(first=node.first + block.start, count=length(block), result=y.origin + block.start)]
        for block in plan.blocks(y.shape.channels, MIN_ITEM_WORDS, alone=True)
    )
