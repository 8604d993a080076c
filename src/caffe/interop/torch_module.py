"""A net as a `torch.nn.Module`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..core.errors import SettingError
from ..core.shapes import Floats
from ..layer_types import LayerType
from ..layer_types.arithmetic import Bias
from .function import LayerCall, NetFunction
from .torch_function import TorchFunction


class Initial(NamedTuple):
    """A weight's first values. Statistics become buffers, and all other weights become parameters."""

    values: Floats
    is_statistic: bool
    learns: bool


class LayerModule(nn.Module):
    """Holds one layer's weights. It computes nothing itself."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind

    def extra_repr(self) -> str:
        tensors = [*self.named_parameters(), *self.named_buffers()]
        return ", ".join([self.kind, *(f"{name}={tuple(x.shape)}" for name, x in tensors)])


class CaffeModule(nn.Module):
    """A net as a PyTorch module, with its own copy of the weights. `Net.to_torch` makes it.

    `inputs` and `outputs` are the names of the blobs. `train()` and `eval()` choose the TRAIN or the TEST
    phase.
    """

    def __init__(
        self, train: NetFunction, test: NetFunction, inputs: list[str], weights: Sequence[Initial]
    ) -> None:
        super().__init__()
        self.inputs, self.outputs = inputs, list(test.outputs)
        self._functions = {True: TorchFunction(train), False: TorchFunction(test)}
        self._states: dict[tuple[str, int], Tensor] = {}  # of recurrent layers
        self._homes: dict[int, tuple[str, str]] = {}  # for each weight, the module and the name that it has
        holders = {(call.layer.spec.name, call.weights): call for call in test.calls + train.calls}
        for call in holders.values():
            if call.weights:
                self._add_layer(call, weights)

    def _add_layer(self, call: LayerCall, weights: Sequence[Initial]) -> None:
        name = call.layer.spec.name.replace(".", "_")
        while not name or hasattr(self, name):
            name += "_"
        self.add_module(name, holder := LayerModule(call.layer.type))
        own = [weights[number] for number in call.weights]
        for number, key, weight in zip(call.weights, weight_names(call.layer, own), own, strict=True):
            if number in self._homes:
                if not weight.is_statistic:  # `to` would give each holder of a buffer a copy of its own
                    holder.register_parameter(key, self._weight(number))
            elif weight.is_statistic:
                holder.register_buffer(key, torch.tensor(weight.values))
            else:
                holder.register_parameter(key, nn.Parameter(torch.tensor(weight.values), weight.learns))
            self._homes.setdefault(number, (name, key))

    def _weight(self, number: int) -> Any:
        """A weight is looked up at each use, since torch's tools may replace a module's tensors."""
        name, key = self._homes[number]
        return getattr(getattr(self, name), key)

    def forward(self, *inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        """Takes a tensor for each of `inputs`. Returns the output, or a tuple in the order of `outputs`."""
        if len(inputs) != len(self.inputs) or not all(isinstance(x, Tensor) for x in inputs):
            found = ", ".join(type(x).__name__ for x in inputs) or "nothing"
            raise SettingError(f"the module takes a tensor for each of {self.inputs}, but is given {found}")
        examples = (x for group in (self.parameters(), self.buffers(), inputs) for x in group)
        like = next((x for x in examples if x.is_floating_point()), torch.empty(0))
        named = {name: x.to(like.dtype) for name, x in zip(self.inputs, inputs, strict=True)}
        outputs = self._functions[self.training](named, self._weight, self._states, like)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def weight_names(layer: LayerType, weights: list[Initial]) -> list[str]:
    """Torch's usual names where they fit, and otherwise the places in `net.params`."""
    if len(weights) > 2 or any(weight.is_statistic for weight in weights):
        return [f"blob{index}" for index in range(len(weights))]
    return ["bias"] if isinstance(layer, Bias) else ["weight", "bias"][: len(weights)]
