"""From a NetFunction to an ONNX file, in which inputs, outputs and weights have the net's names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...backends.onnx.builder import Node, OnnxGraph, Port
from ...backends.onnx.session import UNTUNED
from ...core import log
from ...core.errors import ExportError
from ...core.names import Names
from ...core.shapes import Floats, Shape
from ...formats.files import FilePath
from ...ir.graph import Graph, Value
from ..function import NetFunction
from .axes import Axes
from .file import write_model
from .lowering import ExportLowering
from .open_sizes import OpenBuilder, has_open_size
from .trace import Weight

HOST_OPERATIONS = {
    "detection_output",
    "yolo_output",
    "proposals",
    "region_output",
    "scored_regions",
    "routed",
    "filter",
}
CHOOSING_OPERATIONS = HOST_OPERATIONS | {"top_k", "max_pool_indices", "greater", "equal", "floor"}


@dataclass(frozen=True)
class Exported:
    """What an export wrote. `inputs` and `outputs` are keyed by the names of their blobs."""

    inputs: dict[str, Port]
    outputs: dict[str, Port]
    other_shapes: list[list[Shape]]  # further shapes of the inputs, at which to check a dynamic export
    chooses: bool  # whether a difference in rounding can tip a choice, such as which box is the best


def export(
    function: NetFunction,
    shapes: Sequence[Shape],
    weights: Sequence[Weight],
    name: str,
    path: FilePath,
    dynamic: bool,
) -> Exported:
    if not function.outputs:
        raise ExportError("the net has no outputs", hint="Name the blobs that are wanted as outputs.")
    axes = Axes(function, shapes, weights)
    if dynamic:
        axes.open()
    trace = axes.survey.trace
    for place in trace.stateful:
        log.logger.warning(
            "%s: in ONNX its state starts from zero in every run. To carry it over, set expose_hidden.", place
        )
    names = Names()
    blobs = [*function.inputs, *function.outputs]
    ports = list(map(Port, names.claim_all(blobs), axes.inputs + axes.outputs))
    inputs, outputs = ports[: len(shapes)], ports[len(shapes) :]
    for blob, port in zip(blobs, ports, strict=True):
        if port.name != blob:
            log.logger.warning(
                'The name "%s" is not free in ONNX, so that blob is "%s" there', blob, port.name
            )

    arrays = known_arrays(trace.graph)
    graph = Graph(trace.graph.outputs, arrays)
    layers = {call.planned.place: call.layer.spec.name for call in function.calls}
    input_ports = dict(zip(trace.inputs, inputs, strict=True))
    lowering = ExportLowering(OpenBuilder(), arrays, trace.sources)
    lowered, stored = lower(graph, lowering, input_ports, outputs, layers, names)
    write_model(lowered, name or "net", stored, path)
    return Exported(
        dict(zip(function.inputs, inputs, strict=True)),
        dict(zip(function.outputs, outputs, strict=True)),
        axes.other_shapes,
        chooses=any(node.op in CHOOSING_OPERATIONS for node in graph.nodes),
    )


def known_arrays(graph: Graph) -> dict[Value, Floats]:
    """The weights and constants, and what is computed from them alone, such as a BatchNorm's factors."""
    arrays = graph.constants() | {x: x.args[0].values for x in graph.inputs if isinstance(x.args[0], Weight)}
    known, wanted = set(arrays), set(graph.outputs)
    for node in graph.nodes:
        is_fixed = node.op not in HOST_OPERATIONS and not has_open_size([node.shape, node.args])
        if is_fixed and known.issuperset(node.operands):
            known.add(node)
        else:
            wanted.update(node.operands)
    if derived := [node for node in graph.nodes if node in known and node in wanted]:
        arrays.update(zip(derived, UNTUNED.session(Graph(derived), {})(arrays), strict=True))
    return arrays


def lower(
    graph: Graph,
    lowering: ExportLowering,
    inputs: Mapping[Value, Port],
    outputs: Sequence[Port],
    layers: Mapping[str, str],
    names: Names,
) -> tuple[OnnxGraph, dict[str, Floats]]:
    """Returns the ONNX graph, with its tensors named after the layers, and its arrays by name."""
    builder, arrays = lowering.builder, lowering.arrays
    lowering.names.update((value, f"x{index}") for index, value in enumerate([*inputs, *arrays]))
    final = {lowering.names[value]: port.name for value, port in inputs.items()}
    wishes = {
        lowering.names[x]: x.args[0].name if x.op == "input" else f"{layers[x.layer]}.values" for x in arrays
    }
    for value in graph.nodes:
        first = len(builder.nodes)
        lowering.lower(value)
        wishes |= {
            x: f"{layers[value.layer]}.{node.op}" for node in builder.nodes[first:] for x in node.outputs
        }
    for value, port in zip(graph.outputs, outputs, strict=True):
        name = lowering.names[value]
        final[lowering.emit("Identity", name) if name in final or value in arrays else name] = port.name

    read = {name for node in builder.nodes for name in node.inputs}
    stored = {name: np.asarray(arrays[x]) for x in arrays if (name := lowering.names[x]) in read}
    whole = builder.graph((), ())
    for name in defined_names(whole, stored):
        if name not in final:
            final[name] = names.claim(wishes.get(name, name))
    whole = renamed(whole, final)._replace(inputs=tuple(inputs.values()), outputs=tuple(outputs))
    return whole, {final[name]: array for name, array in stored.items()}


def defined_names(graph: OnnxGraph, others: Iterable[str] = ()) -> Iterable[str]:
    yield from (*others, *(port.name for port in graph.inputs), *(name for _, name in graph.literals))
    for node in graph.nodes:
        yield from node.outputs
        for _, value in node.attributes:
            if isinstance(value, OnnxGraph):
                yield from defined_names(value)


def renamed(graph: OnnxGraph, names: Mapping[str, str]) -> OnnxGraph:
    def ports(given: tuple[Port, ...]) -> tuple[Port, ...]:
        return tuple(port._replace(name=names[port.name]) for port in given)

    def node(given: Node) -> Node:
        return Node(
            given.op,
            tuple(name and names[name] for name in given.inputs),
            tuple(names[name] for name in given.outputs),
            tuple((key, renamed(x, names) if isinstance(x, OnnxGraph) else x) for key, x in given.attributes),
        )

    literals = tuple((literal, names[name]) for literal, name in graph.literals)
    return OnnxGraph(ports(graph.inputs), ports(graph.outputs), tuple(map(node, graph.nodes)), literals)
