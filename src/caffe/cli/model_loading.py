"""Builds the net that a command's flags describe."""

import argparse
from collections.abc import Callable

from ..core.errors import SettingError
from ..core.scope import Scope
from ..core.shapes import Shape
from ..formats import prototxt
from ..formats.stored_net import holds_weights
from ..formats.weight_files import listed_files, read_weight_file
from ..model.opening import Opening
from ..model.recovery import recovered_net
from ..net import Net


def resolve_model_files(args: argparse.Namespace) -> None:
    """If a caffemodel is given alone, with either flag, make it both the model and the weights."""
    if not args.model and not args.weights:
        raise SettingError("it needs a model", hint="Give -model, with a prototxt or a caffemodel.")
    if not args.model:
        args.model = listed_files(args.weights)[0]
    elif not args.weights and holds_weights(args.model):
        args.weights = args.model


def given_shapes(args: argparse.Namespace) -> dict[str, Shape]:
    if len(shapes := dict(args.input_shape)) < len(args.input_shape):
        raise SettingError(
            "-input_shape is given twice for one input", hint="Name each, as in data=1,3,224,224."
        )
    return shapes


def build_net(args: argparse.Namespace, phase: int) -> Net:
    """Build one phase of the net as its prototxt has it, without loading weights."""
    return Net(args.model, phase, args.level or 0, args.stage, allow_python_layers=args.allow_python_layers)


def load_model(args: argparse.Namespace, picture_size: Callable[[], Shape] | None = None) -> Net:
    """Build the net in its deploy form, without data and loss layers, and load its weights.

    `picture_size` is called only if nothing else tells the size of the input.
    """
    resolve_model_files(args)
    shapes, paths, python = given_shapes(args), listed_files(args.weights or ""), args.allow_python_layers
    spec = None if args.model in paths else prototxt.read_net(args.model)
    files = [(path, read_weight_file(path)) for path in paths]
    spec = recovered_net(args.model) if spec is None else spec
    spec.state.stage.extend(args.stage)
    if args.level is not None:
        spec.state.level = args.level
    stored = [layer for _, layers in files for layer in layers]
    deployed = Opening(spec, args.model, stored, shapes, args.outputs, python, picture_size).deployed()
    net = Net.from_spec(deployed, args.model, Scope(), allow_python_layers=python)
    if files:
        net.load_files(files)
    return net
