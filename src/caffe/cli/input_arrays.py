"""The arrays that `predict` and `compare` are given for a net's inputs."""

import os
from math import prod

from ..core.shapes import Floats, Shape
from ..model.inputs import FIRST


def named_input(text: str) -> tuple[str, str]:
    """Split the NAME=VALUE of an `-input` flag. A value without a name is for the first input."""
    name, equals, value = text.partition("=")
    return (name, value) if equals and not os.path.exists(text) else (FIRST, text)


def with_input_axes(values: Floats, shape: Shape) -> Floats:
    """Give a flat array, or one that lacks the batch axis, the axes of an input of this shape."""
    if values.ndim <= 1 and values.size == prod(shape):
        return values.reshape(shape)
    if values.ndim == 1 and len(shape) > 1 and values.size % max(prod(shape[1:]), 1) == 0:
        return values.reshape(-1, *shape[1:])
    return values[None] if values.ndim == len(shape) - 1 else values
