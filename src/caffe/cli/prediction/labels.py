"""The names of a model's classes."""

from copy import copy

from ...core import log
from ...formats import prototxt
from ...formats.files import read_lines
from ...proto.caffe_pb2 import LabelMap


class Labels:
    """Class names, from a file whose first line names class 0 or from SSD's label map.

    A class without a name is shown by its number.
    """

    def __init__(self, path: str | None) -> None:
        self.path = path
        if path is None:
            self._names = {}
        elif path.lower().endswith(".prototxt"):
            self._names = {x.label: x.display_name or x.name for x in prototxt.read(path, LabelMap).item}
        else:
            self._names = {number - 1: name for number, name in read_lines(path)}

    def __getitem__(self, number: int) -> str:
        return self._names.get(number, str(number))

    def name(self, number: int, missing: str) -> str:
        """Return a class's name, or `missing` if there is a file and it skips that class."""
        return self._names.get(number, missing if self.path else str(number))

    @property
    def _count(self) -> int:
        return max(self._names, default=-1) + 1

    def leaving_out(self, unnamed: int, classes: int) -> "Labels":
        """If the file is one name short, return labels that skip the class `unnamed`.

        Lists often leave out YOLO's background and CTC's blank.
        """
        if self.path is None or self._count != classes - 1:
            self.check_count(classes)
            return self
        moved = copy(self)
        moved._names = {number + (number >= unnamed): name for number, name in self._names.items()}
        return moved

    def check_count(self, classes: int) -> None:
        """Warn if the count is wrong, since a missing background gives each class its neighbour's name."""
        if self.path is not None and self._count != classes:
            log.warn_once(
                log.printable(f"{self.path} names {self._count} classes, but the net has {classes}")
            )
