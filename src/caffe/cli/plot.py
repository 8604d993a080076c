"""Draw the loss, every output and the learning rate of training logs, ours or Caffe's.

Example:
  caffe plot first.log second.log -output loss.png
"""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from ..core import log
from ..core.errors import SettingError, import_extra
from ..formats.files import writing
from ..formats.training_log import TrainingLog, read_training_log
from .flags import Parser

PANELS = {"Loss": 3, "Scores": 2, "Learning rate": 1.3}  # with their heights in inches
LEGEND_ENTRIES = 40  # an output may be a list of thousands
ENTRY_HEIGHT = 0.19  # inches
COLORS = 10  # in Matplotlib's cycle


@dataclass(frozen=True)
class Curve:
    panel: str
    name: str
    points: list[tuple[int, float]]
    of_tests: bool = False


def add_arguments(parser: Parser) -> None:
    parser.add_argument("logs", metavar="LOG", nargs="+", help="what caffe train wrote to stderr")
    parser.flag("output", "a .png, .svg or .pdf (default: loss.png)", default="loss.png", metavar="FILE")


def run(args: Namespace) -> None:
    runs = {path: [*curves(read_training_log(path))] for path in args.logs}
    matplotlib = import_extra("matplotlib", "plot", "caffe plot")
    # Names come from the net, and are not TeX.
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}):
        picture = figure(runs)
        kind = os.path.splitext(args.output)[1][1:].lower()
        if kind not in picture.canvas.get_supported_filetypes():
            raise SettingError("the picture's name must end in .png, .svg or .pdf", place=args.output)
        with writing(args.output) as stream:
            picture.savefig(stream, format=kind, dpi=120)
    print(f"Wrote {args.output}")


def curves(found: TrainingLog) -> Iterator[Curve]:
    outputs = list(output_curves(found))
    # A net's only loss would hide the total, which has at most one point more: the last of the run.
    if found.losses and not any(curve.points in (found.losses, found.losses[:-1]) for curve in outputs):
        yield Curve("Loss", "train (total)", found.losses)
    yield from outputs
    if found.rates:
        yield Curve("Learning rate", "rate", found.rates)


def output_curves(found: TrainingLog) -> Iterator[Curve]:
    for phase, rows in ("train", found.train), ("test", found.test):
        for name in dict.fromkeys(name for row in rows for name in row.values):
            points = [(row.iteration, row.values[name]) for row in rows if name in row.values]
            panel = "Loss" if name in found.loss_names else "Scores"
            yield Curve(panel, f"{phase} {name}", points, phase == "test")


def figure(runs: dict[str, list[Curve]]) -> Any:
    from matplotlib.figure import Figure

    counts = Counter(curve.panel for found in runs.values() for curve in found)
    heights = {
        panel: max(height, ENTRY_HEIGHT * (min(counts[panel], LEGEND_ENTRIES) + 2))  # room for the legend
        for panel, height in PANELS.items()
        if counts[panel]
    } or {"Loss": 3}
    picture = Figure((10, 0.6 + sum(heights.values())), layout="constrained")
    grid = picture.subplots(len(heights), sharex=True, squeeze=False, height_ratios=[*heights.values()])
    panels = dict(zip(heights, grid.flat, strict=True))
    for number, (path, found) in enumerate(runs.items()):
        styles = {panel: line_styles(number if len(runs) > 1 else None) for panel in panels}
        for curve in found:
            label = f"{curve.name}, {path}" if len(runs) > 1 else curve.name
            draw(panels[curve.panel], curve, label, next(styles[curve.panel]))
    for title, axes in panels.items():
        axes.set_ylabel(title)
        axes.grid(alpha=0.3)
        if axes.lines and (title != "Learning rate" or len(runs) > 1):
            add_legend(axes)
    grid[-1, 0].set_xlabel("Iteration")
    return picture


def add_legend(axes: Any) -> None:
    """Put the legend beside the panel, where it hides no curve."""
    title = f"{LEGEND_ENTRIES} of {len(axes.lines)} curves" if len(axes.lines) > LEGEND_ENTRIES else None
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    axes.legend(handles=axes.lines[:LEGEND_ENTRIES], title=title, fontsize="small", handlelength=3, **place)


def line_styles(run: int | None) -> Iterator[dict[str, object]]:
    """Yield a style for each curve. A lone run varies the colour; of several, each varies the dashes."""
    for index in count():
        color, kind = (index, index // COLORS) if run is None else (run, index)
        dashes = ["-", "--", ":"][kind] if kind < 3 else (0, (6, 1.5, *(1, 1.5) * (kind - 2)))
        yield {"color": f"C{color}", "linestyle": dashes}


def draw(axes: Any, curve: Curve, label: str, style: dict[str, object]) -> None:
    sparse = len(curve.points) <= (60 if curve.of_tests else 1)
    axes.plot(
        *np.transpose(curve.points),
        label=log.printable(label)[:80],
        linewidth=1.6 if curve.of_tests else 1,
        marker="." if sparse else "",
        **style,
    )
