"""The SSD fork's text annotations: a line for each box, with a class and the corners in pixels."""

from ...core.errors import ParseError, located
from ...formats.files import read_lines
from .scenes import CORNERS, FRACTIONS_END, LabelledBox, Scene, box_around, identifier, number


def read_corners(path: str) -> Scene:
    objects = []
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
            objects.append(LabelledBox([name, identifier(name)], box))
    return Scene((0, 0), objects)
