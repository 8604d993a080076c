"""Make a database of images with boxes, from a list with a line "IMAGE ANNOTATION" for each.

  convert_annoset -anno_type detection -label_map_file labelmap.prototxt -encoded VOC/ train.txt train_lmdb

An image that cannot be read is named and skipped. A fault in an annotation stops the conversion.
"""

import io
import os
from argparse import Namespace
from functools import partial

from ..core import limits
from ..core.errors import CaffeError, SettingError, located
from ..core.log import logger
from ..core.shapes import Shape
from ..data.annotations import grouped
from ..data.images import opened, orientation, upright_size
from ..data.label_maps import read_label_map
from ..data.labelling.reader import LABEL_TYPES, AnnotationReader
from ..data.lists import Annotated, Listed, read_annotated_list, read_image_list, under_root
from ..formats.files import read_bytes
from ..proto.caffe_pb2 import AnnotatedDatum
from . import convert_imageset
from .convert_imageset import RecordOrError
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    convert_imageset.add_arguments(parser)
    kinds = ["classification", "detection"]
    parser.flag(
        "anno_type",
        "whether a line ends in a label (default) or an annotation file",
        choices=kinds,
        default=kinds[0],
    )
    parser.flag(
        "label_type",
        "the annotations' format: VOC's (default), COCO's, lines of corners, or YOLO's",
        choices=LABEL_TYPES,
        default="xml",
    )
    parser.flag("label_map_file", "the number of each class, as create_label_map writes", metavar="FILE")
    parser.switch("check_label", "fail if the label map lists a name twice")
    parser.flag(
        "min_dim", "enlarge images whose shorter side is below this", type=int, default=0, metavar="N"
    )
    parser.flag("max_dim", "shrink images whose longer side is above this", type=int, default=0, metavar="N")


def run(args: Namespace) -> None:
    if args.anno_type == "classification":
        return convert_imageset.convert(args, read_image_list(args.list), partial(labelled_record, args))
    if not args.label_map_file and args.label_type in ("xml", "json"):
        raise SettingError("-anno_type detection needs a -label_map_file", hint="create_label_map makes one.")
    labels = read_label_map(args.label_map_file, args.check_label) if args.label_map_file else {}
    reader = AnnotationReader(args.label_type, labels, args.root)
    counts: list[int] = []  # of each stored picture's boxes
    convert_imageset.convert(
        args, read_annotated_list(args.list), partial(annotated_record, args, reader, counts)
    )
    report = logger.info if any(counts) else logger.warning
    report(
        "Pictures stored: %d. Boxes: %d. Pictures without a box: %d.",
        len(counts),
        sum(counts),
        counts.count(0),
    )


def labelled_record(args: Namespace, image: Listed) -> RecordOrError:
    try:
        record, shape, _ = picture_record(args, image.name, image.label)
    except CaffeError as error:
        return error
    return record.SerializeToString(), shape


def annotated_record(
    args: Namespace, reader: AnnotationReader, counts: list[int], image: Annotated
) -> RecordOrError:
    try:
        record, shape, size = picture_record(args, image.name, -1)
    except CaffeError as error:
        return error
    record.type = record.BBOX
    truths = reader.truths(image, size)
    counts.append(len(truths))
    record.annotation_group.extend(grouped(truths))
    return record.SerializeToString(), shape


def picture_record(args: Namespace, name: str, label: int) -> tuple[AnnotatedDatum, Shape, tuple[int, int]]:
    """Return a picture's record, the shape that it stores, and the picture's original height and width."""
    path = under_root(args.root, name)
    contents, settings = read_bytes(path, limits.LIST_BYTES), Namespace(**vars(args))
    with located(path):
        with opened(io.BytesIO(contents)) as image:
            size, is_turned = upright_size(image), orientation(image) != 1
        # A photo with an EXIF rotation is encoded again, so that its boxes fit with any decoder.
        if (new_size := stored_size(args, size)) != size or is_turned:
            settings.resize_height, settings.resize_width = new_size
        elif args.min_dim > 0 or args.max_dim > 0:
            settings.resize_height = settings.resize_width = 0
        datum, shape = convert_imageset.image_datum(settings, contents, os.path.splitext(path)[1].lower()[1:])
    datum.channels, datum.height, datum.width = shape
    datum.label = label
    return AnnotatedDatum(datum=datum), shape, size


def stored_size(args: Namespace, size: tuple[int, int]) -> tuple[int, int]:
    """Return the height and width to store. `-min_dim` and `-max_dim` overrule the resize flags."""
    if args.min_dim <= 0 and args.max_dim <= 0:
        asked = args.resize_height, args.resize_width
        return asked if min(asked) > 0 else size
    factor = max(args.min_dim / min(size), 1)
    if 0 < args.max_dim < int(factor * max(size)):
        factor = args.max_dim / max(size)
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)
