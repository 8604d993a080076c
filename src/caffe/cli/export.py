"""Write a model as ONNX, then run the file beside the net and compare their outputs.

    caffe export -model deploy.prototxt -weights net.caffemodel -output net.onnx
    caffe export -model train_val.prototxt -weights net.caffemodel -input_shape 1,3,224,224 -output net.onnx

A training prototxt loses its data and loss layers.
"""

import argparse
import os

import numpy as np

from ..core import log
from ..core.errors import ExportError, SettingError
from ..core.shapes import Floats, Shape
from ..engines.onnx.export import Exported, run_file
from ..execution.export import export_onnx
from ..layer_types.detection.proposal import Proposals
from ..net import Net
from .flags import Parser
from .model_flags import add_model_flags, load_model


def add_arguments(parser: Parser) -> None:
    add_model_flags(parser)
    parser.flag("output", "the ONNX file to write", required=True, metavar="FILE")
    parser.switch("dynamic", "leave the batch size open, and the height and width if the net allows it")
    parser.flag(
        "tolerance",
        "fail if an output differs by more than this share of its largest value (default: 0.001)",
        type=float,
        default=1e-3,
        metavar="X",
    )
    parser.switch("check", "with -nocheck, do not run the file", True)


def run(args: argparse.Namespace) -> None:
    if os.path.realpath(args.output) in (
        os.path.realpath(path) for path in (args.model, args.weights) if path
    ):
        raise SettingError(f"-output would overwrite {args.output}, which is the model itself")
    net = load_model(args)
    if net.params and not args.weights:
        log.logger.warning("There is no -weights file, so the weights come from the prototxt's fillers")
    exported = export_onnx(net._spec, net._wiring, args.output, None, args.outputs, args.dynamic)
    print(f"Wrote {log.printable(args.output)}")
    for role, ports in ("input", exported.inputs), ("output", exported.outputs):
        for port in ports.values():
            print(log.printable(f"  {role:7}{port.name}  [{', '.join(map(str, port.dims or ()))}]"))
    if args.check:
        own = [net.blobs[name].shape for name in exported.inputs]
        for shapes in own, *exported.other_shapes:
            check(net, exported, shapes, args.output, args.tolerance)


def check(net: Net, exported: Exported, shapes: list[Shape], path: str, tolerance: float) -> None:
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


def sample_inputs(net: Net, shapes: dict[str, Shape]) -> dict[str, Floats]:
    """Noise from 0 to 1, which is also a valid index. A detector's `im_info` and regions fit its picture."""
    random = np.random.default_rng(0)
    inputs = {name: random.random(shape, np.float32) for name, shape in shapes.items()}
    height, width = next((shape[2:] for shape in shapes.values() if len(shape) == 4), (1, 1))
    for step in net._wiring.steps:
        name = step.planned.spec.bottom[-1] if step.bottoms else ""
        if name in inputs and isinstance(step.layer, Proposals):
            inputs[name].flat[:] = [height, width, 1]
        elif name in inputs and "ROI" in step.layer.type:
            regions = inputs[name].reshape(-1, 5)
            regions[:] = (regions + np.array([0, 0, 0, 1, 1])) * [0, width, height, width, height] / 2
    return inputs


def first_forward(net: Net, inputs: dict[str, Floats], outputs: list[str]) -> dict[str, Floats]:
    """As the file does, it starts from no recurrent state."""
    for name, values in inputs.items():
        net._input_blobs[name].write(values)
    for step in net._wiring.steps:
        for state in getattr(step, "states", ()):
            state.data_memory.clear()
    results = net.forward(outputs)
    return {name: results[name].copy() for name in outputs}


def largest_difference(wanted: dict[str, Floats], found: list[Floats]) -> tuple[float, str]:
    """As a share of its output's largest value, and in words."""
    return max(difference(name, x, y) for (name, x), y in zip(wanted.items(), found, strict=True))


def difference(name: str, wanted: Floats, found: Floats) -> tuple[float, str]:
    if wanted.shape != found.shape:
        return np.inf, f'"{name}" has the shape {found.shape}, and not {wanted.shape}'
    unequal = (wanted != found) & ~(np.isnan(wanted) & np.isnan(found))
    gaps = np.abs(wanted[unequal].astype(np.float64) - found[unequal])
    gap = float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0))
    largest = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
    return gap / (largest or 1), f'{gap:.3g}, in "{name}", whose values reach {largest:.3g}'
