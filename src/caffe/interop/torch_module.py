"""A net as a `torch.nn.Module`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from ..backends.torch.lowering import TorchOps
from ..core.blob import Blob
from ..core.errors import SettingError
from ..core.shapes import Floats, Shape
from ..layer_types import HostLayer, MathLayer
from .function import Call, Evaluation, Program


class Initial(NamedTuple):
    """What a weight starts as. Statistics are buffers, and all others parameters."""

    values: Floats
    is_statistic: bool
    learns: bool


class LayerWeights(nn.Module):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind

    def extra_repr(self) -> str:
        tensors = [*self.named_parameters(), *self.named_buffers()]
        return ", ".join([self.kind, *(f"{name}={tuple(x.shape)}" for name, x in tensors)])


class CaffeModule(nn.Module):
    """Takes the `inputs` in order, and returns the one of `outputs`, or a tuple of several.

    `train()` and `eval()` choose between the TRAIN and the TEST phase.
    """

    def __init__(self, train: Program, test: Program, inputs: list[str], weights: Sequence[Initial]) -> None:
        super().__init__()
        self.inputs, self.outputs = inputs, list(test.outputs)
        self._programs = {True: train, False: test}
        self._states: dict[str, list[Tensor]] = {}  # of recurrent layers, by place
        self._homes: dict[int, tuple[str, str]] = {}  # for each weight, the module and the name that it has
        holders = {(call.layer.spec.name, call.weights): call for call in test.calls + train.calls}
        for call in holders.values():
            if call.weights:
                self._add_layer(call, weights)

    def _add_layer(self, call: Call, weights: Sequence[Initial]) -> None:
        name = call.layer.spec.name.replace(".", "_")
        while not name or hasattr(self, name):
            name += "_"
        self.add_module(name, holder := LayerWeights(call.layer.type))
        own = [weights[number] for number in call.weights]
        for number, key, weight in zip(call.weights, weight_names(call.layer.type, own), own, strict=True):
            if number in self._homes:
                if not weight.is_statistic:  # `to` would give each holder of a buffer a copy of its own
                    holder.register_parameter(key, self._weight(number))
            elif weight.is_statistic:
                holder.register_buffer(key, torch.tensor(weight.values))
            else:
                holder.register_parameter(key, nn.Parameter(torch.tensor(weight.values), weight.learns))
            self._homes.setdefault(number, (name, key))

    def _weight(self, number: int) -> Any:
        """Looked up at each use, since torch's tools replace a module's tensors."""
        name, key = self._homes[number]
        return getattr(getattr(self, name), key)

    def forward(self, *inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        if len(inputs) != len(self.inputs) or not all(isinstance(x, Tensor) for x in inputs):
            found = ", ".join(type(x).__name__ for x in inputs) or "nothing"
            raise SettingError(f"the module takes a tensor for each of {self.inputs}, but is given {found}")
        examples = (x for group in (self.parameters(), self.buffers(), inputs) for x in group)
        like = next((x for x in examples if x.is_floating_point()), torch.empty(0))
        program, named = self._programs[self.training], dict(zip(self.inputs, inputs, strict=True))
        outputs = ModuleRun(self, like).run(program, [named[name].to(like.dtype) for name in program.inputs])
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def weight_names(kind: str, weights: list[Initial]) -> list[str]:
    """Torch's usual names where they fit, and otherwise the places in `net.params`."""
    if len(weights) > 2 or any(weight.is_statistic for weight in weights):
        return [f"blob{index}" for index in range(len(weights))]
    return ["bias"] if kind == "Bias" else ["weight", "bias"][: len(weights)]


class ModuleOps(TorchOps):
    """In the type and on the device of `like`, with torch's own random numbers."""

    def __init__(self, like: Tensor) -> None:
        super().__init__(like.device, lambda shape: torch.rand(shape, dtype=like.dtype, device=like.device))
        self.dtype = like.dtype

    def constant(self, values: ArrayLike) -> Tensor:
        return super().constant(values).to(self.dtype)


class ModuleRun(Evaluation[Tensor]):
    ops: ModuleOps

    def __init__(self, module: CaffeModule, like: Tensor) -> None:
        self.ops, self._module, self._like = ModuleOps(like), module, like

    def weight(self, number: int) -> Tensor:
        return self._module._weight(number)

    def states(self, call: Call, shapes: list[Shape]) -> list[Tensor]:
        kept = self._module._states.get(call.place, [])
        if [x.shape for x in kept] == shapes:
            return [x.to(self._like) for x in kept]
        return [self._like.new_zeros(shape) for shape in shapes]

    def compute(
        self, call: Call, layer: MathLayer, bottoms: list[Tensor], params: list[Tensor]
    ) -> list[Tensor]:
        self.ops.assigned = []
        tops = super().compute(call, layer, bottoms, params)
        if assigned := {id(target): value for target, value in self.ops.assigned}:
            for number, old in zip(call.weights, params, strict=False):
                if id(old) in assigned:
                    (weight := self.weight(number)).detach().copy_(assigned[id(old)].reshape(weight.shape))
            self._module._states[call.place] = [assigned.get(id(x), x) for x in params[len(call.weights) :]]
        return tops

    def run_host(self, call: Call, layer: HostLayer, bottoms: list[Tensor]) -> list[Tensor]:
        fresh = type(layer)(layer.spec)  # it may keep what its backward needs
        fresh.scope = layer.scope
        return [*HostCall.apply(fresh, len(call.tops), self.ops, *bottoms)]


def as_array(x: Tensor) -> Floats:
    return x.detach().float().cpu().numpy()


class HostCall(torch.autograd.Function):
    """A layer that works on NumPy arrays."""

    @staticmethod
    def forward(context: Any, layer: HostLayer, count: int, ops: ModuleOps, *inputs: Tensor) -> Any:
        bottoms, tops = [Blob() for _ in inputs], [Blob() for _ in range(count)]
        for blob, x in zip(bottoms, inputs, strict=True):
            blob.write(as_array(x))
        for stage in layer.setup, layer.reshape, layer.reshape, layer.forward:  # as a net is built, then run
            stage(bottoms, tops)
        context.call = layer, bottoms, tops, ops
        results = tuple(ops.constant(top.read()) for top in tops)
        if type(layer).backward is HostLayer.backward:
            context.mark_non_differentiable(*results)
        return results

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        layer, bottoms, tops, ops = context.call
        for blob, gradient in zip(tops, gradients, strict=True):
            blob.diff = as_array(gradient)
        layer.backward(tops, list(context.needs_input_grad[3:]), bottoms)
        return None, None, None, *(ops.constant(blob.diff) for blob in bottoms)
