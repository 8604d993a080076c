"""A net's parameters: who owns each, who shares it, and what a file must hold of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from weakref import WeakMethod

from ..core.blob import Blob
from ..core.errors import SettingError, ShapeError, WeightsError
from ..core.fillers import Filling
from ..formats.blobs import StoredBlob
from ..formats.weights import Shared, StoredLayer
from ..proto.caffe_pb2 import LayerParameter, ParamSpec
from .forks import Fork
from .wired import WiredLayer


@dataclass(eq=False)
class Parameter:
    """One distinct parameter, under the first layer that has it."""

    wired: WiredLayer
    index: int
    blob: Blob
    spec: ParamSpec  # its multipliers come from whichever layer sets them
    loaded: bool = False

    @property
    def name(self) -> str:
        return self.spec.name or str(self.index)


class Listener:
    """Calls a method for as long as its object lives. A cycle would keep a dropped net's weights."""

    _method: WeakMethod[Callable[[], None]] | None = None

    def set(self, method: Callable[[], None]) -> None:
        self._method = WeakMethod(method)

    def __call__(self) -> None:
        if self._method and (method := self._method()):
            method()


class ParameterTable:
    """Ownership is known here alone. Blobs and layers do not know whether they share."""

    def __init__(self) -> None:
        self.owned: list[Parameter] = []
        self._of_layer: dict[WiredLayer, list[Parameter]] = {}
        self._by_name: dict[str, Parameter] = {}
        self._forks: dict[WiredLayer, Fork] = {}
        self.on_new_fork = Listener()  # the weights may have been loaded into another net

    @property
    def layers(self) -> Iterable[WiredLayer]:
        return self._of_layer.keys()

    def add(self, wired: WiredLayer) -> None:
        specs = wired.planned.spec.param
        self._of_layer[wired], self._forks[wired] = [], Fork(wired, self.on_new_fork)
        for index, blob in enumerate(wired.layer.blobs):
            spec = ParamSpec()
            if index < len(specs):
                spec.CopyFrom(specs[index])
            if index in wired.layer.fixed_params:
                spec.lr_mult = spec.decay_mult = 0
            if owner := self._by_name.get(spec.name):
                share(blob, spec, owner)
                if len(wired.layer.blobs) == len(owner.wired.layer.blobs):
                    self._forks[wired].follow(self._forks[owner.wired])
            else:
                self.owned.append(owner := Parameter(wired, index, blob, spec))
                if spec.name:
                    self._by_name[spec.name] = owner
            self._of_layer[wired].append(owner)

    def of(self, wired: WiredLayer) -> list[Parameter]:
        """For each of the layer's blobs, the parameter that it is, which may belong to another layer."""
        return self._of_layer[wired]

    def fork_of(self, wired: WiredLayer) -> Fork:
        return self._forks[wired]

    def require_known_fillers(self) -> None:
        for parameter in self.owned:
            if isinstance(source := parameter.blob.data_memory.source, Filling):
                source.require_known()

    def stored(self, expand_shared: bool = False, diffs: bool = False) -> list[StoredLayer]:
        """The one walk that feeds every writer."""
        layers = []
        names = [wired.name for wired in self._of_layer if wired.layer.blobs]
        expand_shared |= len(set(names)) < len(names)  # an owner is found by its name
        for wired, parameters in self._of_layer.items():
            layers.append(layer := StoredLayer(wired.name, [], saved_spec(wired.planned.spec)))
            for blob, owner in zip(wired.layer.blobs, parameters[: wired.layer.saved_blobs], strict=False):
                if owner.blob is blob or expand_shared or owner.index >= self._forks[owner.wired].blob_count:
                    layer.blobs.append(
                        StoredBlob(blob.read(), blob.diff_memory.read(blob.shape) if diffs else None)
                    )
                else:
                    layer.blobs.append(Shared(owner.wired.name, owner.index, blob.shape))
        return layers

    def share_with(self, other: "ParameterTable") -> None:
        """Use the other net's memory, and its choice of fork, for every layer with the same name."""
        pairs = self._namesakes(other)
        sources: dict[Parameter, Blob] = {}
        for wired, source in pairs:
            blobs = source.layer.blobs
            given = [blob.shape for blob in blobs[: source.layer.saved_blobs]]
            own = [blob.shape for blob in wired.layer.blobs[: wired.layer.settled_by(len(given))]]
            if own != given:
                raise WeightsError(
                    f"its blobs of shapes {own} cannot share those of {given}", place=wired.place
                )
            # Also those that only another fork has, since later weights may be that fork's.
            sources.update(
                (p, x) for p, x in zip(self._of_layer[wired], blobs, strict=False) if p.blob.count == x.count
            )
        for wired, parameters in self._of_layer.items():
            for blob, parameter in zip(wired.layer.blobs, parameters, strict=False):
                if parameter in sources:
                    blob.share_data(sources[parameter])
        for wired, source in pairs:
            self._forks[wired].follow(other._forks[source])
            for parameter in self._of_layer[wired]:
                parameter.loaded = True

    def _namesakes(self, other: "ParameterTable") -> list[tuple[WiredLayer, WiredLayer]]:
        """Each layer that has blobs, with the other net's. Several of one name pair up in order."""
        theirs = defaultdict(list)
        for wired in reversed(other._of_layer):
            theirs[wired.name].append(wired)
        pairs = []
        for wired in filter(self._of_layer.get, self._of_layer):
            alike = theirs[wired.name]
            found = [x for x in alike if x.layer.blobs]
            if not found and wired.layer.settled_by(0) == 0:
                found = [x for x in alike if x.layer.type == wired.layer.type]
            if found:
                alike.remove(found[-1])
                pairs.append((wired, found[-1]))
        return pairs


def share(blob: Blob, spec: ParamSpec, owner: Parameter) -> None:
    if blob.count != owner.blob.count or (spec.share_mode == spec.STRICT and blob.shape != owner.blob.shape):
        raise ShapeError(
            f'its param "{spec.name}" has shape {blob.shape}, '
            f'but in "{owner.wired.name}" it has {owner.blob.shape}',
            hint="share_mode: PERMISSIVE allows other shapes with the same count.",
        )
    for field in "lr_mult", "decay_mult":
        if spec.HasField(field):
            if owner.spec.HasField(field) and getattr(owner.spec, field) != getattr(spec, field):
                raise SettingError(f'its param "{spec.name}" has another {field} in "{owner.wired.name}"')
            setattr(owner.spec, field, getattr(spec, field))
    blob.share_data(owner.blob)
    blob.share_diff(owner.blob)


def saved_spec(spec: LayerParameter) -> LayerParameter:
    copy = LayerParameter()
    copy.CopyFrom(spec)
    del copy.blobs[:]
    return copy
