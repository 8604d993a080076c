"""Draws findings on a copy of their picture."""

from colorsys import hsv_to_rgb

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ...core.log import printable
from ...data.images import Pixels
from ...formats.files import writing
from .findings import Finding, Findings

Color = tuple[int, ...]

GOLDEN_RATIO = 0.618034  # of a turn between hues, which keeps neighbouring classes far apart
BACKGROUND, WHITE = 0, (255, 255, 255)
LONGEST_LABEL = 40


def color_of(number: int) -> Color:
    """Return a class's colour, which is light enough for black text."""
    return tuple(round(255 * part) for part in hsv_to_rgb((number * GOLDEN_RATIO - 0.3) % 1, 0.65, 1))


def save_drawing(picture: Pixels, findings: Findings, path: str) -> None:
    canvas = Canvas(picture)
    if findings.mask is not None:
        canvas.tint(findings.mask)
        canvas.legend([(caption(x, ".1%"), color_of(x.id)) for x in findings.items if x.id != BACKGROUND])
    elif findings.kind == "text":
        canvas.subtitle(caption(findings.items[0]))
    elif findings.kind == "classes":
        canvas.legend([(caption(x), WHITE) for x in findings.items[:1]])
    elif findings.kind == "boxes":
        canvas.boxes(findings.items[::-1])  # the best ends up on top
    with writing(path) as stream:
        canvas.image.save(stream, "PNG")


def caption(item: Finding, form: str = ".2f") -> str:
    label = printable(item.label)
    if len(label) > LONGEST_LABEL:
        label = label[: LONGEST_LABEL - 3] + "..."
    return f"{label}: {item.score:{form}}"


class Canvas:
    """A picture to draw on. Its lines and letters grow with its size."""

    def __init__(self, picture: Pixels) -> None:
        self.image = Image.fromarray(picture[..., ::-1])
        size = max(12, min(self.image.size) // 28)
        self._font, self._margin, self._line = ImageFont.load_default(size), size // 4, size * 3 // 2

    def tint(self, mask: NDArray[np.intp]) -> None:
        """Stretch the mask over the picture, and colour every class but the background."""
        palette = np.array([(*color_of(number), 140) for number in range(mask.max() + 1)], np.uint8)
        palette[BACKGROUND] = 0
        colors = Image.fromarray(palette[mask]).resize(self.image.size, Image.Resampling.NEAREST)
        self.image.paste(colors, mask=colors)

    def legend(self, entries: list[tuple[str, Color]]) -> None:
        """List as many entries as fit in the upper half."""
        for row, (text, color) in enumerate(entries[: self.image.height // 2 // self._line]):
            self._tag(text, color, 0, row * self._line)

    def subtitle(self, text: str) -> None:
        """Add the text in a strip below, since a picture of a line of text has no room to spare."""
        picture, width = self.image, round(self._font.getlength(text)) + 2 * self._margin
        self.image = Image.new("RGB", (max(picture.width, width), picture.height + self._line), WHITE)
        self.image.paste(picture)
        self._tag(text, WHITE, 0, picture.height)

    def boxes(self, items: list[Finding]) -> None:
        for item in items:
            x1, y1, x2, y2 = map(round, item.box)
            corners = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
            ImageDraw.Draw(self.image).rectangle(corners, outline=color_of(item.id), width=self._line // 9)
        for item in items:
            self._tag(caption(item), color_of(item.id), round(item.box[0]), round(item.box[1]) - self._line)

    def _tag(self, text: str, color: Color, left: int, top: int) -> None:
        """Draw text on a coloured patch, which is moved if it would leave the picture."""
        width = round(self._font.getlength(text)) + 2 * self._margin
        left, top = max(0, min(left, self.image.width - width)), max(0, top)
        draw = ImageDraw.Draw(self.image)
        draw.rectangle((left, top, left + width - 1, top + self._line - 1), color)
        draw.text((left + self._margin, top + self._line / 2), text, "black", self._font, anchor="lm")
