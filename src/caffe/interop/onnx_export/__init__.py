"""Writing a whole net as an ONNX file, through the same lowering that the engine runs."""

from .check import run_file
from .file import require_onnx_name
from .model import Exported, export
from .trace import Weight

__all__ = ["Exported", "Weight", "export", "require_onnx_name", "run_file"]
