"""Batches of pictures that have a label for every pixel. Each line of a list names a picture and its mask."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...core import log
from ...core.errors import DataError
from ...data.fitting import fill_colour
from ...data.images import Colors, check_size, read_image, resize
from ...data.interpolation import resample
from ...data.lists import Annotated, read_annotated_list, whole_number
from ...data.masks import read_mask
from ...data.prefetch import parallel_map
from ...data.share import Share
from ...data.transform import Transform
from ...proto.caffe_pb2 import LayerParameter, ResizeParameter, TransformationParameter
from ..ambiguous import Ambiguous
from ..base import Arity, require
from ..registry import only_if_chosen, register, registry
from .base import Batch, concerning
from .listed import ListFollower

MaskedPicture = tuple[NDArray, NDArray]  # a picture and its mask, each height x width x channels


class MaskFeeding(ListFollower[Annotated]):
    arity = Arity(bottoms=0, tops=2)

    def picture(self, line: Annotated) -> NDArray:
        colors: Colors = "color" if self.settings.is_color else "gray"
        return self.read_listed(line.name, partial(read_image, colors=colors))

    def paired(self, line: Annotated, picture: NDArray, mask: NDArray) -> MaskedPicture:
        if picture.shape[:2] != mask.shape[:2]:
            raise DataError(
                f"the image {line.name} has the size {picture.shape[:2]}, "
                f"but its mask {line.annotation} has {mask.shape[:2]}"
            )
        return picture, mask

    def stacked(
        self, pairs: list[MaskedPicture], lines: list[Annotated], share: Share, transform: Transform
    ) -> list[NDArray]:
        """Returns the batch of transformed pictures, and that of their masks, cropped and mirrored alike."""

        def name_of(index: int) -> str:
            return f"the image {lines[index].name}"

        pictures = [picture.transpose(2, 0, 1) for picture, _ in pairs]
        masks = [mask.transpose(2, 0, 1) for _, mask in pairs]
        return [transform.batch(pictures, share, name_of), transform.geometry().batch(masks, share, name_of)]


def nearest(mask: NDArray, height: int, width: int) -> NDArray:
    return resample(mask, height, width, ResizeParameter.NEAREST)


@register("DenseImageData")
class DenseImageData(MaskFeeding):
    """SegNet's: the pictures and the masks (N, 1, H, W) that `source` lists in pairs.

    Both are resized to `new_height` x `new_width`, and in either phase mirrored and cropped at random by this
    block's settings. Then `transform_param`'s mean is subtracted from the picture. As in the fork, its
    `scale` multiplies both.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, spec.dense_image_data_param)

    def open(self) -> None:
        self.transform, settings = self.plain_transform(), self.settings
        plain = not (self.transform.mirror or any(self.transform.crop))
        require(plain, "it mirrors and crops by dense_image_data_param, and not by transform_param")
        if self.transform.scale != 1:
            log.warn_once(f'Layer "{self.spec.name}" multiplies its labels by the scale too, as SegNet does')
        cut = TransformationParameter(
            mirror=settings.mirror, crop_h=settings.crop_height, crop_w=settings.crop_width
        )
        self.cut = Transform(cut, training=True)
        self.open_list(read_annotated_list)

    def load(self, share: Share) -> Batch:
        lines = self.lines_of(share)
        pictures, masks = self.stacked(parallel_map(self._read, lines), lines, share, self.cut)
        data = self.transform.batch(pictures, share, lambda i: f"the image {lines[i].name}")
        return data, masks * self.transform.scale

    def _read(self, line: Annotated) -> MaskedPicture:
        mask = self.read_listed(line.annotation, read_mask)
        if all(self.size):
            mask = nearest(mask, *self.size)
        return self.paired(line, self.resized(self.picture(line)), mask)


