"""Layer types by name."""

from collections.abc import Callable
from typing import TypeVar

from ..core.errors import SettingError, suggestion
from ..proto.caffe_pb2 import LayerParameter
from .base import LayerType

L = TypeVar("L", bound=type[LayerType])
Choice = Callable[[LayerParameter], bool]

# Types that we lack, by the project that has them.
OTHER_FORKS = {
    "DeepLab": "AdaptiveBiasChannel BiasChannel DenseCRF DomainTransform ImageSegData MatRead MatWrite "
    "SegAccuracy UniqueLabel",
    "SegNet": "DenseImageData",
    "SSD": "VideoData",
    "R-FCN": "BoxAnnotatorOHEM",
    "MS-CNN": "BoxOutput DecodeBBox",
    "FlowNet": "Correlation Resample FlowWarp DataAugmentation ChannelNorm",
    "MobileNet-YOLO": "Yolov3 Yolov3DetectionOutput YoloDetectionOutput",
    "NVCaffe": "DetectNetTransformation L1Loss",
}


class Registry:
    def __init__(self) -> None:
        self._types: dict[str, list[tuple[Choice | None, type[LayerType]]]] = {}
        self.built_in: set[type[LayerType]] = set()

    def register(self, *names: str, when: Choice | None = None) -> Callable[[L], L]:
        """A class decorator that makes a layer type known by these names.

        Forks gave some names several meanings: with `when`, the class serves only the layers for which
        that is true. Later registrations are asked first, so a user's can replace ours.
        """

        def add(kind: L) -> L:
            if not (isinstance(kind, type) and issubclass(kind, LayerType)):
                raise SettingError(f"a layer type must subclass MathLayer or HostLayer, and {kind} does not")
            for name in names:
                self._types.setdefault(name, []).insert(0, (when, kind))
            return kind

        if not names or not all(isinstance(name, str) for name in names):
            raise SettingError('a layer type needs a name, as in @caffe.register_layer("Name")')
        return add

    def names(self) -> list[str]:
        return sorted(self._types)

    def classes(self, name: str) -> list[type[LayerType]]:
        return [kind for _, kind in self._types.get(name, [])]

    def find(self, spec: LayerParameter) -> type[LayerType]:
        kinds = (kind for when, kind in self._types.get(spec.type, []) if when is None or when(spec))
        if (kind := next(kinds, None)) is None:
            forks = [fork for fork, types in OTHER_FORKS.items() if spec.type in types.split()]
            lead = f"It comes from the {forks[0]} fork." if forks else suggestion(spec.type, self._types)
            raise SettingError(
                f'there is no layer type "{spec.type}"',
                hint=f"{lead} To add a type, use caffe.register_layer.".lstrip(),
            )
        if spec.custom_param and kind in self.built_in:
            block = spec.custom_param[0]
            raise SettingError(
                f'"{block.name}", on line {block.line}, is not a field that this layer type has',
                hint=suggestion(block.name, LayerParameter.DESCRIPTOR.fields_by_name),
            )
        return kind


registry = Registry()
register = registry.register
layer_type_list = registry.names
