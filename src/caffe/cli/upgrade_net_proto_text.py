"""Rewrite a prototxt of any age in today's form. Loading a net does this by itself. Comments are dropped.

Example:
  caffe upgrade_net_proto_text old.prototxt new.prototxt
"""

from argparse import Namespace

from ..core import log
from ..core.errors import SettingError
from ..formats import prototxt
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("old", metavar="IN", help="the file to read")
    parser.add_argument("new", metavar="OUT", help="the file to write, which may be the same")


def run(args: Namespace) -> None:
    if not (net := prototxt.read_net(args.old)).layer:
        raise SettingError("the net has no layers", place=args.old)
    prototxt.write(net, args.new)
    log.logger.info("Wrote upgraded NetParameter text proto to %s", args.new)
