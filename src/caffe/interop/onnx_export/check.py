"""Running an exported file as its users will."""

import os
from collections.abc import Mapping

from ...backends.onnx.runtime import onnxruntime
from ...core.errors import ExportError
from ...core.shapes import Floats
from ...core.threads import get_num_threads
from ...formats.files import FilePath


def run_file(path: FilePath, inputs: Mapping[str, Floats], optimized: bool = True) -> list[Floats]:
    """The file's outputs. Without `optimized`, ONNX Runtime rounds as in a net's first forward."""
    ort = onnxruntime()
    options = ort.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, get_num_threads()
    if not optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = ort.InferenceSession(os.fsdecode(path), options, providers=["CPUExecutionProvider"])
        return session.run(None, dict(inputs))
    except Exception as error:  # its errors have no common base
        raise ExportError(f"ONNX Runtime could not run it: {error}", place=os.fsdecode(path)) from error
