"""NetFunctions that compute what a live net does. Each layer in them is a *twin* of one of the net's."""

import copy
from collections import defaultdict
from collections.abc import Sequence

from ..core.blob import Blob, BlobVec
from ..core.errors import ExportError, located
from ..core.scope import Scope
from ..core.shapes import Shape
from ..layer_types import HostLayer, LayerType, MathLayer
from ..layer_types.python import Python
from ..model.deploy import has_weights
from ..model.parameters import Parameter
from ..model.plan import Plan, PlannedLayer
from ..model.wired import WiredLayer
from ..model.wiring import Wiring
from .function import LayerCall, NetFunction


def source_shapes(wiring: Wiring) -> dict[str, Shape]:
    """The present shapes of the inputs and of the data layers' tops."""
    sources = (wired for wired in wiring.layers if not wired.bottoms)
    return {
        name: top.shape
        for wired in sources
        for name, top in zip(wired.planned.spec.top, wired.tops, strict=False)
    }


class Twins:
    """Makes functions from one net. They all number its parameters alike, as `weights` lists them."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.weights: dict[Parameter, int] = {}
        self._stand_ins: dict[Parameter, Blob] = {}

    def of(self, plan: Plan, outputs: Sequence[str] | None = None) -> NetFunction:
        """The function for a plan, which may be only a part of the net's, or that of another phase."""
        wired_layers = defaultdict(list)
        for wired in reversed(self._wiring.layers):
            wired_layers[identity(wired.planned)].append(wired)
        calls = []
        for planned in plan.layers:
            if not planned.kind.is_input:
                with located(planned.place):
                    alike = wired_layers[identity(planned)]
                    calls.append(self._call(planned, alike.pop() if alike else None))
        names = plan.blob_names
        latest = {name: blob for blob, name in enumerate(names)}
        tops = [latest[name] for name in outputs] if outputs else plan.outputs
        inputs, results = ({names[blob]: blob for blob in blobs} for blobs in (plan.inputs, tops))
        return NetFunction(tuple(calls), inputs, results, len(names))

    def _call(self, planned: PlannedLayer, wired: WiredLayer | None) -> LayerCall:
        if planned.kind is Python:
            settings = planned.spec.python_param
            raise ExportError(
                f"it runs {settings.module}.{settings.layer}, and Python code cannot be exported",
                hint="Write the layer as a caffe.MathLayer, or choose outputs that come before it.",
            )
        parameters = self._wiring.parameters.of(wired) if wired else self._shared_by_name(planned)
        if parameters and issubclass(planned.kind, HostLayer):
            raise ExportError("it has weights and works on arrays in Python, which cannot be exported")
        layer = own_layer(planned, wired)
        owners_of_this_type = (x.wired for x in parameters if x.wired.planned.kind is planned.kind)
        if source := wired or next(owners_of_this_type, None):
            layer.saved_blobs = source.layer.saved_blobs
        layer.scope = Scope()
        layer.blobs = BlobVec(Blob(*parameter.blob.shape) for parameter in parameters)
        for blob, parameter in zip(layer.blobs, parameters, strict=True):
            blob.share_data(self._stand_ins.setdefault(parameter, blob))
        numbers = tuple(self.weights.setdefault(parameter, len(self.weights)) for parameter in parameters)
        return LayerCall(planned, layer, numbers)

    def _shared_by_name(self, planned: PlannedLayer) -> list[Parameter]:
        """The parameters for a layer that only another phase has, found by its name or by their names."""
        if not has_weights(planned.spec):
            return []
        for wired in self._wiring.layers:
            if wired.name == planned.spec.name and wired.layer.blobs:
                return self._wiring.parameters.of(wired)
        named = {found.spec.name: found for found in self._wiring.parameters.owned if found.spec.name}
        if not planned.spec.param or any(spec.name not in named for spec in planned.spec.param):
            raise ExportError("the net's phase has no weights for it", hint="Load the net as caffe.TEST.")
        return [named[spec.name] for spec in planned.spec.param]


def identity(planned: PlannedLayer) -> tuple:
    """What tells a layer from the others, since two layers may have one name."""
    return planned.spec.name, planned.kind, tuple(planned.spec.top)


def own_layer(planned: PlannedLayer, wired: WiredLayer | None) -> LayerType:
    """The twin of a layer. If the phase allows, it is a copy, which keeps what the layer read from files."""
    is_alike = wired and (wired.planned.spec.phase == planned.spec.phase or planned.kind.is_loss)
    if wired and is_alike and isinstance(wired.layer, MathLayer):
        return copy.copy(wired.layer)
    return planned.kind(planned.spec)
