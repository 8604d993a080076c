"""A Plan says how a net's layers connect, before any of them is built.

Names become numbered blobs, and a blob that is used more than once gets a Split.
"""

from collections import Counter
from collections.abc import Iterator

from ..core import log
from ..core.errors import SettingError, located, raise_all, suggestion
from ..core.records import record
from ..layer_types import LayerType, registry
from ..layer_types.base import place_of
from ..layer_types.lacking import lacks
from ..proto.caffe_pb2 import LayerParameter, NetParameter
from .meanings import settle_from_net
from .phases import is_included

AUTOMATIC = "(automatic)"  # the name of a loss that was given no top

Origin = tuple[int, int]  # a layer's place in the file, and one of its tops


@record
class PlannedLayer:
    spec: LayerParameter  # with its phase set, and its bottoms renamed after splits
    kind: type[LayerType]
    bottoms: tuple[int, ...]
    tops: tuple[int, ...]
    loss_weights: tuple[float, ...]
    place: str  # for errors


@record
class Plan:
    name: str
    source: str  # the file, for errors
    phase: int
    force_backward: bool
    debug_info: bool
    allow_python_layers: bool  # also for the net's other phases, which an export may need
    blob_names: tuple[str, ...]  # a name that occurs twice means the later blob
    layers: tuple[PlannedLayer, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


def make_plan(net: NetParameter, source: str, allow_python_layers: bool = True) -> Plan:
    """The plan for the net's own `state`. The net must be in today's form."""
    names: list[str] = []
    current: dict[str, int] = {}
    unread: set[int] = set()
    layers = []
    specs = included_layers(net, source)
    raise_all(lacks(specs, source, allow_python_layers), source)
    origins = origins_of_bottoms(specs, source)
    settle_from_net(specs, origins)
    for spec in with_splits(specs, origins):
        place = place_of(spec, source)
        with located(place):
            kind = find_kind(spec, allow_python_layers)
            bottoms, tops = tuple(current[name] for name in spec.bottom), []
            unread.difference_update(bottoms)
            for index, name in enumerate(spec.top):
                if not (kind.works_in_place and spec.bottom[index : index + 1] == [name]):
                    current[name] = len(names)
                    names.append(name)
                tops.append(current[name])
            unread.update(tops)
            if kind.is_loss and not tops:
                tops.append(len(names))
                names.append(AUTOMATIC)
            kind.arity.check(len(bottoms), len(tops))
            layers.append(PlannedLayer(spec, kind, bottoms, tuple(tops), loss_weights(spec, kind), place))
    if not layers:
        raise SettingError("the net has no layers" + " in this phase" * bool(net.layer), place=source)
    if any(layer.kind.may_align(layer.spec) for layer in layers):
        from .alignment import align_crops

        align_crops((layer.spec, layer.kind, layer.place) for layer in layers)
    if net.quantize or any(layer.spec.HasField("quantization_param") for layer in layers):
        log.logger.warning("%s: quantize and quantization_param are ignored, so it runs in float32", source)
    return Plan(
        name=net.name,
        source=source,
        phase=net.state.phase,
        force_backward=net.force_backward,
        debug_info=net.debug_info,
        allow_python_layers=allow_python_layers,
        blob_names=tuple(names),
        layers=tuple(layers),
        inputs=tuple(top for layer in layers if layer.kind.is_input for top in layer.tops),
        outputs=tuple(sorted(unread, key=names.__getitem__)),
    )


def find_kind(spec: LayerParameter, allow_python_layers: bool) -> type[LayerType]:
    if not allow_python_layers:
        confine(spec)
    if len(spec.propagate_down) not in (0, len(spec.bottom)):
        raise SettingError(f"it has {len(spec.propagate_down)} propagate_down for {len(spec.bottom)} bottoms")
    return registry.find(spec)


def confine(spec: LayerParameter) -> None:
    """Keeps a layer of an untrusted net from importing a module or writing a file."""
    kind = registry.kind_of(spec)
    if kind.imports_module:
        module = f'the module "{spec.python_param.module}"' if spec.python_param.module else "a module"
        raise SettingError(f"it would import {module}, and Python layers are off")
    if kind.writes_files:
        raise SettingError("it would write a file, which no layer may do while Python layers are off")
    if kind.stop_saving(spec):
        log.logger.warning('Layer "%s" saves no files while Python layers are off', spec.name)


def loss_weights(spec: LayerParameter, kind: type[LayerType]) -> tuple[float, ...]:
    tops = max(len(spec.top), kind.is_loss)
    if len(spec.loss_weight) not in (0, tops):
        raise SettingError(f"it has {len(spec.loss_weight)} loss_weight for {tops} tops")
    return tuple(spec.loss_weight) or tuple(float(kind.is_loss and top == 0) for top in range(tops))


def included_layers(net: NetParameter, source: str) -> list[LayerParameter]:
    """Copies of the layers that the net's state includes. They are copies since the plan changes them."""
    specs = []
    for layer in net.layer:
        with located(place_of(layer, source)):
            if is_included(layer, net.state):
                spec = LayerParameter(phase=net.state.phase)
                spec.MergeFrom(layer)
                specs.append(spec)
            else:  # report a misspelt block now, and not only when its phase is built
                registry.check_blocks(layer, registry.classes(layer.type))
    return specs


def origins_of_bottoms(specs: list[LayerParameter], source: str) -> list[list[Origin]]:
    """For each bottom of each layer, the top that it reads."""
    latest: dict[str, Origin] = {}
    origins = []
    for number, spec in enumerate(specs):
        with located(place_of(spec, source)):
            for name in spec.bottom:
                if name not in latest:
                    raise SettingError(
                        f'no earlier layer has its bottom "{name}" as a top', hint=suggestion(name, latest)
                    )
            origins.append([latest[name] for name in spec.bottom])
            for index, name in enumerate(spec.top):
                if name in latest and (name not in spec.bottom or latest[name][0] == number):
                    raise SettingError(
                        f'its top "{name}" is already a top of "{specs[latest[name][0]].name}"'
                    )
                latest[name] = number, index
    return origins


def with_splits(specs: list[LayerParameter], origins: list[list[Origin]]) -> Iterator[LayerParameter]:
    """Yields the layers, with a Split after each top that is used more than once.

    The Splits' names are Caffe's, since scripts see them. A loss weight counts as a use, and takes top 0.
    """
    readers = Counter(origin for bottoms in origins for origin in bottoms)
    branches: dict[Origin, Iterator[str]] = {}
    for number, spec in enumerate(specs):
        for index, origin in enumerate(origins[number]):
            if origin in branches:
                spec.bottom[index] = next(branches[origin])
        splits = []
        for index, name in enumerate(spec.top):
            weight = spec.loss_weight[index] if index < len(spec.loss_weight) else 0.0
            if (uses := readers[number, index] + bool(weight)) > 1:
                split = LayerParameter(name=f"{name}_{spec.name}_{index}_split", type="Split", bottom=[name])
                split.top.extend(f"{split.name}_{branch}" for branch in range(uses))
                split.phase = spec.phase
                if weight:
                    split.loss_weight.extend([weight] + [0] * (uses - 1))
                    spec.loss_weight[index] = 0
                branches[number, index] = iter(split.top[bool(weight) :])
                splits.append(split)
        if any(split.loss_weight for split in splits) and not any(spec.loss_weight):
            del spec.loss_weight[:]  # so a loss layer also has its default weight, as in Caffe
        yield from (spec, *splits)
