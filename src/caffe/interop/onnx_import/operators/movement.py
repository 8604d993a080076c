"""Operators that move values and compute none."""

from itertools import accumulate
from typing import Any

import numpy as np

from ...stock.arithmetic import broadcast, plus, tiled
from ...stock.drafts import Wire, as_wire, layer
from ...stock.products import filtered, one_hot, reshaped
from ...stock.selection import joined, sliced, taken, zero_padded
from ...stock.transposition import reshaped_or_shuffled, transposed
from ..call import OperatorCall, Rounded, translates


@translates("Reshape", "Flatten", "Squeeze", "Unsqueeze")
def reshape(call: OperatorCall) -> Wire | Rounded:
    call.constant(1, "shape")
    if isinstance(index := call.contents[0], Rounded):
        return index._replace(source=reshaped(index.source, call.shape))
    return reshaped_or_shuffled(call.x, call.shape, call.forks)


@translates("Transpose")
def transpose(call: OperatorCall) -> Wire:
    return transposed(call.x, call.attribute("perm", range(len(call.shape))[::-1]), call.forks)


@translates("Concat")
def concat(call: OperatorCall) -> Wire:
    parts = [as_wire(x) for x in call.operands if isinstance(x, Wire) or x.size]
    return joined(parts, call.axis(1, len(call.shape)))


@translates("Split")
def split(call: OperatorCall) -> tuple[Any, ...]:
    call.constant(1, "sizes")
    call.require(all(call.node.output), "one of its outputs has no name")
    axis = call.axis(0)
    stops = accumulate(port.shape[axis] for port in call.results)
    return tuple(
        sliced(call.x, axis, stop - port.shape[axis], stop) if port.shape[axis] else np.zeros(*port)
        for port, stop in zip(call.results, stops, strict=True)
    )


@translates("SplitToSequence")
def split_to_sequence(call: OperatorCall) -> list[Wire]:
    x, axis, sizes = call.x, call.axis(0), call.constant(1, "sizes")
    length = x.shape[axis]
    starts = (
        [0, *accumulate(sizes[:-1].tolist())] if np.ndim(sizes) else list(range(0, length, int(sizes or 1)))
    )
    call.require(len({*starts, length}) > len(starts), "one of its parts is empty")
    parts = [sliced(x, axis, start, stop) for start, stop in zip(starts, [*starts[1:], length], strict=True)]
    return [reshaped(part, call.shape) for part in parts] if len(call.shape) < len(x.shape) else parts


@translates("Slice")
def slice_axes(call: OperatorCall) -> Wire:
    x, starts = call.x, call.setting("starts", 1)
    axes, steps = call.setting("axes", 3, range(len(starts))), call.setting("steps", 4, [1] * len(starts))
    for axis, start, step in zip(axes, starts, steps, strict=False):
        axis, length = axis % len(x.shape), x.shape[axis]
        first = min(max(start + length * (start < 0), 0), length - 1)
        x = taken(x, axis, np.array(range(first, first + step * call.shape[axis], step)))
    call.constant(2, "ends")
    return x


@translates("Gather")
def gather(call: OperatorCall) -> Wire:
    table, indices = call.operand(0), call.contents[1]
    axis = call.axis(0, len(table.shape))
    if isinstance(indices, np.ndarray):
        return reshaped(taken(table, axis, indices.ravel() % table.shape[axis]), call.shape)
    call.require(
        not isinstance(table, Wire) and axis == 0, "Caffe looks up only the rows of a constant table"
    )
    settings = {"input_dim": len(table), "num_output": table[0].size, "bias_term": False}
    rows = indices.source if isinstance(indices, Rounded) else call.wire(1)
    return reshaped(layer("Embed", rows, blobs=[table], embed_param=settings), call.shape)


@translates("Expand")
def expand(call: OperatorCall) -> Wire:
    call.constant(1, "shape")
    return broadcast(call.x, call.shape)


@translates("Tile")
def tile(call: OperatorCall) -> Wire:
    return tiled(call.x, call.setting("repeats", 1))


@translates("Pad")
def pad(call: OperatorCall) -> Wire:
    x, pads, mode = call.x, np.zeros((2, len(call.shape)), int), call.attribute("mode", "constant")
    pads[:, call.setting("axes", 3, slice(None))] = np.reshape(call.setting("pads", 1), (2, -1))
    x, pads = zero_padded(x, *pads.clip(max=0).tolist()), pads.clip(min=0)
    if mode != "constant":
        call.require(mode in ("reflect", "edge", "wrap"), f'it has the unknown mode "{mode}"')
        for axis, length in enumerate(x.shape):
            x = taken(x, axis, np.pad(np.arange(length), pads[:, axis], mode))
        return x
    y, value = zero_padded(x, *pads.tolist()), np.ravel(call.setting("value", 2, 0))[:1].sum()
    if not value:
        return y
    inside = np.zeros(
        [length if pads[:, axis].any() else 1 for axis, length in enumerate(x.shape)], np.float32
    )
    return plus(y, np.pad(inside, pads.T, constant_values=value))


@translates("DepthToSpace")
def depth_to_space(call: OperatorCall) -> Wire:
    """A Deconvolution whose filters each put one channel at one place of a block."""
    x, side, outputs = call.x, call.attribute("blocksize"), call.shape[1]
    channels = np.arange(x.shape[1])
    if call.attribute("mode", "DCR") == "CRD":
        weights, group = one_hot(channels % side**2, side**2), outputs
    else:
        weights, group = one_hot(channels % outputs * side**2 + channels // outputs, len(channels)), 1
    return filtered(
        x, weights.reshape(len(channels), -1, side, side), None, group, "Deconvolution", stride=(side,) * 2
    )


@translates("SpaceToDepth")
def space_to_depth(call: OperatorCall) -> Wire:
    x, side, outputs = call.x, call.attribute("blocksize"), np.arange(call.shape[1])
    if call.attribute("mode", "DCR") == "CRD":
        weights, group = one_hot(outputs % side**2, side**2), x.shape[1]
    else:
        weights, group = one_hot(outputs % x.shape[1] * side**2 + outputs // x.shape[1], len(outputs)), 1
    return filtered(x, weights.reshape(len(outputs), -1, side, side), None, group, stride=(side,) * 2)
