"""Giving OpenCV 5 its Caffe readers back, for code that cannot be edited."""

import sys
from collections.abc import Callable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from . import constants, custom, models
from .net import Net
from .readers import caffe_files, readNet, readNetFromCaffe
from .shrinking import shrinkCaffeModel

MODELS = "Model", "ClassificationModel", "DetectionModel", "KeypointsModel", "SegmentationModel"


def install() -> None:
    """Make `cv2.dnn` read Caffe models again: now if `cv2` is imported, or else when it is.

    It changes nothing in an OpenCV that has its own importer, and does not need OpenCV to be installed.
    """
    if cv2 := sys.modules.get("cv2"):
        patch(cv2)
    elif not any(isinstance(finder, ImportHook) for finder in sys.meta_path):
        sys.meta_path.insert(0, ImportHook())


def patch(cv2: Any) -> None:
    if not hasattr(cv2, "dnn") or hasattr(dnn := cv2.dnn, "readNetFromCaffe"):
        return
    dnn.readNetFromCaffe, dnn.readNet = readNetFromCaffe, either(readNet, dnn.readNet)
    dnn.shrinkCaffeModel = shrinkCaffeModel
    for name, ours in ({name: getattr(models, name) for name in MODELS} | {"Net": Net}).items():
        theirs = getattr(dnn, name)
        members = {"_both": (ours, theirs), "__module__": "cv2.dnn"}
        setattr(dnn, name, EitherClass(name, (theirs if ours is Net else ours,), members))
        setattr(cv2, f"dnn_{name}", getattr(dnn, name))
    cv2.dnn_registerLayer = in_both(custom.registerLayer, cv2.dnn_registerLayer)
    cv2.dnn_unregisterLayer = in_both(custom.unregisterLayer, cv2.dnn_unregisterLayer)
    for name, value in vars(constants).items():
        if name.startswith("DNN_") and not hasattr(dnn, name):
            setattr(dnn, name, value)


class EitherClass(type):
    """The metaclass of a class in the patched `cv2.dnn`, which stands for both ours and OpenCV's.

    Calling it makes whichever suits the arguments, and `isinstance` accepts both. A script's subclass of it
    is an ordinary class.
    """

    _both: tuple[type, type]

    def __call__(cls, *args: Any, **keywords: Any) -> Any:
        return (either(*cls._both) if "_both" in vars(cls) else super().__call__)(*args, **keywords)

    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, other: type) -> bool:
        return issubclass(other, vars(cls).get("_both", ())) or super().__subclasscheck__(other)


def either(ours: Callable, theirs: Callable) -> Callable:
    """Return a function that calls ours if it is given Caffe's files or our Net, and otherwise theirs."""

    def call(*args: Any, **keywords: Any) -> Any:
        has_our_net = any(isinstance(x, Net) for x in [*args, *keywords.values()])
        return (ours if has_our_net or caffe_files(*args, **keywords) else theirs)(*args, **keywords)

    return call


def in_both(ours: Callable, theirs: Callable) -> Callable:
    def call(*args: Any) -> None:
        theirs(*args)
        ours(*args)

    return call


class ImportHook(Loader):
    """Lets the usual finder and loader import `cv2`, and then patches it."""

    _loader: Any
    _busy = False  # asking the other finders

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name != "cv2" or self._busy:
            return None
        self._busy = True
        try:
            spec = find_spec(name)
        finally:
            self._busy = False
        if spec and spec.loader:
            self._loader, spec.loader = spec.loader, self
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        if self in sys.meta_path:  # OpenCV's package goes on to import its extension under the same name
            sys.meta_path.remove(self)
        self._loader.exec_module(module)
        patch(sys.modules.get("cv2", module))
