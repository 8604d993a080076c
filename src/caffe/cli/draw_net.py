"""Draw a net. The extension gives the format: .dot needs nothing, and .png, .svg or .pdf need Graphviz.

Example:
  caffe draw_net deploy.prototxt net.png
"""

from argparse import Namespace

from ..core.errors import located
from ..draw import draw_net_to_file
from ..draw.diagram import DIRECTIONS
from ..model.recovery import read_model
from ..proto.caffe_pb2 import TEST, TRAIN
from .flags import Parser

PHASES = {"ALL": None, "TRAIN": TRAIN, "TEST": TEST}


def add_arguments(parser: Parser) -> None:
    parser.add_argument("net", metavar="NET", help="a prototxt, or a caffemodel")
    parser.add_argument("picture", metavar="PICTURE", help="the file to write")
    parser.flag("rankdir", "the direction (default: TB, top to bottom)", default="TB", choices=DIRECTIONS)
    parser.flag("phase", "draw only this phase's layers (default: ALL)", default="ALL", choices=PHASES)
    parser.switch("display_lrm", "show each layer's lr_mult")


def run(args: Namespace) -> None:
    net = read_model(args.net)
    with located(args.net):
        draw_net_to_file(net, args.picture, args.rankdir, PHASES[args.phase], args.display_lrm)
