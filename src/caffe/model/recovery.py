"""A net's prototxt, recovered from its caffemodel."""

import os

from ..core import log
from ..core.errors import ParseError
from ..formats import hdf5, prototxt
from ..formats.files import FilePath
from ..formats.stored_net import StoredNet, holds_weights, read_stored_net
from ..layer_types import LayerType, registry
from ..layer_types.routing import Split
from ..proto.caffe_pb2 import TRAIN, LayerParameter, NetParameter
from .inputs import is_data_layer
from .loading import listed

NEEDS_PROTOTXT = "Give the prototxt with -model and this file with -weights, or both to caffe.Net."


def read_model(path: FilePath) -> NetParameter:
    """Reads a net from a prototxt or from a caffemodel."""
    return recovered_net(path) if holds_weights(path) else prototxt.read_net(path)


def recovered_net(path: FilePath) -> NetParameter:
    """The layers that a caffemodel holds. They are one phase's, so their phase rules are dropped."""
    source = os.fsdecode(path)
    if hdf5.is_hdf5(path):
        raise ParseError("an HDF5 file holds weights, but no layers", hint=NEEDS_PROTOTXT, place=source)
    stored = read_stored_net(path)
    require_whole(stored, source)
    if not stored.is_ours:
        settle_rounding(stored.spec, source)
    layers = without_splits(list(stored.spec.layer))
    for spec in layers:
        settings = spec.batch_norm_param
        if spec.phase == TRAIN and settings.HasField("use_global_stats") and not settings.use_global_stats:
            settings.ClearField("use_global_stats")  # it was meant for training
        for name in "phase", "include", "exclude":
            spec.ClearField(name)
    return NetParameter(name=stored.spec.name, layer=undeclared_inputs(layers) + layers)


def require_whole(stored: StoredNet, source: str) -> None:
    """Refuses a caffemodel that does not say enough to rebuild its net."""
    layers = stored.spec.layer
    has_bottoms = any(x.bottom for x in layers)
    if unwired := [x.name for x in layers if not (x.bottom or (x.top and has_bottoms))]:
        fact = f"it holds weights, but not how these layers are wired: {listed(unwired)}"
        raise ParseError(fact, hint=NEEDS_PROTOTXT, place=source)
    if untyped := [x.name for x in layers if not x.type]:
        fact = f"these layers have a type that only their fork can name: {listed(untyped)}"
        raise ParseError(fact, hint=NEEDS_PROTOTXT, place=source)
    if unclear := [x.name for x in layers if x.name in stored.unclear and is_deployed(x)]:
        fact = (
            f"these layers have settings that only their fork can read from a caffemodel: {listed(unclear)}"
        )
        raise ParseError(fact, hint=NEEDS_PROTOTXT, place=source)


def is_deployed(spec: LayerParameter) -> bool:
    """Whether the deploy form surely keeps the layer. An unknown type is refused later, if it is needed."""
    kind = registry.kind_of(spec)
    return not (kind is LayerType or kind.is_loss or kind.is_metric or is_data_layer(spec))


def settle_rounding(net: NetParameter, source: str) -> None:
    """Caffe's `round_mode` and the forks' `ceil_mode` share a number, and their values are opposite.

    Both round up by default, so a net that only ever gives one value does so in order to round down.
    """
    layers = [spec for spec in net.layer if spec.pooling_param.HasField("round_mode")]
    names = listed([spec.name for spec in layers])
    if len({spec.pooling_param.round_mode for spec in layers}) > 1:
        fact = f"a caffemodel does not tell which of these layers round up, and which down: {names}"
        raise ParseError(fact, hint=NEEDS_PROTOTXT, place=source)
    for spec in layers:
        spec.pooling_param.round_mode = spec.pooling_param.FLOOR
    if layers:
        log.warn_once(
            f"{log.printable(source)} sets round_mode or ceil_mode, which look alike in a caffemodel. These "
            f"layers are taken to round down, since that is what either is set for: {names}"
        )


def without_splits(layers: list[LayerParameter]) -> list[LayerParameter]:
    """Removes the Split layers that building the net added for blobs that are used more than once."""
    originals: dict[str, str] = {}
    makers: dict[str, LayerParameter] = {}
    kept = []
    for spec in layers:
        is_split = registry.kind_of(spec) is Split and len(spec.bottom) == 1 and spec.name.endswith("_split")
        if is_split and all(top.startswith(f"{spec.name}_") for top in spec.top[1:]) and spec.top[1:]:
            originals.update(dict.fromkeys(spec.top, spec.bottom[0]))
            if spec.loss_weight and (maker := makers.get(spec.bottom[0])):
                weights = [*maker.loss_weight, *[0.0] * len(maker.top)][: len(maker.top)]
                weights[list(maker.top).index(spec.bottom[0])] = spec.loss_weight[0]
                maker.loss_weight[:] = weights
            continue
        spec.bottom[:] = [originals.get(name, name) for name in spec.bottom]
        makers.update(dict.fromkeys(spec.top, spec))
        kept.append(spec)
    return kept


def undeclared_inputs(layers: list[LayerParameter]) -> list[LayerParameter]:
    """An Input layer for the blobs that no layer makes. Older caffemodels need not name their inputs."""
    made: set[str] = set()
    missing = []
    for spec in layers:
        missing += [name for name in dict.fromkeys(spec.bottom) if name not in made]
        made.update(spec.bottom, spec.top)
    return [LayerParameter(name="input", type="Input", top=missing)] if missing else []
