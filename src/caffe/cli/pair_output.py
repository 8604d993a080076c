"""The flags and the report of `export` and `import`, which write a *pair*: a prototxt and its caffemodel."""

from collections import Counter

from ..core import log
from ..interop.stock.pair import DeployPair, prototxt_beside
from ..interop.stock.vocabulary import FORK_LAYERS, beyond_stock
from .flags import Parser, comma_list


def add_conversion_flags(parser: Parser) -> None:
    parser.flag(
        "fork_layers",
        f"the forks' layers that the result may use, of: {', '.join(FORK_LAYERS)}",
        type=comma_list,
        default=[],
        metavar="A,B",
    )
    parser.flag(
        "tolerance",
        "fail if an output differs by more than this share of its largest value (default: 0.001)",
        type=float,
        metavar="X",
    )
    parser.switch("check", "with -nocheck, do not run the result", True)


def report_pair(pair: DeployPair, path: str, difference: str | None) -> None:
    """Print what was written. It lists the layer types, since a chip's converter accepts only some."""
    types = Counter(spec.type for spec in pair.spec.layer)
    lines = [f"Wrote {prototxt_beside(path)} and {path}"]
    for role, names in ("input", pair.inputs), ("output", pair.outputs.values()):
        lines += [f"  {role:7}{name}  {list(pair.shapes[name])}" for name in names]
    lines.append(f"  layers {', '.join(f'{count} {name}' for name, count in types.most_common())}")
    if foreign := beyond_stock(pair.spec.layer):
        lines.append(f"Caffe 1.0 lacks these: {', '.join(foreign)}")
    if difference:
        lines.append(f"Largest difference from {difference}")
    print(*map(log.printable, lines), sep="\n")
