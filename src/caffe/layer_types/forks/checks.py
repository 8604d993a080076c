"""Checks of shapes that many of these layers make."""

from ...core.errors import ShapeError
from ...core.shapes import Shape


def require_axes(x: Shape, least: int, most: int | None = None) -> Shape:
    if not least <= len(x) <= (most or least):
        wanted = f"{least} to {most}" if most else least
        raise ShapeError(f"it takes a bottom with {wanted} axes, but the shape is {x}")
    return x
