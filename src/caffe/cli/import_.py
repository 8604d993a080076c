"""Turn an ONNX model into a prototxt and a caffemodel, with only the layers and fields of Caffe 1.0.

It runs the result beside ONNX Runtime, and writes nothing if they differ.

Examples:
  caffe import model.onnx -output model.caffemodel
  caffe import yolo.onnx -outputs p3,p4,p5 -fork_layers Upsample -output yolo.caffemodel
"""

import argparse

from ..conversion.checks import built, check_import
from ..interop.onnx_import.source import OnnxSource
from ..interop.onnx_import.translation import translated
from ..interop.stock.pair import prototxt_beside, refuse_overwriting
from ..interop.stock.vocabulary import allowed_forks
from .flags import Parser, comma_list
from .model_flags import add_shape_flag
from .model_loading import given_shapes
from .pair_output import add_conversion_flags, report_pair


def add_arguments(parser: Parser) -> None:
    parser.add_argument("onnx", metavar="MODEL", help="the ONNX file")
    parser.flag(
        "output", "the caffemodel to write; the prototxt goes beside it", required=True, metavar="FILE"
    )
    add_shape_flag(parser)
    parser.flag("inputs", "start at these tensors", type=comma_list, metavar="A,B")
    parser.flag(
        "outputs", "stop at these tensors (default: the graph's outputs)", type=comma_list, metavar="A,B"
    )
    add_conversion_flags(parser)


def run(args: argparse.Namespace) -> None:
    targets, forks = [args.output, prototxt_beside(args.output)], allowed_forks(args.fork_layers)
    source = OnnxSource(args.onnx, given_shapes(args), args.inputs, args.outputs)
    refuse_overwriting(targets, source.files)
    pair = translated(source, forks)
    net = built(pair, source.path)
    difference = check_import(source, pair, net, args.tolerance) if args.check else None
    pair.write(args.output)
    report_pair(pair, args.output, difference and f"ONNX Runtime: {difference}")
