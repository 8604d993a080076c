"""Running ONNX nodes on ONNX Runtime, which gives the import its shapes, its constants and its reference."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...backends.onnx import model_pb2 as pb
from ...backends.onnx.runtime import onnxruntime
from ...core import limits, log
from ...core.errors import CaffeError, LimitError, ParseError
from ...core.shapes import Shape
from ...core.threads import get_num_threads
from .reading import ELEMENT_NUMBERS, as_tensor

OWN_DOMAINS = "", "ai.onnx"
OLDEST_OPSET, NEWEST_OPSET = 7, 64  # the range in which to look for one that ONNX Runtime has
IR_VERSION = 8  # every runtime reads it, and later ones add nothing that is used here
SMALL = 1024  # an input up to this size may decide a shape, so it is passed as a constant


class RefusalError(CaffeError):
    """ONNX Runtime cannot load or run a graph."""


class InputType(NamedTuple):
    shape: Shape
    dtype: np.dtype


def declared(name: str, port: InputType) -> pb.ValueInfo:
    info = pb.ValueInfo(name=name)
    info.type.tensor_type.elem_type = ELEMENT_NUMBERS[port.dtype.name]
    info.type.tensor_type.shape.SetInParent()
    info.type.tensor_type.shape.dim.extend(pb.ValueInfo.Dimension(dim_value=size) for size in port.shape)
    return info


class Evaluator:
    """Runs nodes in the file's opset, or in the newest one that ONNX Runtime has."""

    def __init__(self, opsets: Iterable[pb.OperatorSet]) -> None:
        versions = {opset.domain: opset.version for opset in opsets}
        self.opset = max(versions.pop(domain, 0) for domain in OWN_DOMAINS)
        if self.opset < OLDEST_OPSET:
            raise ParseError(
                f"it uses opset {self.opset}, and ONNX Runtime needs {OLDEST_OPSET} or later",
                hint="Export it again, or upgrade it with onnx.version_converter.",
            )
        self._others = versions
        wanted, probe = self.opset, pb.Node(op_type="Identity", input=["x"], output=["y"])
        for self.opset in range(min(wanted, NEWEST_OPSET), OLDEST_OPSET - 1, -1):
            try:
                self.run_node(probe, {"x": np.zeros(1, np.float32)})
            except RefusalError:
                continue
            break
        if self.opset < wanted:
            log.logger.warning(
                "This ONNX Runtime is older than the file's opset %d, so it is read as opset %d",
                wanted,
                self.opset,
            )

    def run_node(
        self, node: pb.Node, inputs: Mapping[str, NDArray], limit: int = limits.BLOB_ELEMENTS
    ) -> list[Any]:
        """A result for each output that has a name. If one would be over the limit, that is a LimitError."""
        feeds = {name: values for name, values in inputs.items() if values.size > SMALL}
        constants = [as_tensor(name, values) for name, values in inputs.items() if name not in feeds]
        return self.run([node], constants, feeds, list(filter(None, node.output)), 1, limit)

    def run(
        self,
        nodes: Sequence[pb.Node],
        constants: Iterable[pb.Tensor],
        feeds: Mapping[str, NDArray],
        outputs: Sequence[str],
        threads: int = 0,
        limit: int = limits.BLOB_ELEMENTS,
    ) -> list[Any]:
        """Runs the nodes without graph optimizations, which round differently and now and then are wrong."""
        model = pb.Model(ir_version=IR_VERSION)
        domains = {node.domain for node in nodes}
        for domain, version in ("", self.opset), *(x for x in self._others.items() if x[0] in domains):
            model.opset_import.add(domain=domain, version=version)
        model.graph.name = "graph"
        model.graph.node.extend(nodes)
        model.graph.initializer.extend(constants)
        model.graph.input.extend(declared(name, InputType(x.shape, x.dtype)) for name, x in feeds.items())
        model.graph.output.extend(pb.ValueInfo(name=name) for name in outputs)
        ort = onnxruntime()
        options = ort.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, threads or get_num_threads()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = False
        try:
            session = ort.InferenceSession(
                model.SerializeToString(), options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
            for port in session.get_outputs():
                if prod(size for size in port.shape if isinstance(size, int)) > limit:
                    raise LimitError(
                        f'"{port.name}" would have the shape {port.shape}, which is over the limit'
                    )
            return session.run(list(outputs), dict(feeds))
        except (LimitError, MemoryError):
            raise
        except Exception as error:  # its errors have no common base
            message = " ".join(str(error).split(" : ", 3)[-1].split())
            raise RefusalError(f"ONNX Runtime cannot run it: {message}") from error
