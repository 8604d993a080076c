"""Connectionist temporal classification: reading text without knowing where each character is.

A path has a class at every step. It spells what is left once repeats are merged and then blanks dropped.
"""

from functools import reduce
from math import prod
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.blob import Blob
from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...ir.ops import KEEP, IndexRange, Ops, T
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, HostLayer, MathLayer, require
from ..losses import Loss
from ..registry import register
from .comparisons import negated

NEVER = -1e30  # stands for log 0. Minus infinity would give NaN when subtracted from itself.


class Alphabet(NamedTuple):
    """Which class is the blank, and whether repeats are merged. A negative blank is the last class."""

    blank: int
    merges: bool = True

    def blank_of(self, classes: int) -> int:
        if self.blank >= classes:
            raise ShapeError(f"its blank is class {self.blank}, but there are {classes} classes")
        return classes - 1 if self.blank < 0 else self.blank

    def spell(self, scores: NDArray) -> list[int]:
        """What the best path of [steps, classes] spells."""
        path = scores.argmax(1)
        kept = path != self.blank_of(scores.shape[1])
        if self.merges:
            kept &= np.diff(path, prepend=-1) != 0
        return path[kept].tolist()


def scores_shape(x: Shape) -> Shape:
    if len(x) < 3 or prod(x[3:]) != 1:
        raise ShapeError(f"it takes scores of shape (T, N, K), but is given {x}")
    return x[:3]


def running_total(ops: Ops[T], x: T) -> T:
    """The cumulative sum along each row."""
    places = ops.positions(x, 1)
    return ops.matmul(x, negated(ops, ops.greater(ops.reshape(places, (-1, 1)), places)))


def packed(ops: Ops[T], x: T, kept: T, filler: float) -> T:
    """Moves the `kept` values of each row to its front, and fills the rest with `filler`."""
    targets = ops.reshape(ops.mul(running_total(ops, kept), kept), (KEEP, KEEP, 1))
    lands = ops.equal(targets, ops.add(ops.positions(x, 1), 1.0))
    moved = ops.matmul(ops.reshape(ops.where(kept, ops.sub(x, filler), 0.0), (KEEP, 1, -1)), lands)
    return ops.add(ops.reshape(moved, (KEEP, -1)), filler)


def log_of_sum(ops: Ops[T], logs: list[T]) -> T:
    """log(sum(exp x)) over a list of values, without overflow."""
    highest = ops.detach(reduce(ops.maximum, logs))
    return ops.add(highest, ops.log(reduce(ops.add, (ops.exp(ops.sub(x, highest)) for x in logs))))


class Labelling(NamedTuple, Generic[T]):
    labels: T  # [items, places]
    kept: T  # which of them are characters
    running: T | None = None  # [items, steps]: which steps each item has, unless it has all


