"""Run a classifier, an SSD detector, a segmentation net or an image filter, and draw the results.

A picture is resized to the net's input, which gets (pixel - mean) * scale.
A training prototxt supplies its own mean and scale.

Example:
  caffe predict -model deploy.prototxt -weights net.caffemodel -mean 104,117,123 -output found photos/
"""

import argparse
import json
from collections.abc import Iterator
from contextlib import suppress

from ..core import log
from ..core.errors import CaffeError, ShapeError
from ..core.shapes import Shape
from ..data.images import Pixels, read_image
from .flags import Parser, boolean, positive
from .model_flags import add_model_flags
from .model_loading import load_model
from .prediction.drawing import save_drawing
from .prediction.feeding import OWN_SIZE, Feeder, numbers, picture_size
from .prediction.findings import Finding, Findings, OutputReader
from .prediction.labels import Labels
from .prediction.paths import drawing_paths, picture_paths


def add_arguments(parser: Parser) -> None:
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="a picture, or a folder of them")
    add_model_flags(parser, needs_weights=True)
    parser.flag("mean", "a number, one for each channel, or a .binaryproto or .npy file", metavar="B,G,R")
    parser.flag("scale", "such as 0.017 or 1/255, or one for each channel", type=numbers, metavar="X")
    parser.flag(
        "size", f"such as 320x240, or {OWN_SIZE} (default: the net's)", type=picture_size, metavar="WxH"
    )
    parser.flag(
        "channels", "the order that the net takes", type=str.lower, choices=["bgr", "rgb"], default="bgr"
    )
    parser.flag("labels", "a name on each line, or an SSD label map (.prototxt)", metavar="FILE")
    parser.flag("top", "how many classes to list (default: 5)", type=positive, default=5, metavar="N")
    parser.flag("threshold", "the least score of a box (default: 0.5)", type=float, default=0.5, metavar="X")
    parser.flag("picture", "the net makes a picture (default: if it resembles the input)", type=boolean)
    parser.flag("output", "draw on each picture, as DIR/NAME.png", metavar="DIR")
    parser.switch("json", "print one list, with an object for each picture")


def run(args: argparse.Namespace) -> int:
    """A bad picture is reported and passed over, and makes the status 1."""
    paths, labels = picture_paths(args.images), Labels(args.labels)
    with log.quiet(not args.verbose):
        net = load_model(args, lambda: likely_size(paths, args.size))
    feeder = Feeder(net, args.mean, args.scale, args.size, args.channels == "rgb")
    reader = OutputReader(net, args.model, args.outputs, labels, args.top, args.threshold, args.picture)
    drawings = drawing_paths(paths, args.output) if args.output else {}
    records = []
    for path, picture in readable(paths):
        try:
            feeder.feed(picture)
            findings = reader.read(picture.shape[0], picture.shape[1])
        except ShapeError as error:
            if args.size != OWN_SIZE:
                raise
            log.logger.error("%s does not fit %s: %s", path, error.place, error.fact)
            continue
        records.append({"image": path, **as_records(findings)})
        if drawings:
            shown = picture if findings.planes is None else feeder.restored(findings.planes)
            save_drawing(shown, findings, drawings[path])
        if not args.json:
            print(*map(log.printable, described(path, findings, drawings.get(path))), sep="\n", flush=True)
    if args.json:
        print(json.dumps(records))
    return int(len(records) < len(paths))


def likely_size(paths: list[str], size: tuple[int, int] | str | None) -> Shape:
    """For a prototxt that does not say: that of `-size`, or else of the first picture that can be read."""
    if isinstance(size, tuple):
        return size
    for path in paths[:-1]:
        with suppress(CaffeError):
            return read_image(path).shape[:2]
    return read_image(paths[-1]).shape[:2]


def readable(paths: list[str]) -> Iterator[tuple[str, Pixels]]:
    for path in paths:
        try:
            picture = read_image(path)
        except CaffeError as error:
            log.logger.error("%s", str(error).replace("\n", " "))
        else:
            yield path, picture


def as_records(findings: Findings) -> dict[str, object]:
    if findings.planes is not None:
        return {findings.noun: {"width": findings.planes.shape[2], "height": findings.planes.shape[1]}}
    return {findings.noun: list(map(as_record, findings.items))}


def as_record(item: Finding) -> dict[str, object]:
    box = {"box": [round(x, 2) for x in item.box]} if item.box else {}
    return {"id": item.id, "label": item.label, "score": float(f"{item.score:.7g}"), **box}


def described(path: str, findings: Findings, drawing: str | None) -> Iterator[str]:
    yield f"{path} -> {drawing}" if drawing else path
    for item in findings.items:
        name = item.label if item.label == str(item.id) else f"{item.label} ({item.id})"
        if item.box:
            yield "  {:.4f}  {}  from {:.0f},{:.0f} to {:.0f},{:.0f}".format(item.score, name, *item.box)
        else:
            yield f"  {item.score:.4f}  {name}" if findings.mask is None else f"  {item.score:6.1%}  {name}"
    if findings.planes is not None:
        _, height, width = findings.planes.shape
        yield f"  a picture of {width}x{height}" + ", which -output DIR would save" * (not drawing)
    elif not findings.items:
        yield "  nothing scores as high as the threshold"
