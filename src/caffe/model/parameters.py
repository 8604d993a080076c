"""A net's parameters: who owns each, and who shares it.

They live in the net's scope. Its child WEIGHTS has a scope for each layer, with the layer's `LayerWeights`
and its blobs. A parameter that has a name is also a Variable of the net's scope, where later layers find it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from weakref import WeakMethod

from ..core.blob import Blob
from ..core.errors import SettingError, ShapeError
from ..core.fillers import Filling
from ..core.scope import Scope
from ..proto.caffe_pb2 import ParamSpec
from .forks import Fork
from .wired import WiredLayer

WEIGHTS, LAYER = "weights", "layer"
SHARED = "shared\n"  # before a parameter's name. No layer's name can be mistaken for that.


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
    """Calls a method without keeping its object alive, since a cycle would keep a dropped net's weights."""

    _method: WeakMethod[Callable[[], None]] | None = None

    def set(self, method: Callable[[], None]) -> None:
        self._method = WeakMethod(method)

    def __call__(self) -> None:
        if self._method and (method := self._method()):
            method()


@dataclass(eq=False)
class LayerWeights:
    wired: WiredLayer
    fork: Fork
    parameters: list[Parameter]  # for each of the layer's blobs. One may belong to another layer.


def weights_in(net: Scope) -> list[LayerWeights]:
    """The weights of every layer of the net, in order."""
    return [layer.get(Scope).var(LAYER).get(LayerWeights) for _, layer in net.var(WEIGHTS).get(Scope).items()]


class ParameterTable:
    """Records which layer owns each parameter. Blobs and layers do not know whether they share."""

    def __init__(self, net: Scope) -> None:
        self.owned: list[Parameter] = []
        self.scopes: dict[WiredLayer, Scope] = {}
        self.on_new_fork = Listener()  # also called if a net that shares these weights loads a file
        self._net, self._all = net, net.new_scope(WEIGHTS)

    @property
    def layers(self) -> Iterable[WiredLayer]:
        return self.scopes.keys()

    def add(self, wired: WiredLayer, name: str) -> None:
        """Enters the layer's blobs, and shares those that are named. `name` is the layer's, made unique."""
        scope = self.scopes[wired] = self._all.new_scope(name)
        own = scope.var(LAYER).get_mutable(LayerWeights, wired, Fork(wired, self.on_new_fork), [])
        specs = wired.planned.spec.param
        for index, blob in enumerate(wired.layer.blobs):
            scope.var(f"blob {index}").set(blob)
            spec = ParamSpec()
            if index < len(specs):
                spec.CopyFrom(specs[index])
            if index in wired.layer.fixed_params:
                spec.lr_mult = spec.decay_mult = 0
            if found := scope.find_var(SHARED + spec.name):
                owner = found.get(Parameter)
                share(blob, spec, owner)
                if len(wired.layer.blobs) == len(owner.wired.layer.blobs):
                    own.fork.follow(self.fork_of(owner.wired))
            else:
                owner = Parameter(wired, index, blob, spec)
                self.owned.append(owner)
                if spec.name:
                    self._net.var(SHARED + spec.name).set(owner)
            own.parameters.append(owner)

    def of(self, wired: WiredLayer) -> list[Parameter]:
        return self.scopes[wired].var(LAYER).get(LayerWeights).parameters

    def fork_of(self, wired: WiredLayer) -> Fork:
        return self.scopes[wired].var(LAYER).get(LayerWeights).fork

    def require_known_fillers(self) -> None:
        for parameter in self.owned:
            if isinstance(source := parameter.blob.data_memory.source, Filling):
                source.require_known()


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
