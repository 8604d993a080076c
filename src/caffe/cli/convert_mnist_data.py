"""Make a database from the unpacked IDX files of MNIST or Fashion-MNIST.

Example:
  convert_mnist_data train-images-idx3-ubyte train-labels-idx1-ubyte mnist_train_lmdb
"""

import argparse

from numpy.typing import NDArray

from ..core.log import logger
from ..data.benchmark_sets import read_mnist
from .database_output import add_backend_flag, write_images
from .flags import Parser


def add_arguments(parser: Parser, backend: str = "lmdb") -> None:
    parser.add_argument("images", metavar="IMAGES")
    parser.add_argument("labels", metavar="LABELS")
    parser.add_argument("database", metavar="DB", help="a folder that does not exist yet")
    add_backend_flag(parser, backend)


def run(args: argparse.Namespace) -> None:
    images, labels = read_and_log(args)
    write_images(args.database, args.backend, images, labels, key_digits=8)


def read_and_log(args: argparse.Namespace) -> tuple[NDArray, NDArray]:
    images, labels = read_mnist(args.images, args.labels)
    logger.info("A total of %d items.", len(images))
    logger.info("Rows: %d Cols: %d", *images.shape[2:])
    return images, labels
