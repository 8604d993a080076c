"""The net that the model flags describe, in its deploy form."""

import argparse
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from ..core import log
from ..core.errors import CaffeError, SettingError, ShapeError
from ..core.scope import Scope
from ..core.shapes import Shape
from ..formats import prototxt
from ..formats.weight_files import listed_files, read_weight_file
from ..formats.weights import StoredLayer
from ..model.deploy import deploy_form
from ..model.inputs import UnknownShapeError, require_declared_shapes
from ..model.sizing import Sizing
from ..net import Net
from ..proto.caffe_pb2 import TEST, TRAIN

CHANNELS = 3, 1  # of a picture


def load_model(args: argparse.Namespace, picture_size: Callable[[], Shape] | None = None) -> Net:
    """Blobs named in `-outputs` may also be read by later layers."""
    shapes = dict(args.input_shape)
    if len(shapes) < len(args.input_shape):
        raise SettingError(
            "-input_shape is given twice for one input", hint="Name each, as in data=1,3,224,224."
        )
    spec = prototxt.read_net(args.model)
    spec.state.stage.extend(args.stage)
    if args.level is not None:
        spec.state.level = args.level
    files = [(path, read_weight_file(path)) for path in listed_files(args.weights or "")]
    stored = [layer for _, layers in files for layer in layers]

    def built(more_shapes: Mapping[str, Shape], phase: int = TEST) -> Net:
        python = args.allow_python_layers
        deployed = deploy_form(spec, args.model, shapes, args.outputs, python, more_shapes, phase)
        try:
            return Net.from_spec(deployed, args.model, Scope(), allow_python_layers=python)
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
        net.load_files(files)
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
        sizing = Sizing(lambda item: built({unknown.name: (1, *item)}).wiring, stored)
        first = sizing.vectors()
        if picture_size:
            size = picture_size()
            first = filter(sizing.fits, [(channels, *size) for channels in CHANNELS])
        for item in chain(first, *map(sizing.squares, CHANNELS)):
            yield unknown.batch, *item
