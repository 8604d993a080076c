"""Weight gradients by Winograd's method.

A convolution is a transform of the products of two transforms, and each transform is linear. So the gradient
takes x through its usual transform, dy backwards through the outputs', and the sums of their products
backwards through the weights'.
"""

from math import prod

from ..codegen.emitter import Emitter, Int, Pointer
from ..lower.nodes import MapCorrelation, MapShape
from ..schedule.arena import LINE_WORDS
from ..schedule.stages import MIN_ITEM_WORDS, Stages, split
from .correlation import CHUNK, Operands
from .toom_cook import AxisTransform, Form, best_form, count_patches, input_patches, output_patches
from .winograd import count_positions, transform, transform_patches

SLAB_WORDS = 1 << 20  # of the patches that are transformed at once, which should stay in the cache


def form_of(node: MapCorrelation, x: MapShape, dy: MapShape) -> Form | None:
    if node.short_cuts == "none":
        return None
    return best_form(x.channels // node.groups, node.groups, node.window, dy, "summed")


def transform_sums(
    f: Emitter,
    form: Form,
    *,
    count: Int,
    channels: Int,
    source: Pointer,
    position_stride: Int,
    result: Pointer,
) -> None:
    """From [positions, inputs, channels] to [inputs, taps, channels]."""
    sides, taps = [line.side for line in form], prod(line.kernel for line in form)
    with f.loop(count) as row, f.loop(channels, f.lanes) as channel:
        first, own = source + row * channels + channel, result + row * taps * channels + channel
        addresses = (first + position_stride * i for i in range(count_positions(form)))
        for i, y in transform(f, form, AxisTransform.to_weights, addresses, sides):
            f.store(own + channels * i, y)


def plan_winograd_correlation(plan: Stages, node: MapCorrelation) -> None:
    x, dy, y = (plan.memory[name] for name in (*node.inputs, node.output))
    form, window, target = form_of(node, x.shape, dy.shape), node.window, plan.target
    assert form
    positions, count = count_positions(form), count_patches(form, dy.shape, window)
    inputs, outputs, row = x.shape.channels // node.groups, y.shape.channels, y.strides.image
    widths = [target.padded(tensor.shape.channels) for tensor in (x, dy)]
    slabs = split(count, -(-count // max(CHUNK, SLAB_WORDS // (positions * sum(widths)))))
    most = max(map(len, slabs))
    # The extra lines spread the positions over the cache's sets.
    strides, sums_stride = (
        [most * width + LINE_WORDS for width in widths],
        x.shape.channels * row + LINE_WORDS,
    )
    transformed, sums = (
        [plan.temporary(positions * s) for s in strides],
        plan.temporary(positions * sums_stride),
    )
    patches = [
        (x, True, plan.patches(x, *input_patches(form, dy.shape, window)), positions),
        (
            dy,
            False,
            plan.patches(dy, *output_patches(form, dy.shape, window)),
            prod(line.step for line in form),
        ),
    ]
    x_pixels, dy_pixels = (plan.grid((most,), (width,)) for width in widths)
    operands = Operands(
        inputs, outputs, plan.grid((inputs,), (1,)), x_pixels, dy_pixels, plan.grid((inputs,), (row,))
    )
    blocks = list(operands.blocks(plan, most, positions * node.groups))

    for slab in slabs:
        plan.stage(
            [
                plan.library.get(transform_patches, form, of_inputs)(
                    count=len(block),
                    channels=widths[i],
                    source=tensor.origin,
                    patches=table + (slab.start + block.start) * area,
                    zeros=plan.filled(0.0, widths[i]),
                    result=transformed[i] + block.start * widths[i],
                    position_stride=strides[i],
                )
                for i, (tensor, of_inputs, table, area) in enumerate(patches)
            ]
            for block in plan.blocks(len(slab), least=8)
        )
        plan.stage(
            [
                operands.call(
                    plan,
                    (
                        transformed[0] + (position * strides[0] + group * inputs),
                        transformed[1] + (position * strides[1] + group * outputs),
                        sums + (position * sums_stride + group * inputs * row),
                    ),
                    range(len(slab)),
                    *block,
                    span=inputs,
                    adds=slab.start > 0,
                )
            ]
            for position in range(positions)
            for group in range(node.groups)
            for block in blocks
        )
    plan.stage(
        [
            plan.library.get(transform_sums, form)(
                count=len(block),
                channels=row,
                source=sums + block.start * row,
                position_stride=sums_stride,
                result=y.origin + block.start * prod(window.kernel) * row,
            )
        ]
        for block in plan.blocks(x.shape.channels, least=MIN_ITEM_WORDS // (positions * row))
    )
