"""What all layers that read batches from files share."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod

from ...core.blob import Blob
from ...core.device import HOST, Device
from ...core.errors import CaffeError
from ...core.random import RandomStream
from ...core.shapes import Floats, checked_shape
from ...core.workers import workers
from ...data.prefetch import Prefetcher
from ...data.share import Share
from ...data.transform import StagedBatch, Transform
from ...proto.caffe_pb2 import TRAIN, LayerParameter
from ..base import Arity, HostLayer, require

# A batch is a new C-contiguous array for each top. Arrays beyond the layer's number of tops are ignored.
Batch = Sequence[Floats | StagedBatch]

MAX_PREFETCH = 64
DETECTION_STEPS = ("resize_param", "noise_param", "distort_param", "expand_param", "emit_constraint")
CLIP_STEPS = ("multi_scale", "scale_ratios", "max_distort", "fix_crop", "more_fix_crop", "is_flow")
# The fields of a transform_param that only one type supports
SPECIAL_STEPS = {
    "AnnotatedData": DETECTION_STEPS,
    "VideoData": CLIP_STEPS,
    "ImageSegData": ("scale_factors",),
}


class FeedingLayer(HostLayer):
    """The base of the data layers. A subclass opens its files in `open`, and makes batches in `load`.

    Its only state is a seed and the number of batches given so far. The scope holds both as "random", so that
    a snapshot resumes at the same batch.
    """

    arity = Arity(bottoms=0, tops=(1, 2))
    destination: Device = HOST  # where the net runs. It decides how a batch is uploaded, never its values.

    def __init__(self, spec: LayerParameter, source: str, batch_size: int) -> None:
        super().__init__(spec)
        require(source, "it needs a source")
        require(batch_size, "it needs a batch_size of at least 1")
        self.source, self.batch_size, self.training = os.fsdecode(source), batch_size, spec.phase == TRAIN

    def open(self) -> None:
        raise NotImplementedError

    def load(self, share: Share) -> Batch:
        """Makes the batch that `share` describes: this worker's items of one step.

        Batches are loaded ahead in the background, one at a time, so the result must depend on `share` alone.
        """
        raise NotImplementedError

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.open()
        self._check_batch_size()
        batch = self.load(share := self._next_share())
        for blob, values in zip(top, batch, strict=False):
            blob.reshape(*values.shape)
        depth = min(self.spec.data_param.prefetch, MAX_PREFETCH)
        self.prefetcher = Prefetcher(self.load, depth, sum(4 * prod(values.shape) for values in batch))
        self.prefetcher.keep(share, batch)

    def _check_batch_size(self) -> None:
        """Reads a single item, so that a batch too large for a blob is refused before it fills the memory."""
        item, *_ = self.load(self._next_share()._replace(size=1))
        checked_shape((self.batch_size, *item.shape[1:]))

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        batch = self.prefetcher.take(self._next_share())
        self._stream().position += 1
        for blob, values in zip(top, batch, strict=False):
            blob.reshape(*values.shape)
            if isinstance(values, StagedBatch):
                blob.data_memory.take_on(values.device, values.finish())
            else:
                blob.data_memory.take(values)

    def _stream(self) -> RandomStream:
        return self.scope.var("random").get_mutable(RandomStream)

    def _next_share(self) -> Share:
        stream = self._stream()
        rank, count = (workers.rank, workers.count) if self.training else (0, 1)
        return Share(stream.seed, stream.position, self.batch_size, rank, count)

    def plain_transform(self, *own_steps: str) -> Transform:
        """The usual crop, mirror, mean and scale. It refuses special steps other than the layer's own."""
        given = {field.name for field, value in self.spec.transform_param.ListFields() if value is not False}
        for kind, steps in SPECIAL_STEPS.items():
            for name in steps:
                require(name in own_steps or name not in given, f"only {kind} takes a {name}")
        return Transform(self.spec.transform_param, self.training)


@contextmanager
def concerning(item: str = "") -> Iterator[None]:
    """Puts the name of a record or a file before an error's message. The net then adds the layer's."""
    try:
        yield
    except CaffeError as error:
        error.fact, error.place = ": ".join(filter(None, [item, error.place, error.fact])), ""
        raise
