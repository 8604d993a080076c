"""Reads the modules that recaffe 0.1 pickled whole, as `torch.load`'s `pickle_module`.

Such a file names that release's classes. Only the layers' settings, their wiring and the tensors are taken
from it, and the layers are built anew.
"""

import copy
import pickle
from typing import Any

from torch import nn

from ..core.blob import Blob, BlobVec
from ..core.errors import located
from ..core.scope import Scope
from ..layer_types import LayerType, registry
from ..layer_types.losses import InfogainLoss
from ..model.plan import PlannedLayer
from .function import LayerCall, NetFunction
from .torch_function import TorchFunction
from .torch_module import CaffeModule, LayerModule


class PickledObject(list):
    """Stands for any class of release 0.1, and only holds what was stored. One of those classes is a list."""

    __hash__ = object.__hash__  # type: ignore[assignment]


class PickledModule(CaffeModule):
    """Unpickles into a CaffeModule."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        programs, states = state.pop("_programs"), state.pop("_states")
        nn.Module.__setstate__(self, state)
        self._states = {(place, i): x for place, values in states.items() for i, x in enumerate(values)}
        stand_ins = {number: Blob(*self._weight(number).shape) for number in self._homes}
        self._functions = {phase: TorchFunction(function_of(x, stand_ins)) for phase, x in programs.items()}
        self.__class__ = CaffeModule  # type: ignore[assignment]


def function_of(program: Any, stand_ins: dict[int, Blob]) -> NetFunction:
    blobs = [*program.inputs.values(), *(top for call in program.calls for top in call.tops)]
    calls = tuple(call_of(call, [stand_ins[number] for number in call.weights]) for call in program.calls)
    return NetFunction(calls, program.inputs, program.outputs, max(blobs) + 1)


def call_of(call: Any, weights: list[Blob]) -> LayerCall:
    with located(call.place):
        layer = layer_of(call.layer)
    layer.scope, layer.saved_blobs = Scope(), call.layer.saved_blobs
    layer.blobs = BlobVec(Blob(*weight.shape) for weight in weights)
    for blob, weight in zip(layer.blobs, weights, strict=True):
        blob.share_data(weight)
    planned = PlannedLayer(
        layer.spec, type(layer), call.bottoms, call.tops, (0.0,) * len(call.tops), call.place
    )
    return LayerCall(planned, layer, call.weights)


def layer_of(pickled: Any) -> LayerType:
    kind = registry.find(spec := pickled.spec)
    if not (kind is InfogainLoss and hasattr(pickled, "matrix")):
        return kind(spec)
    # The file that its matrix came from may be gone. With a third bottom it reads none.
    fileless = copy.deepcopy(spec)
    fileless.bottom.append("matrix")
    layer = InfogainLoss(fileless)
    layer.spec, layer.matrix = spec, pickled.matrix
    return layer


class Unpickler(pickle.Unpickler):
    """Reads a pickle that names classes of release 0.1. `torch.load` looks for it under this name."""

    def find_class(self, module: str, name: str) -> Any:
        if module == "caffe.engines.torch.module":
            return PickledModule if name == "CaffeModule" else LayerModule
        if module.startswith("caffe.") and not module.startswith("caffe.proto."):
            return PickledObject
        return super().find_class(module, name)


def load(file: Any, **options: Any) -> Any:
    """torch calls this for a file that was saved without its zip format."""
    return Unpickler(file, **options).load()
