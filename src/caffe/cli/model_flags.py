"""The flags of the commands that take a model for inference, from a deploy or a training prototxt."""

import argparse
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from ..core import log
from ..core.errors import CaffeError, SettingError, ShapeError, located
from ..core.scope import Scope
from ..core.shapes import Shape
from ..execution.sizing import Sizing
from ..formats import prototxt
from ..formats.weight_files import read_weight_file
from ..formats.weights import StoredLayer
from ..graph.deploy import deploy_form
from ..graph.inputs import UnknownShapeError, require_declared_shapes
from ..net import Net
from ..proto.caffe_pb2 import TEST, TRAIN
from .flags import Parser, comma_list

CHANNELS = 3, 1  # of a picture


def input_shape(text: str) -> tuple[str, Shape]:
    """ "data=1,3,224,224". Without a name, it is for the first input."""
    if not (match := re.fullmatch(r"(?:(.+)[=:])?([1-9]\d*(?:[,x][1-9]\d*)*)", text)):
        raise argparse.ArgumentTypeError(f'"{text}" is not a shape, such as 1,3,224,224 or data=1,3,224,224')
    return match[1] or "", tuple(map(int, re.split("[,x]", match[2])))


def add_model_flags(parser: Parser, needs_weights: bool = False) -> None:
    parser.flag("model", "the prototxt, for deployment or for training", required=True, metavar="FILE")
    parser.flag("weights", "the caffemodel or HDF5 weights", required=needs_weights, metavar="FILE")
    parser.flag(
        "input_shape",
        "such as 1,3,224,224; with several inputs, repeat it as NAME=1,3,224,224",
        type=input_shape,
        action="append",
        default=[],
        metavar="SHAPE",
    )
    parser.flag(
        "outputs", "the blobs to compute (default: the net's outputs)", type=comma_list, metavar="A,B"
    )
    add_net_flags(parser)


def add_net_flags(parser: Parser) -> None:
    """Those of every command that builds a net."""
    parser.flag("stage", "the net's stages", type=comma_list, default=[], metavar="A,B")
    parser.flag("level", "the net's level", type=int, metavar="N")
    parser.switch("allow_python_layers", "=false refuses a net that would import a module", True)


def load_model(args: argparse.Namespace, picture_size: Callable[[], Shape] | None = None) -> Net:
    """The net in its deploy form. Blobs named in `-outputs` may also be read by later layers."""
    shapes = dict(args.input_shape)
    if len(shapes) < len(args.input_shape):
        raise SettingError(
            "-input_shape is given twice for one input", hint="Name each, as in data=1,3,224,224."
        )
    spec = prototxt.read_net(args.model)
    spec.state.stage.extend(args.stage)
    if args.level is not None:
        spec.state.level = args.level
    stored = read_weight_file(args.weights) if args.weights else []

    def built(more_shapes: Mapping[str, Shape], phase: int = TEST) -> Net:
        python = args.allow_python_layers
        deployed = deploy_form(spec, args.model, shapes, args.outputs, python, more_shapes, phase)
        try:
            return Net._from_spec(deployed, args.model, Scope(), allow_python_layers=python)
        except ShapeError:
            require_declared_shapes(deployed.layer, args.model)
            raise

    try:
        net = built({})
    except UnknownShapeError as unknown:
        with log.quiet():
            shape = next(likely_shapes(built, unknown, stored, picture_size), None)
        if shape is None:
            unknown.hint += " For some nets, -weights tells it." * (not args.weights)
            raise
        log.logger.warning(
            'No data gives the shape of "%s", so %s is used. To choose another, give -input_shape.',
            unknown.name,
            shape,
        )
        net = built({unknown.name: shape})
    if args.weights:
        with located(args.weights):
            net._load(stored)
    return net


def likely_shapes(
    built: Callable[..., Net],
    unknown: UnknownShapeError,
    stored: list[StoredLayer],
    picture_size: Callable[[], Shape] | None,
) -> Iterator[Shape]:
    """From the TRAIN phase's data, or else what the weights fit: the picture at hand, a vector, a square."""
    with suppress(CaffeError, KeyError):
        yield unknown.batch, *built({}, TRAIN).blobs[unknown.name].shape[1:]
    if stored:
        sizing = Sizing(lambda item: built({unknown.name: (1, *item)})._wiring, stored)
        first = sizing.vectors()
        if picture_size:
            size = picture_size()
            first = filter(sizing.fits, [(channels, *size) for channels in CHANNELS])
        for item in chain(first, *map(sizing.squares, CHANNELS)):
            yield unknown.batch, *item
