"""Tables of text, as `summary` and `compare` print them."""

from collections.abc import Sequence

from ..core.shapes import Shape


def aligned(rows: Sequence[Sequence[str]], alignments: str, underline: bool = False) -> list[str]:
    """Return a line for each row, with the columns padded. `alignments` has a "<" or a ">" for each."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if underline:
        rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    lines = []
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths, strict=True))
        lines.append("  ".join(cells).rstrip())
    return lines


def shape_text(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"
