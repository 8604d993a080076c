"""Write a model for deployment, then run the result beside the net and compare their outputs.

A training prototxt loses its data and loss layers. The extension of -output chooses what is written:
  .onnx        an ONNX file
  .caffemodel  weights and a prototxt, with BatchNorm folded, in the layers of Caffe 1.0 where possible
  .prototxt    only a deploy prototxt, for the weights as they are

Examples:
  caffe export -model deploy.prototxt -weights net.caffemodel -output net.onnx
  caffe export -model train.prototxt -weights net.caffemodel -input_shape 1,3,224,224 -output out.caffemodel
  caffe export -model net.caffemodel -output deploy.prototxt
"""

import argparse
import os

from ..conversion.checks import TOLERANCE, check_pair
from ..core import log
from ..core.errors import SettingError
from ..formats import prototxt
from ..formats.weight_files import listed_files
from ..interop.deploy_pair import deploy_pair
from ..interop.onnx_export import require_onnx_name
from ..interop.onnx_export.net import export_onnx
from ..interop.stock.pair import EXTENSION, prototxt_beside, refuse_overwriting
from ..interop.stock.vocabulary import allowed_forks
from ..net import Net
from ..proto.caffe_pb2 import NetParameter
from .export_check import check_onnx_file
from .flags import Parser
from .model_flags import add_model_flags
from .model_loading import load_model, resolve_model_files
from .pair_output import add_conversion_flags, report_pair


def add_arguments(parser: Parser) -> None:
    add_model_flags(parser)
    parser.flag("output", "the .onnx, .caffemodel or .prototxt to write", required=True, metavar="FILE")
    parser.switch(
        "dynamic", "in ONNX, leave the batch size open, and the height and width if the net allows it"
    )
    parser.switch("keep_batch_norm", "in a caffemodel, do not fold BatchNorm and Scale")
    add_conversion_flags(parser)


def run(args: argparse.Namespace) -> None:
    resolve_model_files(args)
    extension = os.path.splitext(args.output)[1].lower()
    targets = [args.output, prototxt_beside(args.output)] if extension == EXTENSION else [args.output]
    refuse_overwriting(targets, [args.model, *listed_files(args.weights or "")])
    write = {EXTENSION: write_pair, ".prototxt": write_prototxt}.get(extension, write_onnx)
    require_fitting_flags(args, write)
    args.tolerance = TOLERANCE if args.tolerance is None else args.tolerance
    net = load_model(args)
    if net.params and not args.weights and write is not write_prototxt:
        log.logger.warning("There is no -weights file, so the weights come from the prototxt's fillers")
    write(net, args)


def require_fitting_flags(args: argparse.Namespace, write: object) -> None:
    if write is write_onnx:
        try:
            require_onnx_name(args.output)
        except SettingError as error:
            error.hint += f" For Caffe's own files, end it in {EXTENSION} or .prototxt."
            raise
    if args.dynamic and write is not write_onnx:
        raise SettingError("-dynamic is only for an output that ends in .onnx")
    if (args.keep_batch_norm or allowed_forks(args.fork_layers)) and write is not write_pair:
        raise SettingError(
            f"-keep_batch_norm and -fork_layers are only for an output that ends in {EXTENSION}"
        )


def write_pair(net: Net, args: argparse.Namespace) -> None:
    outputs, forks = args.outputs or net.outputs, allowed_forks(args.fork_layers)
    pair = deploy_pair(net.spec, net.wiring, outputs, forks, args.keep_batch_norm)
    difference = check_pair(net, pair, args.tolerance) if args.check else None
    pair.write(args.output)
    report_pair(pair, args.output, difference and f"the net: {difference}")


def write_prototxt(net: Net, args: argparse.Namespace) -> None:
    spec = NetParameter(name=net.spec.name, layer=net.spec.layer)
    for layer in spec.layer:
        layer.ClearField("phase")
    prototxt.write(spec, args.output)
    print(f"Wrote {log.printable(args.output)}")


def write_onnx(net: Net, args: argparse.Namespace) -> None:
    exported = export_onnx(net.spec, net.wiring, args.output, None, args.outputs, args.dynamic)
    print(f"Wrote {log.printable(args.output)}")
    for role, ports in ("input", exported.inputs), ("output", exported.outputs):
        for port in ports.values():
            print(log.printable(f"  {role:7}{port.name}  [{', '.join(map(str, port.dims or ()))}]"))
    if args.check:
        own = [net.blobs[name].shape for name in exported.inputs]
        for shapes in own, *exported.other_shapes:
            check_onnx_file(net, exported, shapes, args.output, args.tolerance)
