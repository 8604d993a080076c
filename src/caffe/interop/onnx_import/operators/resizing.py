"""Resize and Upsample, in all their modes."""

import numpy as np
from numpy.typing import NDArray

from ....backends.onnx import model_pb2 as pb
from ...stock.drafts import Wire
from ...stock.products import one_hot
from ...stock.resampling import resampled, resampled_along
from ...stock.windows import as_row, from_row
from ..call import OperatorCall, translates


@translates("Resize", "Upsample")
def resize(call: OperatorCall) -> Wire:
    x, scales = call.x, scales_of(call)
    mode = call.attribute("coordinate_transformation_mode")
    call.require(mode != "tf_crop_and_resize", "Caffe cannot crop and resize at once")
    matrices = {
        axis: matrix_of(call, axis, scale)
        for axis, scale in enumerate(scales)
        if x.shape[axis] != call.shape[axis] or scale not in (None, 1)
    }
    if len(x.shape) in (3, 4) and min(matrices, default=2) >= 2:
        maps = as_row(x) if len(x.shape) == 3 else x
        both = [matrices.get(len(x.shape) - 2 + i, np.eye(size)) for i, size in enumerate(maps.shape[2:])]
        y = resampled(maps, both, call.forks)
        return from_row(y) if len(x.shape) == 3 else y
    for axis, matrix in matrices.items():
        x = resampled_along(x, axis, matrix)
    return x


def scales_of(call: OperatorCall) -> list[float | None]:
    """The scale of each axis, or None where the node gives the size instead."""
    rank = len(call.shape)
    axes = [axis % rank for axis in call.attribute("axes", range(rank))]
    given, sizes = call.setting("scales", 2 if call.opset >= 11 else 1), call.setting("sizes", 3)
    if not given and call.attribute("keep_aspect_ratio_policy", "stretch") != "stretch":
        call.require(sizes == [call.shape[axis] for axis in axes], "it changes its sizes to keep their ratio")
    scales = dict(zip(axes, given or (), strict=False))
    return [scales.get(axis) for axis in range(rank)]


def matrix_of(call: OperatorCall, axis: int, scale: float | None) -> NDArray:
    """Where cells land depends on the mode and the opset, so the node is run on an identity matrix."""
    length, count = call.x.shape[axis], call.shape[axis]
    inputs: dict[str, NDArray] = {"x": one_hot(np.arange(length), length).reshape(1, length, length, 1)}
    attributes = [
        x for x in call.node.attribute if x.name not in ("axes", "scales", "keep_aspect_ratio_policy")
    ]
    node = pb.Node(op_type=call.node.op_type, output=["y"], attribute=attributes)
    if call.opset < 9:
        node.attribute.add(name="scales", type=pb.Attribute.FLOATS, floats=[1, 1, scale or 1, 1])
    else:
        inputs |= {"roi": np.zeros(0, np.float32)} if call.opset >= 11 else {}
        inputs["scales"] = np.array([1, 1, scale, 1] if scale else [], np.float32)
        inputs |= {} if scale else {"sizes": np.array([1, length, count, 1], np.int64)}
    node.input.extend(inputs)
    (spread,) = call.evaluator.run_node(node, inputs)
    return spread[0, :, :, 0].T
