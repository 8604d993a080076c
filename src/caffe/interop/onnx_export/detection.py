"""DetectionOutput and Proposal as ONNX operators. Their NumPy forms are in `layer_types.detection`.

ONNX's TopK and NonMaxSuppression put the earlier of equal scores first, as those do.
"""

import numpy as np

from ...core.shapes import Shape
from ...core.sizes import is_open, smaller
from ...ir.ops import LOWEST, TINY
from ...layer_types.detection.coding import CENTER_SIZE, CORNER, BoxCoding
from ...layer_types.detection.output import DetectionOutput
from ...layer_types.detection.proposal import CODING, ProposalSettings
from ...layer_types.detection.refined import RefinedOutput
from ...layer_types.detection.suppression import Suppression
from ...layer_types.detection.text_boxes import CORNERS
from .terms import OnnxLoop, Term

NEVER = -np.inf  # the score of a box that is out of the running
ZOOM = 1024.0  # OpenCV treats boxes with areas below 1e-7 as equal. Scaling by a power of two is exact.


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
    """The boxes as NonMaxSuppression needs them. It would flip a reversed box, and miss the last pixel."""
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
    places = found.apply("Gather", 0, axis=1) * count + found.apply("Gather", 2, axis=1)
    flat = scores.reshape(-1)
    # A box with no area overlaps nothing, so it stays. In OpenCV it would suppress all others with none.
    empty = (shorter_side(boxes).reshape(-1) <= 0.0).choose(eligible.reshape(-1), NEVER)
    return empty.apply("ScatterElements", places, flat.apply("Gather", places))


def adaptively_surviving_scores(rule: Suppression, boxes: Term, scores: Term, count: int) -> Term:
    """NonMaxSuppression has a single threshold, so this loops over the positions, for all groups at once."""
    loop = OnnxLoop(scores.spread(0.0), scores.part(0, 1).spread(float(rule.threshold)))
    worst, threshold = loop.state  # each box's largest overlap with a kept one, and each group's threshold
    position, others = loop.turn.reshape(1), loop.inside(boxes)
    box, score, own = (x.apply("Gather", position, axis=1) for x in (others, loop.inside(scores), worst))
    kept = (score > NEVER) & (own <= threshold)
    results = [
        kept.choose(worst.apply("Max", overlaps(box, others).reshape(0, -1)), worst),
        (kept & (threshold > 0.5)).choose(threshold * float(rule.eta), threshold),
        kept.choose(score, NEVER),
    ]
    *_, by_position = loop.run(scores.literal(count), results)
    return by_position.transpose(1, 0, 2)


def overlaps(a: Term, b: Term) -> Term:
    sides = high_corners(a).apply("Min", high_corners(b)) - low_corners(a).apply("Max", low_corners(b))
    common = product(sides.apply("Relu"))
    first, second = (product(high_corners(x) - low_corners(x)) for x in (a, b))
    return common / (first.apply("Max", TINY) + second - common)


def detection_output(layer: DetectionOutput, bottoms: list[Term], shapes: list[Shape]) -> Term:
    """The top. Each image has `count` priors, and each class's best `each` go into the suppression."""
    layout, count = layer.layout, shapes[2][2] // 4
    labels = np.array([label for label in range(layout.classes) if label != layer.background], np.int64)
    each = count if layer.top_k is None else smaller(layer.top_k, count)
    images = bottoms[0].positions(0).reshape(-1, 1)
    if not (total := len(labels) * each) or layer.keep_top_k == 0:
        return blank_rows(bottoms[0], layer.columns).reshape(1, 1, -1, layer.columns)

    by_prior, width = bottoms[1].reshape(0, count, -1), layer.columns - 3
    if isinstance(layer, RefinedOutput) and len(bottoms) > 3:
        objectness = bottoms[3].reshape(0, count, 2).part(1, 2)
        likely = objectness >= layer.spec.detection_output_param.objectness_score
        by_prior = likely.choose(by_prior, np.eye(1, layout.classes))
    by_class = by_prior.transpose(0, 2, 1).apply("Gather", labels, axis=1)
    scores, priors = by_class.results(2, "TopK", [each])
    places = priors if layout.share_location else priors + priors.literal(labels[:, None]) * count
    classes = scores.spread(labels[:, None].astype(np.float32))
    boxes = all_boxes(layer, bottoms, count).apply(
        "GatherElements", places.reshape(0, total, 1).apply("Tile", [1, 1, width]), axis=1
    )
    groups = (boxes.part(0, 4) if width > 4 else boxes).reshape(-1, each, 4), scores.reshape(-1, each)
    scores = surviving_scores(layer.suppression, *groups, layer.min_score, each).reshape(-1, total)
    if layer.keep_top_k is not None and (is_open(total) or layer.keep_top_k < total):
        best, where = scores.results(2, "TopK", [smaller(layer.keep_top_k, total)])
        scores = scores.spread(NEVER).apply("ScatterElements", where, best, axis=1)

    columns = scores.spread(images), classes, scores
    image, label, score = (column.reshape(-1, 1) for column in columns)
    rows = image.join(label, score, boxes.reshape(-1, width)).rows_where(score > NEVER)
    return or_blanks(rows, bottoms[0], layer.columns)


def blank_rows(batch: Term, columns: int) -> Term:
    images = batch.positions(0).reshape(-1, 1)
    return images.join(images.spread(-1.0).apply("Tile", [1, columns - 1]))


def or_blanks(rows: Term, batch: Term, columns: int) -> Term:
    """The rows in the shape of the top. If there are none, each image gets a row of -1."""
    wanted = batch.size(0) * (rows.size(0) <= 0).as_ints()
    blanks = blank_rows(batch, columns).apply("Slice", [0], wanted, [0])
    return rows.join(blanks, axis=0).reshape(1, 1, -1, columns)


def all_boxes(layer: DetectionOutput, bottoms: list[Term], count: int) -> Term:
    """[image, class and then prior, 4], with a polygon's points after the 4."""
    given, width = bottoms[2].reshape(-1, count, 4), layer.layout.offsets
    priors, variances = given.part(0, 1, 0), given.part(1, 2, 0)
    if len(bottoms) == 5:
        priors = decoded(layer.coding, bottoms[4].reshape(0, 1, count, 4), priors, variances)
    offsets = bottoms[0].reshape(0, count, -1, width).transpose(0, 2, 1, 3)
    boxes = decoded(layer.coding, offsets.part(0, 4) if width > 4 else offsets, priors, variances)
    if layer.clip:
        in_pixels = layer.coding.pixel and len(bottoms) == 4
        bounds = (
            bottoms[3].apply("Shape").apply("Gather", [3, 2, 3, 2]).as_floats() - 1.0 if in_pixels else 1.0
        )
        boxes = boxes.apply("Relu").apply("Min", bounds)
    if width > 4:
        steps = (variances.part(0, 2) * (high_corners(priors) - low_corners(priors))).apply("Tile", [1, 1, 4])
        boxes = boxes.join(offsets.part(4, width) * steps + priors.apply("Gather", CORNERS, axis=2))
    return boxes.reshape(0, -1, width)


def cell_places(maps: Term) -> Term:
    """[cell, 2]: its column and its row."""
    down, across = maps.positions(2).reshape(-1, 1, 1), maps.positions(3).reshape(-1, 1)
    return (down * [0.0, 1.0] + across * [1.0, 0.0]).reshape(-1, 2)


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
