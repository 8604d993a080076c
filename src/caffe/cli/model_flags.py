"""The flags of the commands that take a model for inference, from a deploy or a training prototxt."""

import argparse
import re

from ..core.shapes import Shape
from .flags import Parser, comma_list


def input_shape(text: str) -> tuple[str, Shape]:
    """Parse a shape such as data=1,3,224,224. One without a name is for the first input."""
    if not (match := re.fullmatch(r"(?:(.+)[=:])?([1-9]\d*(?:[,x][1-9]\d*)*)", text)):
        raise argparse.ArgumentTypeError(f'"{text}" is not a shape, such as 1,3,224,224 or data=1,3,224,224')
    return match[1] or "", tuple(map(int, re.split("[,x]", match[2])))


def add_model_flags(parser: Parser) -> None:
    parser.flag(
        "model", "the prototxt, for deployment or for training, or a caffemodel alone", metavar="FILE"
    )
    parser.flag("weights", "the caffemodel or HDF5 weights, or several separated by commas", metavar="FILE")
    add_shape_flag(parser)
    parser.flag(
        "outputs", "the blobs to compute (default: the net's outputs)", type=comma_list, metavar="A,B"
    )
    add_net_flags(parser)


def add_shape_flag(parser: Parser) -> None:
    parser.flag(
        "input_shape",
        "such as 1,3,224,224; with several inputs, repeat it as NAME=1,3,224,224",
        type=input_shape,
        action="append",
        default=[],
        metavar="SHAPE",
    )


def add_net_flags(parser: Parser) -> None:
    """Add the flags of every command that builds a net."""
    parser.flag("stage", "the net's stages", type=comma_list, default=[], metavar="A,B")
    parser.flag("level", "the net's level", type=int, metavar="N")
    parser.switch("allow_python_layers", "set it =false to refuse a net that would import a module", True)