@register("ImageSegData")
class ImageSegData(MaskFeeding):
    """DeepLab's and PSPNet's: pictures, masks (N, 1, H, W), and each file's height and width within the crop.

    By `label_type`, a line's second word is a mask (PIXEL) or the class of all pixels (IMAGE), or all pixels
    get `ignore_label` (NONE). Each item is scaled by one of `scale_factors`, padded below and on the right to
    the crop's size with `mean_value` and `ignore_label`, and then transformed. `new_height` and `new_width`
    resize masks linearly too, as in the forks.
    """

    arity = Arity(bottoms=0, tops=(2, 3))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, spec.image_data_param)

    def open(self) -> None:
        self.transform = self.plain_transform("scale_factors")
        self.factors = self.spec.transform_param.scale_factors
        require(self.transform.mean_file is None, "it takes mean_value, and no mean_file")
        require(all(0 < factor < np.inf for factor in self.factors), "its scale_factors must be positive")
        self.open_list(
            partial(read_annotated_list, names_suffice=self.settings.label_type == self.settings.NONE)
        )

    def load(self, share: Share) -> Batch:
        lines = self.lines_of(share)
        jobs = zip(lines, map(share.generator, share.numbers), strict=True)
        pairs, sizes = zip(*parallel_map(lambda job: self._prepare(*job), list(jobs)), strict=True)
        data, masks = self.stacked(list(pairs), lines, share, self.transform)
        return data, masks, np.minimum(sizes, data.shape[2:]).astype(np.float32).reshape(-1, 1, 1, 2)

    def _prepare(
        self, line: Annotated, random: "np.random.Generator"
    ) -> tuple[MaskedPicture, tuple[int, ...]]:
        original = self.picture(line)
        picture = self.resized(original)
        picture, mask = self.paired(line, picture, self._mask(line, picture))
        if self.factors:
            factor = np.float32(self.factors[random.integers(len(self.factors))])
            height, width = (max(int(np.float32(side) * factor), 1) for side in picture.shape[:2])
            check_size(height, width)
            picture, mask = resize(picture, height, width), nearest(mask, height, width)
        with concerning(f"the image {line.name}"):
            # Only for its check that there is a mean_value for each channel.
            fill_colour(list(self.spec.transform_param.mean_value), "mean_value", picture.shape[2])
        padded = (
            self._padded(picture, self.transform.mean.ravel()),
            self._padded(mask, self.settings.ignore_label),
        )
        return padded, original.shape[:2]

    def _mask(self, line: Annotated, picture: NDArray) -> NDArray:
        settings = self.settings
        if settings.label_type == settings.PIXEL:
            return self.resized(self.read_listed(line.annotation, read_mask))
        label = settings.ignore_label
        if settings.label_type == settings.IMAGE:
            with concerning(f"the image {line.name}, with label_type IMAGE"):
                label = whole_number(line.annotation, "label")
        return np.full((*picture.shape[:2], 1), label, np.float32)

    def _padded(self, pixels: NDArray, fill: NDArray | int) -> NDArray:
        height, width = pixels.shape[:2]
        rows, columns = map(max, (height, width), self.transform.crop)
        if (rows, columns) == (height, width):
            return pixels
        check_size(rows, columns)
        canvas = np.full((rows, columns, pixels.shape[2]), fill, np.float32)
        canvas[:height, :width] = pixels
        return canvas


@register("ImageLabelmapData")
class ImageLabelmapData(MaskFeeding, Ambiguous):
    """HED's: pictures as in ImageData, and edge maps (N, 1, H, W) that are cropped and mirrored with them.

    A label is its grey level over 255, rounded. Until `fork` is set, it warns that RCF's may be meant.
    """

    fork = "HED"
    rounds = True

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, spec.image_data_param)

    def open(self) -> None:
        self.transform = self.plain_transform()
        self.open_list(read_annotated_list)
        self.warn(
            "as in HED, it rounds its labels, and a SigmoidCrossEntropyLoss that reads them balances the two "
            "classes. RCF keeps the labels between 0 and 1, and leaves them out. "
            + registry.how_to_choose(self.type)
        )

    def load(self, share: Share) -> Batch:
        lines = self.lines_of(share)
        data, levels = self.stacked(parallel_map(self._read, lines), lines, share, self.transform)
        return data, np.rint(levels / 255) if self.rounds else levels / 255

    def _read(self, line: Annotated) -> MaskedPicture:
        edges = self.read_listed(line.annotation, partial(read_image, colors="gray"))
        return self.paired(line, self.resized(self.picture(line)), self.resized(edges))


@register("ImageLabelmapData", when=only_if_chosen)
class SoftLabelmapData(ImageLabelmapData):
    """RCF's is HED's without the rounding."""

    fork = "RCF"
    rounds = False
