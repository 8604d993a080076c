"""DetectionOutput and Proposal as ONNX operators. Their NumPy forms are in `layer_types.detection`.

ONNX's TopK and NonMaxSuppression put the earlier of equal scores first, as those do.
"""

import numpy as np

from ...backends.onnx.builder import BOOL, INT64, Builder, Port
from ...core.shapes import Shape
from ...ir.ops import LOWEST, TINY
from ...layer_types.detection.coding import CENTER_SIZE, CORNER, BoxCoding
from ...layer_types.detection.output import DetectionOutput
from ...layer_types.detection.proposal import CODING, ProposalSettings
from ...layer_types.detection.suppression import Suppression
from .terms import Term

NEVER = -np.inf  # the score of a box that is out of the running
ZOOM = 1024.0  # OpenCV takes boxes with an area below 1e-7 for equal. A power of two rounds nothing.


def low_corners(boxes: Term) -> Term:
    return boxes.part(0, 2)


def high_corners(boxes: Term) -> Term:
    return boxes.part(2, 4)


def product(sizes: Term) -> Term:
    return sizes.part(0, 1) * sizes.part(1, 2)


def shorter_side(boxes: Term) -> Term:
    return (high_corners(boxes) - low_corners(boxes)).apply("ReduceMin", axes=(-1,))


def decoded(coding: BoxCoding, offsets: Term, priors: Term, variances: Term) -> Term:
    moves = offsets if coding.variance_in_target else offsets * variances
    if coding.code_type == CORNER:
        return priors + moves
    low, high, pixel = low_corners(priors), high_corners(priors), float(coding.pixel)
    size = high - low + pixel
    if coding.code_type != CENTER_SIZE:
        return priors + moves * size.join(size)
    centre = moves.part(0, 2) * size + (low + high + pixel) / 2.0
    half = moves.part(2, 4).apply("Exp") * size / 2.0
    return (centre - half).join(centre + half)


def comparable(boxes: Term, pixel: int) -> Term:
    """ONNX would turn a reversed box round, and does not count the last pixel."""
    return (shorter_side(boxes) >= 0.0).choose(boxes + np.array([0.0, 0.0, pixel, pixel]), 0.0)


def survivors(rule: Suppression, boxes: Term, scores: Term, min_score: float, limit: int) -> Term:
    """Rows of group, 0 and position, for `comparable` boxes and falling scores [group, position]."""
    # OpenCV takes no negative scores, so the operator is given ranks, and 0 for a box that scores too little.
    ranks = (scores > float(min_score)).as_floats() * (scores.size(1).as_floats() - scores.positions(1))
    settings = [limit], [min(float(rule.threshold), 1.0)], [0.5]
    return (boxes * ZOOM).apply("NonMaxSuppression", ranks.apply("Unsqueeze", [1]), *settings)


def surviving_scores(rule: Suppression, boxes: Term, scores: Term, min_score: float, count: int) -> Term:
    """Each group has `count` boxes, best first. Those that are suppressed get the score NEVER."""
    boxes, eligible = comparable(boxes, rule.pixel), (scores > float(min_score)).choose(scores, NEVER)
    if rule.eta < 1 and rule.threshold > 0.5:
        return adaptively_surviving_scores(rule, boxes, eligible, count)
    found = survivors(rule, boxes, scores, min_score, count)
    places, flat = (
        found.apply("Gather", 0, axis=1) * count + found.apply("Gather", 2, axis=1),
        scores.reshape(-1),
    )
    # A box with no area overlaps nothing, so it stays. In OpenCV it would suppress all others with none.
    empty = (shorter_side(boxes).reshape(-1) <= 0.0).choose(eligible.reshape(-1), NEVER)
    return empty.apply("ScatterElements", places, flat.apply("Gather", places))


def adaptively_surviving_scores(rule: Suppression, boxes: Term, scores: Term, count: int) -> Term:
    """NonMaxSuppression has a single threshold, so this loops over the positions, for all groups at once."""
    outer = boxes.builder
    body = Builder(f"{outer.prefix}{len(outer.nodes)}/")
    turn, going, worst, threshold = (Term(body, body.prefix + name) for name in ("i", "go", "worst", "limit"))
    ports = [
        Port(turn.name, (), INT64),
        Port(going.name, (), BOOL),
        Port(worst.name, None),
        Port(threshold.name, None),
    ]
    position, others = turn.reshape(1), Term(body, boxes.name)
    box, score, own = (x.apply("Gather", position, axis=1) for x in (others, Term(body, scores.name), worst))
    kept = (score > NEVER) & (own <= threshold)
    results = [
        kept.choose(worst.apply("Max", overlaps(box, others).reshape(0, -1)), worst),
        (kept & (threshold > 0.5)).choose(threshold * float(rule.eta), threshold),
        kept.choose(score, NEVER),
    ]
    graph = body.graph(
        ports, [Port(going.apply("Identity").name, (), BOOL), *(Port(x.name, None) for x in results)]
    )
    start = scores.spread(0.0), scores.part(0, 1).spread(float(rule.threshold))
    always = Term(outer, outer.literal(np.array(True)))
    return scores.literal(count).results(3, "Loop", always, *start, body=graph)[2].transpose(1, 0, 2)


