"""YOLO's detections as ONNX operators. Their NumPy form is in `layer_types.detection.yolo`."""

from ...core.errors import ExportError
from ...layer_types.detection.yolo import AnchorMap, YoloOutput
from .detection import cell_places, or_blanks, survivors
from .terms import Term

UNLIMITED = 2**31 - 1


def require_exportable(layer: YoloOutput) -> None:
    if not (layer.best_only and layer.suppression.threshold >= 0):
        raise ExportError("its nms_threshold must be above 0 and below 1 for ONNX")


def yolo_output(layer: YoloOutput, bottoms: list[Term]) -> Term:
    first, *others = (
        candidates(layout, x, layer.is_exclusive) for layout, x in zip(layer.maps, bottoms, strict=True)
    )
    rows = first.join(*others, axis=1)
    scores, order = rows.part(1, 2).reshape(0, -1).results(2, "TopK", rows.size(1))
    rows = rows.apply("GatherElements", order.apply("Unsqueeze", [2]).apply("Tile", [1, 1, 6]), axis=1)
    kept = survivors(layer.suppression, rows.part(2, 6), scores, layer.min_score, UNLIMITED)
    places = kept.apply("Gather", 0, axis=1) * rows.size(1) + kept.apply("Gather", 2, axis=1)
    found = kept.part(0, 1).as_floats().join(rows.reshape(-1, 6).apply("Gather", places))
    return or_blanks(found, bottoms[0], layer.columns)


def candidates(layout: AnchorMap, x: Term, is_exclusive: bool) -> Term:
    """[image, box, 6]: its best class, that one's score, and its corners."""
    cells = x.reshape(0, len(layout.anchors), layout.channels, -1).transpose(0, 1, 3, 2)
    first_score = layout.channels - layout.classes
    objectness = cells.part(first_score - 1, first_score).apply("Sigmoid")
    scores = cells.part(first_score, layout.channels)
    if layout.gaussian:
        doubt = cells.apply("Gather", [1, 3, 5, 7], axis=3).apply("Sigmoid").apply("ReduceMean", axes=(3,))
        objectness, cells = objectness - objectness * doubt, cells.apply("Gather", [0, 2, 4, 6], axis=3)
    chances = (scores.apply("Softmax", axis=3) if is_exclusive else scores.apply("Sigmoid")) * objectness
    grid = x.size(3).join(x.size(2), axis=0).as_floats()
    centres = (cells.part(0, 2).apply("Sigmoid") + cell_places(x)) / grid
    halves = cells.part(2, 4).apply("Exp") * (layout.anchors[:, None] / 2) / grid
    label, best = chances.apply("ArgMax", axis=3).as_floats() + 1.0, chances.apply("ReduceMax", axes=(3,))
    return label.join(best, centres - halves, centres + halves).reshape(0, -1, 6)
