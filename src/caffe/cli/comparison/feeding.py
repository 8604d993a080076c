"""Giving both sides of a comparison the same input."""

import argparse
import os
from collections.abc import Mapping
from contextlib import suppress

from numpy.typing import NDArray

from ...core.errors import SettingError, ShapeError, suggestion
from ...core.shapes import Shape
from ...model.inputs import FIRST, UnknownShapeError
from ..model_loading import given_shapes
from ..prediction.inputs import fitted
from .matching import by_name, laid_out
from .sides import ArraysByBlob, CaffeSide, Compared, DumpSide, OnnxSide, open_model


def opened(
    groups: list[list[str]], args: argparse.Namespace, given: ArraysByBlob
) -> tuple[CaffeSide | OnnxSide, Compared]:
    """A model whose file leaves its input open takes the other's shape."""
    shapes = {
        name: x.shape for name, x in given.items() if x.ndim >= 4 and not args.channels_last
    } | given_shapes(args)

    def model(index: int, shapes: Mapping[str, Shape]) -> CaffeSide | OnnxSide:
        return open_model(groups[index], shapes, args.allow_python_layers)

    def attempt(index: int, shapes: Mapping[str, Shape]) -> CaffeSide | OnnxSide | None:
        with suppress(UnknownShapeError):
            return model(index, shapes)
        return None

    def like(other: Compared) -> Mapping[str, Shape]:
        return {FIRST: next(iter(other.inputs.values()))} if len(other.inputs) == 1 else other.inputs

    if os.path.isdir(groups[1][0]):
        return model(0, shapes), DumpSide(groups[1][0])
    first, second = (attempt(index, shapes if index == 0 else {}) for index in (0, 1))
    if first is None:
        first = model(0, like(second) if second and not shapes else shapes)
    if second is None:
        return first, model(1, like(first))
    wanted = {name: first.inputs[own] for name, own in input_names(first, second).items()}
    is_alike = all(sorted(shape) == sorted(second.inputs[name]) for name, shape in wanted.items())
    return first, second if is_alike else model(1, wanted)


def chosen_inputs(
    first: CaffeSide | OnnxSide, second: Compared, given: ArraysByBlob, channels_last: bool
) -> ArraysByBlob:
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
            arrays[name] = fitted(laid_out(arrays[name], shape, channels_last), shape)
        elif isinstance(second, DumpSide):
            raise SettingError(
                f'the folder has no array for the input "{name}"',
                hint=f"Give the one that its arrays were computed from, with -input {name}=FILE.",
                place=second.title,
            )
    return {**first.noise(), **arrays}


def input_names(first: Compared, second: Compared) -> dict[str, str]:
    """For each input of the second, that of the first: by name, or else in order."""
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
