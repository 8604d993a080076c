"""Rewrite a caffemodel of any age in today's form. Loading weights does not need this.

Example:
  caffe upgrade_net_proto_binary old.caffemodel new.caffemodel
"""

from argparse import Namespace

from ..core import log
from ..formats import legacy
from ..formats.blobs import parsed
from ..formats.caffemodel import read_caffemodel
from ..formats.files import reading, writing
from ..proto.caffe_pb2 import NetParameter
from .upgrade_net_proto_text import add_arguments

__all__ = ["add_arguments", "run"]


def run(args: Namespace) -> None:
    with reading(args.old) as stream:
        read_caffemodel(stream)  # for its errors, which name the cause
        stream.seek(0)
        net = legacy.upgrade_net(parsed(stream.read(), NetParameter))
    for layer in net.layer:
        if not layer.type:
            log.logger.warning('The type of layer "%s" is unknown. Its weights are kept.', layer.name)
    with writing(args.new) as stream:
        stream.write(net.SerializeToString())
    log.logger.info("Wrote upgraded NetParameter binary proto to %s", args.new)
