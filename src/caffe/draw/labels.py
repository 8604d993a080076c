"""What a layer's box says, and its colour."""

from collections.abc import Iterator
from typing import Any

from ..layer_types import LayerType, registry
from ..layer_types.convolution import Convolution
from ..layer_types.dense import InnerProduct
from ..layer_types.feeding.base import FeedingLayer
from ..layer_types.forks.regions import RegionPooling
from ..layer_types.pooling import Pooling
from ..layer_types.sources import MemoryData
from ..proto.caffe_pb2 import LayerParameter, NetStateRule, Phase, PoolingParameter

SCORE_COLOR, SOURCE_COLOR, OTHER_COLOR = "#F4B6B6", "#E2E2E2", "#C9E8C4"
FAMILY_COLORS: dict[type[LayerType], str] = {
    FeedingLayer: SOURCE_COLOR,
    MemoryData: SOURCE_COLOR,
    Convolution: "#B7D4F4",
    Pooling: "#FBD9A5",
    RegionPooling: "#FBD9A5",
    InnerProduct: "#D8C4F0",
}


def choose_color_by_layertype(layertype: str) -> str:
    """Return the colour of the box for a layer type, as "#RRGGBB". Each family has its own."""
    kind = registry.kind_of(LayerParameter(type=layertype))
    if kind.is_loss or kind.is_metric:
        return SCORE_COLOR
    if kind.is_input or kind.makes_up_data:
        return SOURCE_COLOR
    return next((color for family, color in FAMILY_COLORS.items() if issubclass(kind, family)), OTHER_COLOR)


def get_pooling_types_dict() -> dict[int, str]:
    """Return the names of the pooling methods by their numbers, such as "MAX" for 0."""
    return {number: name for name, number in PoolingParameter.PoolMethod.items()}


def get_edge_label(layer: LayerParameter) -> str:
    """Return the layer's `num_output` as text, or "" if it has none."""
    blocks = layer.convolution_param, layer.inner_product_param, layer.embed_param, layer.recurrent_param
    return next((str(block.num_output) for block in blocks if block.num_output), "")


def get_layer_label(layer: LayerParameter, rankdir: str = "TB", display_lrm: bool = False) -> str:
    """Return the text in a layer's box: its name, type and main settings. `rankdir` has no effect."""
    return "\n".join(label_lines(layer, display_lrm))


def label_lines(layer: LayerParameter, rates: bool) -> Iterator[str]:
    yield layer.name
    yield layer.type
    if details := ", ".join(filter(None, settings(layer))):
        yield details
    states = [state_text(rule) for rule in layer.include]
    if states and all(states):
        yield " or ".join(dict.fromkeys(states)) + " only"
    if rates and layer.param:
        yield "lr_mult " + ", ".join(f"{param.lr_mult:g}" for param in layer.param)


def state_text(rule: NetStateRule) -> str:
    phase = [Phase.Name(rule.phase)] if rule.HasField("phase") else []
    return " ".join([*phase, *rule.stage])


def settings(layer: LayerParameter) -> Iterator[str]:
    if layer.HasField("convolution_param"):
        yield from window(layer.convolution_param)
    if registry.kind_of(layer) is Pooling:
        pooling = layer.pooling_param
        yield get_pooling_types_dict()[pooling.pool]
        yield from ["global"] if pooling.global_pooling else window(pooling)
    if outputs := get_edge_label(layer):
        yield f"{outputs} out"
    yield from ("x".join(map(str, shape.dim)) for shape in layer.input_param.shape)
    yield layer.python_param.layer


def window(block: Any) -> Iterator[str]:
    """Yield the kernel's size, and then the stride, pad, dilation and group unless they are the defaults."""
    given = {
        field.name: list(value) if hasattr(value, "append") else [value]
        for field, value in block.ListFields()
    }

    def sizes(name: str) -> list[int]:
        stem = name.removesuffix("_size")
        return given.get(f"{stem}_h", []) + given.get(f"{stem}_w", []) or given.get(name, [])

    kernel = sizes("kernel_size")
    yield "x".join(map(str, kernel * 2 if len(kernel) == 1 else kernel))
    for name, default in {"stride": 1, "pad": 0, "dilation": 1, "group": 1}.items():
        if set(sizes(name)) - {default}:
            yield f"{name} {'x'.join(map(str, sizes(name)))}"
