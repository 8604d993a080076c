"""The regions of MS-CNN and Cascade R-CNN as ONNX operators, for one image at a time.

Their NumPy forms are in `layer_types.detection.cascade`.
"""

import numpy as np

from ...ir.ops import TINY
from ...layer_types.detection.cascade import (
    NO_REGION,
    BoxOutput,
    Fields,
    RegionOutput,
    RegionSuppression,
    ScaleRoute,
)
from .detection import NEVER, cell_places, high_corners, low_corners, product, shorter_side
from .terms import OnnxLoop, Term


def region_output(layer: RegionOutput, bottoms: list[Term]) -> Term:
    """Rows of 0, the box and its score. If none is found, the one row has the score NEVER."""
    settings, is_paired = layer.settings, not isinstance(layer, BoxOutput)
    parts = []
    for index, fields in enumerate(layer.fields):
        if is_paired:
            scores, deltas = bottoms[2 * index].part(0, 1, 1) * -1.0 + 1.0, bottoms[2 * index + 1]
        else:
            x = bottoms[index]
            scores = x.part(1, -4, 1).apply("ReduceMax", axes=(1,)) - x.part(0, 1, 1)
            deltas = x.part(-4, 2**31, 1)
        parts.append(windows(layer, fields, scores, deltas, is_paired))
    # The rows are reversed, because of equal scores the last must win.
    rows = parts[0].join(*parts[1:], axis=0).apply("Slice", [-1], [-(2**62)], [0], [-1])
    count = rows.size(0).apply("Min", [settings.max_nms_num or 2**31])
    scores, best = rows.part(4, 5).reshape(-1).results(2, "TopK", count)
    rows = rows.apply("Gather", best)
    kept = greedily_kept(layer.suppression, rows.part(0, 4), scores, settings.max_post_nms_num or 2**31)
    rows = rows.part(0, 1).spread(0.0).join(rows).rows_where(kept)
    wanted = rows.size(0).apply("Max", [1])
    return rows.join(np.array([[*NO_REGION, NEVER]]), axis=0).apply("Slice", [0], wanted, [0])


def scored_regions(rows: Term) -> Term:
    """The second top, which is zeros if none is found."""
    return (rows.part(5, 6) > NEVER).choose(rows, 0.0)


def windows(layer: RegionOutput, fields: Fields, scores: Term, deltas: Term, cuts: bool) -> Term:
    """Rows of a box and its score, which is NEVER for one that does not count."""
    (factors, shifts), sizes, stride = layer.scaling, fields.sizes[:, None], float(fields.stride)
    moves = deltas.reshape(0, 4, -1).transpose(0, 2, 1) * factors + shifts
    moves = moves.apply("Max", -layer.bounds).apply("Min", layer.bounds)
    size = moves.part(2, 4).apply("Exp") * sizes
    low = moves.part(0, 2) * sizes + (cell_places(deltas) + 0.5) * stride - size / 2.0
    extent = deltas.size(3).join(deltas.size(2), axis=0).as_floats() * stride
    high = (low + size - 1.0 if cuts else low.apply("Relu") + size).apply("Min", extent)
    boxes, scores = low.apply("Relu").join(high).reshape(-1, 4), scores.reshape(-1, 1)
    large = shorter_side(boxes) + float(layer.pixel) >= float(layer.settings.min_size)
    return boxes.join((large & (scores >= float(layer.settings.fg_thr))).choose(scores, NEVER))


def greedily_kept(rule: RegionSuppression, boxes: Term, scores: Term, limit: int) -> Term:
    """Which boxes stay. NonMaxSuppression has none of these measures, so a loop takes the best one left."""
    loop = OnnxLoop(scores, scores.spread(0.0))
    left, kept = loop.state  # the scores of the boxes that are still undecided, and 1 for each that stays
    others, best = loop.inside(boxes), left.apply("ArgMax", axis=0)
    box, is_best = others.apply("Gather", best), left.positions(0).apply("Equal", best.as_floats())
    inner_low = low_corners(box).apply("Max", low_corners(others))
    gaps = inner_low - high_corners(box).apply("Min", high_corners(others))
    common = product(gaps * -1.0 + float(rule.pixel))
    own, other = (product(high_corners(x) - low_corners(x) + float(rule.pixel)) for x in (box, others))
    whole = {
        "IOU": lambda: own + other - common,
        "IOMU": lambda: own.apply("Min", other),
        "IOFU": lambda: own,
    }
    meet = (gaps.part(0, 1) <= 0.0) & (gaps.part(1, 2) * -1.0 > 0.0)
    overlap = meet.choose(common / whole[rule.measure]().apply("Max", TINY), 0.0).reshape(-1)
    still_left = is_best.apply("Or", overlap > float(rule.threshold)).choose(NEVER, left)
    results = still_left, is_best.choose(1.0, kept)
    _, stays = loop.run(scores.literal(limit), results, any_left(scores), any_left(still_left))
    return stays


def any_left(scores: Term) -> Term:
    return scores.apply("ReduceMax", keepdims=0) > NEVER


def routed(layer: ScaleRoute, regions: Term) -> Term:
    """1 for each row that is taken."""
    boxes = regions.reshape(-1, 5).part(1, 5)
    areas = (shorter_side(boxes) >= 0.0).choose(product(high_corners(boxes) - low_corners(boxes) + 1.0), 0.0)
    scales = areas.apply("Sqrt").reshape(-1)
    inside = ((scales >= float(layer.low)) & (scales * -1.0 > -float(layer.high))).as_floats()
    nearest = (scales / float(layer.middle)).apply("Log").apply("Abs").apply("ArgMin", axis=0)
    fallback = scales.positions(0).apply("Equal", nearest.as_floats()).as_floats()
    return (inside.apply("ReduceMax") > 0.0).choose(inside, fallback)
