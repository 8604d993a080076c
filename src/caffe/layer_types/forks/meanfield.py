"""CRF-RNN's refinement of a segmentation."""

from collections.abc import Iterator

import numpy as np

from ...core.blob import Blob
from ...core.errors import ShapeError
from ...core.shapes import Floats, with_size
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, HostLayer, require
from ..labels import softmax
from ..registry import register
from .common import require_axes
from .lattice import Lattice


class Smoothing:
    """A filter of [channels, pixels]: each pixel becomes a weighted mean of those with similar features."""

    def __init__(self, features: Floats) -> None:
        self.lattice = Lattice(features.T)
        self.totals = self.lattice.filter(np.ones((features.shape[1], 1), np.float32)) + np.float32(1e-20)

    def forward(self, x: Floats) -> Floats:
        return (self.lattice.filter(np.ascontiguousarray(x.T)) / self.totals).T

    def backward(self, dy: Floats) -> Floats:
        return self.lattice.filter(np.ascontiguousarray(dy.T) / self.totals, transposed=True).T


@register("MultiStageMeanfield")
class MultiStageMeanfield(HostLayer):
    """`num_iterations` times: P = softmax Q, and then Q = u - M (S spatial(P) + B bilateral(P)).

    The bottoms are the unaries u, the first Q and the image. The top is the last Q. The filters are means
    over pixels that lie within about `theta_gamma`, or within `theta_alpha` and have colours within
    `theta_beta`. The blobs are the matrices S, B and M, which start as `spatial_filter_weight` I,
    `bilateral_filter_weight` I and -I.
    """

    # Not a MathLayer: the image's colours decide how many vertices the lattice has.
    arity = Arity(bottoms=3)
    works_in_place = False
    label_bottoms = (2,)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.settings = settings = spec.multi_stage_meanfield_param
        require(settings.num_iterations > 1, "num_iterations must be above 1")
        thetas = settings.theta_alpha, settings.theta_beta, settings.theta_gamma
        require(all(theta > 0 for theta in thetas), "its thetas must be positive")

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        classes = require_axes(bottom[0].shape, 4)[1]
        for gain in self.settings.spatial_filter_weight, self.settings.bilateral_filter_weight, -1:
            self.blobs.append(blob := Blob(1, 1, classes, classes))
            blob.write(gain * np.eye(classes, dtype=np.float32)[None, None])

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        unaries, start, image = (blob.shape for blob in bottom)
        needed = with_size(require_axes(unaries, 4), 1, self.blobs[0].shape[-1])
        if 0 in needed[1:] or (unaries, start, image) != (needed, needed, with_size(needed, 1, 3)):
            raise ShapeError(
                f"it takes twice (N, {needed[1]}, H, W) and an image (N, 3, H, W), "
                f"but is given {unaries}, {start}, {image}"
            )
        top[0].reshape(*unaries)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        result = np.empty(top[0].shape, np.float32)
        for out, (scores, _) in zip(result, self._inferences(bottom), strict=True):
            out[...] = scores[-1].reshape(out.shape)
        top[0].data_memory.take(result)

    def backward(self, top: list[Blob], propagate_down: list[bool], bottom: list[Blob]) -> None:
        *weights, compatibility = (blob.read()[0, 0] for blob in self.blobs)
        matrices = np.zeros((3, *compatibility.shape), np.float32)  # the gradients of S, B and M
        diffs = np.zeros((2, *top[0].shape), np.float32)  # those of the first two bottoms
        given = top[0].diff_memory.read(top[0].shape)
        for item, (scores, filters) in enumerate(self._inferences(bottom)):
            dq = given[item].reshape(scores[0].shape)
            for chances in map(softmax, scores[-2::-1]):
                diffs[0, item] += dq.reshape(given.shape[1:])
                message, dp = -compatibility.T @ dq, np.zeros_like(dq)
                for weight, smoothing, diff in zip(weights, filters, matrices, strict=False):
                    smooth = smoothing.forward(chances)
                    diff += message @ smooth.T
                    matrices[2] -= dq @ (weight @ smooth).T
                    dp += smoothing.backward(weight.T @ message)
                dq = chances * (dp - (dp * chances).sum(0))
            diffs[1, item] = dq.reshape(given.shape[1:])
        for blob, diff in zip(self.blobs, matrices, strict=True):
            blob.diff_memory.take(blob.diff_memory.read(blob.shape) + diff)
        for blob, wanted, diff in zip(bottom, propagate_down, diffs, strict=False):
            if wanted:
                blob.diff_memory.take(diff)
        super().backward(top, propagate_down[2:], bottom[2:])

    def _inferences(self, bottom: list[Blob]) -> Iterator[tuple[list[Floats], list[Smoothing]]]:
        """For each image: every Q as [classes, pixels], and the two filters."""
        settings = self.settings
        *weights, compatibility = (blob.read()[0, 0] for blob in self.blobs)
        places = np.indices(bottom[0].shape[2:], np.float32)[::-1].reshape(2, -1)
        spatial = Smoothing(places / settings.theta_gamma)
        for item in zip(*(blob.read() for blob in bottom), strict=True):
            unaries, start, image = (values.reshape(len(values), -1) for values in item)
            bilateral = Smoothing(
                np.concatenate([places / settings.theta_alpha, image / settings.theta_beta])
            )
            scores = [start]
            for _ in range(settings.num_iterations):
                chances = softmax(scores[-1])
                message = weights[0] @ spatial.forward(chances) + weights[1] @ bilateral.forward(chances)
                scores.append(unaries - compatibility @ message)
            yield scores, [spatial, bilateral]
