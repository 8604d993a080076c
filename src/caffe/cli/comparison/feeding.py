"""Giving both sides of a comparison the same input."""

import argparse
import os
from collections.abc import Mapping

from numpy.typing import NDArray

from ...core.errors import SettingError, ShapeError, suggestion
from ...core.shapes import Shape
from ...model.inputs import FIRST, UnknownShapeError
from ..input_arrays import with_input_axes
from ..model_loading import given_shapes
from .matching import by_name, laid_out
from .sides import ArraysByBlob, CaffeSide, Compared, DumpSide, OnnxSide, open_model


def open_sides(
    groups: list[list[str]], args: argparse.Namespace, given: ArraysByBlob
) -> tuple[CaffeSide | OnnxSide, Compared]:
    """Open both sides, with inputs of the same shapes.

    The flags and the given arrays size the first side. If they do not, and its file leaves the shapes open,
    it takes the second side's. The second side always follows the first.
    """
    first_files, second_files = groups
    shapes = {name: x.shape for name, x in given.items() if x.ndim >= 4 and not args.channels_last}
    shapes |= given_shapes(args)

    def model(files: list[str], shapes: Mapping[str, Shape]) -> CaffeSide | OnnxSide:
        return open_model(files, shapes, args.allow_python_layers)

    def model_if_sized(files: list[str], shapes: Mapping[str, Shape]) -> CaffeSide | OnnxSide | None:
        try:
            return model(files, shapes)
        except UnknownShapeError:
            return None

    if os.path.isdir(second_files[0]):
        return model(first_files, shapes), DumpSide(second_files[0])
    first, second = model_if_sized(first_files, shapes), model_if_sized(second_files, {})
    if first is None:
        first = model(first_files, shapes_like(second) if second and not shapes else shapes)
    if second is None:
        return first, model(second_files, shapes_like(first))
    wanted = {name: first.inputs[own] for name, own in input_names(first, second).items()}
    # Sorted, because one side may have its channels last.
    is_alike = all(sorted(shape) == sorted(second.inputs[name]) for name, shape in wanted.items())
    return first, second if is_alike else model(second_files, wanted)


def shapes_like(side: Compared) -> Mapping[str, Shape]:
    """Return a side's input shapes for the other side, where a lone input may have another name."""
    return {FIRST: next(iter(side.inputs.values()))} if len(side.inputs) == 1 else side.inputs


def chosen_inputs(
    first: CaffeSide | OnnxSide, second: Compared, given: ArraysByBlob, channels_last: bool
) -> ArraysByBlob:
    """Return an array for each input of the first side: the one given, or the folder's, or else noise."""
    arrays: dict[str, NDArray] = {}
    if isinstance(second, DumpSide):
        files = by_name(list(first.inputs), second.names)
        dumped = second.values({}, list(files.values()))
        arrays = {name: dumped[file] for name, file in files.items() if name not in first.names}
    for name, values in given.items():
        if (name := name or next(iter(first.inputs), "")) not in first.inputs:
            fact = f'an array is given for "{name}", but the inputs are {list(first.inputs)}'
            raise SettingError(fact, hint=suggestion(name, first.inputs), place=first.title)
        arrays[name] = values
    for name, shape in first.inputs.items():
        if name in arrays:
            arrays[name] = with_input_axes(laid_out(arrays[name], shape, channels_last), shape)
        elif isinstance(second, DumpSide):
            raise SettingError(
                f'the folder has no array for the input "{name}"',
                hint=f"Give the one that its arrays were computed from, with -input {name}=FILE.",
                place=second.title,
            )
    return {**first.noise(), **arrays}


def input_names(first: Compared, second: Compared) -> dict[str, str]:
    """Map each input of the second side to one of the first: by name, or else in order."""
    if set(second.inputs) <= set(first.inputs):
        return {name: name for name in second.inputs}
    if len(second.inputs) != len(first.inputs):
        raise ShapeError(
            f"{first.title} has the inputs {list(first.inputs)}, but {second.title} has {list(second.inputs)}"
        )
    return dict(zip(second.inputs, first.inputs, strict=True))


def second_inputs(first: Compared, second: Compared, inputs: ArraysByBlob) -> ArraysByBlob:
    pairs = input_names(first, second).items()
    return {name: laid_out(inputs[own], second.inputs[name], False) for name, own in pairs}
