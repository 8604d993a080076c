"""Faster R-CNN's region proposals, as OpenCV's layer type and as the original's Python layer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.blob import Blob
from ...core.errors import MissingModuleError, SettingError, ShapeError, suggestion
from ...core.log import warn_once
from ...core.shapes import Floats
from ...data.boxes import sizes
from ...proto.caffe_pb2 import TRAIN, LayerParameter
from ..base import Arity, HostLayer, require
from ..python import import_layer
from ..registry import register
from .coding import CENTER_SIZE, BoxCoding
from .suppression import Suppression, best_first

CODING = BoxCoding(CENTER_SIZE, variance_in_target=True, pixel=1)
PYTHON_LAYER = "rpn.proposal_layer", "ProposalLayer"
PYTHON_DEFAULTS: dict[str, list[float]] = {"feat_stride": [], "scales": [8, 16, 32], "ratios": [0.5, 1, 2]}


@dataclass(frozen=True)
class ProposalSettings:
    anchors: Floats  # of the first cell, in pixels
    stride: float
    min_size: float | None  # of a side, before the image's scale
    pre_nms_topn: int
    post_nms_topn: int
    nms_threshold: float
    padded: bool  # whether rows of zeros fill the tops up to post_nms_topn


class Proposals(HostLayer):
    """The base of the proposal layers. The tops are regions (0, x1, y1, x2, y2) and their scores.

    The bottoms are the anchors' scores, their offsets, and `im_info`. The moved anchors are clipped to the
    image, and non-maximum suppression runs on the best.
    """

    arity = Arity(bottoms=3, tops=(1, 2))
    works_in_place = False
    settings: ProposalSettings

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        (scores, offsets, info), count = bottom, len(self.settings.anchors)
        grid = scores.shape[2:]
        if len(grid) != 2 or (scores.shape[1], offsets.shape[1:]) != (2 * count, (4 * count, *grid)):
            raise ShapeError(
                f"its {count} anchors need maps of {2 * count} scores and {4 * count} offsets, "
                f"but its bottoms have shapes {scores.shape} and {offsets.shape}"
            )
        if info.count < (2 if self.settings.min_size is None else 3):
            raise ShapeError(
                f"its third bottom must hold height, width and scale, but has shape {info.shape}"
            )

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        if (images := bottom[0].shape[0]) != 1:
            raise ShapeError(f"it takes one image at a time, but the batch has {images}")
        with np.errstate(all="ignore"):  # an untrained net's boxes may overflow
            boxes, scores = self._propose(*(blob.read() for blob in bottom))
        rows = np.zeros((self.settings.post_nms_topn if self.settings.padded else len(boxes), 6), np.float32)
        rows[: len(boxes), 1:5], rows[: len(boxes), 5] = boxes, scores
        for blob, values in zip(top, (rows[:, :5], rows[:, 5:]), strict=False):
            blob.write(values)

    def _propose(self, scores: Floats, offsets: Floats, info: Floats) -> tuple[Floats, Floats]:
        settings = self.settings
        height, width, *scale = info.reshape(-1)[:3]
        scores = scores[0, len(settings.anchors) :].transpose(1, 2, 0)
        rows, columns = np.indices(scores.shape[:2], np.float32).reshape(2, -1) * np.float32(settings.stride)
        anchors = (np.stack([columns, rows, columns, rows], 1)[:, None] + settings.anchors).reshape(-1, 4)
        boxes = CODING.decode(offsets[0].transpose(1, 2, 0).reshape(-1, 4), anchors, anchors)
        boxes, scores = np.minimum(boxes, np.array([width, height] * 2) - 1).clip(0), scores.reshape(-1)
        if settings.min_size is not None:
            large = np.minimum(*sizes(boxes, 1).T) >= settings.min_size * scale[0]
            boxes, scores = boxes[large], scores[large]
        best = best_first(scores, settings.pre_nms_topn)
        suppression = Suppression(settings.nms_threshold, pixel=1)
        best = best[suppression.keep(boxes[best], limit=settings.post_nms_topn)]
        return boxes[best], scores[best]


@register("Proposal")
class Proposal(Proposals):
    """Faster R-CNN's regions (0, x1, y1, x2, y2) and their scores, from scores, offsets and `im_info`.

    As in OpenCV, `min_size` is ignored, and the tops have `post_nms_topn` rows, of which the unused ones are
    zero.
    """

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        given = spec.proposal_param
        require(given.ratio and given.scale, "proposal_param needs a ratio and a scale")
        self.settings = ProposalSettings(
            anchors=anchors_of(given.base_size, given.ratio, given.scale, lambda x: np.floor(x + 0.5)),
            stride=given.feat_stride,
            min_size=None,
            pre_nms_topn=given.pre_nms_topn,
            post_nms_topn=given.post_nms_topn,
            nms_threshold=given.nms_thresh,
            padded=True,
        )

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        for blob, width in zip(top, (5, 1), strict=False):
            blob.reshape(self.settings.post_nms_topn, width)


def choose_built_in(spec: LayerParameter) -> bool:
    """Makes a layer that names `rpn.proposal_layer` use the built-in one. Returns whether it names that."""
    if is_proposal := (spec.python_param.module, spec.python_param.layer) == PYTHON_LAYER:
        spec.python_param.module = __name__
    return is_proposal


def lacks_own_module(spec: LayerParameter) -> bool:
    """Whether a Python layer names `rpn.proposal_layer`, and no such module can be imported."""
    if spec.python_param.module == __name__:
        return True
    if (spec.python_param.module, spec.python_param.layer) != PYTHON_LAYER:
        return False
    try:
        import_layer(*PYTHON_LAYER)
    except MissingModuleError:
        return True
    except (ImportError, SyntaxError) as error:  # the original is Python 2, and needs compiled modules
        warn_once(f"Using the built-in {PYTHON_LAYER[0]}, since the one on the path does not import: {error}")
        return True
    return False


@register("Python", when=lacks_own_module)
class PythonProposal(Proposals):
    """The module `rpn.proposal_layer` is built in, with Faster R-CNN's default configuration.

    A module of that name on the path is used instead, if it imports.
    """

    imports_module = True  # to see whether there is one

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        given = PYTHON_DEFAULTS | numbers_by_key(spec.python_param.param_str)
        require(len(given["feat_stride"]) == 1, "its param_str needs one feat_stride")
        self.settings = ProposalSettings(
            anchors=anchors_of(16, given["ratios"], given["scales"], np.rint),
            stride=given["feat_stride"][0],
            min_size=16,
            pre_nms_topn=12000 if spec.phase == TRAIN else 6000,
            post_nms_topn=2000 if spec.phase == TRAIN else 300,
            nms_threshold=0.7,
            padded=False,
        )

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        for blob, shape in zip(top, [(1, 5), (1, 1, 1, 1)], strict=False):
            blob.reshape(*shape)


def anchors_of(
    base: int, ratios: Sequence[float], scales: Sequence[float], rounded: Callable[[NDArray], NDArray]
) -> Floats:
    """The first cell's anchors: one for each scale, within each ratio of height to width.

    All are centred on a square whose side is `base`.
    """
    require(
        ratios and scales and all(0 < value < np.inf for value in (base, *ratios, *scales)),
        "its anchors' base size, ratios and scales must be positive",
    )
    widths = rounded(np.sqrt(base * base / np.array(ratios)))
    shapes = np.stack([widths, rounded(widths * ratios)], 1)[:, None] * np.array(scales)[:, None]
    reach = (shapes.reshape(-1, 2) - 1) / 2
    return ((base - 1) / 2 + np.concatenate([-reach, reach], 1)).astype(np.float32)


def numbers_by_key(param_str: str) -> dict[str, list[float]]:
    """Reads a `param_str`, which is YAML: keys, each with a number or a list of numbers.

    A YAML package would be a new dependency for this one line, and its safe loader refuses `!!python/tuple`.
    """
    text = re.sub(r"#.*|!!python/(tuple|list)|-\s|[][(){},'\"]", " ", param_str)
    found: dict[str, list[float]] = {}
    numbers = None
    for word in re.findall(r"[^\s:]+(?:\s*:)?", text):
        if word.endswith(":"):
            if (key := word[:-1].strip()) not in PYTHON_DEFAULTS:
                raise SettingError(
                    f'its param_str has the key "{key}", but the keys are {", ".join(PYTHON_DEFAULTS)}',
                    hint=suggestion(key, PYTHON_DEFAULTS),
                )
            numbers = found[key] = []
        elif numbers is not None and re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", word):
            numbers.append(float(word))
        else:
            raise SettingError(f'its param_str has "{word}" where a key or a number belongs')
    return found
