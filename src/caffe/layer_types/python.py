"""Layers that users write in Python against pycaffe's interface."""

# ruff: noqa: B027  (a subclass need not define every method)

import importlib
from abc import ABC
from enum import IntEnum
from typing import Any

from ..core.blob import Blob, BlobVec
from ..core.errors import MissingModuleError, SettingError, suggestion
from ..proto.caffe_pb2 import LayerParameter
from .base import Arity, HostLayer, LayerType, require
from .registry import register


class Phase(IntEnum):
    """TRAIN or TEST. It is a number, as in Caffe, and prints as its name, as in Faster R-CNN's fork."""

    TRAIN = 0
    TEST = 1

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return repr(int(self))  # scripts pass settings on with `str(dict)` and `eval`

    def __format__(self, form: str) -> str:
        return format(int(self), form) if form else self.name


class Layer(ABC):
    """The base class of a `type: "Python"` layer, as in pycaffe.

    Before `setup`, the net sets `param_str` to the text in the layer's `python_param`, and `phase` to TRAIN
    or TEST. Parameters that are added to `blobs` are learned and saved. `bottom` and `top` are lists of
    blobs.
    """

    type = "Python"
    blobs: BlobVec
    param_str: str
    param_str_: str  # Faster R-CNN's name for it
    phase: Phase

    def __new__(cls, *_: object, **__: object) -> "Layer":
        layer = super().__new__(cls)
        layer.blobs = BlobVec()  # here, since subclasses seldom call the base's constructor
        return layer

    def __init__(self, layer_param: LayerParameter | None = None) -> None:
        pass

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        """Runs once, when the net is built. Check the bottoms and add parameters here."""

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        """Gives the tops their shapes. It runs after `setup`, and before every forward."""

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        """Writes the tops' data. Every subclass must define it."""
        raise NotImplementedError(f"{self.__class__.__name__} has no forward")

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        """Writes the diff of each bottom whose `propagate_down` is true, and adds to the diffs of `blobs`.

        It is needed only if a gradient must pass the layer.
        """
        raise NotImplementedError(f"{self.__class__.__name__} has no backward")


Layer.register(LayerType)  # in pycaffe, every one of `net.layers` is a Layer


def missing_module(name: str) -> MissingModuleError:
    return MissingModuleError(f'No module named "{name}"', hint="Add the folder that holds it to PYTHONPATH.")


def import_layer(module_name: str, class_name: str) -> type[Layer]:
    require(module_name and class_name, "python_param needs both module and layer")
    require(not module_name.startswith("."), f'"{module_name}" is not the full name of a module')
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # the module is there, and one of its own imports failed
        raise missing_module(module_name) from error
    found: Any = getattr(module, class_name, None)
    if Layer not in getattr(found, "__mro__", ()):
        raise SettingError(
            f'the module "{module_name}" has no subclass of caffe.Layer named "{class_name}"',
            hint=suggestion(class_name, dir(module)) if found is None else "",
        )
    return found


@register("Python")
class Python(HostLayer):
    """Runs the class `layer` of `module`, which subclasses `caffe.Layer` and is given `param_str`."""

    imports_module = True
    arity = Arity(bottoms=(0, None), tops=(0, None))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = spec.python_param
        self.layer = import_layer(settings.module, settings.layer)(spec)
        self.layer.param_str = self.layer.param_str_ = settings.param_str
        self.layer.phase = Phase(spec.phase)
        self.blobs = self.layer.blobs

    @property
    def public(self) -> Any:
        return self.layer

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.layer.setup(bottom, top)

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.layer.reshape(bottom, top)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.layer.forward(bottom, top)

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        self.layer.backward(top, propagate_down, bottom)
