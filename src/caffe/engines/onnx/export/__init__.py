"""Writing a whole net as an ONNX file, through the same lowering that the engine runs."""

from .check import run_file
from .model import Exported, export
from .trace import Weight

__all__ = ["Exported", "Weight", "export", "run_file"]
