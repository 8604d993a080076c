"""A Scene is what an annotation file says about one picture. Each format's reader makes one."""

from collections.abc import Sequence
from math import cos, isfinite, radians, sin
from typing import Any, NamedTuple

from ...core.errors import ParseError

CORNERS = "xmin", "ymin", "xmax", "ymax"
FRACTIONS_END = 2  # a fraction of the picture is below this. It can pass 1, since a box may reach outside.
YES, NO = ("true", "yes"), ("false", "no", "none", "unspecified", "")


class LabelledBox(NamedTuple):
    names: list[str]  # of its class. The label map may have any of them.
    box: list[float]  # in pixels
    difficult: bool = False


class Scene(NamedTuple):
    size: tuple[float, float]  # height and width, or zeros if the file does not say
    objects: list[LabelledBox]


def number(value: Any, name: str) -> float:
    """The value as a finite float. `name` is what an error calls it."""
    try:
        if isfinite(found := float(value)):
            return found
    except (TypeError, ValueError, OverflowError):
        pass
    raise ParseError(f"{name} is missing" if value is None else f'{name} is "{value}", which is not a number')


def yes_or_no(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    return word in YES if word in YES + NO else bool(number(value, name))


def identifier(value: Any) -> str:
    """An id in one spelling, since tools write 7, 7.0 and "7" even within a file."""
    text = str(value).strip()
    whole, _, fraction = text.partition(".")
    is_whole = whole.isdecimal() and not fraction.strip("0")
    return (whole.lstrip("0") or "0") if is_whole else text


def box_around(points: Sequence[float]) -> list[float]:
    """The corners of the box around the points x, y, x, y and so on.

    This also puts a box's corners in order, which are reversed if it was dragged up or to the left.
    """
    return [min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])]


def rotated(box: list[float], degrees: float) -> list[float]:
    """The upright box around a box that is turned about its centre, as CVAT stores rotated boxes."""
    if not degrees:
        return box
    x1, y1, x2, y2 = box
    along, across = abs(cos(radians(degrees))), abs(sin(radians(degrees)))
    width, height = x2 - x1, y2 - y1
    return centred(
        (x1 + x2) / 2, (y1 + y2) / 2, width * along + height * across, width * across + height * along
    )


def centred(x: float, y: float, width: float, height: float) -> list[float]:
    """The corners of the box with this centre and size."""
    return box_around([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
