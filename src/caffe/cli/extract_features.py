"""Run a net's TEST phase on its data layers, and write blobs to databases: one float Datum for each item.

Example:
  extract_features model.caffemodel train_val.prototxt fc6,fc7 fc6_lmdb,fc7_lmdb 10 lmdb
"""

import argparse
from contextlib import ExitStack

from ..core.errors import SettingError, located, suggestion
from ..core.log import logger
from ..core.shapes import as_four_axes
from ..data.databases import WRITERS, create_database
from ..data.datums import float_record
from ..formats.weight_files import listed_files
from ..net import Net
from ..proto.caffe_pb2 import TEST
from .device_flags import use_device
from .flags import Parser, comma_list, positive
from .model_flags import add_net_flags
from .model_loading import build_net
from .progress import progress_bar


def add_arguments(parser: Parser) -> None:
    parser.add_argument("weights", metavar="WEIGHTS", help="one file, or several separated by commas")
    parser.add_argument("model", metavar="NET")
    parser.add_argument("blobs", metavar="BLOBS", type=comma_list, help="their names, separated by commas")
    parser.add_argument("databases", metavar="DBS", type=comma_list, help="a new folder for each blob")
    parser.add_argument("batches", metavar="BATCHES", type=positive)
    parser.add_argument("backend", metavar="BACKEND", choices=list(WRITERS), help=" or ".join(WRITERS))
    parser.add_argument(
        "mode", metavar="CPU|GPU", nargs="?", type=str.upper, choices=["CPU", "GPU"], default="CPU"
    )
    parser.add_argument("device", metavar="ID", nargs="?", type=int, default=0, help="the GPU's number")
    add_net_flags(parser)


def run(args: argparse.Namespace) -> None:
    if not len(args.blobs) == len(args.databases) == len(set(args.databases)) > 0:
        raise SettingError(f"each blob needs a database of its own, but {args.blobs} has {args.databases}")
    use_device(args.device if args.mode == "GPU" else None, None)
    net = build_net(args, TEST)
    net.copy_from_all(listed_files(args.weights) or [""])
    for name in args.blobs:
        if name not in net.blobs:
            raise SettingError(
                f'there is no blob "{name}"', place=args.model, hint=suggestion(name, net.blobs)
            )
    logger.info("Extracting Features")
    for name, written in zip(args.blobs, extract(net, args), strict=True):
        logger.info("Extracted features of %d query images for feature blob %s", written, name)
    logger.info("Successfully extracted the features!")


def extract(net: Net, args: argparse.Namespace) -> list[int]:
    """Run the batches and write the blobs. Return how many records each database got."""
    written = [0] * len(args.blobs)
    with ExitStack() as stack, progress_bar(args.batches, "batch") as bar:
        puts = [stack.enter_context(create_database(path, args.backend)) for path in args.databases]
        for _ in range(args.batches):
            net.forward()
            for index, (name, put) in enumerate(zip(args.blobs, puts, strict=True)):
                with located(f'the blob "{name}"'):
                    shape = as_four_axes(net.blobs[name].shape)
                for item in net.blobs[name].read().reshape(shape):
                    put(b"%010d" % written[index], float_record(item))
                    written[index] += 1
            bar.update()
    return written
