"""A net's function on tensors, under torch's autograd. Its math layers are traced once for each shape."""

from collections.abc import Callable, Hashable
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from ..backends.torch.autograd import AutogradLowering
from ..backends.torch.interpreter import Interpreter
from ..core.blob import Blob
from ..core.cache import Recent
from ..core.errors import located
from ..core.shapes import Floats, Shape
from ..ir.graph import INDEX, Graph, Value, new_input
from ..ir.tracer import Tracer
from ..layer_types import HostLayer, MathLayer
from ..model.walk import Side, Walk
from ..model.wired import WiredMath
from .function import LayerCall, NetFunction

MAX_TRACES = 32

# "blob", "output" or "weight" with a number, or "state" with a layer's place and an index
TensorName = tuple[str, Hashable]
States = dict[Any, Tensor]


class StretchTrace(Walk):
    """The trace of a *stretch*: the math layers between two host layers.

    `shapes` are those of the net's inputs, and then those of the earlier host layers' tops.
    """

    def __init__(
        self, function: NetFunction, stretch: range, shapes: list[Shape], lowering: AutogradLowering
    ) -> None:
        super().__init__(Tracer(keeps_markers=True))
        blobs, layers = function.wired()
        given = iter(shapes)
        for number in function.inputs.values():
            blobs[number].reshape(*next(given))
        self._names: dict[Blob, TensorName] = {
            x: ("blob", i) for x, i in zip(blobs, owners(function), strict=True)
        }
        self._names.update((x, ("weight", number)) for x, number in function.weight_numbers().items())
        for wired in layers[: stretch.stop]:
            if not isinstance(wired, WiredMath):
                for top in wired.tops:
                    top.reshape(*next(given))
                continue
            wired.reshape()
            if wired.number in stretch:
                self._names.update((x, ("state", (wired.place, i))) for i, x in enumerate(wired.states))
                self.forward(wired)

        later = {x for wired in layers[stretch.stop :] for x in wired.bottoms}
        wanted = {x.data_memory for x in later.union(blobs[i] for i in function.outputs.values())}
        results = {
            self._names[side.blob]: self.read(side, side.blob.shape)
            for memory, side in self.written.items()
            if memory in wanted or self._names[side.blob][0] != "blob"
        }
        if stretch.stop == len(layers):  # use the layers' own reshapes, which hold for any batch size
            for number in function.outputs.values():
                results["output", number] = self.read(Side(blobs[number]), blobs[number].shape)
        self.results, self.shapes = list(results), [blob.shape for blob in blobs]
        self.run = Interpreter(Graph([*results.values(), *(check.values for check in self.checks)]), lowering)

    def source(self, side: Side, shape: Shape) -> Value:
        return new_input(self._names[side.blob], shape)

    def key(self, wired: WiredMath) -> Value:
        return self.ops.converted(self.ops.constant([1]), INDEX)  # torch draws numbers of its own


def owners(function: NetFunction) -> list[int]:
    """For each blob, the number of the first blob that shares its memory."""
    found = list(range(function.blob_count))
    for planned, layer, _ in function.calls:
        if isinstance(layer, MathLayer) and layer.shares_data:
            for top in planned.tops:
                found[top] = found[planned.bottoms[0]]
    return found


