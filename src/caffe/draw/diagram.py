"""A net as boxes and arrows. To keep it small, an in-place layer joins the box of the layer before it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..core.errors import SettingError
from ..formats import legacy
from ..proto.caffe_pb2 import TEST, TRAIN, LayerParameter, NetParameter, NetStateRule
from .graphviz import quoted
from .labels import choose_color_by_layertype, label_lines

DIRECTIONS = ("TB", "BT", "LR", "RL")
STYLE = (
    "graph [nodesep=0.2, ranksep=0.25, pad=0.2];",
    'node [fontname="Helvetica", fontsize=11, style="rounded,filled", color="#666666"];',
    'edge [fontname="Helvetica", fontsize=10, color="#666666", arrowsize=0.7];',
)


@dataclass(eq=False)
class Box:
    """A node of the picture: a layer, or else a blob that no layer makes or none reads."""

    number: int
    lines: list[str]
    layer: LayerParameter | None = None
    read: set[str] = field(default_factory=set)  # those of its tops that a later layer reads

    @property
    def phases(self) -> set[int]:
        return {phase for phase in (TRAIN, TEST) if self.layer is None or may_run(self.layer, phase)}

    def can_absorb(self, layer: LayerParameter) -> bool:
        """Whether the layer can join this box: it works in place on all its tops, which nothing has read."""
        return (
            self.layer is not None
            and not self.read
            and list(self.layer.top) == list(layer.bottom) == list(layer.top)
            and not (layer.include or layer.exclude)
        )


class Diagram:
    """The boxes and arrows of a net. With `rates`, a box shows its layer's `lr_mult`."""

    def __init__(self, layers: Iterable[LayerParameter], rates: bool) -> None:
        self.boxes: list[Box] = []
        self.arrows: list[tuple[Box, Box, str]] = []
        self.makers: dict[str, list[Box]] = {}  # by blob; each phase may have a layer that makes it
        for layer in layers:
            self.add(layer, rates)
        for blob, makers in self.makers.items():
            if not any(blob in maker.read for maker in makers):
                self.connect(blob, self.new_box([blob]))

    def new_box(self, lines: list[str], layer: LayerParameter | None = None) -> Box:
        self.boxes.append(Box(len(self.boxes), lines, layer))
        return self.boxes[-1]

    def add(self, layer: LayerParameter, rates: bool) -> None:
        makers = self.makers.get(layer.bottom[0], []) if layer.bottom else []
        if len(makers) == 1 and makers[0].can_absorb(layer):
            makers[0].lines.append(f"+ {layer.name} ({layer.type})")
            return
        box = self.new_box(list(label_lines(layer, rates)), layer)
        for blob in layer.bottom:
            self.connect(blob, box)
        for blob in layer.top:
            self.makers[blob] = [box] if blob in layer.bottom else [*self.makers.get(blob, []), box]

    def connect(self, blob: str, reader: Box) -> None:
        if blob not in self.makers:
            self.makers[blob] = [self.new_box([blob])]
        for maker in self.makers[blob]:
            maker.read.add(blob)
            if maker.phases & reader.phases:
                self.arrows.append((maker, reader, blob))

    def statements(self, label_edges: bool) -> Iterator[str]:
        """Yield the lines of DOT. An arrow is labelled with its blob, unless a box at either end names it."""
        for box in self.boxes:
            color = choose_color_by_layertype(box.layer.type) if box.layer else "white"
            shape = "box" if box.layer else "oval"
            yield f'n{box.number} [label={quoted(*box.lines)}, shape={shape}, fillcolor="{color}"];'
        for maker, reader, blob in self.arrows:
            named = label_edges and reader.layer and blob != maker.lines[0]
            label = f" [label={quoted(' ' + blob)}]" if named else ""
            yield f"n{maker.number} -> n{reader.number}{label};"


def may_run(layer: LayerParameter, phase: int | None) -> bool:
    """Whether the layer runs in this phase at some level and stage. None stands for any phase."""
    if phase is None:
        return True
    included = not layer.include or any(
        rule.phase == phase or not rule.HasField("phase") for rule in layer.include
    )
    return included and NetStateRule(phase=phase) not in layer.exclude  # type: ignore[arg-type]


def dot_text(spec: NetParameter, direction: str, label_edges: bool, phase: int | None, rates: bool) -> str:
    if direction not in DIRECTIONS:
        raise SettingError(f'rankdir must be one of {", ".join(DIRECTIONS)}, not "{direction}"')
    net = NetParameter()
    net.CopyFrom(spec)
    diagram = Diagram((layer for layer in legacy.upgrade_net(net).layer if may_run(layer, phase)), rates)
    if not diagram.boxes:
        raise SettingError("the net has no layers to draw")
    body = [f"rankdir={direction};", *STYLE, *diagram.statements(label_edges)]
    return "\n".join([f"digraph {quoted(net.name or 'net')} {{", *(f"  {line}" for line in body), "}\n"])
