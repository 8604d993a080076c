"""From a picture to a net's input, and back."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import SettingError, ShapeError
from ..core.shapes import Floats
from .images import resize_image


# The errors start with pycaffe's words, because callers match them.
class Transformer:
    """Turns pictures into a net's inputs, and back.

    `inputs` maps the name of each input to the shape of its blob, including the batch axis. The `set_`
    methods choose the steps for one input. Whatever the order of those calls, the steps run in this one:
    resize, transpose, swap the channels, multiply by the raw scale, subtract the mean, multiply by the input
    scale.
    """

    def __init__(self, inputs: dict[str, Sequence[int]]) -> None:
        self.inputs = inputs
        self.transpose: dict[str, Sequence[int]] = {}
        self.channel_swap: dict[str, Sequence[int]] = {}
        self.raw_scale: dict[str, float] = {}
        self.mean: dict[str, NDArray] = {}
        self.input_scale: dict[str, float] = {}

    def preprocess(self, in_: str, data: ArrayLike) -> Floats:
        """Apply the steps of the input `in_` to an image of height x width x channels.

        It returns a new float32 array for one item, without a batch axis. The image is not changed.
        """
        size, item = self._item_shape(in_)[1:], np.array(data, np.float32)
        if len(size) == 2 and item.shape[:2] != size:
            item = resize_image(item, size)
        try:
            if (order := self.transpose.get(in_)) is not None:
                item = np.atleast_3d(item).transpose(order)
            if (order := self.channel_swap.get(in_)) is not None:
                item = item[list(order)]
            if (scale := self.raw_scale.get(in_)) is not None:
                item *= scale
            if (mean := self.mean.get(in_)) is not None:
                item -= mean
            if (scale := self.input_scale.get(in_)) is not None:
                item *= scale
        except (IndexError, ValueError) as error:
            raise ShapeError(
                f'an image of shape {np.shape(data)} does not fit the steps set for "{in_}", '
                f"whose items are {self._item_shape(in_)}: {error}",
                hint="An image is height x width x channels. Most nets need set_transpose(name, (2, 0, 1)).",
            ) from None
        return item

    def deprocess(self, in_: str, data: ArrayLike) -> NDArray:
        """Undo every step of `preprocess` but the resize, for an item or a batch of one, in a new array."""
        axes, given = len(self._item_shape(in_)), np.asarray(data)
        image = given.astype(np.result_type(given, np.float32))
        if image.ndim > axes and len(image) == 1:
            image = image[0]
        if (scale := self.input_scale.get(in_)) is not None:
            image /= scale
        if (mean := self.mean.get(in_)) is not None:
            image += mean
        if (scale := self.raw_scale.get(in_)) is not None:
            image /= scale
        if (order := self.channel_swap.get(in_)) is not None:
            image = image[np.argsort(order)]
        if (order := self.transpose.get(in_)) is not None:
            return image.transpose(np.argsort(order))
        return image.squeeze()

    def set_transpose(self, in_: str, order: Sequence[int]) -> None:
        """Set the order of the axes. (2, 0, 1) turns height x width x channels into Caffe's layout."""
        if len(order) != len(shape := self._item_shape(in_)):
            raise SettingError(
                "Transpose order needs to have the same number of dimensions as the input. "
                f'It is {order}, and the items of "{in_}" are {shape}'
            )
        self.transpose[in_] = order

    def set_channel_swap(self, in_: str, order: Sequence[int]) -> None:
        """Set the order of the channels. (2, 1, 0) turns RGB into BGR, which most Caffe nets take."""
        if len(order) != (channels := self._item_shape(in_)[0]):
            raise SettingError(
                "Channel swap needs to have the same number of dimensions as the input channels. "
                f'It is {order}, and "{in_}" has {channels}'
            )
        self.channel_swap[in_] = order

    def set_raw_scale(self, in_: str, scale: float) -> None:
        """Set the factor that is applied before the mean. 255 suits a net that was trained on bytes."""
        self._item_shape(in_)
        self.raw_scale[in_] = scale

    def set_input_scale(self, in_: str, scale: float) -> None:
        """Set the factor that is applied after the mean is subtracted."""
        self._item_shape(in_)
        self.input_scale[in_] = scale

    def set_mean(self, in_: str, mean: ArrayLike) -> None:
        """Set the mean to subtract, in the net's order of channels.

        It is a value for each channel, or an image of channels x height x width, which is resized to fit.
        """
        shape, values = self._item_shape(in_), np.asarray(mean)
        detail = f'It has shape {values.shape}, and the items of "{in_}" are {shape}'
        if values.ndim == 1:
            if len(values) != shape[0]:
                raise ShapeError(f"Mean channels incompatible with input. {detail}")
            self.mean[in_] = values.reshape(-1, 1, 1)
            return
        if values.ndim not in (2, 3):
            raise ShapeError(f"Mean shape invalid. {detail}")
        planes = values if values.ndim == 3 else values[None]
        if len(shape) != 3 or len(planes) != shape[0]:
            raise ShapeError(f"Mean shape incompatible with input shape. {detail}")
        if planes.shape != shape:
            values = resize_image(planes.transpose(1, 2, 0), shape[1:]).transpose(2, 0, 1)
        self.mean[in_] = values

    def _item_shape(self, in_: str) -> tuple[int, ...]:
        """Return an input's shape without its batch axis. An unknown name is an error."""
        if in_ not in self.inputs:
            raise SettingError(f"{in_} is not one of the net inputs: {self.inputs}")
        return tuple(self.inputs[in_])[1:]
