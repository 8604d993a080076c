"""SSD's training objective."""

from dataclasses import dataclass

import numpy as np

from ...core.blob import Blob
from ...core.errors import DataError
from ...core.shapes import Floats, Shape
from ...data.annotations import BOX, CLASS, DIFFICULT, IMAGE, PADDING
from ...data.boxes import areas
from ...ir.ops import TINY, IndexRange
from ...proto.caffe_pb2 import LayerParameter, LossParameter
from ...proto.caffe_pb2 import MultiBoxLossParameter as Settings
from ..base import Arity, HostLayer, require
from ..labels import sigmoid, softmax
from ..losses import normalization
from ..registry import register
from .coding import BoxCoding, Layout, Predictions
from .matching import FREE, match, outside
from .suppression import Indices, Suppression, best_first
from .truth import check_classes, check_rows


@dataclass(frozen=True, kw_only=True)
class Image(Predictions):
    """One image's predictions, with its ground truth."""

    truths: Floats


@dataclass(frozen=True)
class LossPart:
    """One image's part of the loss: places in its bottom, with a loss and a gradient for each."""

    places: tuple[Indices, ...]
    losses: Floats
    gradients: Floats


@register("MultiBoxLoss")
class MultiBoxLoss(HostLayer):
    """SSD's loss: (`loc_weight` x the offset loss + the score loss) / the number of matched priors.

    The bottoms are offsets, raw scores, priors and ground truth. Each true box is matched with the priors
    that overlap it most. The offset loss covers those priors. The score loss also covers the unmatched priors
    that *mining* picks, which are those with the highest loss. The gradient treats the matches as fixed.
    """

    # Not a MathLayer: the values decide how many priors count, and only those few are worked on.
    fork = "SSD"
    arity = Arity(bottoms=4, tops=1)
    is_loss = True
    works_in_place = False
    label_bottoms = range(2, 4)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.multibox_loss_param
        check_settings(settings)
        require(not any(spec.propagate_down[2:]), "it has no gradient for the priors or the ground truth")
        self.layout = Layout(settings.num_classes, settings.share_location)
        self.coding = BoxCoding(settings.code_type, settings.encode_variance_in_target)
        self.background = min(settings.background_label_id, settings.num_classes)  # past them all, if none
        self._terms: list[tuple[LossPart, LossPart]] = []
        self._divisor = 1.0
        self._shapes: list[Shape] = []  # of the bottoms that the terms are for

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.layout.check(*bottom[:3])
        top[0].reshape()

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        self._evaluate(bottom)
        sums = [0.0, 0.0]  # of the offsets and of the scores
        for index, counts in enumerate(self.spec.propagate_down[:2] or (True, True)):
            if counts:
                sums[index] = sum(terms[index].losses.sum(dtype=float) for terms in self._terms)
        with np.errstate(over="ignore"):
            top[0].write((self.settings.loc_weight * sums[0] + sums[1]) / self._divisor)

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        if self._shapes != [blob.shape for blob in bottom]:
            self.reshape(bottom, top)
            self._evaluate(bottom)
        scale = float(top[0].diff_memory.read(())) / self._divisor
        shapes = self.layout.shapes(bottom[0], bottom[2])
        for index, weight in enumerate((scale * self.settings.loc_weight, scale)):
            if propagate_down[index]:
                diff = np.zeros(shapes[index], np.float32)
                for item, terms in zip(diff, self._terms, strict=True):
                    item[terms[index].places] = terms[index].gradients * weight
                bottom[index].diff_memory.take(diff)
        super().backward(top, propagate_down[2:], bottom[2:])

    def predictions(self, bottom: list[Blob]) -> list[Predictions]:
        return self.layout.read(*bottom[:3])

    def classes_of(self, labels: Floats) -> Floats:
        """The classes to train for these labels of the ground truth."""
        return labels

    def _evaluate(self, bottom: list[Blob]) -> None:
        images, priors, _ = self.layout.shapes(bottom[0], bottom[2])[1]
        truths = self._truths(bottom[3], images)
        with np.errstate(all="ignore"):  # it is for the solver to report a net that has diverged
            self._terms = [
                self._terms_of(Image(**vars(image), truths=truths[truths[:, IMAGE] == number]))
                for number, image in enumerate(self.predictions(bottom))
            ]
        self._shapes = [blob.shape for blob in bottom]
        divisors: dict[int, float] = {
            LossParameter.VALID: sum(len(matches.losses) for matches, _ in self._terms),
            LossParameter.FULL: images * priors,
            LossParameter.BATCH_SIZE: images,
            LossParameter.NONE: 1,
            LossParameter.PRE_FIXED: self.spec.loss_param.pre_fixed_normalizer,
        }
        self._divisor = max(1, divisors[normalization(self.spec.loss_param)])

    def _truths(self, blob: Blob, images: int) -> Floats:
        check_rows(blob, 8, "ground truth")
        rows = blob.read().reshape(-1, 8)
        rows = rows[rows[:, IMAGE] != PADDING]
        rows[:, CLASS] = self.classes_of(rows[:, CLASS])
        IndexRange(images, "ground truth of image", "images in the batch").check(rows[:, IMAGE])
        any_class = self.settings.map_object_to_agnostic and self.layout.share_location
        check_classes(rows[:, CLASS], None if any_class else self.layout.classes, self.background)
        if not np.isfinite(rows).all():
            raise DataError("its ground truth holds a value that is not finite")
        rows[:, :2] = np.trunc(rows[:, :2])
        return rows if self.settings.use_difficult_gt else rows[rows[:, DIFFICULT] == 0]

    def _terms_of(self, image: Image) -> tuple[LossPart, LossPart]:
        """Matches and mines one image's priors. Returns its offset loss and its score loss."""
        settings = self.settings
        matched, highest = self._match(image)
        slot, prior = np.nonzero(matched >= 0)
        truths = image.truths[matched[slot, prior]]
        labels = np.full(len(image.priors), self.background)
        labels[prior] = self.background + 1 if settings.map_object_to_agnostic else truths[:, CLASS]
        offset_term = self._offset_term(image, prior, slot, truths[:, BOX])
        if settings.mining_type == Settings.NONE:
            if settings.conf_loss_type == Settings.LOGISTIC:  # the fork then has no target for the background
                labels[labels == self.background] = self.layout.classes
            return offset_term, self._score_term(image, np.arange(len(labels)), labels)
        if not len(image.truths):
            return offset_term, self._score_term(image, prior, labels)
        losses = self._score_losses(image.scores, labels)
        if settings.mining_type == Settings.MAX_NEGATIVE:
            pool = np.flatnonzero((matched[0] == FREE) & (highest < np.float32(settings.neg_overlap)))
            count = int(np.float32(len(prior)) * np.float32(settings.neg_pos_ratio))
            chosen = np.concatenate([prior, self._hardest(image, pool, losses, count)])
        else:
            losses[prior] += offset_term.losses
            chosen = self._hardest(image, np.arange(len(losses)), losses, settings.sample_size)
            chosen, stay = chosen[matched[0, chosen] >= FREE], np.isin(prior, chosen)
            offset_term = self._offset_term(image, prior[stay], slot[stay], truths[stay, BOX])
        return offset_term, self._score_term(image, chosen, labels)

    def _match(self, image: Image) -> tuple[Indices, Floats]:
        """Returns each prior's true box, in a row for each set of offsets, and each prior's highest IoU."""
        settings, boxes = self.settings, image.truths[:, BOX]
        threshold = settings.overlap_threshold if settings.match_type == Settings.PER_PREDICTION else None
        rule = threshold, settings.ignore_cross_boundary_bbox
        if self.layout.share_location:
            candidates = image.priors if settings.use_prior_for_matching else self._predictions(image, 0)
            found, highest = match(candidates, boxes, *rule)
            return found[None], highest
        matched = np.full((self.layout.classes, len(image.priors)), FREE)
        classes = image.truths[:, CLASS].astype(np.intp)
        found, highest = match(image.priors, boxes, *rule)
        for label in np.unique(classes):
            own = np.flatnonzero(classes == label)
            if settings.use_prior_for_matching:
                matched[label] = np.where(np.isin(found, own), found, FREE)
            else:
                among_own, _ = match(self._predictions(image, label), boxes[own], *rule)
                matched[label, among_own >= 0] = own[among_own[among_own >= 0]]
        return matched, highest

    def _predictions(self, image: Image, slot: int) -> Floats:
        return self.coding.decode(image.offsets[:, slot], image.priors, image.variances)

    def _hardest(self, image: Image, pool: Indices, losses: Floats, count: int) -> Indices:
        """Up to `count` priors of the pool with the highest losses, after any suppression."""
        nms = self.settings.nms_param
        if image.doubtful is not None:
            pool = pool[~image.doubtful[pool]]
        if not (self.settings.HasField("nms_param") and nms.nms_threshold > 0):
            return pool[best_first(losses[pool], count)]
        boxes = image.priors if self.settings.use_prior_for_nms else self._predictions(image, 0)
        pool = pool[best_first(losses[pool], nms.top_k)]
        pool = pool[areas(boxes[pool]) >= 1e-5]
        return pool[Suppression(nms.nms_threshold).keep(boxes[pool], limit=count)]

    def _offset_term(self, image: Image, prior: Indices, slot: Indices, truths: Floats) -> LossPart:
        settings, offsets = self.settings, image.offsets[prior, slot]
        anchors = image.priors[prior], image.variances[prior]
        errors = offsets - self.coding.encode(truths, *anchors)
        if settings.encode_variance_in_target:  # as in the fork, the gradient lacks this division
            errors /= anchors[1]
        if settings.bp_inside:
            on_priors = settings.use_prior_for_matching
            errors[outside(anchors[0] if on_priors else self.coding.decode(offsets, *anchors))] = 0
        slopes = errors if settings.loc_loss_type == Settings.L2 else errors.clip(-1, 1)
        return LossPart((prior, slot), (slopes * (errors - slopes / 2)).sum(1), slopes)

    def _score_term(self, image: Image, chosen: Indices, labels: Indices) -> LossPart:
        scores, labels = image.scores[chosen], labels[chosen]
        if self.settings.conf_loss_type == Settings.LOGISTIC:
            chances = sigmoid(scores)
        else:
            chances = softmax(scores.T).T
        return LossPart((chosen,), self._score_losses(scores, labels), chances - self._targets(labels))

    def _score_losses(self, scores: Floats, labels: Indices) -> Floats:
        if self.settings.conf_loss_type == Settings.LOGISTIC:
            targets = self._targets(labels)
            return (np.maximum(scores, 0) - scores * targets + np.log1p(np.exp(-np.abs(scores)))).sum(1)
        return -np.log(np.maximum(softmax(scores.T)[labels, np.arange(len(labels))], np.float32(TINY)))

    def _targets(self, labels: Indices) -> np.ndarray:
        return labels[:, None] == np.arange(self.layout.classes)


def check_settings(settings: Settings) -> None:
    classes, background, mining = settings.num_classes, settings.background_label_id, settings.mining_type
    require(classes, "multibox_loss_param needs num_classes")
    require(
        background < classes or settings.conf_loss_type == Settings.LOGISTIC,
        f"background_label_id is {background}, but there are {classes} classes",
    )
    require(
        not settings.map_object_to_agnostic or (classes, background) == (2, 0),
        "map_object_to_agnostic needs num_classes: 2 and background_label_id: 0",
    )
    require(
        not settings.HasField("do_neg_mining") or settings.do_neg_mining == (mining != Settings.NONE),
        "do_neg_mining contradicts mining_type",
    )
    require(settings.share_location or mining == Settings.NONE, "mining needs share_location")
    require(mining != Settings.HARD_EXAMPLE or settings.sample_size > 0, "sample_size must be positive")
    require(0 <= settings.neg_pos_ratio < 2**31, "neg_pos_ratio must be finite, and not negative")
