"""Caffe, alive again, in Python. These are the public names; docs/compatibility.md lists them."""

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
from .core.memory import Memory
from .core.random import set_random_seed
from .core.scope import Scope, Variable
from .core.threads import get_num_threads, set_num_threads
from .execution.mode import set_device, set_mode_cpu, set_mode_gpu
from .layer_types import Arity, HostLayer, MathLayer
from .layer_types import register as register_layer
from .layer_types.python import Layer, Phase
from .net import Net

__version__ = "1.0.0"  # of the Caffe whose interface this is, since scripts test it

TRAIN, TEST = Phase.TRAIN, Phase.TEST

__all__ = [
    "TEST",
    "TRAIN",
    "Arity",
    "Blob",
    "CaffeError",
    "Chain",
    "DataError",
    "DivergenceError",
    "ExportError",
    "FileError",
    "HostLayer",
    "Layer",
    "LimitError",
    "MathLayer",
    "Memory",
    "MissingModuleError",
    "Net",
    "ParseError",
    "Scope",
    "SettingError",
    "ShapeError",
    "Variable",
    "WeightsError",
    "get_num_threads",
    "register_layer",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_num_threads",
    "set_random_seed",
]
