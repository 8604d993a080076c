"""Text with a line for each box: the SSD fork's, in pixels, and YOLO's, in fractions of the picture."""

from ...core.errors import ParseError, located
from ...formats.files import read_lines
from .scenes import CORNERS, Scene, Thing, box_around, centred, identifier, number

FRACTIONS_END = 2  # and not 1, since a box may reach outside its picture


def read_corners(path: str) -> Scene:
    things = []
    for line, text in read_lines(path):
        with located(f"{path}, line {line}"):
            name, *corners = text.rsplit(None, 4)
            if len(corners) != 4:
                raise ParseError(f'expected a class, {", ".join(CORNERS)}, but found "{text[:100]}"')
            box = list(map(number, corners, CORNERS))
            if box != box_around(box) and max(box) >= FRACTIONS_END:  # fractions get an error of their own
                raise ParseError(
                    f'the box "{" ".join(corners)}" ends before it starts',
                    hint=f"The numbers must be {', '.join(CORNERS)}, and not a width and a height.",
                )
            things.append(Thing([name, identifier(name)], box))
    return Scene((0, 0), things)


def read_yolo(path: str, size: tuple[int, int]) -> Scene:
    """After the class come a centre and a size, perhaps with a score, or else the points of an outline."""
    things = []
    for line, text in read_lines(path):
        with located(f"{path}, line {line}"):
            name, *words = text.split()
            if len(words) not in (4, 5) and (len(words) < 6 or len(words) % 2):
                raise ParseError(f'expected a class and a box or an outline, but found "{text[:100]}"')
            values = [number(word, "a coordinate") for word in words[: len(words) // 2 * 2]]
            if max(values) >= FRACTIONS_END:
                raise ParseError(
                    f"YOLO's coordinates are fractions of the picture, but one is {max(values):g}",
                    hint="For corners in pixels, use -label_type txt.",
                )
            box = centred(*values) if len(values) == 4 else box_around(values)
            things.append(
                Thing([identifier(name)], [x * side for x, side in zip(box, size[::-1] * 2, strict=True)])
            )
    return Scene(size, things)
