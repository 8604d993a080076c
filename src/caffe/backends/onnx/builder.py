"""ONNX graphs as plain tuples, which are cheap to make and to compare, and from those as protobuf."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import model_pb2 as pb

OPSET, IR_VERSION = 17, 8
FLOAT, INT64, BOOL, DOUBLE, UINT64 = 1, 7, 9, 11, 13
DATA_TYPES = {"float32": FLOAT, "int64": INT64, "bool": BOOL, "uint64": UINT64}
EXTERNAL = 1

Dims = tuple[int | str, ...]  # a size, or the name of one that is left open


class Node(NamedTuple):
    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: tuple[tuple[str, Any], ...]


class Literal(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    data: bytes


class Port(NamedTuple):
    name: str
    dims: Dims | None
    data_type: int = FLOAT


class OnnxGraph(NamedTuple):
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    nodes: tuple[Node, ...]
    literals: tuple[tuple[Literal, str], ...]


class Builder:
    """Names results in order, so that equal computations give equal graphs."""

    def __init__(self, prefix: str = "_") -> None:
        self.prefix = prefix
        self.nodes: list[Node] = []
        self.literals: dict[Literal, str] = {}

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.node_with_results(1, op, *inputs, **attributes)[0]

    def node_with_results(self, count: int, op: str, *inputs: str, **attributes: Any) -> tuple[str, ...]:
        outputs = tuple([f"{self.prefix}{len(self.nodes)}.{index}" for index in range(count)])
        self.nodes.append(Node(op, inputs, outputs, tuple(attributes.items())))
        return outputs

    def floats(self, values: ArrayLike) -> str:
        return self.literal(np.asarray(values, np.float32))

    def ints(self, values: ArrayLike) -> str:
        return self.literal(np.asarray(values, np.int64))

    def literal(self, array: NDArray) -> str:
        literal = Literal(array.dtype.name, array.shape, array.tobytes())
        return self.literals.setdefault(literal, f"{self.prefix}k{len(self.literals)}")

    def graph(self, inputs: Iterable[Port], outputs: Iterable[Port]) -> OnnxGraph:
        return OnnxGraph(tuple(inputs), tuple(outputs), tuple(self.nodes), tuple(self.literals.items()))


def to_model(graph: OnnxGraph, name: str, external: Mapping[str, NDArray]) -> pb.Model:
    """The `external` arrays are only declared. Their values are handed to the runtime beside the model."""
    model = pb.Model(ir_version=IR_VERSION, producer_name="recaffe")
    model.opset_import.add(domain="", version=OPSET)
    fill_graph(model.graph, graph, name)
    for key, array in external.items():
        tensor = model.graph.initializer.add(
            name=key, dims=array.shape, data_type=DATA_TYPES[array.dtype.name], data_location=EXTERNAL
        )
        tensor.external_data.add(key="location", value="memory")
    return model


def fill_graph(message: pb.Graph, graph: OnnxGraph, name: str) -> None:
    message.name = name
    for ports, infos in (graph.inputs, message.input), (graph.outputs, message.output):
        for port in ports:
            tensor = infos.add(name=port.name).type.tensor_type
            tensor.elem_type = port.data_type
            if port.dims is not None:
                tensor.shape.SetInParent()
                for size in port.dims:
                    tensor.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})
    for (dtype, shape, data), key in graph.literals:
        message.initializer.add(name=key, dims=shape, data_type=DATA_TYPES[dtype], raw_data=data)
    for op, inputs, outputs, attributes in graph.nodes:
        node = message.node.add(op_type=op, input=inputs, output=outputs, name=outputs[0])
        for key, value in attributes:
            fill_attribute(node.attribute.add(name=key), value)


def fill_attribute(attribute: pb.Attribute, value: Any) -> None:
    match value:
        case OnnxGraph():
            attribute.type = attribute.GRAPH
            fill_graph(attribute.g, value, attribute.name)
        case float():
            attribute.type, attribute.f = attribute.FLOAT, value
        case int():
            attribute.type, attribute.i = attribute.INT, int(value)
        case str():
            attribute.type, attribute.s = attribute.STRING, value.encode()
        case _:
            attribute.type = attribute.INTS
            attribute.ints.extend(value)
