"""The walk over an ONNX graph. It computes the constants, and turns other nodes into layers or errors."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...backends.onnx import model_pb2 as pb
from ...core import log
from ...core.errors import CaffeError, ExportError, LimitError, ParseError, located
from ..stock.assembly import assembled
from ..stock.drafts import Wire, as_wire, input_wire
from ..stock.pair import MOST_BYTES, DeployPair
from ..stock.vocabulary import Forks
from . import operators  # noqa: F401 (it fills the table)
from .call import TRANSLATORS, Content, OperatorCall, Rounded, RoundingError
from .functions import nested_nodes
from .reading import as_array
from .runtime import InputType, RefusalError
from .source import OnnxSource, in_order, names_read

# For each of these operators, the input whose shape or type it reads, but not its values.
ONLY_LOOKED_AT = {"Shape": 0, "Size": 0, "EyeLike": 0, "CastLike": 1}
# These operators are never run, since they may not end, or may give other values each time.
NEVER_RUN = "Loop", "Scan", "SequenceMap", "Bernoulli", "Multinomial", "Random"
MOST_CONSTANT_ELEMENTS = 1 << 28
NO_LAYER = "Caffe has no layers for it"
ADVICE = {"Erf": 'Caffe has no erf, but GELU(approximate="tanh") imports'}
ADVICE["Gelu"] = ADVICE["Erf"]


def translated(source: OnnxSource, forks: Forks) -> DeployPair:
    with located(source.path), np.errstate(all="ignore"):
        name = Path(source.path).stem.encode(errors="replace").decode()
        return assembled(name, Importer(source, forks).outputs())


class Importer:
    """Collects all faults for one error. A node that fails gets a stand-in, so that the walk can go on."""

    def __init__(self, source: OnnxSource, forks: Forks) -> None:
        self._source, self._forks = source, forks
        self._contents: dict[str, Content] = {
            x: input_wire(x, port.shape) for x, port in source.inputs.items()
        }
        self._dtypes = {name: port.dtype for name, port in source.inputs.items()}
        self._stored = dict(source.constants)
        self._needed = {
            *source.outputs,
            *(name for x in nested_nodes(source.nodes) for name in names_read(x)),
        }
        self._faults: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._constant_bytes = 0

    def outputs(self) -> dict[str, Wire]:
        self._walk(self._source.nodes)
        contents = {name: self._content(name) for name in self._source.outputs}
        for name, content in contents.items():
            if isinstance(content, Rounded):
                self._report(content.node, RoundingError(content).fact)
            elif isinstance(content, list):
                self._report(pb.Node(op_type="The output", name=name), "a blob cannot be a sequence")
        if self._faults:
            lines = [f"{op} {', '.join(names)}: {fact}" for (op, fact), names in self._faults.items()]
            count = sum(map(len, self._faults.values()))
            raise ExportError(
                f"{count} of its nodes cannot be written as Caffe's layers.\n"
                + "\n".join(log.printable(line.removesuffix(".") + ".") for line in lines),
                hint="To leave them out, cut the graph with -inputs or -outputs, which take these names.",
            )
        return {name: as_wire(content) for name, content in contents.items()}  # type: ignore[arg-type]

    def _content(self, name: str) -> Content | None:
        """None for an input that is left out, and for what a failed node would have made."""
        if name not in self._contents and name in self._stored:
            self._keep(name, as_array(self._stored[name]))
        return self._contents.get(name)

    def _keep(self, name: str, content: Any, dtype: np.dtype | None = None) -> None:
        self._contents[name] = content
        if dtype is None:
            dtype = (content[0] if isinstance(content, list) and content else np.asarray(content)).dtype
        self._dtypes[name] = dtype
        if isinstance(content, Wire):
            content.name = content.name or name

    def _report(self, node: pb.Node, fact: str) -> None:
        inputs = [name for name in node.input if isinstance(self._contents.get(name), Wire | Rounded)]
        output = next(filter(None, node.output), node.name)
        wires = f'"{output}" (from "{inputs[0]}")' if inputs else f'"{output}"'
        operator = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        self._faults[operator, fact][wires] = None

    def _walk(self, nodes: Iterable[pb.Node]) -> None:
        for node in nodes:
            try:
                self._take(node)
            except RoundingError as error:
                self._report(error.node, error.fact)
            except ParseError:
                raise
            except CaffeError as error:
                if isinstance(error, LimitError) and not self._is_dynamic(node):
                    raise
                self._report(node, error.fact)

    def _is_dynamic(self, node: pb.Node) -> bool:
        """Whether the node's results depend on the values of the net's inputs."""
        names = [x for index, x in enumerate(node.input) if index != ONLY_LOOKED_AT.get(node.op_type)]
        return any(not isinstance(self._content(name), np.ndarray) for name in names if name)

    def _take(self, node: pb.Node) -> None:
        translator = None if node.domain else TRANSLATORS.get(node.op_type)
        contents = [self._content(name) for name in node.input]
        if any(name and content is None for name, content in zip(node.input, contents, strict=True)):
            # An earlier node has failed. This one is reported too only if it could never be imported.
            if not (translator or node.op_type in (*ONLY_LOOKED_AT, "If", "ConstantOfShape", "Range")):
                raise ExportError(ADVICE.get(node.op_type, NO_LAYER))
        elif (
            node.op_type == "If"
            and contents
            and isinstance(contents[0], np.ndarray)
            and contents[0].size == 1
        ):
            self._take_branch(node, "then_branch" if contents[0].item() else "else_branch")
        elif node.op_type.startswith(NEVER_RUN) or any(x.HasField("g") for x in node.attribute):
            raise ExportError(NO_LAYER)
        elif any(isinstance(content, list) for content in contents):
            self._take_from_sequence(node, contents)
        elif not self._is_dynamic(node):
            self._work_out(node)
        else:
            self._translate(node, contents)

    def _take_branch(self, node: pb.Node, name: str) -> None:
        branch = next((x.g for x in node.attribute if x.name == name), pb.Graph())
        if len(branch.output) != len(node.output):
            raise ParseError(
                f'the file is damaged: the {name} of "{node.name}" has other outputs than the node'
            )
        self._stored |= {tensor.name: tensor for tensor in branch.initializer}
        self._needed.update(port.name for port in branch.output)
        given = [*names_read(node), *(tensor.name for tensor in branch.initializer)]
        self._walk(in_order(pb.Graph(node=branch.node, input=[pb.ValueInfo(name=x) for x in given])))
        for port, output in zip(branch.output, node.output, strict=True):
            if (content := self._content(port.name)) is not None:
                self._keep(output, content, self._dtypes[port.name])

    def _take_from_sequence(self, node: pb.Node, contents: list[Any]) -> None:
        sequence, place = contents[0], contents[-1]
        if node.op_type != "SequenceAt" or not isinstance(place, np.ndarray) or place.size != 1:
            raise ExportError(NO_LAYER)
        if not -len(sequence) <= place.item() < len(sequence):
            raise ExportError(f"its sequence has no item {place.item()}")
        self._keep(node.output[0], sequence[int(place.item())], self._dtypes[node.input[0]])

    def _stand_ins(self, node: pb.Node) -> dict[str, NDArray]:
        """Inputs to run the node on: the constants, and zeros for the rest, or ones for a divisor."""
        arrays = {}
        for index, name in enumerate(node.input):
            content = self._content(name)
            content = content.source if isinstance(content, Rounded) else content
            if isinstance(content, Wire):
                is_divisor = (node.op_type, index) in (("Div", 1), ("Mod", 1))
                arrays[name] = (np.ones if is_divisor else np.zeros)(content.shape, self._dtypes[name])
            elif isinstance(content, np.ndarray):
                arrays[name] = content
        return arrays

    def _work_out(self, node: pb.Node) -> None:
        tensors = [x.t for x in node.attribute if x.name == "value" and x.HasField("t")]
        if node.op_type == "Constant" and tensors:
            results = [as_array(tensors[0])]
        else:
            results = self._source.evaluator.run_node(node, self._stand_ins(node), MOST_CONSTANT_ELEMENTS)
        for name, result in zip(filter(None, node.output), results, strict=False):
            parts = result if isinstance(result, list) else [result]
            if not all(isinstance(x, np.ndarray) and x.dtype.kind in "biuf" for x in parts):
                raise ExportError("it does not give numbers")
            self._constant_bytes += sum(x.nbytes for x in parts)
            if self._constant_bytes > 2 * MOST_BYTES:
                raise LimitError("the constants that it computes take more than the limit of 4 GB")
            self._keep(name, result)

    def _translate(self, node: pb.Node, contents: list[Content | None]) -> None:
        translator = None if node.domain else TRANSLATORS.get(node.op_type)
        no_layer, names = ExportError(ADVICE.get(node.op_type, NO_LAYER)), list(filter(None, node.output))
        try:
            results = self._source.evaluator.run_node(node, self._stand_ins(node))
        except RefusalError:
            if translator:
                raise
            raise no_layer from None
        arrays = [x[0] if isinstance(x, list) and x else np.asarray(x) for x in results]
        ports = [InputType(x.shape, x.dtype) for x in arrays]
        if translator and arrays and not any(x.size for x in arrays):
            for name, empty in zip(names, arrays, strict=True):
                self._keep(name, empty)
            return
        for name, result, port in zip(names, results, ports, strict=True):
            if isinstance(result, np.ndarray) and result.size and result.dtype.kind in "biuf":
                self._keep(name, input_wire(name, port.shape), port.dtype)
        if not translator or not ports or any(port.dtype.kind not in "biuf" for port in ports):
            raise no_layer
        dtypes = [self._dtypes.get(name) for name in node.input]
        made = translator(
            OperatorCall(node, contents, dtypes, ports, self._needed, self._source.evaluator, self._forks)
        )
        made = made if type(made) is tuple else (made,)
        port_of = dict(zip(names, ports, strict=True))
        for index, name in enumerate(node.output):
            content = made[index] if index < len(made) else None
            if content is None and name in self._needed:
                raise ExportError(f'Caffe has no layers for its output "{name}"')
            if isinstance(content, Wire) and name and content.shape != port_of[name].shape:
                raise ExportError(
                    f"its layers would give the shape {content.shape}, and not {port_of[name].shape}"
                )
            if content is not None and name:
                self._keep(name, content, port_of[name].dtype)
