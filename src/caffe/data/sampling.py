"""SSD's `batch_sampler`s, which choose the part of a picture to train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.errors import LimitError, SettingError
from ..core.shapes import Floats
from ..proto.caffe_pb2 import BatchSampler
from .boxes import areas, intersections

MEASURES = "jaccard_overlap", "sample_coverage", "object_coverage"
JACCARD, SAMPLE_COVERAGE, OBJECT_COVERAGE, UNCONSTRAINED = range(4)
MAX_TRIALS = 100_000  # of all samplers together


class WindowSampler:
    """Draws random windows, and keeps those that overlap a box as their sampler asks.

    For speed it makes all trials of all samplers at once. It then keeps only each sampler's first
    `max_sample` successes, as if it had stopped there.
    """

    def __init__(self, samplers: Sequence[BatchSampler]) -> None:
        samplers = [sampler for sampler in samplers if sampler.use_original_image]
        counts = [sampler.max_trials for sampler in samplers]
        if sum(counts) > MAX_TRIALS:
            raise LimitError(
                f"its samplers' max_trials add up to {sum(counts)}, and the limit is {MAX_TRIALS}"
            )
        table = np.array([(*ranges(x), *constraint(x)) for x in samplers], np.float32).reshape(-1, 7)
        quotas = [x.max_sample if x.HasField("max_sample") else MAX_TRIALS for x in samplers]
        # From here on, everything has an entry for each trial.
        columns = table.repeat(counts, 0).T
        self.scales, self.ratios, (self.measure, self.low, self.high) = np.split(columns, [2, 4])
        self.first = np.repeat(np.cumsum([0, *counts])[:-1], counts)  # its sampler's first trial
        self.quota = np.repeat(quotas, counts)

    def choose(self, boxes: Floats, random: "np.random.Generator") -> Floats | None:
        """A random one of the windows that pass, or None if none does."""
        windows = self._draw(random)
        common, own, truths = intersections(boxes, windows), areas(windows), areas(boxes)[:, None]
        covered = np.where(self.measure == SAMPLE_COVERAGE, own, truths)
        wholes = np.where(self.measure == JACCARD, own + truths - common, covered)
        shares = common / np.maximum(wholes, np.finfo(np.float32).tiny)
        passed = ((shares >= self.low) & (shares <= self.high)).any(0) | (self.measure == UNCONSTRAINED)
        earlier = np.cumsum(passed) - passed
        successes = np.flatnonzero(passed & (earlier - earlier[self.first] < self.quota))
        return windows[successes[random.integers(len(successes))]] if len(successes) else None

    def _draw(self, random: "np.random.Generator") -> Floats:
        draws = random.random((4, len(self.first)), np.float32)
        scale, ratio = between(self.scales, draws[0]), between(self.ratios, draws[1])
        root = np.sqrt(ratio).clip(scale, 1 / scale)
        size = np.minimum([scale * root, scale / root], np.float32(1))
        start = draws[2:] * (1 - size)
        return np.concatenate([start, np.minimum(start + size, np.float32(1))]).T


@dataclass(frozen=True)
class Jitter:
    """MobileNet-YOLO's random window. The width and the height each lose up to `share` of their length.

    One time in five they lose up to half of that, and one time in five nothing.
    """

    share: float
    keeps_aspect: bool

    def choose(self, boxes: Floats, random: "np.random.Generator") -> Floats:
        size = 1 - random.choice([0, 0.5, 1], p=[0.2, 0.2, 0.6]) * self.share * random.random(2)
        size = size[[0, 0]] if self.keeps_aspect else size
        start = random.random(2) * (1 - size)
        return np.concatenate([start, start + size]).astype(np.float32)


def between(bounds: Floats, draws: Floats) -> Floats:
    return bounds[0] + (bounds[1] - bounds[0]) * draws


def ranges(batch_sampler: BatchSampler) -> tuple[float, float, float, float]:
    given = batch_sampler.sampler
    if not 0 < given.min_scale <= given.max_scale <= 1:
        raise SettingError("a sampler needs 0 < min_scale <= max_scale <= 1")
    if not 0 < given.min_aspect_ratio <= given.max_aspect_ratio < np.inf:
        raise SettingError("a sampler needs 0 < min_aspect_ratio <= max_aspect_ratio")
    return given.min_scale, given.max_scale, given.min_aspect_ratio, given.max_aspect_ratio


def constraint(batch_sampler: BatchSampler) -> tuple[int, float, float]:
    """A measure's index and its bounds. As in the fork, only the first measure with bounds counts."""
    given = {field.name: value for field, value in batch_sampler.sample_constraint.ListFields()}
    for index, name in enumerate(MEASURES):
        if f"min_{name}" in given or f"max_{name}" in given:
            return index, given.get(f"min_{name}", -np.inf), given.get(f"max_{name}", np.inf)
    return UNCONSTRAINED, -np.inf, np.inf
