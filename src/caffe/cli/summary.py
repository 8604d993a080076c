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
from ..layer_types import LayerType, detection, forks, registry
from ..model.wired import WiredLayer
from ..model.wiring import Wiring
from ..net import Net
from .flags import Parser
from .model_flags import add_model_flags
from .model_loading import load_model
from .tables import aligned, shape_text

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
    """Return a row for each layer of the prototxt, and none for the Split layers that Caffe inserts."""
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
            fork=is_from_a_fork(wired.planned.kind),
            weights_missing=has_weights and not all(p.loaded for p in wiring.parameters.of(wired)),
        )
        for wired in wiring.layers
        if wired.name in written
    ]


def is_from_a_fork(kind: type[LayerType]) -> bool:
    return kind in registry.built_in and kind.__module__.startswith(FORK_PACKAGES)


def sharing_layers(wiring: Wiring) -> dict[WiredLayer, list[WiredLayer]]:
    """Map each layer to the owners of the parameters that it borrows, and to those that borrow from it."""
    sharers: dict[WiredLayer, list[WiredLayer]] = {wired: [] for wired in wiring.layers}
    for wired in wiring.layers:
        for parameter in wiring.parameters.of(wired):
            if parameter.wired is not wired:
                sharers[wired].append(parameter.wired)
                sharers[parameter.wired].append(wired)
    return sharers


def table(rows: list[LayerRow]) -> list[str]:
    body = [[log.printable(cell) for cell in cells(row)] for row in rows]
    has_notes = any(line[-1] for line in body)
    columns = slice(None if has_notes else -1)
    return aligned([line[columns] for line in [HEADINGS, *body]], ALIGNMENTS[columns], underline=True)


def cells(row: LayerRow) -> list[str]:
    notes = []
    if row.fork:
        notes.append("fork")
    if row.shared_with:
        notes.append(f"shared with {abridged(row.shared_with)}")
    if row.weights_missing:
        notes.append("no weights in the file")
    counts = (f"{count:,}" if count else "" for count in (row.parameters, row.flops))
    return [row.name, row.type, abridged(list(map(shape_text, row.shapes))), *counts, "; ".join(notes)]


def totals(
    layers: int, name: str, inputs: dict[str, Shape], outputs: dict[str, Shape], parameters: int, flops: int
) -> list[str]:
    def blobs(shapes: dict[str, Shape]) -> str:
        return ", ".join(f"{blob} {shape_text(shape)}" for blob, shape in shapes.items()) or "none"

    batch = next((shape[0] for shape in inputs.values() if len(shape) > 1), 1)
    each = f", or {with_prefix(flops // batch)}FLOP for each of {batch} items" if batch > 1 else ""
    lines = [
        f"Layers:      {layers:,}" + (f", in {name}" if name else ""),
        f"Inputs:      {blobs(inputs)}",
        f"Outputs:     {blobs(outputs)}",
        f"Parameters:  {parameters:,} ({with_prefix(4 * parameters)}B)",
        f"FLOPs:       {flops:,} ({with_prefix(flops)}FLOP{each})",
    ]
    return list(map(log.printable, lines))


def abridged(items: list[str]) -> str:
    return ", ".join(items) if len(items) <= 2 else f"{items[0]} and {len(items) - 1} more"


def with_prefix(count: int) -> str:
    """Shorten a count with an SI prefix: 1724320 gives "1.7 M"."""
    power = min((len(str(count)) - 1) // 3, 4)
    return f"{count / 1000**power:.1f} {' kMGT'[power]}" if power else f"{count} "
