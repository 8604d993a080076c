"""The file that numbers a detection data set's classes."""

import os
import re

from ..core.errors import DataError, ParseError, located
from ..formats import prototxt
from ..formats.files import FilePath, read_lines
from ..proto.caffe_pb2 import LabelMap

BLANKS = "If a name has a blank in it, choose another -delimiter."


def read_label_map(path: FilePath, unique: bool = False) -> dict[str, int]:
    """Each name's label. If a name is listed twice the last entry counts, or with `unique` it is an error."""
    labels: dict[str, int] = {}
    for item in prototxt.read(path, LabelMap).item:
        if not (item.HasField("name") and item.HasField("label")):
            raise DataError("every item needs a name and a label", place=os.fsdecode(path))
        if unique and item.name in labels:
            raise DataError(f'the name "{item.name}" is listed twice', place=os.fsdecode(path))
        labels[item.name] = item.label
    return labels


def label_map_from_list(path: str, delimiters: str, with_background: bool) -> LabelMap:
    """Lines of a name, a label and a display name. Without labels, the classes are numbered in order."""
    separator = f"[{re.escape(delimiters)}]" if delimiters.strip() else r"\s+"
    lines = [(number, re.split(separator, text, maxsplit=2)) for number, text in read_lines(path)]
    if not lines:
        raise DataError(f"the list {path} is empty")
    label_map, names = LabelMap(), set()
    if with_background:
        label_map.item.add(name="none_of_the_above", label=0, display_name="background")
    for number, fields in lines:
        with located(f"{path}, line {number}"):
            if len(fields) != len(lines[0][1]):
                raise ParseError(
                    f"it has {len(fields)} fields, but the first has {len(lines[0][1])}", hint=BLANKS
                )
            name, *rest = (
                prototxt.as_name(field.strip().encode(errors="surrogateescape")) for field in fields
            )
            if rest and not re.fullmatch(r"-?\d{1,9}", rest[0]):
                raise ParseError(f'the label "{rest[0]}" is not a whole number', hint=BLANKS)
            label = int(rest[0]) if rest else len(label_map.item)
            if with_background and label == 0:
                raise DataError("the label 0 belongs to the background")
            if name in names:
                raise DataError(f'the name "{name}" is listed twice')
        names.add(name)
        label_map.item.add(name=name, label=label, display_name=rest[1] if len(rest) == 2 else name)
    return label_map
