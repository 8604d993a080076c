"""The net that is left when a training prototxt loses its data and loss layers."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..core.errors import SettingError, suggestion
from ..core.shapes import Shape
from ..layer_types import LayerType, MathLayer
from ..proto.caffe_pb2 import TEST, LayerParameter, NetParameter
from .inputs import as_inputs, is_data_layer, kind_of
from .plan import Origin, included_layers, origins_of_bottoms

SCORING = ("loss", "accuracy", "evaluate", "hdf5output")  # in the type of a layer that only serves training


def deploy_form(
    net: NetParameter,
    source: str,
    input_shapes: Mapping[str, Shape] | None = None,
    outputs: Sequence[str] | None = None,
    allow_python_layers: bool = True,
    known_shapes: Mapping[str, Shape] | None = None,
    phase: Any = TEST,
) -> NetParameter:
    """A net, from inputs to predictions. A deploy net stays as it is.

    Data layers become Input layers that keep their `transform_param`. Losses go, with all that only they
    need, and the scores that they read become outputs. Given `outputs`, just what those blobs need is kept.
    In `input_shapes`, the name "" stands for the first input. `known_shapes` are those of a net that has been
    built, and serve for any input that is given none.
    """
    deployed = NetParameter(name=net.name, state=net.state)
    deployed.state.phase = phase
    layers = with_missing_sources(
        included_layers(NetParameter(state=deployed.state, layer=net.layer), source), net
    )
    bottoms = origins_of_bottoms(layers, source)
    kept = [(spec, list(range(len(spec.top)))) for spec in layers]
    if outputs:
        kept = pruned(layers, bottoms, named_blobs(layers, outputs, source))
    elif any(is_data_layer(spec) or is_scoring(spec) for spec in layers):
        kept = pruned(layers, bottoms, predictions(layers, bottoms)) or kept
    for spec in as_inputs(kept, input_shapes or {}, known_shapes or {}, source, allow_python_layers):
        spec.ClearField("include")
        spec.ClearField("exclude")
        spec.ClearField("loss_weight")
        spec.ClearField("propagate_down")
        if spec.HasField("detection_output_param"):
            spec.detection_output_param.ClearField("save_output_param")
        deployed.layer.append(spec)
    return deployed


def with_missing_sources(layers: list[LayerParameter], net: NetParameter) -> list[LayerParameter]:
    """A prototxt may have its only data layer in the TRAIN phase, or in a stage."""
    made: set[str] = set()
    missing: set[str] = set()
    for spec in layers:
        missing.update(set(spec.bottom) - made)
        made.update(spec.top)
    sources = []
    for spec in net.layer:
        if (
            is_data_layer(spec)
            and missing.issuperset(made.intersection(spec.top))
            and missing & set(spec.top)
        ):
            sources.append(LayerParameter.FromString(spec.SerializeToString()))
            missing.difference_update(spec.top)
            made.update(spec.top)
    return sources + layers


def named_blobs(layers: list[LayerParameter], names: Sequence[str], source: str) -> set[Origin]:
    latest = {
        name: (number, index) for number, spec in enumerate(layers) for index, name in enumerate(spec.top)
    }
    for name in names:
        if name not in latest:
            raise SettingError(f'it has no blob "{name}"', hint=suggestion(name, latest), place=source)
    return {latest[name] for name in names}


def is_scoring(spec: LayerParameter) -> bool:
    kind = kind_of(spec)
    is_opaque = kind is LayerType or spec.type == "Python"
    name = (spec.python_param.layer if spec.type == "Python" else spec.type).lower()
    return kind.is_loss or any(word in name for word in SCORING) or (is_opaque and any(spec.loss_weight))


def has_weights(spec: LayerParameter) -> bool:
    return getattr(kind_of(spec), "param_shapes", MathLayer.param_shapes) is not MathLayer.param_shapes


def predictions(layers: list[LayerParameter], bottoms: list[list[Origin]]) -> set[Origin]:
    """The net's outputs, with whatever each loss judges in its place, and without the labels."""
    learned: set[int] = set()  # layers at or after one with weights
    dropped: set[int] = set()
    labels: set[Origin] = set()
    wanted: set[Origin] = set()
    read = {origin for origins in bottoms for origin in origins}
    for number, (spec, origins) in enumerate(zip(layers, bottoms, strict=True)):
        tops = [(number, index) for index in range(len(spec.top))]
        if has_weights(spec) or any(layer in learned for layer, _ in origins):
            learned.add(number)
        if is_data_layer(spec):
            labels.update(tops[1:])
        elif origins and labels.issuperset(origins) and number not in learned:
            labels.update(tops)
        if any(layer in dropped for layer, _ in origins):
            dropped.add(number)
        elif origins and is_scoring(spec):
            dropped.add(number)
            wanted.update(judged(spec, origins, learned))
        elif not is_data_layer(spec):
            wanted.update(set(tops) - read - labels)
    if not any(bottoms[layer] for layer, _ in wanted):  # without its losses, the net would compute nothing
        return {
            (number, index) for number, spec in enumerate(layers) for index in range(len(spec.top))
        } - read
    return wanted


def judged(spec: LayerParameter, origins: list[Origin], learned: Collection[int]) -> list[Origin]:
    """Which of a loss's bottoms are predictions. Some losses take the target first, and some have none."""
    labels = kind_of(spec).label_bottoms
    found = [origin for index, origin in enumerate(origins) if origin[0] in learned and index not in labels]
    return found or origins[:1]


def pruned(
    layers: list[LayerParameter], bottoms: list[list[Origin]], wanted: set[Origin]
) -> list[tuple[LayerParameter, list[int]]]:
    """The layers that these blobs need, each with the tops that are needed of it."""
    needed, tops = set(wanted), {}
    for number, spec in reversed(list(enumerate(layers))):
        if used := [index for index in range(len(spec.top)) if (number, index) in needed]:
            needed.update(bottoms[number])
            tops[number] = used
    for number, spec in enumerate(layers):
        if spec.type == "Silence":  # it still hides the spare tops of the layers that stay
            spec.bottom[:] = [
                name
                for name, (layer, index) in zip(spec.bottom, bottoms[number], strict=True)
                if layer in tops and bottoms[layer] and index not in tops[layer]
            ]
            if spec.bottom:
                tops[number] = []
    return [(layers[number], tops[number]) for number in sorted(tops)]
