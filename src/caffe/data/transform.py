"""`transform_param`: crop, subtract the mean, mirror and scale."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.device import Accelerator, Device, DeviceArray
from ..core.errors import DataError, SettingError
from ..core.shapes import Floats, Shape, checked_shape
from ..formats.blobs import read_blob_file
from ..proto.caffe_pb2 import TransformationParameter
from .images import Colors
from .share import Share

CENTRED = (0.0, 0.0, 0.0)

Images = Sequence[NDArray] | NDArray


class StagedBatch(NamedTuple):
    """A batch whose pixels are still bytes on the host. `finish` queues its transform on the device."""

    shape: Shape
    device: Device
    finish: Callable[[], DeviceArray]


def crop_of(settings: TransformationParameter) -> tuple[int, int]:
    """The crop's height and width, under any fork's names for them. Each is 0 if unset."""
    side = settings.crop_size
    return side or settings.crop_h or settings.crop_height, side or settings.crop_w or settings.crop_width


class Transform:
    """Transforms images of channels x height x width. The crop is random in training, and else centred."""

    def __init__(self, settings: TransformationParameter, training: bool) -> None:
        if settings.HasField("mean_file") and settings.mean_value:
            raise SettingError("it takes either mean_file or mean_value, not both")
        if settings.force_color and settings.force_gray:
            raise SettingError("it takes either force_color or force_gray, not both")
        self.colors: Colors = "stored"
        if settings.force_color or settings.force_gray:
            self.colors = "color" if settings.force_color else "gray"
        self.scale, self.mirror = np.float32(settings.scale), settings.mirror
        self.crop = crop_of(settings)
        self.crops_at_random = training and any(self.crop)
        self.mean_file = os.fsdecode(settings.mean_file) if settings.HasField("mean_file") else None
        self._means: dict[Device, DeviceArray] = {}
        if self.mean_file is None:
            self.mean = np.array(settings.mean_value or [0], np.float32).reshape(-1, 1, 1)
        else:
            mean = read_blob_file(self.mean_file).data
            if not mean.size or mean.ndim > 4 or (mean.ndim == 4 and len(mean) > 1):
                raise DataError(f"the mean {self.mean_file} has shape {mean.shape}, not that of one image")
            self.mean = mean.reshape((1, 1, 1, *mean.shape)[-3:])

    @property
    def is_random(self) -> bool:
        return self.mirror or self.crops_at_random

    def geometry(self) -> "Transform":
        """A Transform that crops and mirrors as this one does but changes no value, as a mask needs."""
        settings = TransformationParameter(mirror=self.mirror, crop_h=self.crop[0], crop_w=self.crop[1])
        return Transform(settings, self.crops_at_random)

    def shape_after(self, shape: Shape) -> Shape:
        """The shape of the result. Raises a DataError if the image does not suit the mean or the crop."""
        channels, height, width = shape
        if self.mean_file is not None and shape != self.mean.shape:
            raise DataError(f"it has shape {shape}, but the mean {self.mean_file} has {self.mean.shape}")
        if len(self.mean) not in (1, channels):
            raise DataError(f"it has {channels} channels, but there are {len(self.mean)} mean_value fields")
        rows, columns = self.crop[0] or height, self.crop[1] or width
        if rows > height or columns > width:
            raise DataError(f"it is {height} x {width}, which is smaller than the crop of {rows} x {columns}")
        return channels, rows, columns

    def draws(self, share: Share) -> list[Sequence[float]]:
        """For each item, three numbers in [0, 1) that choose the crop's row and column, and the mirror."""
        return share.uniform(3).tolist() if self.is_random else [CENTRED] * share.size

    def region(self, shape: Shape, draws: Sequence[float]) -> tuple[int, int, int, int]:
        """The top, left, height and width of the crop."""
        _, rows, columns = self.shape_after(shape)
        spare = shape[1] - rows, shape[2] - columns
        if self.crops_at_random:
            return int(draws[0] * (spare[0] + 1)), int(draws[1] * (spare[1] + 1)), rows, columns
        return spare[0] // 2, spare[1] // 2, rows, columns

    def mirrors(self, draws: Sequence[float]) -> bool:
        return self.mirror and draws[2] >= 0.5

    def apply(self, image: NDArray, draws: Sequence[float] = CENTRED, out: Floats | None = None) -> Floats:
        """Transforms one image, or a stack of images that all get the same crop and mirroring."""
        top, left, rows, columns = self.region(image.shape[-3:], draws)
        window = np.s_[..., top : top + rows, left : left + columns]
        image, mean = image[window], self.mean if self.mean_file is None else self.mean[window]
        if self.mirrors(draws):
            image, mean = image[..., ::-1], mean[..., ::-1]
        out = np.empty(image.shape, np.float32) if out is None else out
        out[...] = image
        return self._normalize(out, mean)

    def _normalize(self, values: Floats, mean: Floats) -> Floats:
        with np.errstate(all="ignore"):
            if mean.size > 1 or mean.item():
                values -= mean
            if self.scale != 1:
                values *= self.scale
        return values

    def batch(self, images: Images, share: Share, name: Callable[[int], str]) -> Floats:
        """Transforms and stacks the images. For an error, `name(index)` says where an image came from."""
        batch = np.empty(self._batch_shape(images, name), np.float32)
        if isinstance(images, np.ndarray) and not self.is_random:
            return self.apply(images, out=batch)
        for image, own_draws, out in zip(images, self.draws(share), batch, strict=True):
            self.apply(image, own_draws, out)
        return batch

    def batch_for(
        self, device: Device, images: Images, share: Share, name: Callable[[int], str]
    ) -> Floats | StagedBatch:
        """Like `batch`, but on an accelerator the host only crops, and leaves the rest to the device."""
        if not isinstance(device, Accelerator) or any(image.dtype != np.uint8 for image in images):
            return self.batch(images, share, name)
        shape, draws = self._batch_shape(images, name), self.draws(share)
        buffer = device.picture_buffer(shape, channels_last=images[0].strides[0] == 1)
        corners = np.zeros((len(images), 2), np.int64)
        if isinstance(images, np.ndarray) and not any(self.crop):
            buffer.pixels[...] = images
        else:
            for index, (image, own_draws) in enumerate(zip(images, draws, strict=True)):
                top, left, rows, columns = self.region(image.shape, own_draws)
                buffer.pixels[index] = image[:, top : top + rows, left : left + columns]
                corners[index] = top, left
        mirrored = np.array([self.mirrors(own_draws) for own_draws in draws])

        def finish() -> DeviceArray:
            if device not in self._means:
                self._means[device] = device.upload(self.mean)
            return buffer.transformed(self._means[device], corners, mirrored, float(self.scale))

        return StagedBatch(shape, device, finish)

    def _batch_shape(self, images: Images, name: Callable[[int], str]) -> Shape:
        for index, image in enumerate(images[:1] if isinstance(images, np.ndarray) else images):
            try:
                shape = self.shape_after(image.shape)
            except DataError as error:
                raise DataError(f"{name(index)}: {error.fact}") from None
            if not index:
                whole = checked_shape((len(images), *shape))
            elif shape != whole[1:]:
                raise DataError(
                    f"{name(index)} has shape {image.shape}, but {name(0)} has {images[0].shape}",
                    hint="A batch's images must have one size. Resize or crop them, or set batch_size: 1.",
                )
        return whole
