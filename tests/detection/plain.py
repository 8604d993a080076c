"""SSD's layers one box at a time, in float64: slow, and plain enough to check against their description."""

import numpy as np


def area(box):
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def iou(a, b):
    common = area([max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])])
    return common / (area(a) + area(b) - common) if common else 0.0


def decode(code, prior, moves):
    size, centre = prior[2:] - prior[:2], (prior[2:] + prior[:2]) / 2
    if code != "CENTER_SIZE":
        return prior + moves * ([*size, *size] if code == "CORNER_SIZE" else 1)
    centre, size = centre + moves[:2] * size, size * np.exp(moves[2:])
    return np.array([*(centre - size / 2), *(centre + size / 2)])


def encode(code, prior, box):
    size = prior[2:] - prior[:2]
    if code != "CENTER_SIZE":
        return (box - prior) / ([*size, *size] if code == "CORNER_SIZE" else 1)
    shift = (box[:2] + box[2:] - prior[:2] - prior[2:]) / 2
    return np.array([*(shift / size), *np.log((box[2:] - box[:2]) / size)])


def suppress(ranked, boxes, threshold, eta=1):
    kept = []
    for index in ranked:
        if all(iou(boxes[index], boxes[other]) <= threshold for other in kept):
            kept.append(index)
            threshold *= eta if threshold > 0.5 else 1
    return kept


def detections(offsets, scores, priors, variances, s):
    """Of one image: rows of class, score and box."""
    rows = []
    for label in range(s.num_classes):
        if label == s.background_label_id:
            continue
        moves = offsets[:, 0 if s.share_location else label] * (
            1 if s.variance_encoded_in_target else variances
        )
        boxes = [decode(s.code_type, *pair) for pair in zip(priors, moves, strict=True)]
        ranked = sorted(
            np.flatnonzero(scores[:, label] > s.confidence_threshold), key=lambda i: -scores[i, label]
        )
        kept = suppress(ranked[: s.top_k] if s.top_k >= 0 else ranked, boxes, s.nms_threshold, s.eta)
        rows += [[label, scores[i, label], *boxes[i]] for i in kept]
    best = sorted(range(len(rows)), key=lambda i: -rows[i][1])
    return [rows[i] for i in sorted(best[: s.keep_top_k] if s.keep_top_k >= 0 else best)]


def match(candidates, truths, s):
    """The truth of each matched candidate, those that are left out, and each one's highest IoU."""
    crossing = {i for i, box in enumerate(candidates) if min(box) < 0 or max(box) > 1}
    ignored = crossing if s.ignore_cross_boundary_bbox else set()
    ious = [[0 if i in ignored else iou(box, truth) for truth in truths] for i, box in enumerate(candidates)]
    pairs = sorted((-x, i, j) for i, row in enumerate(ious) for j, x in enumerate(row) if x > 1e-6)
    matches = {}
    for _, i, j in pairs:
        if i not in matches and j not in matches.values():
            matches[i] = j
    for value, i, j in pairs:
        if s.match_type == "PER_PREDICTION" and -value >= s.overlap_threshold:
            matches.setdefault(i, j)
    return matches, ignored, [max(row, default=0) for row in ious]


class ImageLoss:
    """MultiBoxLoss's sums for one image, and their gradients."""

    def __init__(self, offsets, scores, priors, variances, truths, s):
        self.s, self.offsets, self.scores, self.priors, self.variances = s, offsets, scores, priors, variances
        self.truths = [row for row in truths if s.use_difficult_gt or not row[7]]
        self.matches = self.match()  # by prior and slot of offsets
        labels = {prior: int(truth[1]) for (prior, _), truth in self.matches.items()}
        self.labels = {i: 1 if s.map_object_to_agnostic else label for i, label in labels.items()}
        scored = range(len(priors)) if s.mining_type == "NONE" else self.mine()
        self.offset_diff, self.score_diff = np.zeros_like(offsets), np.zeros_like(scores)
        self.offset_loss = self.score_loss = 0
        for place in self.matches:
            loss, self.offset_diff[place] = self.offset_term(*place)
            self.offset_loss += loss
        for prior in scored:
            loss, self.score_diff[prior] = self.score_term(prior)
            self.score_loss += loss

    def boxes(self, slot, use_priors):
        moves = self.offsets[:, slot] * (1 if self.s.encode_variance_in_target else self.variances)
        pairs = zip(self.priors, moves, strict=True)
        return self.priors if use_priors else [decode(self.s.code_type, *pair) for pair in pairs]

    def match(self):
        s, matches = self.s, {}
        for slot in range(self.offsets.shape[1]):
            rivals = [x for x in self.truths if s.share_location or s.use_prior_for_matching or x[1] == slot]
            candidates = self.boxes(slot, s.use_prior_for_matching)
            found, self.ignored, self.highest = match(candidates, [x[3:7] for x in rivals], s)
            matches |= {
                (i, slot): rivals[j] for i, j in found.items() if s.share_location or rivals[j][1] == slot
            }
        return matches

    def mine(self):
        s, everything = self.s, range(len(self.priors) if self.truths else 0)
        free = [i for i in everything if i not in self.labels and i not in self.ignored]
        losses = [self.score_term(i)[0] for i in everything]
        if s.mining_type == "MAX_NEGATIVE":
            pool, count = (
                [i for i in free if self.highest[i] < s.neg_overlap],
                int(len(self.labels) * s.neg_pos_ratio),
            )
        else:
            pool, count = everything, s.sample_size
            for prior in self.labels:
                losses[prior] += self.offset_term(prior, 0)[0]
        pool = sorted(pool, key=lambda i: -losses[i])
        if s.nms_threshold:
            boxes = self.boxes(0, s.use_prior_for_nms)
            pool = [i for i in (pool[: s.top_k] if s.top_k >= 0 else pool) if area(boxes[i]) >= 1e-5]
            pool = suppress(pool, boxes, s.nms_threshold)
        if s.mining_type == "HARD_EXAMPLE":
            self.matches = {place: truth for place, truth in self.matches.items() if place[0] in pool[:count]}
        return [prior for prior, _ in self.matches] + [i for i in pool[:count] if i in free]

    def offset_term(self, prior, slot):
        s, variances = self.s, self.variances[prior]
        target = encode(s.code_type, self.priors[prior], self.matches[prior, slot][3:7])
        offsets = self.offsets[prior, slot]
        d = (offsets - target) / variances if s.encode_variance_in_target else offsets - target / variances
        if s.bp_inside:
            box = self.boxes(slot, s.use_prior_for_matching)[prior]
            d = np.where((box < 0) | (box > 1), 0, d)
        linear = (abs(d) >= 1) & (s.loc_loss_type == "SMOOTH_L1")
        return np.where(linear, abs(d) - 0.5, d * d / 2).sum(), np.where(linear, np.sign(d), d)

    def score_term(self, prior):
        s, x = self.s, self.scores[prior]
        target = np.eye(len(x))[self.labels.get(prior, s.background_label_id)]
        if s.conf_loss_type == "SOFTMAX":
            p = np.exp(x) / np.exp(x).sum()
            return -np.log(p @ target), p - target
        p, target = 1 / (1 + np.exp(-x)), target * (prior in self.labels or s.mining_type != "NONE")
        return -(target @ np.log(p) + (1 - target) @ np.log(1 - p)), p - target
