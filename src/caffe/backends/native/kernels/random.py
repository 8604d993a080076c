"""The random numbers that `ir.primitives.random` defines."""

from ....ir.primitives.random import DRAW_STRIDE, RANDOM_BITS
from ..codegen.emitter import Emitter, Float, Int, Pointer
from ..lower.nodes import Uniform
from ..schedule.stages import MIN_ITEM_WORDS, Stages


def uniform(f: Emitter, *, draw: Int, first: Int, count: Int, key: Pointer, result: Pointer) -> None:
    factor = f.load(key, Int)
    with f.loop(count) as index:
        x = y = (draw * DRAW_STRIDE + first + index) * factor
        z = y + factor
        for addend in y, z, y:
            x = x * x + addend
            x = x << 32 | x >> 32
        whole = (x * x + z >> 64 - RANDOM_BITS).as_float()
        f.store(result + first + index, whole.apply("fdiv", f.integer(1 << RANDOM_BITS).as_float(), Float))


def plan_uniform(plan: Stages, node: Uniform) -> None:
    key, y, kernel = plan.memory[node.inputs[0]], plan.memory[node.output], plan.library.get(uniform)
    plan.stage(
        [kernel(draw=node.draw, first=block.start, count=len(block), key=key.origin, result=y.origin)]
        for block in plan.blocks(y.shape.channels, MIN_ITEM_WORDS // 8, alone=True)
    )
