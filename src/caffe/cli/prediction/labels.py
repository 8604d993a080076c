"""The names of a model's classes."""

from ...core import log
from ...formats import prototxt
from ...formats.files import read_lines
from ...proto.caffe_pb2 import LabelMap


class Labels:
    """From a file whose first line names class 0, or from SSD's label map. Without one, the numbers serve."""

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

    def check_count(self, classes: int) -> None:
        """A list that lacks the background would give every class its neighbour's name."""
        if self.path is not None and (found := max(self._names, default=-1) + 1) != classes:
            log.warn_once(log.printable(f"{self.path} names {found} classes, but the net has {classes}"))
