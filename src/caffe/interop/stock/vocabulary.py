"""What Caffe 1.0 knows, and which forks' layers may be asked for."""

from collections.abc import Iterable
from typing import Any

from ...core.errors import SettingError, suggestion
from ...proto.caffe_pb2 import LayerParameter

# The layer types of Caffe 1.0 that a deployed net may have. Swish and Clip came later.
STOCK_TYPES = frozenset(
    """AbsVal Accuracy ArgMax BNLL BatchNorm BatchReindex Bias Concat ContrastiveLoss Convolution Crop
    Deconvolution Dropout DummyData ELU Eltwise Embed EuclideanLoss Exp Filter Flatten HingeLoss Im2col
    InfogainLoss InnerProduct Input LRN LSTM LSTMUnit Log MVN MultinomialLogisticLoss PReLU Parameter Pooling
    Power Python RNN ReLU Reduction Reshape SPP Scale Sigmoid SigmoidCrossEntropyLoss Silence Slice Softmax
    SoftmaxWithLoss Split TanH Threshold Tile""".split()  # noqa: SIM905
)
FORK_FIELDS = 20001  # in our schema, the fields that forks have added have numbers from here on
LATER_FIELDS = "round_mode", "valid_ave_pooling", "swish_param", "clip_param"

# The forks' layer types, and two fields of Pooling, that a user may prefer to their stock equivalents.
FORK_LAYERS = (
    "Axpy",
    "Clip",
    "ConvolutionDepthwise",
    "DepthwiseConvolution",
    "Interp",
    "Mish",
    "Permute",
    "ReLU6",
    "ShuffleChannel",
    "Swish",
    "Upsample",
    "ceil_mode",
    "round_mode",
)

Forks = frozenset[str]  # those of FORK_LAYERS that are allowed


def allowed_forks(names: Iterable[str] | str) -> Forks:
    names = frozenset([names] if isinstance(names, str) else names)
    if unknown := names.difference(FORK_LAYERS):
        name = min(unknown)
        raise SettingError(
            f'"{name}" is none of the fork layers that can be chosen: {", ".join(FORK_LAYERS)}',
            hint=suggestion(name, FORK_LAYERS),
        )
    return names


def is_foreign(field: Any) -> bool:
    return field.number >= FORK_FIELDS or field.name in LATER_FIELDS


def foreign_fields(message: Any) -> list[str]:
    """The fields that are set in it, at any depth, and that Caffe 1.0 lacks."""
    names = []
    for field, value in message.ListFields():
        if is_foreign(field) or (field.enum_type and isinstance(value, int) and value >= FORK_FIELDS):
            names.append(field.name)
        elif field.message_type:
            for part in value if hasattr(value, "append") else [value]:
                names += foreign_fields(part)
    return names


def beyond_stock(layers: Iterable[LayerParameter]) -> list[str]:
    """The types and fields in these layers that Caffe 1.0 lacks."""
    found = (foreign_fields(spec) if spec.type in STOCK_TYPES else [spec.type] for spec in layers)
    return sorted({name for names in found for name in names})
