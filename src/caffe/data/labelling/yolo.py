"""YOLO's label files: a line for each object, with a class and then numbers in fractions of the picture.

The numbers are a box (a centre and a size), a pose (a box and keypoints) or an outline (the points of a
polygon). A pose and an outline can hold the very same numbers, so something else has to say which it is.
"""

import re
from pathlib import Path

from ...core import limits
from ...core.cache import Recent
from ...core.errors import FileError, LimitError, ParseError, located
from ...formats.files import decode, read_bytes, read_lines
from .scenes import FRACTIONS_END, LabelledBox, Scene, box_around, centred, identifier, number

YOLO_TYPES = ANY, POSES, OUTLINES = "yolo", "yolo-pose", "yolo-seg"
BOX_LENGTH = 4
VISIBLE = 2  # a keypoint's flag. The others are 0 for unlabelled and 1 for hidden.
YAML_LEVELS = 3  # enough to reach SET from both SET/labels/train and SET/train/labels
# One key does not justify a YAML library. This matches both [17, 3] and a list with a dash on each line.
KPT_SHAPE = re.compile(r"""^["']?kpt_shape["']? *:[\s\[-]+(\d{1,6})[\s,-]+([23])\b""", re.M)


class YoloReader:
    def __init__(self, label_type: str) -> None:
        self.label_type = label_type
        self._pose_lengths: Recent[dict[int, Path]] = Recent(64)  # by folder

    def scene(self, path: str, size: tuple[int, int]) -> Scene:
        """Reads one label file. `size` is the picture's height and width."""
        height, width = size
        objects = []
        for line, text in read_lines(path):
            with located(f"{path}, line {line}"):
                name, *words = text.split()
                if len(words) < BOX_LENGTH:
                    raise ParseError(f'expected a class and a box or an outline, but found "{text[:100]}"')
                x1, y1, x2, y2 = self._box([number(word, "a coordinate") for word in words], path)
                objects.append(
                    LabelledBox([identifier(name)], [x1 * width, y1 * height, x2 * width, y2 * height])
                )
        return Scene(size, objects)

    def _box(self, values: list[float], path: str) -> list[float]:
        if len(values) > BOX_LENGTH + 1:  # a plain box may be followed by a score
            if self.label_type == OUTLINES:
                if len(values) % 2:
                    raise ParseError(f"an outline has pairs of numbers, but this line has {len(values)}")
                return box_around(check_fractions(values))
            if self.label_type == ANY:
                self._check_is_pose(values, Path(path).absolute().parent)
        return centred(*check_fractions(values[:BOX_LENGTH]))

    def _check_is_pose(self, values: list[float], folder: Path) -> None:
        lengths = self._pose_lengths.get(folder, lambda: declared_pose_lengths(folder))
        if len(values) in lengths or len(values) - 1 in lengths or has_visible_keypoint(values):
            return
        fact = f"the {len(values)} numbers after the class may be an outline, or a box and keypoints"
        for length, yaml in lengths.items():
            fact += f"; by the kpt_shape in {yaml}, a box and keypoints would be {length}"
        raise ParseError(
            fact,
            hint=f"Use -label_type {OUTLINES} for outlines and oriented boxes, "
            f"or -label_type {POSES} for keypoints.",
        )


def check_fractions(coordinates: list[float]) -> list[float]:
    if max(coordinates) >= FRACTIONS_END:
        raise ParseError(
            f"YOLO's coordinates are fractions of the picture, but one is {max(coordinates):g}",
            hint="For corners in pixels, use -label_type txt.",
        )
    return coordinates


def has_visible_keypoint(values: list[float]) -> bool:
    """Flags of 0 and 1 prove nothing, because an outline that touches the border has those numbers too."""
    keypoints = values[BOX_LENGTH:]
    flags = set(keypoints[2::3])
    return len(keypoints) % 3 == 0 and VISIBLE in flags and flags <= {0, 1, VISIBLE}


def declared_pose_lengths(folder: Path) -> dict[int, Path]:
    """How many numbers a pose has by the nearest YAML files with a `kpt_shape`, and which file says so."""
    lengths = {}
    for place in [folder, *folder.parents][:YAML_LEVELS]:
        for yaml in sorted([*place.glob("*.yaml"), *place.glob("*.yml")]):
            if shape := KPT_SHAPE.search(without_comments(yaml)):
                lengths[BOX_LENGTH + int(shape[1]) * int(shape[2])] = yaml
        if lengths:
            break
    return lengths


def without_comments(yaml: Path) -> str:
    """The file's text. It is empty if the file cannot be read, since it may belong to something else."""
    try:
        return re.sub("#.*", "", decode(read_bytes(yaml, limits.TEXT_BYTES))) if yaml.is_file() else ""
    except (FileError, LimitError, OSError):
        return ""
