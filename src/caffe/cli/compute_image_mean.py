"""Average a database's images, for `mean_file`, and log each channel's mean, for `mean_value`.

Example:
  compute_image_mean train_lmdb mean.binaryproto
"""

import argparse

import numpy as np
from numpy.typing import NDArray

from ..core.errors import DataError, located
from ..core.log import logger
from ..core.shapes import Floats
from ..data.databases import open_database, record_name
from ..data.datums import datum_image, parse_datum
from ..data.storage import Database
from ..formats.blobs import StoredBlob, write_blob_file
from .database_output import add_backend_flag, with_progress
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("database", metavar="DB")
    parser.add_argument("output", metavar="OUT", nargs="?", help="the mean image's file, if one is wanted")
    add_backend_flag(parser)


def run(args: argparse.Namespace) -> None:
    database = open_database(args.database, args.backend)
    logger.info("Starting iteration")
    mean = mean_image(database)
    if args.output:
        logger.info("Write to %s", args.output)
        write_blob_file(StoredBlob(mean[None], legacy=True), args.output)
    logger.info("Number of channels: %d", len(mean))
    for channel, plane in enumerate(mean):
        logger.info("mean_value channel [%d]: %g", channel, plane.mean(dtype=np.float64))


def mean_image(database: Database) -> Floats:
    total: NDArray[np.float64] = np.zeros(0)  # float32 would round its sums from 65,794 images on
    count = 0
    for count, (key, value) in enumerate(with_progress(database.records(), database.count), 1):
        with located(record_name(database, key)):
            image = datum_image(parse_datum(value))
            if count == 1:
                total = np.zeros(image.shape)
            if image.shape != total.shape:
                raise DataError(
                    f"it has shape {image.shape}, but the first record has {total.shape}",
                    hint="Make the database again, with -resize_height and -resize_width.",
                )
        total += image
    return (total / count).astype(np.float32)
