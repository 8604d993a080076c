"""What `Net.export_onnx` does: it exports the net's deploy form, with the net's present weights."""

from collections.abc import Mapping, Sequence

from ...core import log
from ...core.shapes import checked_shape
from ...formats.files import FilePath
from ...layer_types import registry
from ...model.deploy import deploy_form
from ...model.plan import make_plan
from ...model.wiring import Wiring
from ...proto.caffe_pb2 import NetParameter
from ..deploy_pair.settings import MEAN_AND_SCALE
from ..twins import Twins, source_shapes
from . import Exported, Weight, export, require_onnx_name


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
        given_fields = {field.name for field, _ in layer.transform_param.ListFields()}
        if registry.kind_of(layer).is_input and given_fields.intersection(MEAN_AND_SCALE):
            log.logger.warning(
                'The mean and scale of "%s" are not exported, so apply them to the input', layer.name
            )
    twins = Twins(wiring)
    function = twins.of(make_plan(deployed, source, python), outputs)
    shapes = [tuple(shape.dim) for layer in deployed.layer for shape in layer.input_param.shape]
    weights = [Weight(f"{found.wired.name}.{found.index}", found.blob.read()) for found in twins.weights]
    return export(function, shapes, weights, spec.name, path, dynamic)
