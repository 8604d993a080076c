"""Caffe, alive again, in Python. These are the public names; docs/compatibility.md lists them."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import proto
from .core.blob import Blob
from .core.chain import Chain
from .core.errors import (
    CaffeError,
    DataError,
    DivergenceError,
    ExportError,
    FileError,
    LimitError,
    MissingModuleError,
    ParseError,
    SettingError,
    ShapeError,
    WeightsError,
)
from .core.log import init_log
from .core.log import log_message as log
from .core.memory import Memory
from .core.random import set_random_seed
from .core.scope import Scope, Variable
from .core.threads import get_num_threads, set_num_threads
from .ir.ops import Ops
from .ir.windows import Window
from .layer_types import Arity, HostLayer, MathLayer
from .layer_types.python import Layer
from .layer_types.registry import layer_type_list, register_layer
from .net import Net
from .proto.caffe_pb2 import TEST, TRAIN
from .runtime.mode import set_device, set_mode_cpu, set_mode_gpu, set_precision
from .runtime.timer import Timer

__version__ = "1.0.0"  # of the Caffe whose interface this is, since scripts test it

# What running a net does not need is imported on first use: these modules, and these names from them.
_ON_FIRST_USE = {
    "_caffe": "",
    "classifier": "Classifier",
    "conversion": "export_pair from_onnx from_torch",
    "coord_map": "",
    "detector": "Detector",
    "dnn": "",
    "draw": "",
    "io": "",
    "net_spec": "NetSpec layers params to_proto",
    "pycaffe": "",
    "solvers": "AdaDeltaSolver AdaGradSolver AdamSolver NesterovSolver RMSPropSolver SGDSolver Solver Step "
    "get_solver update_rule",
    "solvers.parallel": "NCCL has_nccl set_multiprocess set_solver_count set_solver_rank solver_count "
    "solver_rank",
}

if TYPE_CHECKING:
    from . import coord_map, dnn, draw, io, net_spec
    from .classifier import Classifier
    from .conversion import export_pair, from_onnx, from_torch
    from .detector import Detector
    from .net_spec import NetSpec, layers, params, to_proto
    from .solvers import (
        AdaDeltaSolver,
        AdaGradSolver,
        AdamSolver,
        NesterovSolver,
        RMSPropSolver,
        SGDSolver,
        Solver,
        Step,
        get_solver,
        update_rule,
    )
    from .solvers.parallel import (
        NCCL,
        has_nccl,
        set_multiprocess,
        set_solver_count,
        set_solver_rank,
        solver_count,
        solver_rank,
    )
else:

    def __getattr__(name: str) -> object:
        if name in _ON_FIRST_USE:
            return import_module(f".{name}", __name__)
        for module, names in _ON_FIRST_USE.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f".{module}", __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "NCCL",
    "TEST",
    "TRAIN",
    "AdaDeltaSolver",
    "AdaGradSolver",
    "AdamSolver",
    "Arity",
    "Blob",
    "CaffeError",
    "Chain",
    "Classifier",
    "DataError",
    "Detector",
    "DivergenceError",
    "ExportError",
    "FileError",
    "HostLayer",
    "Layer",
    "LimitError",
    "MathLayer",
    "Memory",
    "MissingModuleError",
    "NesterovSolver",
    "Net",
    "NetSpec",
    "Ops",
    "ParseError",
    "RMSPropSolver",
    "SGDSolver",
    "Scope",
    "SettingError",
    "ShapeError",
    "Solver",
    "Step",
    "Timer",
    "Variable",
    "WeightsError",
    "Window",
    "coord_map",
    "dnn",
    "draw",
    "export_pair",
    "from_onnx",
    "from_torch",
    "get_num_threads",
    "get_solver",
    "has_nccl",
    "init_log",
    "io",
    "layer_type_list",
    "layers",
    "log",
    "net_spec",
    "params",
    "proto",
    "register_layer",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_multiprocess",
    "set_num_threads",
    "set_precision",
    "set_random_seed",
    "set_solver_count",
    "set_solver_rank",
    "solver_count",
    "solver_rank",
    "to_proto",
    "update_rule",
]
