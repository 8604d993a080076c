"""`Net.export_onnx`."""

from collections.abc import Mapping, Sequence

from ...core import log
from ...core.shapes import checked_shape
from ...formats.files import FilePath
from ...layer_types import registry
from ...model.deploy import deploy_form
from ...model.plan import make_plan
from ...model.wiring import Wiring
from ...proto.caffe_pb2 import NetParameter
from ..twins import Twins, source_shapes
from . import Exported, Weight, export, require_onnx_name

ARITHMETIC = ("mean_file", "mean_value", "scale")  # of a transform_param


def export_onnx(
    spec: NetParameter,
    wiring: Wiring,
    path: FilePath,
    input_shapes: Mapping[str, Sequence[int]] | None,
    outputs: Sequence[str] | None,
    dynamic: bool,
) -> Exported:
    require_onnx_name(path)
    source, outputs = wiring.plan.source, [outputs] if isinstance(outputs, str) else outputs
    given = {name: checked_shape(shape) for name, shape in (input_shapes or {}).items()}
    python = wiring.plan.allow_python_layers
    deployed = deploy_form(spec, source, given, outputs, python, source_shapes(wiring))
    for layer in deployed.layer:
        if registry.kind_of(layer).is_input and any(
            x.name in ARITHMETIC for x, _ in layer.transform_param.ListFields()
        ):
            log.logger.warning(
                'The mean and scale of "%s" are not exported, so apply them to the input', layer.name
            )
    twins = Twins(wiring)
    function = twins.of(make_plan(deployed, source, python), outputs)
    shapes = [tuple(shape.dim) for layer in deployed.layer for shape in layer.input_param.shape]
    weights = [Weight(f"{found.wired.name}.{found.index}", found.blob.read()) for found in twins.weights]
    return export(function, shapes, weights, spec.name, path, dynamic)