class TorchFunction:
    def __init__(self, function: NetFunction) -> None:
        self._function, self._owners = function, owners(function)
        self._traces: Recent[StretchTrace] = Recent(MAX_TRACES)

    def __reduce__(self) -> tuple[type, tuple[NetFunction]]:
        return TorchFunction, (self._function,)

    def __call__(
        self, inputs: dict[str, Tensor], weight: Callable[[int], Tensor], states: States, like: Tensor
    ) -> list[Tensor]:
        """The outputs, in the type and on the device of `like`. It updates the states and the statistics."""
        function, lowering = self._function, AutogradLowering(like.device, like.dtype)
        blobs = {number: inputs[name] for name, number in function.inputs.items()}
        shapes = {number: tuple(map(int, x.shape)) for number, x in blobs.items()}
        given = list(shapes.values())
        outputs: list[Tensor] = []

        def values(numbers: Any) -> list[Tensor]:
            return [shaped(blobs[self._owners[number]], shapes[number]) for number in numbers]

        for is_math, group in groupby(enumerate(function.calls), lambda x: isinstance(x[1].layer, MathLayer)):
            numbers, calls = zip(*group, strict=True)
            if is_math:
                trace = self._trace(range(numbers[0], numbers[-1] + 1), given, lowering)
                outputs = run_stretch(trace, blobs, weight, states, like)
                shapes.update(enumerate(trace.shapes))
                continue
            for call in calls:
                tops = run_host(call, values(call.planned.bottoms), lowering)
                for number, y in zip(call.planned.tops, tops, strict=True):
                    blobs[self._owners[number]], shapes[number] = y, tuple(y.shape)
                    given.append(shapes[number])
        return outputs or values(function.outputs.values())

    @torch.compiler.disable
    def _trace(self, stretch: range, given: list[Shape], lowering: AutogradLowering) -> StretchTrace:
        def trace() -> StretchTrace:
            with torch.inference_mode(False):  # its constants must also serve a later backward
                return StretchTrace(self._function, stretch, given, lowering)

        is_real = type(torch.empty(0)) is Tensor  # not so while torch exports the module
        key = stretch, *given, lowering.place, lowering.dtype
        return self._traces.get(key, trace) if is_real else trace()


def run_stretch(
    trace: StretchTrace,
    blobs: dict[int, Tensor],
    weight: Callable[[int], Tensor],
    states: States,
    like: Tensor,
) -> list[Tensor]:
    """Runs the layers, and stores their results. Returns the net's outputs if this is the last stretch."""

    def tensor(x: Value) -> Tensor:
        kind, name = x.args[0]
        if kind != "state":
            return shaped(blobs[name] if kind == "blob" else weight(name), x.shape)
        if name in states and states[name].shape == x.shape:
            return states[name].to(like)
        return like.new_zeros(x.shape)

    results = trace.run({x: tensor(x) for x in trace.run.inputs})
    for check, values in zip(trace.checks, results[len(trace.results) :], strict=True):
        if not values.is_meta:
            with located(check.place):
                check.allowed.check(as_array(values))
    name: Any
    outputs = []
    for (kind, name), y in zip(trace.results, results, strict=False):
        if kind == "blob":
            blobs[name] = y
        elif kind == "output":
            outputs.append(y)
        elif kind == "state":
            states[name] = y.detach()
        else:
            weight(name).detach().copy_(y.detach().reshape(weight(name).shape))
    return outputs


def shaped(x: Tensor, shape: Shape) -> Tensor:
    """x in this shape. A needless reshape is avoided, since it would fix the batch size in a jit trace."""
    return x if tuple(map(int, x.shape)) == shape else x.reshape(shape)


def run_host(call: LayerCall, bottoms: list[Tensor], lowering: AutogradLowering) -> list[Tensor]:
    fresh = type(call.layer)(call.layer.spec)  # it may keep what its backward needs
    fresh.scope = call.layer.scope
    with located(call.planned.place):
        return [*HostCall.apply(fresh, len(call.planned.tops), lowering, *bottoms)]


def as_array(x: Tensor) -> Floats:
    return x.detach().float().cpu().numpy()


class HostCall(torch.autograd.Function):
    """A layer that works on NumPy arrays."""

    @staticmethod
    def forward(
        context: Any, layer: HostLayer, count: int, lowering: AutogradLowering, *inputs: Tensor
    ) -> Any:
        bottoms, tops = [Blob() for _ in inputs], [Blob() for _ in range(count)]
        for blob, x in zip(bottoms, inputs, strict=True):
            blob.write(as_array(x))
        for stage in layer.setup, layer.reshape, layer.reshape, layer.forward:  # as a net is built, then run
            stage(bottoms, tops)
        context.call = layer, bottoms, tops, lowering
        results = tuple(lowering.constant(top.read()) for top in tops)
        if type(layer).backward is HostLayer.backward:
            context.mark_non_differentiable(*results)
        return results

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        layer, bottoms, tops, lowering = context.call
        for blob, gradient in zip(tops, gradients, strict=True):
            blob.diff = as_array(gradient)
        layer.backward(tops, list(context.needs_input_grad[3:]), bottoms)
        return None, None, None, *(lowering.constant(blob.diff) for blob in bottoms)
