"""Run two models on the same input, list each blob's error and cosine, and name the first that departs.

A model is an .onnx file, a prototxt and then its weights, or a caffemodel alone. The second may also be a
folder of arrays that another program has dumped, each named after its blob: .npy, float32 .bin, or .txt.
A blob departs if it differs by more than -tolerance allows. The exit status is then 1.

Examples:
  caffe compare model.onnx model.prototxt model.caffemodel
  caffe compare deploy.prototxt net.caffemodel dumps/ -input picture.npy -cosine 0.99
"""

import argparse
import json
import os
from dataclasses import asdict

from ..core import log
from ..core.errors import SettingError
from ..formats.arrays import read_dump
from .comparison.feeding import chosen_inputs, open_sides, second_inputs
from .comparison.matching import BlobDifference, difference_of, laid_out, matching_blobs
from .comparison.sides import ArraysByBlob, Compared, files_by_side
from .flags import Parser
from .input_arrays import named_input
from .model_flags import add_shape_flag
from .tables import aligned, shape_text

HEADINGS, ALIGNMENTS = ("Blob", "Shape", "Largest error", "Relative", "Cosine", ""), "<<>>><"


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="the first model's files, and then the second's"
    )
    parser.flag(
        "input",
        "the input's array; repeat it as NAME=FILE for several (default: the folder's, or noise)",
        type=named_input,
        action="append",
        default=[],
        metavar="FILE",
    )
    add_shape_flag(parser)
    parser.flag(
        "tolerance",
        "a blob departs if it differs by more than this share of its largest value (default: 0.001)",
        type=float,
        default=1e-3,
        metavar="X",
    )
    parser.flag(
        "cosine",
        "instead, a blob departs if its cosine is less than this, which suits a quantized net",
        type=float,
        metavar="X",
    )
    parser.switch("channels_last", "the second side's maps are laid out as batch, height, width, channels")
    parser.switch("json", "print one object, for programs to read")
    parser.switch("allow_python_layers", "set it =false to refuse a net that would import a module", True)


def run(args: argparse.Namespace) -> int:
    groups = sorted(files_by_side(args.files), key=lambda files: os.path.isdir(files[0]))
    if len(groups) != 2 or os.path.isdir(groups[0][0]):
        found = "; ".join(" with ".join(files) for files in groups)
        raise SettingError(f"it takes two models, or a model and a folder, but is given: {found}")
    given = {name: read_dump(path) for name, path in args.input}
    first, second = open_sides(groups, args, given)
    inputs = chosen_inputs(first, second, given, args.channels_last)
    rows = differences(first, second, inputs, args.channels_last)
    departing = [row for row in rows if departs(row, args.tolerance, args.cosine)]
    if args.json:
        blobs = [asdict(row) | {"departs": row in departing} for row in rows]
        print(json.dumps({"first_departure": departing[0].name if departing else None, "blobs": blobs}))
    else:
        print(*map(log.printable, [*table(rows, departing), "", *verdict(rows, departing, first)]), sep="\n")
    return int(bool(departing))


def differences(
    first: Compared, second: Compared, inputs: ArraysByBlob, channels_last: bool
) -> list[BlobDifference]:
    """Run both sides, and measure each blob that they have in common."""
    if not (pairs := matching_blobs(first, second)):
        raise SettingError(
            f"no blob of {first.title} has the name of one in {second.title}",
            hint=f"They have names such as {first.names[-3:]} and {second.names[-3:]}.",
        )
    wanted = first.values(inputs, list(pairs))
    found = second.values(second_inputs(first, second, inputs), list(dict.fromkeys(pairs.values())))
    rows = []
    for name, other in pairs.items():
        if name in wanted and other in found:
            values = laid_out(found[other], wanted[name].shape, channels_last)
            rows.append(difference_of(name, other, wanted[name], values))
    return rows


def departs(row: BlobDifference, tolerance: float, least_cosine: float | None) -> bool:
    if row.relative_error is None or row.cosine is None:
        return True
    return row.relative_error > tolerance if least_cosine is None else row.cosine < least_cosine


def table(rows: list[BlobDifference], departing: list[BlobDifference]) -> list[str]:
    return aligned([HEADINGS, *(cells(row, row in departing) for row in rows)], ALIGNMENTS)


def cells(row: BlobDifference, is_departing: bool) -> tuple[str, ...]:
    if row.error is not None:
        numbers = f"{row.error:.3g}", f"{row.relative_error:.1e}", f"{row.cosine:.6f}"
        return row.name, shape_text(row.shape), *numbers, "departs" if is_departing else ""
    fault = (
        "NaN or infinity on one side"
        if row.shape == row.other_shape
        else f"the other is {shape_text(row.other_shape)}"
    )
    return row.name, shape_text(row.shape), "", "", "", f"departs: {fault}"


def verdict(rows: list[BlobDifference], departing: list[BlobDifference], first: Compared) -> list[str]:
    lines = [f"Compared {len(rows)} of the {len(first.names)} blobs of {first.title}."]
    if not departing:
        return [*lines, "None departs."]
    place = rows.index(departing[0])
    before = f', after "{rows[place - 1].name}" agreed' if place else ""
    return [*lines, f'The first to depart is "{departing[0].name}"{before}.']
