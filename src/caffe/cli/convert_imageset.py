"""Make a database from a list of images, with a line "NAME LABEL" for each.

Example:
  convert_imageset -resize_height 256 -resize_width 256 -shuffle photos/ train.txt train_lmdb

An image that cannot be read is named and skipped.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from ..core import limits
from ..core.errors import CaffeError, DataError, located
from ..core.log import logger
from ..core.random import draw_seed
from ..core.shapes import Shape
from ..data.datums import raw_datum
from ..data.images import ENCODERS, check_size, decode_image, encode_image, encoder_for, resize
from ..data.lists import Annotated, Listed, read_image_list, under_root
from ..data.prefetch import parallel_map
from ..data.share import shuffled
from ..data.storage import Record
from ..formats.files import read_bytes
from ..proto.caffe_pb2 import Datum
from .database_output import add_backend_flag, write_database
from .flags import Parser

L = TypeVar("L", Listed, Annotated)
# A record's value and its image's shape, or the reason why the image is skipped.
RecordOrError = tuple[bytes, Shape] | CaffeError

AT_ONCE = 32  # images that are converted in parallel


def add_arguments(parser: Parser) -> None:
    parser.add_argument("root", metavar="ROOT", help="the prefix of each name, such as its folder")
    parser.add_argument("list", metavar="LIST")
    parser.add_argument("database", metavar="DB", help="a folder that does not exist yet")
    add_backend_flag(parser)
    parser.switch("gray", "store one channel instead of three")
    parser.switch("shuffle", "store the images in a random order")
    parser.flag("resize_height", "resize every image to this height", type=int, default=0, metavar="N")
    parser.flag("resize_width", "and to this width", type=int, default=0, metavar="N")
    parser.switch("check_size", "fail unless all images have one size")
    parser.switch("encoded", "store image files instead of pixels")
    parser.flag(
        "encode_type",
        "such as png or jpg; implies -encoded (default: each file's own)",
        default="",
        metavar="TYPE",
    )


def run(args: argparse.Namespace) -> None:
    convert(args, read_image_list(args.list), partial(image_record, args))


def convert(args: argparse.Namespace, listed: list[L], value_of: Callable[[L], RecordOrError]) -> None:
    if args.encode_type:
        encoder_for(args.encode_type)
    size = max(args.resize_height, 0), max(args.resize_width, 0)
    check_size(*size)
    if any(size) and not all(size):
        logger.warning("Images are resized only if both -resize_height and -resize_width are given.")
    if args.shuffle:
        logger.info("Shuffling data")
        listed = [listed[index] for index in shuffled(len(listed), draw_seed())]
    logger.info("A total of %d images.", len(listed))
    write_database(args.database, args.backend, records(args, listed, value_of), len(listed))


def records(
    args: argparse.Namespace, listed: list[L], value_of: Callable[[L], RecordOrError]
) -> Iterator[Record]:
    first: tuple[str, Shape] | None = None
    skipped = 0
    for start in range(0, len(listed), AT_ONCE):
        results = parallel_map(value_of, listed[start : start + AT_ONCE])
        for number, result in enumerate(results, start):
            name = listed[number].name
            if isinstance(result, CaffeError):
                logger.warning("Skipping an image: %s", str(result).replace("\n", " "))
                skipped += 1
                continue
            value, shape = result
            first = first or (name, shape)
            if args.check_size and shape != first[1]:
                raise DataError(f"{name} has shape {shape}, but {first[0]} has {first[1]}", place=args.list)
            yield b"%08d_%s" % (number, os.fsencode(name)), value
    if first is None:
        raise DataError(
            f"none of the {skipped} images in {args.list} could be read",
            hint=f'Their names are looked up under "{args.root}".',
        )
    if skipped:
        logger.warning("Skipped %d of the %d images in %s.", skipped, len(listed), args.list)


def image_record(args: argparse.Namespace, image: Listed) -> RecordOrError:
    try:
        path = under_root(args.root, image.name)
        contents = read_bytes(path, limits.LIST_BYTES)
        with located(path):
            datum, shape = image_datum(args, contents, os.path.splitext(path)[1].lower().lstrip("."))
    except CaffeError as error:
        return error
    datum.label = image.label
    return datum.SerializeToString(), shape


def image_datum(args: argparse.Namespace, contents: bytes, extension: str) -> tuple[Datum, Shape]:
    """Return the Datum for an image file, and its shape, which an encoded Datum does not hold."""
    pixels = decode_image(contents, "gray" if args.gray else "color")
    if resizes := args.resize_height > 0 and args.resize_width > 0:
        pixels = resize(pixels, args.resize_height, args.resize_width)
    planes = pixels.transpose(2, 0, 1)
    if not (args.encoded or args.encode_type):
        return raw_datum(planes, encoded=False), planes.shape
    has_format = not args.encode_type or encoder_for(args.encode_type) == ENCODERS.get(extension)
    # Encoding again may lose quality, so a file is stored as it is wherever it can be.
    if resizes or not has_format or (args.gray and decode_image(contents, "stored").shape[2] > 1):
        contents = encode_image(pixels, args.encode_type or extension)
    return Datum(data=contents, encoded=True), planes.shape
