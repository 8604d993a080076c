"""Write a model as ONNX, then run the file beside the net and compare their outputs.

A training prototxt loses its data and loss layers.

Examples:
  caffe export -model deploy.prototxt -weights net.caffemodel -output net.onnx
  caffe export -model train_val.prototxt -weights net.caffemodel -input_shape 1,3,224,224 -output net.onnx
"""

import argparse
import os

from ..core import log
from ..core.errors import SettingError
from ..formats.weight_files import listed_files
from ..interop.onnx_export import require_onnx_name
from ..interop.onnx_export.net import export_onnx
from .export_check import check
from .flags import Parser
from .model_flags import add_model_flags
from .model_loading import load_model, settle_files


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
    settle_files(args)
    sources = args.model, *listed_files(args.weights or "")
    if os.path.realpath(args.output) in map(os.path.realpath, sources):
        raise SettingError(f"-output would overwrite {args.output}, which is the model itself")
    require_onnx_name(args.output)
    net = load_model(args)
    if net.params and not args.weights:
        log.logger.warning("There is no -weights file, so the weights come from the prototxt's fillers")
    exported = export_onnx(net.spec, net.wiring, args.output, None, args.outputs, args.dynamic)
    print(f"Wrote {log.printable(args.output)}")
    for role, ports in ("input", exported.inputs), ("output", exported.outputs):
        for port in ports.values():
            print(log.printable(f"  {role:7}{port.name}  [{', '.join(map(str, port.dims or ()))}]"))
    if args.check:
        own = [net.blobs[name].shape for name in exported.inputs]
        for shapes in own, *exported.other_shapes:
            check(net, exported, shapes, args.output, args.tolerance)
