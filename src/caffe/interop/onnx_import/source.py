"""The part of an ONNX graph that lies between chosen inputs and outputs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from ...backends.onnx import model_pb2 as pb
from ...core.errors import ParseError, SettingError, ShapeError, located, suggestion
from ...core.shapes import Shape, checked_shape
from ...formats.files import FilePath
from ...model.inputs import UnknownShapeError, by_name
from .functions import inline_functions, nested_nodes
from .reading import element_type, read_onnx
from .runtime import Evaluator, InputType


def given_names(graph: pb.Graph) -> set[str]:
    return {port.name for port in graph.input} | {tensor.name for tensor in graph.initializer}


def names_read(node: pb.Node) -> list[str]:
    """The node's inputs, and the outer tensors that its branches and bodies read."""
    names = [name for name in node.input if name]
    for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
        own = given_names(graph) | {y for x in graph.node for y in x.output}
        wanted = [
            *(name for inner in graph.node for name in names_read(inner)),
            *(x.name for x in graph.output),
        ]
        names += [name for name in wanted if name not in own]
    return names


def in_order(graph: pb.Graph) -> list[pb.Node]:
    """The graph's nodes, each after those that it reads. A cycle or a missing tensor is a ParseError."""
    nodes, makers = list(graph.node), dict.fromkeys(given_names(graph), -1)
    for number, node in enumerate(nodes):
        for name in filter(None, node.output):
            if makers.setdefault(name, number) != number:
                raise ParseError(f'the file is damaged: "{name}" is made twice')
    reads = list(map(names_read, nodes))
    for name in chain(*reads, (port.name for port in graph.output)):
        if name not in makers:
            raise ParseError(f'the file is damaged: nothing makes "{name}"')
    earlier = {number: {makers[name] for name in names} - {-1} for number, names in enumerate(reads)}
    if all(max(others, default=-1) < number for number, others in earlier.items()):
        return nodes
    try:
        return [nodes[number] for number in TopologicalSorter(earlier).static_order()]
    except CycleError as error:
        names = [next(x for x in reads[b] if makers[x] == a) for a, b in pairwise(error.args[1][:6])]
        raise ParseError(f"the graph has a cycle, through {', '.join(names)}") from None


class OnnxSource:
    """`inputs` and `outputs` may name any of the graph's tensors. An open batch size becomes 1."""

    def __init__(
        self,
        path: FilePath,
        input_shapes: Mapping[str, Shape] | None = None,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
    ) -> None:
        self.path = os.fsdecode(path)
        model, self.files = read_onnx(path)
        with located(self.path):
            inline_functions(model)
            for node in nested_nodes(model.graph.node):
                node.domain = "" if node.domain == "ai.onnx" else node.domain
            self._graph, self._all_nodes = model.graph, in_order(model.graph)
            self.evaluator = Evaluator(model.opset_import)
            self.constants = {tensor.name: tensor for tensor in model.graph.initializer}
            self._own_inputs = [port.name for port in model.graph.input if port.name not in self.constants]
            self.outputs = list(dict.fromkeys(outputs or (port.name for port in model.graph.output)))
            self._cuts = list(inputs or ())
            self._require_known([*self._cuts, *self.outputs])
            self.nodes, starts = self._between(self._cuts, self.outputs)
            names = [name for name in dict.fromkeys([*self._cuts, *self._own_inputs]) if name in starts]
            if unused := [name for name in self._cuts if name not in starts]:
                raise SettingError(f'the outputs do not depend on the input "{unused[0]}"')
            self._shapes = by_name(input_shapes or {}, list(dict.fromkeys([*names, *self._own_inputs])))
            self.inputs = {name: self._port(name) for name in names}

    def _require_known(self, names: Iterable[str]) -> None:
        """Users often give a node's name for a tensor's, so the hint then names the node's output."""
        known = {
            *self._own_inputs,
            *self.constants,
            *(name for x in self._all_nodes for name in x.output),
        } - {""}
        for name in names:
            if name not in known:
                made = [x for node in self._all_nodes if node.name == name for x in node.output]
                hint = f'That is a node, which makes "{made[0]}".' if made else suggestion(name, known)
                raise SettingError(f'the graph has no tensor "{name}"', hint=hint)

    def _between(self, cuts: Sequence[str], outputs: Sequence[str]) -> tuple[list[pb.Node], set[str]]:
        """The nodes that the outputs need, and the names of all the tensors that those nodes read."""
        needed, nodes = set(outputs), []
        for node in reversed(self._all_nodes):
            if any(name in needed and name not in cuts for name in node.output):
                nodes.append(node)
                needed.update(names_read(node))
        if made := [name for node in nodes for name in node.output if name in cuts]:
            raise SettingError(
                f'"{made[0]}" cannot be an input alone, since its node also makes something that is needed',
                hint="Name all of that node's outputs as inputs.",
            )
        return nodes[::-1], needed

    def _port(self, name: str) -> InputType:
        infos = (info for info in (*self._graph.input, *self._graph.value_info) if info.name == name)
        tensor = next(infos, pb.ValueInfo()).type.tensor_type
        sizes = [dim.dim_value if dim.dim_value > 0 else dim.dim_param or "?" for dim in tensor.shape.dim]
        dtype = element_type(tensor.elem_type, name) if tensor.elem_type else np.dtype(np.float32)
        if name in self._shapes:
            if tensor.HasField("shape") and len(sizes) != len(self._shapes[name]):
                raise ShapeError(
                    f'"{name}" has the axes {sizes}, but is given the shape {self._shapes[name]}'
                )
            return InputType(self._shapes[name], dtype)
        is_known = tensor.HasField("shape") and all(isinstance(size, int) for size in sizes[1:])
        if name not in self._own_inputs and (self._shapes or not is_known):
            return self._measured(name)
        if not is_known:
            raise UnknownShapeError(
                f'the shape of "{name}" is open: {sizes or "it is not declared"}',
                hint=f"Give it, as in -input_shape {name}=1,3,224,224, or from Python with input_shapes.",
            )
        return InputType(checked_shape(size if isinstance(size, int) else 1 for size in sizes), dtype)

    def _measured(self, name: str) -> InputType:
        """The shape and type of an inner tensor, found by running the graph up to it on zeros."""
        nodes, starts = self._between([], [name])
        feeds = {x: np.zeros(*self._port(x)) for x in self._own_inputs if x in starts}
        constants = [tensor for key, tensor in self.constants.items() if key in starts]
        (values,) = self.evaluator.run(nodes, constants, feeds, [name])
        return InputType(np.shape(values), np.asarray(values).dtype)

    def run(self, inputs: Mapping[str, NDArray], names: Sequence[str] | None = None) -> dict[str, NDArray]:
        """The outputs, or these tensors, as ONNX Runtime computes them. Sequences are left out."""
        feeds = {name: np.asarray(inputs[name], port.dtype) for name, port in self.inputs.items()}
        names = list(names or self.outputs)
        read = {*names, *(name for node in self.nodes for name in names_read(node))}
        constants = [tensor for key, tensor in self.constants.items() if key in read and key not in feeds]
        with located(self.path):
            results = zip(names, self.evaluator.run(self.nodes, constants, feeds, names), strict=True)
            return {name: values for name, values in results if isinstance(values, np.ndarray)}
