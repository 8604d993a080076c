"""Programs that compute what a live net does, with its parameters as their weights."""

import copy
from collections import defaultdict
from collections.abc import Sequence

from ..core.blob import Blob, BlobVec
from ..core.errors import ExportError, located
from ..core.scope import Scope
from ..core.shapes import Shape
from ..graph.deploy import has_weights
from ..graph.plan import Plan, PlannedLayer
from ..graph.program import Call, Program
from ..layer_types import HostLayer, LayerType
from ..layer_types.python import Python
from .parameters import Parameter
from .step import Step
from .wiring import Wiring


def source_shapes(wiring: Wiring) -> dict[str, Shape]:
    """What the inputs and the data layers hold at present."""
    sources = (step for step in wiring.steps if not step.bottoms)
    return {
        name: top.shape
        for step in sources
        for name, top in zip(step.planned.spec.top, step.tops, strict=False)
    }


class Programs:
    """All that one instance makes have the same numbers for their `weights`."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.weights: dict[Parameter, int] = {}

    def of(self, plan: Plan, outputs: Sequence[str] | None = None) -> Program:
        """The plan may be of another phase than the net. Its layers find the net's by name."""
        steps = defaultdict(list)
        for step in reversed(self._wiring.steps):
            steps[step.name, step.planned.kind].append(step)
        calls = []
        for planned in plan.layers:
            if planned.spec.type != "Input":
                with located(planned.place):
                    namesakes = steps[planned.spec.name, planned.kind]
                    calls.append(self._call(planned, namesakes.pop() if namesakes else None))
        names = plan.blob_names
        latest = {name: blob for blob, name in enumerate(names)}
        return Program(
            tuple(calls),
            inputs={names[blob]: blob for blob in plan.inputs},
            outputs={name: latest[name] for name in outputs}
            if outputs
            else {names[i]: i for i in plan.outputs},
        )

    def _call(self, planned: PlannedLayer, step: Step | None) -> Call:
        if planned.kind is Python:
            settings = planned.spec.python_param
            raise ExportError(
                f"it runs {settings.module}.{settings.layer}, and Python code cannot be exported",
                hint="Write the layer as a caffe.MathLayer, or choose outputs that come before it.",
            )
        parameters = self._wiring.parameters.of(step) if step else self._shared_by_name(planned)
        if parameters and issubclass(planned.kind, HostLayer):
            raise ExportError("it has weights and works on arrays in Python, which cannot be exported")
        layer = own_layer(planned, step)
        layer.scope = Scope()
        layer.blobs = BlobVec(Blob(*parameter.blob.shape) for parameter in parameters)
        numbers = tuple(self.weights.setdefault(parameter, len(self.weights)) for parameter in parameters)
        return Call(layer, planned.bottoms, planned.tops, numbers, planned.place)

    def _shared_by_name(self, planned: PlannedLayer) -> list[Parameter]:
        """The parameters of a layer that only another phase has."""
        named = {found.spec.name: found for found in self._wiring.parameters.owned if found.spec.name}
        parameters = [named[spec.name] for spec in planned.spec.param if spec.name in named]
        if has_weights(planned.spec) and not 0 < len(parameters) == len(planned.spec.param):
            raise ExportError(
                "the net has no weights for it in this phase", hint="Load the net as caffe.TEST."
            )
        return parameters


def own_layer(planned: PlannedLayer, step: Step | None) -> LayerType:
    """A copy keeps what a weights file has settled about the layer."""
    if step and step.planned.spec.phase == planned.spec.phase and step.layer.blobs:
        return copy.copy(step.layer)
    return planned.kind(planned.spec)
