"""The net that is left when a training prototxt loses its data and loss layers."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core import log
from ..core.errors import SettingError, suggestion
from ..core.shapes import Shape
from ..layer_types import MathLayer, registry
from ..layer_types.base import place_of
from ..proto.caffe_pb2 import TEST, LayerParameter, NetParameter
from .inputs import as_inputs, is_data_layer
from .plan import Origin, included_layers, origins_of_bottoms
from .scoring import Scoring


def deploy_form(
    net: NetParameter,
    source: str,
    input_shapes: Mapping[str, Shape] | None = None,
    outputs: Sequence[str] | None = None,
    allow_python_layers: bool = True,
    known_shapes: Mapping[str, Shape] | None = None,
    phase: Any = TEST,
) -> NetParameter:
    """The part of the net that leads from inputs to predictions. A deploy net stays as it is.

    Data layers become Input layers that keep their `transform_param`. Losses and metrics are removed, with
    all that only they need, and the blobs that they judge become outputs. Given `outputs`, only what those
    blobs need is kept.

    In `input_shapes`, the name "" stands for the first input. An input that is not in there takes its shape
    from `known_shapes`, which are those of a net that has been built.
    """
    deployed = NetParameter(name=net.name, state=net.state)
    deployed.state.phase = phase
    layers = with_missing_sources(
        included_layers(NetParameter(state=deployed.state, layer=net.layer), source), net
    )
    bottoms = origins_of_bottoms(layers, source)
    kept = [(spec, list(range(len(spec.top)))) for spec in layers]
    scoring = Scoring(layers, bottoms, {number for number, spec in enumerate(layers) if has_weights(spec)})
    if outputs:
        kept = pruned(layers, bottoms, named_blobs(layers, outputs, source))
    elif scoring.certain or any(map(is_data_layer, layers)):
        kept = pruned(layers, bottoms, scoring.predictions()) or kept
        for spec in (layers[number] for number in sorted(scoring.presumed)):
            if not any(spec is other for other, _ in kept):
                log.warn_once(
                    f"{place_of(spec, source)}: left out, since it is wired as a loss or a metric is. "
                    + "To keep it, name its top among the outputs." * bool(spec.top)
                )
    for spec in as_inputs(kept, input_shapes or {}, known_shapes or {}, source, allow_python_layers):
        spec.ClearField("include")
        spec.ClearField("exclude")
        spec.ClearField("loss_weight")
        spec.ClearField("propagate_down")
        registry.kind_of(spec).stop_saving(spec)
        deployed.layer.append(spec)
    return deployed


def with_missing_sources(layers: list[LayerParameter], net: NetParameter) -> list[LayerParameter]:
    """Adds the data layers of other phases or stages that make blobs which these layers lack."""
    made: set[str] = set()
    missing: set[str] = set()
    for spec in layers:
        missing.update(set(spec.bottom) - made)
        made.update(spec.top)
    sources = []
    for spec in net.layer:
        tops = set(spec.top)
        if is_data_layer(spec) and tops & missing and tops & made <= missing:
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


def has_weights(spec: LayerParameter) -> bool:
    """A loss's own weights, such as CenterLoss's centres, do not count, or its labels would seem features."""
    kind = registry.kind_of(spec)
    return (
        not kind.is_loss
        and getattr(kind, "param_shapes", MathLayer.param_shapes) is not MathLayer.param_shapes
    )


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
        if registry.kind_of(spec).hides_bottoms:  # it still hides the spare tops of the layers that stay
            spec.bottom[:] = [
                name
                for name, (layer, index) in zip(spec.bottom, bottoms[number], strict=True)
                if layer in tops and bottoms[layer] and index not in tops[layer]
            ]
            if spec.bottom:
                tops[number] = []
    return [(layers[number], tops[number]) for number in sorted(tops)]
