"""What `Net.to_torch` does: it builds a module with a function for each phase."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..backends.torch.loading import import_torch
from ..core.errors import CaffeError, ExportError
from ..core.shapes import Shape
from ..model.deploy import deploy_form
from ..model.inputs import is_data_layer
from ..model.plan import Plan, make_plan
from ..model.wiring import Wiring
from ..proto.caffe_pb2 import TEST, TRAIN, NetParameter
from .function import NetFunction
from .twins import Twins, source_shapes


def to_torch(spec: NetParameter, wiring: Wiring) -> Any:
    """The module has the net's inputs and outputs. A net with data layers gives those of its deploy form."""
    import_torch("to_torch")
    from .torch_module import CaffeModule, Initial

    twins, plan, shapes = Twins(wiring), wiring.plan, source_shapes(wiring)
    if any(is_data_layer(layer.spec) for layer in plan.layers):
        plan = deploy_plan(spec, plan, None, shapes, plan.phase)
    own = twins.of(plan)
    if not own.outputs:
        raise ExportError("the net has no outputs", place=plan.source)
    other = other_phase(own, plan, spec, twins)
    weights = [
        Initial(x.blob.read(), is_statistic=x.index in x.wired.layer.fixed_params, learns=x.spec.lr_mult != 0)
        for x in twins.weights
    ]
    train, test = (own, other) if plan.phase == TRAIN else (other, own)
    return CaffeModule(train, test, list(own.inputs), weights).train(plan.phase == TRAIN)


def deploy_plan(
    spec: NetParameter, plan: Plan, outputs: list[str] | None, shapes: dict[str, Shape], phase: int
) -> Plan:
    source, python = plan.source, plan.allow_python_layers
    return make_plan(deploy_form(spec, source, None, outputs, python, shapes, phase), source, python)


def other_phase(own: NetFunction, plan: Plan, spec: NetParameter, twins: Twins) -> NetFunction:
    """The function for the phase that the net is not in.

    It has that phase's own layers if they lead from the same inputs to the same outputs. Otherwise it has the
    net's layers, switched to that phase.
    """
    outputs, phase = list(own.outputs), TEST if plan.phase == TRAIN else TRAIN
    with suppress(CaffeError):
        function = twins.of(deploy_plan(spec, plan, outputs, dict.fromkeys(own.inputs, ()), phase), outputs)
        if function.inputs.keys() <= own.inputs.keys():
            return function
    layers = NetParameter(layer=[planned.spec for planned in plan.layers])
    for layer in layers.layer:
        layer.phase = phase
    specs = zip(plan.layers, layers.layer, strict=True)
    return twins.of(replace(plan, layers=tuple(replace(old, spec=new) for old, new in specs)))
