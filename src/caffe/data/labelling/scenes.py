"""What an annotation file says of one picture, in any format."""

from collections.abc import Sequence
from math import cos, isfinite, radians, sin
from typing import Any, NamedTuple

from ...core.errors import ParseError

CORNERS = "xmin", "ymin", "xmax", "ymax"
FRACTIONS_END = 2  # a fraction of the picture is below this. It can pass 1, since a box may reach outside.
ANSWERS = dict.fromkeys(["true", "yes"], True) | dict.fromkeys(
    ["false", "no", "none", "unspecified", ""], False
)


class Thing(NamedTuple):
    names: list[str]  # any of which the label map may know it by
    box: list[float]  # in pixels
    difficult: bool = False


class Scene(NamedTuple):
    size: tuple[float, float]  # height and width, or zeros if the file does not say
    things: list[Thing]


def number(value: Any, name: str) -> float:
    try:
        if isfinite(found := float(value)):
            return found
    except (TypeError, ValueError, OverflowError):
        pass
    raise ParseError(f"{name} is missing" if value is None else f'{name} is "{value}", which is not a number')


def yes_or_no(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    return ANSWERS[word] if word in ANSWERS else bool(number(value, name))


def identifier(value: Any) -> str:
    """Tools write one id as 7, 7.0 and "7", even within a file."""
    text = str(value).strip()
    whole, _, fraction = text.partition(".")
    return whole.lstrip("0") or "0" if whole.isdecimal() and not fraction.strip("0") else text


def box_around(points: Sequence[float]) -> list[float]:
    """Of x, y, x, y and so on. A box that was dragged up or to the left has its corners the other way."""
    return [min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])]


def rotated(box: list[float], degrees: float) -> list[float]:
    """The upright box around one that is turned about its centre, which is how CVAT stores it."""
    if not degrees:
        return box
    x1, y1, x2, y2 = box
    along, across = abs(cos(radians(degrees))), abs(sin(radians(degrees)))
    width, height = x2 - x1, y2 - y1
    return centred(
        (x1 + x2) / 2, (y1 + y2) / 2, width * along + height * across, width * across + height * along
    )


def centred(x: float, y: float, width: float, height: float) -> list[float]:
    return box_around([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
