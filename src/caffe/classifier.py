"""A net that takes pictures and gives class scores."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import io
from .core.errors import SettingError
from .core.shapes import Floats
from .formats.files import FilePath
from .io.images import centre_crop
from .net import Net
from .proto.caffe_pb2 import TEST

__all__ = ["Classifier"]


class PictureNet(Net):
    """The base of Classifier and Detector: a TEST net with a `transformer` for its first input."""

    def __init__(
        self,
        model_file: FilePath,
        pretrained_file: FilePath,
        mean: ArrayLike | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model_file, TEST, weights=pretrained_file, **options)
        if not self.inputs or len(self.blobs[self.inputs[0]].shape) != 4:
            raise SettingError(
                "the net's first input must be a batch of pictures",
                hint="Use the deploy prototxt.",
                place=self.plan.source,
            )
        name = self.inputs[0]
        self.transformer = io.Transformer({name: self.blobs[name].shape})
        self.transformer.set_transpose(name, (2, 0, 1))
        if mean is not None:
            self.transformer.set_mean(name, mean)
        if input_scale is not None:
            self.transformer.set_input_scale(name, input_scale)
        if raw_scale is not None:
            self.transformer.set_raw_scale(name, raw_scale)
        if channel_swap is not None:
            self.transformer.set_channel_swap(name, channel_swap)

    def _scores(self, images: Iterable[NDArray]) -> Floats:
        """Preprocess the images, run them in batches, and return the net's first output."""
        name = self.inputs[0]
        items = [self.transformer.preprocess(name, image) for image in images]
        if not items:
            return np.zeros((0, *self.blobs[self.outputs[0]].shape[1:]), np.float32)
        return self.forward_all(None, **{name: np.array(items)})[self.outputs[0]]


class Classifier(PictureNet):
    """A net that classifies pictures, from a deploy prototxt and its weights.

    Each picture is resized to `image_dims`, a height and a width that default to the input's, and is then
    cropped to the input's size. `mean`, `input_scale`, `raw_scale` and `channel_swap` set up the
    `caffe.io.Transformer` in `transformer`. Any other keyword goes to `Net`.
    """

    def __init__(
        self,
        model_file: FilePath,
        pretrained_file: FilePath,
        image_dims: Sequence[int] | None = None,
        mean: ArrayLike | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model_file, pretrained_file, mean, input_scale, raw_scale, channel_swap, **options)
        self.crop_dims = np.array(self.blobs[self.inputs[0]].shape[2:])
        self.image_dims: Any = self.crop_dims if image_dims is None or not len(image_dims) else image_dims

    def predict(self, inputs: Iterable[NDArray], oversample: bool = True) -> Floats:
        """Return a row of class scores for each picture of height x width x channels.

        With `oversample`, a row is the mean over ten crops: the corners, the centre and their mirror images.
        Otherwise only the centre is classified.
        """
        pictures = [io.resize_image(picture, self.image_dims) for picture in inputs]
        if not oversample or not pictures:
            return self._scores(centre_crop(picture, self.crop_dims) for picture in pictures)
        return self._scores(io.oversample(pictures, self.crop_dims)).reshape(len(pictures), 10, -1).mean(1)
