"""Finds the class for a layer. Built-in types are imported on first use, so that scripts start sooner."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TypeVar

from ..core.errors import SettingError, suggestion
from ..formats.prototxt import built_in_types, own_blocks
from ..proto.caffe_pb2 import LayerParameter
from .base import LayerType
from .index import MODULES

L = TypeVar("L", bound=type[LayerType])
Condition = Callable[[LayerParameter], bool]

# Types that are not built in, so that an error can name the fork that has them.
OTHER_FORKS = {
    "DeepLab": "AdaptiveBiasChannel BiasChannel DenseCRF DomainTransform MatRead MatWrite UniqueLabel",
    "MS-CNN": "DetectionAccuracy DetectionLoss ImageGtData ProposalTarget",
    "Cascade R-CNN": "DetectionData DetectionGroupAccuracy DetectionGroupLoss",
    "FlowNet": "Accum Correlation1D CustomData DataAugmentation FlowAugmentation "
    "GenerateAugmentationParameters",
    "MobileNet-YOLO": "SegmentationEvaluate YoloSeg",
    "caffe-yolov2": "BoxData EvalDetection",
    "NVCaffe": "DetectNetTransformation",
    "OpenPose": "CPMData OPData",
    "RRPN": "RotateROIPooling",
}


def only_if_chosen(spec: LayerParameter) -> bool:
    """The `when` of a meaning that no setting selects. Only `meant_by` or the `fork` field chooses it."""
    return False


Registration = tuple[Condition | None, type[LayerType]]


@cache
def import_every_type() -> None:
    for module in pkgutil.walk_packages(sys.modules[__package__].__path__, f"{__package__}."):
        import_module(module.name)


class Registry:
    """The classes of each type name. A user's come before the built-in ones."""

    def __init__(self) -> None:
        self._types: dict[str, list[Registration]] = {}  # those that users have registered
        self._built_in_types: dict[str, list[Registration]] = {}
        self._imported: set[str] = set()
        self.built_in: set[type[LayerType]] = set()
        built_in_types.update(name.encode() for name in MODULES)

    def register_built_in(self, *names: str, when: Condition | None = None) -> Callable[[L], L]:
        """Like `register`, for the types of this package."""

        def add(kind: L) -> L:
            self.built_in.add(kind)
            for name in names:
                # Conditional classes first, and then by module, so that the order of imports does not matter.
                entries: list[Registration] = [(when, kind), *self._built_in_types.get(name, [])]
                self._built_in_types[name] = sorted(entries, key=lambda x: (x[0] is None, x[1].__module__))
            return kind

        return add

    def _entries(self, name: str) -> list[Registration]:
        if name not in self._imported:
            if name in MODULES:
                for module in MODULES[name].split():
                    import_module(f".{module}", __package__)
                self._imported.add(name)
            elif name not in self._types:  # a type that was just written is not in the index yet
                import_every_type()
        return [*self._types.get(name, []), *self._built_in_types.get(name, [])]

    def register(
        self, *names: str, when: Condition | None = None, blocks: Sequence[str] = ()
    ) -> Callable[[L], L]:
        """Returns a class decorator that makes a `MathLayer` or a `HostLayer` known by these type names.

        The names hold for the whole process. Later registrations take precedence, so a built-in type can be
        replaced. With `when`, the class serves only the layers for whose `LayerParameter` that function
        returns true, and the others keep their earlier class.

        `blocks` lists `*_param` blocks that the schema knows, but with other fields than this class needs.
        They are then not checked against the schema, and only `custom_settings` gives them.
        """

        def add(kind: L) -> L:
            if not (isinstance(kind, type) and issubclass(kind, LayerType)):
                raise SettingError(f"a layer type must subclass MathLayer or HostLayer, and {kind} does not")
            for name in names:
                self._types.setdefault(name, []).insert(0, (when, kind))
                own_blocks[name.encode()] = owned
                built_in_types.discard(name.encode())
            return kind

        if not names or not all(isinstance(name, str) for name in names):
            raise SettingError('a layer type needs a name, as in @caffe.register_layer("Name")')
        if not all(block.endswith("_param") for block in blocks):
            raise SettingError(f'blocks must be a list of names that end in "_param", not {blocks!r}')
        owned = set(blocks) & set(LayerParameter.DESCRIPTOR.fields_by_name)
        for name in names:
            # A prototxt is parsed before `when` can be called, so all classes of a name share their blocks.
            is_taken = name in self._types or name in MODULES
            if when and is_taken and (disputed := owned ^ own_blocks.get(name.encode(), set())):
                raise SettingError(
                    f'the classes of the type "{name}" must agree on whether {min(disputed)} is in `blocks`',
                    hint="Leave out `when` to replace the type for all layers, or choose another name.",
                )
        return add

    def forks(self, name: str) -> list[str]:
        """The values that the `fork` field of a layer of this type may have."""
        return list(dict.fromkeys(kind.fork for kind in reversed(self.classes(name)) if kind.fork))

    def how_to_choose(self, name: str) -> str:
        choices = " or ".join(f'fork: "{fork}"' for fork in self.forks(name))
        return f"To choose, give the layer {choices}."

    def names(self) -> list[str]:
        """Returns the names of all layer types, built-in and registered, in alphabetical order."""
        return sorted({*self._types, *self._built_in_types, *MODULES})

    def classes(self, name: str) -> list[type[LayerType]]:
        """The classes of a type name, in the order in which they are tried."""
        return [kind for _, kind in self._entries(name)]

    def kind_of(self, spec: LayerParameter) -> type[LayerType]:
        """Like `find`, for asking traits. It imports no user's module. An unknown type gives LayerType."""
        for when, kind in self._entries(spec.type):
            if not (when and kind.imports_module) and serves(kind, when, spec):
                return kind
        return LayerType

    def find(self, spec: LayerParameter) -> type[LayerType]:
        """The class that builds this layer. An unknown type, fork or block raises a SettingError."""
        kinds = (kind for when, kind in self._entries(spec.type) if serves(kind, when, spec))
        if spec.fork and self.classes(spec.type) and spec.fork not in (known := self.forks(spec.type)):
            raise SettingError(
                f'its fork is "{spec.fork}", but the type has '
                + (f"the meanings of {', '.join(known)}" if known else "only one meaning")
            )
        if (kind := next(kinds, None)) is None:
            forks = [fork for fork, types in OTHER_FORKS.items() if spec.type in types.split()]
            lead = f"It comes from the {forks[0]} fork." if forks else suggestion(spec.type, self.names())
            raise SettingError(
                f'there is no layer type "{spec.type}"',
                hint=f"{lead} To add a type, use caffe.register_layer.".lstrip(),
            )
        self.check_blocks(spec, [kind])
        return kind

    def check_blocks(self, spec: LayerParameter, kinds: Sequence[type[LayerType]]) -> None:
        """Refuses a block that is outside the schema, unless the layer's type may be a user's."""
        if spec.custom_param and kinds and self.built_in.issuperset(kinds):
            block = spec.custom_param[0]
            raise SettingError(
                f'"{block.name}", on line {block.line}, is not a field that this layer type has',
                hint=suggestion(block.name, LayerParameter.DESCRIPTOR.fields_by_name),
            )


def serves(kind: type[LayerType], when: Condition | None, spec: LayerParameter) -> bool:
    if spec.fork and kind.fork:
        return kind.fork == spec.fork
    return when is None or when(spec)


registry = Registry()
register = registry.register_built_in
register_layer = registry.register
layer_type_list = registry.names
