"""Write "NAME HEIGHT WIDTH" for each listed image: the name_size_file of SSD's layers.

  get_image_size VOC/ test.txt test_name_size.txt

The list is that of convert_annoset. A name is written without its folder and extension.
"""

import os
from argparse import Namespace
from pathlib import PurePath

from ..core.errors import DataError
from ..data.images import opened, upright_size
from ..data.lists import read_annotated_list, under_root
from ..formats.files import reading, writing
from .flags import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("root", metavar="ROOT", help="the prefix of each name, such as its folder")
    parser.add_argument("list", metavar="LIST")
    parser.add_argument("output", metavar="OUTFILE")
    parser.flag("name_id_file", 'lines "NAME ID": write the id in place of the name', metavar="FILE")


def run(args: Namespace) -> None:
    ids = dict(read_annotated_list(args.name_id_file, names_suffice=True)) if args.name_id_file else None
    with writing(args.output) as output:
        for listed in read_annotated_list(args.list, names_suffice=True):
            with reading(under_root(args.root, listed.name)) as stream, opened(stream) as image:
                height, width = upright_size(image)
            stem = PurePath(listed.name).stem
            if not (name := stem if ids is None else ids.get(stem)):
                raise DataError(f'it has no id for "{stem}"', place=args.name_id_file)
            output.write(os.fsencode(f"{name} {height} {width}\n"))
