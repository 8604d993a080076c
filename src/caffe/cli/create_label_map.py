"""Turn a list of class names into the label map that convert_annoset reads.

Each line is a name, then optionally a number, and then optionally a name to display. Example:

  create_label_map -include_background classes.txt labelmap.prototxt
"""

from argparse import Namespace

from ..data.label_maps import label_map_from_list
from ..formats import prototxt
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("names", metavar="MAPFILE", help="the list")
    parser.add_argument("output", metavar="OUTFILE", help="the label map to write")
    parser.flag("delimiter", "the characters that separate a line's fields (default: blanks)", default=" ")
    parser.switch("include_background", "start with the background, as class 0")


def run(args: Namespace) -> None:
    prototxt.write(label_map_from_list(args.names, args.delimiter, args.include_background), args.output)
