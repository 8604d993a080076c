"""A depthwise convolution and the pointwise one after it, with the value between them kept in the cache."""

from ....core.sizes import example, smaller
from ..lower.nodes import Separable
from ..schedule.arena import Address
from ..schedule.memory import Tensor, strides_of
from ..schedule.stages import Stages
from ..threads import Task
from .depthwise import Strips, plan_depthwise
from .gemm import MIN_BLOCK_ROWS, Product, most_rows, plan_gemm


def plan_separable(plan: Stages, node: Separable) -> None:
    y = plan.memory[node.output]
    shape = y.shape._replace(channels=node.depthwise.groups)
    pixel = plan.target.padded(shape.channels)
    between = Tensor(Address(0), shape, strides_of(shape, pixel))
    strips = Strips(plan, node.depthwise, between)
    if example(strips.count) < plan.threads:  # on its own, the product can also be divided by its outputs
        plan_depthwise(plan, node.depthwise)
        return plan_gemm(plan, node.pointwise)
    product = Product(plan, node.pointwise, between)

    least, most = (rows // strips.strip.length for rows in (MIN_BLOCK_ROWS, most_rows(shape, y.shape)))
    scratch = plan.scratch((1 + smaller(most, strips.count) * strips.strip.length) * pixel)

    def item(block: range) -> Task:
        rows = strips.pixels(block)
        # Only these rows of the value ever exist, so it is moved to where they follow the spare pixel.
        origin = scratch + (1 - rows.start) * pixel
        return [strips.call(origin, block), *product.calls(origin, rows)]

    plan.stage(map(item, plan.blocks(strips.count, least, most)))