class CtcLosses(Loss):
    """The base of the two CTC losses, which differ in how their bottoms give the labels."""

    label_bottoms = (1, 2, 3)
    alphabet: Alphabet

    def labelling(self, ops: Ops[T], bottoms: list[T], blank: int) -> Labelling[T]:
        labels = ops.trunc(ops.reshape(bottoms[1], (KEEP, -1)))
        return Labelling(labels, negated(ops, ops.equal(labels, float(blank))))

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        steps, items, classes = scores_shape(bottoms[0])
        self.alphabet.blank_of(classes)
        # By the number of bottoms: each further one's first size and the product of its others. None is any.
        wanted: dict[int, list[tuple[int | None, int | None]]] = {
            2: [(items, None)],
            3: [(steps, items)] * 2,
            4: [(items, 1), (items, 1), (None, items)],
        }
        for shape, (first, rest) in zip(bottoms[1:], wanted[len(bottoms)], strict=True):
            is_filled = steps and shape and prod(shape)
            if not (is_filled and first in (None, shape[0]) and rest in (None, prod(shape[1:]))):
                raise ShapeError(
                    f"scores of shape {bottoms[0]} need a bottom of shape ({first or 'L'}, {rest or 'L'}), "
                    f"but it is given {shape}"
                )
        return [()]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        steps, items, classes = shape = scores_shape(bottoms[0].shape)
        blank = self.alphabet.blank_of(classes)
        labels, kept, running = self.labelling(ops, [*map(ops.detach, bottoms)], blank)
        labels = ops.indices(ops.where(kept, labels, float(blank)), IndexRange(classes))
        labels, lengths = packed(ops, labels, kept, float(blank)), ops.sum(kept, (1,))
        # A path passes through these states: a blank, the first character, a blank, the second, and so on.
        count = 2 * labels.shape[1] + 1
        numbers = np.arange(count)
        states = ops.where(
            ops.constant(numbers % 2),
            ops.take(labels, ops.constant((numbers - 1).clip(0) // 2), 1),
            float(blank),
        )
        logs = ops.log_softmax(ops.reshape(ops.remembered(bottoms[0]), shape), 2)
        logs = ops.take_along(logs, ops.tile(ops.reshape(states, (1, items, count)), 0, steps), 2)

        def earlier(x: T, by: int) -> T:
            return ops.take(x, ops.constant((numbers - by).clip(0)), 1)

        may_step = ops.constant(numbers > 0)
        may_skip = ops.mul(negated(ops, ops.equal(states, earlier(states, 2))), ops.constant(numbers > 1))
        # For each item and state: the log of the summed probability of the paths that have reached it.
        paths = ops.constant(np.where(numbers, NEVER, 0)[None].repeat(items, 0))
        for step in range(steps):
            ways = [
                paths,
                ops.where(may_step, earlier(paths, 1), NEVER),
                ops.where(may_skip, earlier(paths, 2), NEVER),
            ]
            emitted = ops.reshape(ops.slice(logs, 0, step, step + 1), (items, count))
            longer = ops.add(log_of_sum(ops, ways), emitted)
            if running is not None:
                longer = ops.where(ops.slice(running, 1, step, step + 1), longer, paths)
            paths = longer
        last = ops.scale(lengths, 2)
        on_character = ops.take_along(paths, ops.relu(ops.sub(last, 1.0)), 1)
        whole = log_of_sum(ops, [ops.take_along(paths, last, 1), ops.where(lengths, on_character, NEVER)])
        total = ops.total(ops.where(ops.greater(whole, NEVER / 2), ops.scale(whole, -1), 0.0))
        return [ops.with_gradient_of(ops.scale(total, 1 / items), total)]


@register("CtcLoss")
class CtcLoss(CtcLosses):
    """The mean over items of -log of the summed probability of the paths that spell the label.

    The bottoms are raw scores (`time_step`, N, `alphabet_size`), and labels (N, L) that are padded with
    `blank_label`. A label that is too long for the steps costs nothing. As in the fork, the gradient is that
    of the sum.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.ctc_loss_param
        self.alphabet = Alphabet(settings.blank_label)
        require(settings.alphabet_size and settings.time_step, "it needs alphabet_size and time_step")
        require(
            not settings.HasField("blank_index"), "its blank is blank_label, not WarpCTCLoss's blank_index"
        )

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        steps, _, classes = scores_shape(bottoms[0])
        stated = self.settings.time_step, self.settings.alphabet_size
        if (steps, classes) != stated:
            raise ShapeError(
                f"its time_step and alphabet_size are {stated}, but its scores have shape {bottoms[0]}"
            )
        return super().top_shapes(*bottoms)


@register("WarpCTCLoss")
class WarpCTCLoss(CtcLosses):
    """CtcLoss, with `blank_index` for the blank.

    With three bottoms, the others are indicators and labels, both (T, N). An item ends before the first later
    step whose indicator is 0, and its label before the first negative value. If the blank is 0, the labels
    count from class 1. With four, they are the items' lengths, the labels' lengths, and labels (L, N).
    """

    arity = Arity(bottoms=(2, 4))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.alphabet = Alphabet(spec.ctc_loss_param.blank_index)
        require(
            not spec.ctc_loss_param.HasField("blank_label"),
            "its blank is blank_index, not CtcLoss's blank_label",
        )

    def labelling(self, ops: Ops[T], bottoms: list[T], blank: int) -> Labelling[T]:
        if len(bottoms) == 2:
            return super().labelling(ops, bottoms, blank)

        def by_item(x: T) -> T:
            return ops.transpose(ops.reshape(x, (KEEP, -1)), (1, 0))

        def before_any(ends: T) -> T:
            return ops.equal(running_total(ops, ends), 0.0)

        labels, steps = ops.trunc(by_item(bottoms[-1])), ops.positions(bottoms[0], 0)
        if len(bottoms) == 4:
            ends, lengths = (ops.reshape(x, (-1, 1)) for x in bottoms[1:3])
            return Labelling(labels, ops.greater(lengths, ops.positions(labels, 1)), ops.greater(ends, steps))
        running = before_any(ops.mul(ops.equal(by_item(bottoms[1]), 0.0), ops.greater(steps, 0.0)))
        kept = before_any(ops.greater(ops.scale(labels, -1), 0.0))
        return Labelling(ops.add(labels, float(blank == 0)), kept, running)


@register("CTCGreedyDecoder")
class CTCGreedyDecoder(MathLayer):
    """What the best path of scores (T, N, K) spells, as (N, T, 1, 1), with -1 after each text.

    Of equal scores the first class is the best. Repeats are merged if `ctc_merge_repeated`. A negative
    `blank_index` is the last class.
    """

    works_in_place = False
    label_bottoms = (0,)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.alphabet = Alphabet(
            spec.ctc_decoder_param.blank_index, spec.ctc_decoder_param.ctc_merge_repeated
        )

    def top_shapes(self, *bottoms: Shape) -> list[Shape]:
        steps, items, classes = scores_shape(bottoms[0])
        self.alphabet.blank_of(classes)
        return [(items, steps, 1, 1)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        scores = ops.reshape(ops.detach(bottoms[0]), (KEEP, KEEP, KEEP))
        classes = scores.shape[2]
        from_end = ops.reshape(ops.top_k(ops.flip(scores, 2), 1, 2), (KEEP, KEEP))
        path = ops.transpose(ops.scale(from_end, -1, classes - 1), (1, 0))
        kept = negated(ops, ops.equal(path, float(self.alphabet.blank_of(classes))))
        if self.alphabet.merges:
            previous = ops.sub(ops.slice(ops.pad(ops.add(path, 1.0), (1,), (0,)), 1, 0, -1), 1.0)
            kept = ops.mul(kept, negated(ops, ops.equal(path, previous)))
        return [ops.reshape(packed(ops, path, kept, -1.0), (KEEP, KEEP, 1, 1))]


class TextScore(HostLayer):
    """Compares what scores spell with labels (N, L), which end at a negative value and may hold blanks."""

    is_metric = True
    arity = Arity(bottoms=2)
    works_in_place = False
    label_bottoms = (1,)
    alphabet: Alphabet
    item_axis: int
    top_shape: Shape

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        shape = scores_shape(bottom[0].shape)
        self.alphabet.blank_of(shape[2])
        if bottom[1].shape[:1] != (shape[self.item_axis],):
            raise ShapeError(
                f"{shape[self.item_axis]} items need as many labels, not the shape {bottom[1].shape}"
            )
        top[0].reshape(*self.top_shape)

    def texts(self, bottom: list[Blob]) -> list[tuple[list[int], list[int]]]:
        """For each item, the text that its scores spell and the text of its label."""
        scores = np.moveaxis(bottom[0].read().reshape(bottom[0].shape[:3]), self.item_axis, 0)
        blank, pairs = self.alphabet.blank_of(scores.shape[2]), []
        for item, labels in zip(scores, bottom[1].read(), strict=True):
            labels = np.trunc(labels.reshape(-1))
            is_character = np.logical_and.accumulate(labels >= 0) & (labels != blank)
            pairs.append((self.alphabet.spell(item), labels[is_character].tolist()))
        return pairs


@register("CTCGreedyDecoder", when=lambda spec: len(spec.bottom) == 2)
class DecodingScore(TextScore):
    """With labels (N, L) as a second bottom, the top holds two scores in place of the texts.

    The first is 1 minus the mean of each edit distance divided by the longer text's length. The second is the
    share of texts that equal their labels. If text and label are both empty, the distance is 0 but they do
    not count as equal.
    """

    item_axis, top_shape = 1, (1, 2, 1, 1)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.alphabet = Alphabet(
            spec.ctc_decoder_param.blank_index, spec.ctc_decoder_param.ctc_merge_repeated
        )

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        texts = self.texts(bottom)
        errors = [edit_distance(a, b) / max(len(a), len(b)) for a, b in texts if a or b]
        items = max(len(texts), 1)
        top[0].write(np.reshape([1 - sum(errors) / items, errors.count(0) / items], self.top_shape))


@register("LabelsequenceAccuracy")
class LabelsequenceAccuracy(TextScore):
    """The share of items whose scores (N, T, K) spell their label, once each `blank_label` is dropped."""

    item_axis, top_shape = 0, ()

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.alphabet = Alphabet(spec.labelsequence_accuracy_param.blank_label)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        texts = self.texts(bottom)
        top[0].write(sum(a == b for a, b in texts) / max(len(texts), 1))


def edit_distance(a: list[int], b: list[int]) -> int:
    """The Levenshtein distance. The standard library has none, and it is too short to add a package for."""
    costs = list(range(len(b) + 1))
    for row, own in enumerate(a, 1):
        above, costs = costs, [row]
        for column, other in enumerate(b):
            costs.append(min(above[column] + (own != other), above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]
