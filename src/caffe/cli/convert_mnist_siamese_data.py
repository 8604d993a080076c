"""Make a database of random pairs of MNIST's images, as two channels. The label is 1 if their digits match.

Example:
  convert_mnist_siamese_data train-images-idx3-ubyte train-labels-idx1-ubyte pairs_leveldb
"""

import argparse

from ..core.random import draw_seed, generator
from . import convert_mnist_data
from .database_output import write_images
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    convert_mnist_data.add_arguments(parser, backend="leveldb")


def run(args: argparse.Namespace) -> None:
    images, labels = convert_mnist_data.read_and_log(args)
    pairs = generator(draw_seed()).integers(len(images), size=(len(images), 2))
    matches = labels[pairs[:, 0]] == labels[pairs[:, 1]]
    write_images(args.database, args.backend, images[pairs, 0], matches, key_digits=8)
