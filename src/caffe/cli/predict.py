"""Run a classifier, a detector, a text reader, a segmentation net or a filter, and draw the results.

A picture is resized to the net's input, which gets (pixel - mean) * scale.
A training prototxt, or a caffemodel alone, supplies its own mean and scale. An array is fed as it is.

Examples:
  caffe predict -model deploy.prototxt -weights net.caffemodel -mean 104,117,123 -output found photos/
  caffe predict -model net.caffemodel -input mask=mask.npy -raw outputs batch.npy
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from ..core import log
from ..core.errors import CaffeError, SettingError, ShapeError
from ..core.shapes import Shape
from ..net import Net
from .flags import Parser, boolean, positive
from .input_arrays import named_input
from .model_flags import add_model_flags
from .model_loading import load_model, resolve_model_files
from .prediction.advice import advice
from .prediction.feeding import OWN_SIZE, numbers, picture_size
from .prediction.findings import Findings
from .prediction.inputs import Inputs
from .prediction.labels import Labels
from .prediction.paths import picture_paths
from .prediction.reading import OutputReader, UnreadableOutputError
from .prediction.report import PredictionReport
from .prediction.samples import ARRAYS, Sample, samples_in
from .prediction.saving import Saver

FLAGS_ALONE = "inputs"  # the name of the one run, if -input fills every input


def add_arguments(parser: Parser) -> None:
    parser.add_argument("images", nargs="*", metavar="FILE", help="a picture, folder, video, .npy or .npz")
    add_model_flags(parser)
    parser.flag(
        "input",
        "fill another input from a .npy file, a picture or numbers",
        type=named_input,
        action="append",
        default=[],
        metavar="NAME=X",
    )
    parser.flag("mean", "a number, one for each channel, or a .binaryproto or .npy file", metavar="B,G,R")
    parser.flag("scale", "such as 0.017 or 1/255, or one for each channel", type=numbers, metavar="X")
    parser.flag(
        "size", f"such as 320x240, or {OWN_SIZE} (default: the net's)", type=picture_size, metavar="WxH"
    )
    parser.flag(
        "channels",
        "the order of channels that the net takes",
        type=str.lower,
        choices=["bgr", "rgb"],
        default="bgr",
    )
    parser.flag("labels", "a name on each line, or an SSD label map (.prototxt)", metavar="FILE")
    parser.flag("top", "how many classes to list (default: 5)", type=positive, default=5, metavar="N")
    parser.flag("threshold", "the least score of a box (default: 0.5)", type=float, default=0.5, metavar="X")
    parser.flag("picture", "the net makes a picture (default: if it resembles the input)", type=boolean)
    parser.flag("blank", "read the output as CTC text with this blank; -1 is the last", type=int, metavar="N")
    parser.flag("output", "draw on each picture, as DIR/NAME.png", metavar="DIR")
    parser.flag("raw", "save the inputs and the outputs, as DIR/NAME/BLOB.npy", metavar="DIR")
    parser.flag("every", "of a video, take every Nth frame", type=positive, default=1, metavar="N")
    parser.switch("json", "print one list, with an object for each picture")


def run(args: argparse.Namespace) -> int:
    """A file that cannot be read is reported and skipped, and makes the status 1."""
    resolve_model_files(args)
    if not args.weights:
        raise SettingError("it needs the net's weights", hint="Give the caffemodel with -weights.")
    if not args.images and not args.input:
        raise SettingError("it needs something to run on", hint="Name a picture, a folder or a .npy file.")
    paths, labels = picture_paths(args.images), Labels(args.labels)
    with log.quiet(not args.verbose):
        net = load_model(args, picture_sizer(paths, args.size))
    inputs = Inputs(net, args)
    reader = OutputReader(
        net, args.model, args.outputs, labels, args.top, args.threshold, args.picture, args.blank
    )
    saver = Saver(net, paths or [FLAGS_ALONE], args.output, args.raw, args.outputs)
    report = PredictionReport(args.json)
    failed: list[str] = []
    for sample in readable(paths, args.every, failed) if paths else [Sample(FLAGS_ALONE)]:
        try:
            inputs.fill(sample)
            count = reader.run(saver.outputs)
        except ShapeError as error:
            if args.size != OWN_SIZE and not sample.arrays:
                raise
            log.logger.error("%s does not fit %s: %s", sample.path, error.place, error.fact)
            failed.append(sample.path)
            continue
        folder = saver.save_raw(sample)
        items = range(count) if count > 1 and sample.picture is None else [None]
        for item in items:
            try:
                findings = read(net, reader, inputs, sample, item or 0)
            except UnreadableOutputError:
                if not folder:
                    raise
                findings = Findings("raw", [])
            report.add(sample, item, findings, saver.draw(sample, item, findings, inputs), folder)
            if findings.kind == "raw":  # the folder has the whole batch
                break
    report.finish()
    return int(bool(failed))


def read(net: Net, reader: OutputReader, inputs: Inputs, sample: Sample, item: int) -> Findings:
    """Return one item's findings, and warn if a picture's scores suggest a missing mean or scale."""
    if sample.picture is None:
        height, width = (1, 1, *net.input_blobs[inputs.main].shape)[-2:]
        return reader.read(height, width, item)
    findings, feeder = reader.read(*sample.picture.shape[:2]), inputs.feeder(inputs.main)
    scores = findings.scores if net.params else None
    if scores is not None and (doubt := advice(scores, feeder.has_mean, feeder.has_scale)):
        log.warn_once(doubt)
    return findings


def picture_sizer(paths: list[str], size: tuple[int, int] | str | None) -> Callable[[], Shape] | None:
    """Return a function that sizes an input which the prototxt leaves open.

    It gives `-size`, or else the size of the first picture that can be read.
    """
    if isinstance(size, tuple):
        return lambda: size
    pictures = [path for path in paths if not path.lower().endswith(ARRAYS)]

    def size_of(path: str) -> Shape:
        return np.shape(next(samples_in(path)).picture)[:2]  # type: ignore[arg-type]

    def first_size() -> Shape:
        for path in pictures[:-1]:
            with suppress(CaffeError):
                return size_of(path)
        return size_of(pictures[-1])

    return first_size if pictures else None


def readable(paths: list[str], every: int, failed: list[str]) -> Iterator[Sample]:
    """Yield the samples of these files. One that cannot be read is logged, and added to `failed`."""
    for path in paths:
        try:
            yield from samples_in(path, every)
        except CaffeError as error:
            log.logger.error("%s", str(error).replace("\n", " "))
            failed.append(path)
