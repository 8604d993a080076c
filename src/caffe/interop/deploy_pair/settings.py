"""A layer's settings, without those that make no difference to a deployed net."""

from typing import Any

from ...proto.caffe_pb2 import LayerParameter
from ..stock.vocabulary import STOCK_TYPES, is_foreign

TRAINING = {"param", "phase", "blobs", "loss_weight", "propagate_down", "include", "exclude"}
# They choose a library or a precision. A Caffe that was built without cuDNN stops at `engine: CUDNN`.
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
ARITHMETIC = "scale", "mean_value", "mean_file"  # of a transform_param


def deployed_settings(spec: LayerParameter) -> LayerParameter:
    """A copy, without bottoms and tops. A fork's layer keeps its fillers, which may tell whose it is."""
    copy = LayerParameter()
    copy.CopyFrom(spec)
    is_stock = spec.type in STOCK_TYPES
    clear(copy, {*TRAINING, "bottom", "top"})
    for field, block in copy.ListFields():
        if field.name == "transform_param":
            clear(block, set(block.DESCRIPTOR.fields_by_name).difference(ARITHMETIC))
            clear(copy, set() if block.ListFields() else {field.name})
        elif field.name.endswith("_param") and field.name != "custom_param":
            defaults = {
                x.name for x, value in block.ListFields() if is_foreign(x) and value == x.default_value
            }
            defaults.discard("tf_pad")  # it acts by being set
            needs_fillers = not is_stock or field.name == "batch_norm_param"
            clear(
                block,
                LIBRARY_CHOICES | (set() if needs_fillers else FILLERS) | (defaults if is_stock else set()),
            )
    clear(copy, LIBRARY_CHOICES)
    return copy


def clear(message: Any, names: set[str]) -> None:
    for name in names.intersection(message.DESCRIPTOR.fields_by_name):
        message.ClearField(name)
