"""Make OUT/cifar10_train_BACKEND and OUT/cifar10_test_BACKEND from the binary version of CIFAR-10.

Example:
  convert_cifar_data cifar-10-batches-bin . lmdb
"""

import argparse
import os

from ..core.log import logger
from ..data.benchmark_sets import read_cifar
from ..data.databases import WRITERS
from .database_output import write_images
from .flags import Parser

FILES = {"train": [f"data_batch_{number}.bin" for number in range(1, 6)], "test": ["test_batch.bin"]}


def add_arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the one with data_batch_1.bin")
    parser.add_argument("output", metavar="OUT", help="an existing folder")
    parser.add_argument("backend", metavar="BACKEND", choices=list(WRITERS), help=" or ".join(WRITERS))


def run(args: argparse.Namespace) -> None:
    sets = {part: read_cifar(args.folder, names) for part, names in FILES.items()}
    for part, (images, labels) in sets.items():
        logger.info("Writing %sing data", part.capitalize())
        path = os.path.join(args.output, f"cifar10_{part}_{args.backend}")
        write_images(path, args.backend, images, labels, key_digits=5)
