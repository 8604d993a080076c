"""Works out where each blob's cells lie in the image, and from that the offsets of crops that state none."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from ..core import log
from ..core.errors import CaffeError, SettingError, located
from ..layer_types import LayerType
from ..layer_types.base import require
from ..layer_types.convolution import Convolution, Deconvolution
from ..layer_types.forks.resampling import AutoCrop
from ..layer_types.pooling import Pooling
from ..layer_types.routing import Concat, Slice
from ..layer_types.shaping import Crop
from ..layer_types.windows import has_margins, per_axis
from ..proto.caffe_pb2 import LayerParameter


class Line(NamedTuple):
    """Along one axis, cell i lies at step * i + start."""

    step: Fraction
    start: Fraction

    def then(self, inner: "Line") -> "Line":
        return Line(self.step * inner.step, self.step * inner.start + self.start)

    def inverse(self) -> "Line":
        return Line(1 / self.step, -self.start / self.step)


SAME = [Line(Fraction(1), Fraction(0))] * 2


class CellGrid(NamedTuple):
    """A blob's rows and columns, in the cells of the earliest blob that they can be traced to."""

    origin: tuple[int, str]
    lines: list[Line]


def align_crops(layers: Iterable[tuple[LayerParameter, type[LayerType], str]]) -> None:
    """Gives each AutoCrop its offsets, and warns of each bare Crop that would have other offsets than 0."""
    grids: dict[str, CellGrid] = {}
    doubtful = []
    for number, (spec, kind, place) in enumerate(layers):
        bottoms = [grids[name] for name in spec.bottom]
        if issubclass(kind, AutoCrop) and len(bottoms) == 2:
            with located(place):
                spec.crop_param.axis, spec.crop_param.offset[:] = 2, offsets(*bottoms)
        try:
            if is_bare_crop(spec, kind) and any(found := offsets(*bottoms)):
                doubtful.append(f'"{spec.name}" by {found}')
                lines: list[Line] | None = shifted(found)
            else:
                lines = placement(spec, kind)
        except CaffeError:  # the layer reports bad settings itself, and a Crop that cannot align is stock
            lines = None
        for name in spec.top:
            grids[name] = (
                CellGrid(bottoms[0].origin, [*map(Line.then, bottoms[0].lines, lines)])
                if lines and bottoms
                else CellGrid((number, name), SAME)
            )
    if doubtful:
        log.logger.warning(
            "A Crop without crop_param cuts at offset 0, as in stock Caffe, but the fork behind FCN and HED "
            'aligns its bottoms, and would shift %s. Write type: "AutoCrop" for that, or add crop_param {}.',
            ", ".join(doubtful),
        )


def is_bare_crop(spec: LayerParameter, kind: type[LayerType]) -> bool:
    return kind is Crop and Crop.may_align(spec)


def offsets(x: CellGrid, like: CellGrid) -> list[int]:
    """The row and column at which to crop `x`, so that its cells lie on those of `like`."""
    hint = 'Use type: "Crop", and give the offset in its crop_param.'
    if x.origin != like.origin:
        raise SettingError("its bottoms cannot be traced to one blob, so it cannot align them", hint=hint)
    lines = [own.inverse().then(other) for own, other in zip(x.lines, like.lines, strict=True)]
    for step, start in lines:
        if step != 1:
            raise SettingError(f"its bottoms differ in scale by {step}, so it cannot align them", hint=hint)
        if start.denominator != 1 or not 0 <= start < 2**31:
            raise SettingError(f"to align its bottoms it would need the offset {start}", hint=hint)
    return [int(start) for _, start in lines]


def shifted(by: Iterable[int]) -> list[Line]:
    return [Line(Fraction(1), Fraction(offset)) for offset in by]


def placement(spec: LayerParameter, kind: type[LayerType]) -> list[Line] | None:
    """Where the layer puts its top's cells among those of its first bottom, if that is known."""
    if kind.keeps_positions or issubclass(kind, Concat | Slice):  # nets use these two on channels
        return SAME
    if issubclass(kind, Crop):
        given, axis = list(spec.crop_param.offset) or [0], spec.crop_param.axis % 4
        return shifted(([0] * axis + (given if len(given) > 1 else given * (4 - axis)))[-2:])
    if issubclass(kind, Convolution):
        lines = centres(spec.convolution_param)
        return [line.inverse() for line in lines] if issubclass(kind, Deconvolution) else lines
    return centres(getattr(spec, kind.block)) if issubclass(kind, Pooling) else None


def centres(settings: object) -> list[Line]:
    """For rows and for columns, where the centres of a sliding window lie."""
    require(not has_margins(settings), "padding by side cannot be aligned")
    defaults = {"kernel": None, "stride": 1, "pad": 0, "dilation": 1}
    axes = zip(*(per_axis(settings, name, 2, default) for name, default in defaults.items()), strict=True)
    return [
        Line(Fraction(stride), Fraction((kernel - 1) * dilation, 2) - pad)
        for kernel, stride, pad, dilation in axes
    ]
