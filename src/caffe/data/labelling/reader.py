"""From a picture's annotation file to the boxes and labels that a database stores."""

import threading
import unicodedata

from ...core.cache import Recent
from ...core.errors import DataError, located, suggestion
from ...core.log import logger
from ..annotations import Truth
from ..lists import Annotated, under_root
from .coco import CocoFile
from .lines import read_corners
from .scenes import FRACTIONS_END, Scene
from .voc import read_voc
from .yolo import YOLO_TYPES, YoloReader

LABEL_TYPES = "xml", "json", "txt", *YOLO_TYPES
BACKGROUNDS = "none_of_the_above", "background", "__background__"
SLACK = 0.01  # pixels, by which rounded fractions may miss the border


class AnnotationReader:
    """Reads annotation files of one `label_type`. `labels` is the label map, which may be empty."""

    def __init__(self, label_type: str, labels: dict[str, int], root: str) -> None:
        self.label_type, self.labels, self.root = label_type, labels, root
        self._by_spelling = {spelling(name): label for name, label in labels.items()}
        self._yolo = YoloReader(label_type) if label_type in YOLO_TYPES else None
        self._parsed: Recent[CocoFile] = Recent(4)
        self._parsing = threading.Lock()  # one JSON file may describe a whole data set

    def truths(self, image: Annotated, size: tuple[int, int]) -> list[Truth]:
        """The picture's boxes, unclipped, in fractions of the size that the file states, or of `size`."""
        path, picture = under_root(self.root, image.annotation), image.name
        with located(path):
            scene = self._scene(path, picture, size)
            stated = scene.size
            check_units(scene, picture, size)
            height, width = stated if min(stated) > 0 else size
            if (height, width) != size:
                logger.warning("%s is for %g x %g pixels, but %s has %d x %d", path, *stated, picture, *size)
            truths = []
            for item in scene.objects:
                x1, y1, x2, y2 = item.box
                if not (max(x1, 0) < min(x2, width) and max(y1, 0) < min(y2, height)):
                    message = "%s: the box (%g, %g, %g, %g) covers nothing of %s, so training will ignore it"
                    logger.warning(message, path, *item.box, picture)
                elif min(x1, y1, width - x2, height - y2) < -SLACK:
                    message = "%s: the box (%g, %g, %g, %g) reaches outside %s, so training will clip it"
                    logger.warning(message, path, *item.box, picture)
                box = [x1 / width, y1 / height, x2 / width, y2 / height]
                truths.append(Truth(self._label(item.names), box, item.difficult))
            return truths

    def _scene(self, path: str, picture: str, size: tuple[int, int]) -> Scene:
        if self._yolo:
            return self._yolo.scene(path, size)
        if self.label_type == "xml":
            return read_voc(path)
        if self.label_type == "txt":
            return read_corners(path)
        with self._parsing:
            coco = self._parsed.get(path, lambda: CocoFile(path))
        return coco.scene(under_root(self.root, picture), picture)

    def _label(self, names: list[str]) -> int:
        is_number = names[-1].isdecimal() and len(names[-1]) < 10
        if self._yolo and is_number:
            return self._yolo_label(int(names[-1]))
        for name in names:
            if name in self.labels:
                return self.labels[name]
            if spelling(name) in self._by_spelling:
                return self._by_spelling[spelling(name)]
        if self.label_type in ("xml", "json"):
            raise DataError(
                f'the class "{names[0]}" is not in the label map', hint=suggestion(names[0], self.labels)
            )
        if not is_number:
            raise DataError(f'the class "{names[0]}" is neither a number nor in the label map')
        return int(names[-1])

    def _yolo_label(self, index: int) -> int:
        """YOLO counts classes from 0, which in SSD is the background."""
        if not self.labels:
            return index + 1
        classes = sorted({x for name, x in self.labels.items() if x or name.lower() not in BACKGROUNDS})
        if index >= len(classes):
            raise DataError(
                f"it has the class {index}, but YOLO's numbers for the label map end at {len(classes) - 1}"
            )
        return classes[index]


def spelling(name: str) -> str:
    """The name in one Unicode form, because macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", name.strip())


def check_units(scene: Scene, picture: str, size: tuple[int, int]) -> None:
    """Refuses boxes that seem to be fractions, and a stated size with height and width exchanged."""
    reach = max((x for item in scene.objects for x in item.box), default=0)
    if 0 < reach < FRACTIONS_END < min(scene.size if min(scene.size) > 0 else size):
        raise DataError(
            "its boxes are in fractions of the picture, where pixels were expected",
            hint="For YOLO's lines of a class, a centre and a size, use -label_type yolo.",
        )
    if scene.objects and scene.size == size[::-1] != size:
        raise DataError(
            f"it is for a picture {size[1]} high and {size[0]} wide, but {picture} is the other way round",
            hint="Exchange its height and width. If the boxes were drawn without heeding the photo's EXIF "
            "orientation, remove that tag instead.",
        )
