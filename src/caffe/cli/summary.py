"""List a net's layers with their shapes, parameters and FLOPs. A multiply-add counts as 2 FLOPs.

Examples:
  caffe summary -model deploy.prototxt
  caffe summary -model train_val.prototxt -input_shape 1,3,224,224 -json
"""

import argparse
import json
from dataclasses import asdict, dataclass

from ..analysis.flops import count_flops
from ..core import log
from ..core.shapes import Shape
from ..layer_types import detection, forks, registry
from ..model.wired import WiredLayer
from ..model.wiring import Wiring
from ..net import Net
from .flags import Parser
from .model_flags import add_model_flags
from .model_loading import load_model

FORK_PACKAGES = f"{forks.__name__}.", f"{detection.__name__}."
HEADINGS = "Layer", "Type", "Output shape", "Parameters", "FLOPs", "Notes"
ALIGNMENTS = "<<<>><"


@dataclass(frozen=True)
class LayerRow:
    name: str
    type: str
    tops: list[str]
    shapes: list[Shape]
    parameters: int  # a shared one counts under the first layer that has it
    flops: int
    shared_with: list[str]
    fork: bool
    weights_missing: bool


def add_arguments(parser: Parser) -> None:
    add_model_flags(parser)
    parser.switch("json", "print one object, for programs to read")


def run(args: argparse.Namespace) -> None:
    with log.quiet(not args.verbose):
        net = load_model(args)
    rows = layer_rows(net, bool(args.weights))
    report = {
        "name": net.plan.name,
        "inputs": {name: net.blobs[name].shape for name in net.inputs},
        "outputs": {name: net.blobs[name].shape for name in args.outputs or net.outputs},
        "parameters": sum(row.parameters for row in rows),
        "flops": sum(row.flops for row in rows),
    }
    if args.json:
        print(json.dumps(report | {"layers": list(map(asdict, rows))}))
    else:
        print(*table(rows), "", *totals(len(rows), **report), sep="\n")  # type: ignore[arg-type]


def layer_rows(net: Net, has_weights: bool) -> list[LayerRow]:
    """The Split layers that Caffe inserts are left out."""
    wiring, written = net.wiring, {spec.name for spec in net.spec.layer}
    sharers = sharing_layers(wiring)
    return [
        LayerRow(
            name=wired.name,
            type=wired.layer.type,
            tops=list(wired.planned.spec.top),
            shapes=[top.shape for top in wired.tops],
            parameters=sum(p.blob.count for p in set(wiring.parameters.of(wired)) if p.wired is wired),
            flops=count_flops(wired),
            shared_with=list(dict.fromkeys(other.name for other in sharers[wired])),
            fork=wired.planned.kind in registry.built_in
            and wired.planned.kind.__module__.startswith(FORK_PACKAGES),
            weights_missing=has_weights and not all(p.loaded for p in wiring.parameters.of(wired)),
        )
        for wired in wiring.layers
        if wired.name in written
    ]


def sharing_layers(wiring: Wiring) -> dict[WiredLayer, list[WiredLayer]]:
    """For each layer: the owners of the parameters that it borrows, and those that borrow from it."""
    sharers: dict[WiredLayer, list[WiredLayer]] = {wired: [] for wired in wiring.layers}
    for wired in wiring.layers:
        for parameter in wiring.parameters.of(wired):
            if parameter.wired is not wired:
                sharers[wired].append(parameter.wired)
                sharers[parameter.wired].append(wired)
    return sharers


def table(rows: list[LayerRow]) -> list[str]:
    body = [[log.printable(cell) for cell in cells(row)] for row in rows]
    headings = HEADINGS if any(line[-1] for line in body) else HEADINGS[:-1]
    widths = [max(map(len, column)) for column in zip(headings, *body, strict=False)]
    return [
        "  ".join(
            f"{c:{side}{width}}" for c, side, width in zip(line, ALIGNMENTS, widths, strict=False)
        ).rstrip()
        for line in [headings, ["-" * width for width in widths], *body]
    ]


def cells(row: LayerRow) -> list[str]:
    notes = [
        "fork" * row.fork,
        f"shared with {few(row.shared_with)}" * bool(row.shared_with),
        "no weights in the file" * row.weights_missing,
    ]
    counts = (f"{count:,}" if count else "" for count in (row.parameters, row.flops))
    return [row.name, row.type, few(list(map(spelled, row.shapes))), *counts, "; ".join(filter(None, notes))]


def totals(
    layers: int, name: str, inputs: dict[str, Shape], outputs: dict[str, Shape], parameters: int, flops: int
) -> list[str]:
    def blobs(shapes: dict[str, Shape]) -> str:
        return ", ".join(f"{blob} {spelled(shape)}" for blob, shape in shapes.items()) or "none"

    batch = next((shape[0] for shape in inputs.values() if len(shape) > 1), 1)
    each = f", or {with_prefix(flops // batch)}FLOP for each of {batch} items" if batch > 1 else ""
    lines = [
        f"Layers:      {layers:,}" + f", in {name}" * bool(name),
        f"Inputs:      {blobs(inputs)}",
        f"Outputs:     {blobs(outputs)}",
        f"Parameters:  {parameters:,} ({with_prefix(4 * parameters)}B)",
        f"FLOPs:       {flops:,} ({with_prefix(flops)}FLOP{each})",
    ]
    return list(map(log.printable, lines))


def spelled(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"


def few(items: list[str]) -> str:
    return ", ".join(items) if len(items) <= 2 else f"{items[0]} and {len(items) - 1} more"


def with_prefix(count: int) -> str:
    """1724320 gives "1.7 M"."""
    power = min((len(str(count)) - 1) // 3, 4)
    return f"{count / 1000**power:.1f} {' kMGT'[power]}" if power else f"{count} "