def overlaps(a: Term, b: Term) -> Term:
    sides = high_corners(a).apply("Min", high_corners(b)) - low_corners(a).apply("Max", low_corners(b))
    common = product(sides.apply("Relu"))
    first, second = (product(high_corners(x) - low_corners(x)) for x in (a, b))
    return common / (first.apply("Max", TINY) + second - common)


def detection_output(layer: DetectionOutput, bottoms: list[Term], shapes: list[Shape]) -> Term:
    layout, count = layer.layout, shapes[2][2] // 4
    labels = np.array([label for label in range(layout.classes) if label != layer.background], np.int64)
    each = count if layer.top_k is None else min(layer.top_k, count)
    images = bottoms[0].positions(0).reshape(-1, 1)
    blanks = images.join(images.spread(-1.0).apply("Tile", [1, 6]))
    if not (total := len(labels) * each) or layer.keep_top_k == 0:
        return blanks.reshape(1, 1, -1, 7)

    by_class = bottoms[1].reshape(0, count, -1).transpose(0, 2, 1).apply("Gather", labels, axis=1)
    scores, priors = by_class.results(2, "TopK", [each])
    places = priors if layout.share_location else priors + labels[:, None] * count
    boxes = all_boxes(layer, bottoms, count).apply(
        "GatherElements", places.reshape(0, total, 1).apply("Tile", [1, 1, 4]), axis=1
    )
    groups = boxes.reshape(-1, each, 4), scores.reshape(-1, each)
    scores = surviving_scores(layer.suppression, *groups, layer.min_score, each).reshape(-1, total)
    if layer.keep_top_k is not None and layer.keep_top_k < total:
        best, where = scores.results(2, "TopK", [layer.keep_top_k])
        scores = scores.spread(NEVER).apply("ScatterElements", where, best, axis=1)

    columns = scores.spread(images), scores.spread(np.repeat(labels, each).astype(np.float32)), scores
    image, label, score = (column.reshape(-1, 1) for column in columns)
    rows = image.join(label, score, boxes.reshape(-1, 4)).rows_where(score > NEVER)
    blanks_wanted = images.size(0) * (rows.size(0) <= 0).as_ints()
    return rows.join(blanks.apply("Slice", [0], blanks_wanted, [0]), axis=0).reshape(1, 1, -1, 7)


def all_boxes(layer: DetectionOutput, bottoms: list[Term], count: int) -> Term:
    """[image, class and then prior, 4]."""
    given = bottoms[2].reshape(-1, count, 4)
    offsets = bottoms[0].reshape(0, count, -1, 4).transpose(0, 2, 1, 3)
    boxes = decoded(layer.coding, offsets, given.part(0, 1, 0), given.part(1, 2, 0)).reshape(0, -1, 4)
    if not layer.clip:
        return boxes
    in_pixels = layer.coding.pixel and len(bottoms) == 4
    bounds = bottoms[3].apply("Shape").apply("Gather", [3, 2, 3, 2]).as_floats() - 1.0 if in_pixels else 1.0
    return boxes.apply("Relu").apply("Min", bounds)


def proposals(settings: ProposalSettings, scores: Term, offsets: Term, info: Term) -> Term:
    """Rows of 0, the box and its score."""
    count, info = len(settings.anchors), info.reshape(-1)
    down = scores.positions(2).reshape(-1, 1, 1, 1) * [0.0, 1.0, 0.0, 1.0]
    across = scores.positions(3).reshape(-1, 1, 1) * [1.0, 0.0, 1.0, 0.0]
    anchors = ((down + across) * float(settings.stride) + settings.anchors).reshape(-1, 4)
    boxes = decoded(CODING, offsets.transpose(0, 2, 3, 1).reshape(-1, 4), anchors, anchors)
    boxes = boxes.apply("Min", info.apply("Gather", [1, 0, 1, 0]) - 1.0).apply("Relu")
    scores = scores.part(count, 2 * count, 1).transpose(0, 2, 3, 1).reshape(-1)
    if settings.min_size is not None:
        large = shorter_side(boxes).reshape(-1) + 1.0 >= info.part(2, 3) * float(settings.min_size)
        scores = large.choose(scores, NEVER)

    scores, best = scores.results(2, "TopK", scores.size(0).apply("Min", [settings.pre_nms_topn]))
    boxes, most = boxes.apply("Gather", best), settings.post_nms_topn
    rule = Suppression(settings.nms_threshold, pixel=1)
    group = comparable(boxes, rule.pixel).apply("Unsqueeze", [0])
    kept = survivors(rule, group, scores.apply("Unsqueeze", [0]), LOWEST, most)
    column = scores.apply("Unsqueeze", [1])
    rows = column.spread(0.0).join(boxes, column).apply("Gather", kept.apply("Gather", 2, axis=1))
    return rows.join(np.zeros((most, 6)), axis=0).part(0, most, 0) if settings.padded else rows
