"""A layer's settings, without those that make no difference to a deployed net."""

from typing import Any

from ...proto.caffe_pb2 import LayerParameter
from ..stock.vocabulary import STOCK_TYPES, is_foreign

TRAINING = {"param", "phase", "blobs", "loss_weight", "propagate_down", "include", "exclude"}
# These fields choose a library or a precision. A Caffe that was built without cuDNN stops at `engine: CUDNN`.
LIBRARY_CHOICES = {
    "backward_math",
    "backward_type",
    "conv_algos_override",
    "cudnn_convolution_algo_seeker",
    "cudnn_math_override",
    "debug",
    "engine",
    "forward_math",
    "forward_type",
    "quantization_param",
}
FILLERS = {"weight_filler", "bias_filler", "filler"}
MEAN_AND_SCALE = "scale", "mean_value", "mean_file"  # of a transform_param


def deployed_settings(spec: LayerParameter) -> LayerParameter:
    """A copy, without bottoms and tops. A fork's layer keeps its fillers, which may tell whose it is."""
    copy = LayerParameter()
    copy.CopyFrom(spec)
    is_stock = spec.type in STOCK_TYPES
    clear(copy, {*TRAINING, "bottom", "top"})
    for field, block in copy.ListFields():
        if field.name == "transform_param":
            clear(block, set(block.DESCRIPTOR.fields_by_name).difference(MEAN_AND_SCALE))
            if not block.ListFields():
                copy.ClearField(field.name)
        elif field.name.endswith("_param") and field.name != "custom_param":
            clear(block, LIBRARY_CHOICES)
            if is_stock:
                clear(block, idle_fork_fields(block))
            if is_stock and field.name != "batch_norm_param":
                clear(block, FILLERS)
    clear(copy, LIBRARY_CHOICES)
    return copy


def idle_fork_fields(block: Any) -> set[str]:
    """The forks' fields that are set to their defaults. `tf_pad` is not one, since it acts by being set."""
    defaults = {x.name for x, value in block.ListFields() if is_foreign(x) and value == x.default_value}
    return defaults - {"tf_pad"}


def clear(message: Any, names: set[str]) -> None:
    for name in names.intersection(message.DESCRIPTOR.fields_by_name):
        message.ClearField(name)
