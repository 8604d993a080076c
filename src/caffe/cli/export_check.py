"""Running an exported ONNX file beside its net, on made-up inputs."""

from ..conversion.checks import first_forward, largest_difference, sample_inputs
from ..core import log
from ..core.errors import ExportError
from ..core.shapes import Shape
from ..interop.onnx_export import Exported, run_file
from ..net import Net


def check_onnx_file(net: Net, exported: Exported, shapes: list[Shape], path: str, tolerance: float) -> None:
    """Print how far the file's outputs are from the net's, and raise if that is beyond the tolerance."""
    inputs = sample_inputs(net, dict(zip(exported.inputs, shapes, strict=True)))
    wanted = first_forward(net, inputs, list(exported.outputs))
    feeds = {exported.inputs[name].name: values for name, values in inputs.items()}
    share, text = largest_difference(wanted, run_file(path, feeds))
    if share > tolerance and exported.chooses:
        log.logger.warning(
            "The difference is %s. Rounding may have tipped a close choice, so comparing again without the "
            "runtime's graph optimizations.",
            text,
        )
        share, text = largest_difference(wanted, run_file(path, feeds, optimized=False))
    print(log.printable(f"Largest difference from the net at {', '.join(map(str, shapes))}: {text}"))
    if not share <= tolerance:
        raise ExportError(f"it differs from the net by more than the tolerance of {tolerance:g}", place=path)
