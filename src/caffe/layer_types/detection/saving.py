"""Detections as the files that the VOC, ILSVRC and COCO evaluations read."""

import json
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...core.errors import DataError, FileError
from ...core.log import warn_once
from ...core.scope import Counter
from ...core.shapes import Floats
from ...data.label_maps import read_label_map
from ...formats.files import reading, reason, writing
from ...proto.caffe_pb2 import SaveOutputParameter
from ..base import require
from ..overwriting import require_replaceable
from .pictures import Pictures

FORMATS = "VOC", "ILSVRC", "COCO"
# How a file of detections starts: with COCO's list, or with a line that ends in a score and four corners.
COCO_START = rb'\s*\[\s*(\]\s*$|\{[^{}]*"score")'
LINE = rb"[^\n]+ -?(\d[-+.e\d]*|nan|inf)( -?\d+){4}\r?\n"


class Found(NamedTuple):
    picture: str
    label: int
    score: float
    box: list[float]  # x, y, width and height, in pixels

    def corners(self) -> str:
        x, y, width, height = map(int, self.box)
        return f"{x} {y} {x + width} {y + height}"


class DetectionSaver:
    """Gathers detections, and writes them after every `num_test_image` pictures."""

    def __init__(self, settings: SaveOutputParameter, labels: Iterable[int], position: Counter) -> None:
        self.settings, self.waiting = settings, list[Found]()
        sizes, path = os.fsdecode(settings.name_size_file), os.fsdecode(settings.label_map_file)
        self.folder = os.fsdecode(settings.output_directory)
        self.pictures = Pictures(sizes, settings.resize_param, position)
        listed = len(self.pictures.lines)
        self.count = settings.num_test_image or listed
        require(
            self.count <= listed,
            f"num_test_image is {self.count}, but {sizes} lists {listed} images",
        )
        known = {label: name for name, label in read_label_map(path).items()}
        self.names: dict[int, str] = {}
        for label in labels:
            if (name := known.get(label)) is None:
                raise DataError(f"it has no name for class {label}", place=path)
            if settings.output_format == "VOC" and not set(name).isdisjoint("/\\\0"):
                raise DataError(f'the class name "{name}" cannot be part of a file\'s name', place=path)
            self.names[label] = name
        for ending in self._files([]):  # now, and not only after a long test
            self._require_replaceable(ending)

    def add(self, rows: Floats) -> None:
        """Takes one picture's rows of DetectionOutput."""
        boxes = np.nan_to_num(self.pictures.in_pixels(rows[:, 3:]))
        boxes[:, 2:] -= boxes[:, :2]
        rounded = np.floor((boxes * 100).astype(float) + 0.5) / 100
        for (label, score), box in zip(rows[:, 1:3].tolist(), rounded.tolist(), strict=True):
            self.waiting.append(Found(self.pictures.present.name, int(label), score, box))
        if self.pictures.advance(self.count):
            found, self.waiting = self.waiting, []
            for ending, text in self._files(found).items():
                self._write(ending, text)

    def _path(self, ending: str) -> str:
        return f"{self.folder}/{os.fsdecode(self.settings.output_name_prefix)}{ending}"

    def _require_replaceable(self, ending: str) -> None:
        require_replaceable(self._path(ending), "a file of detections", self._holds_detections)

    def _holds_detections(self, path: str) -> bool:
        with reading(path) as stream:
            start = stream.read(4096)
        return bool(re.match(COCO_START if self.settings.output_format == "COCO" else LINE, start))

    def _files(self, found: list[Found]) -> dict[str, str]:
        """The text of each file, by the end of its name."""
        if self.settings.output_format == "ILSVRC":
            return {".txt": "".join(f"{x.picture} {x.label} {x.score:g} {x.corners()}\n" for x in found)}
        if self.settings.output_format == "COCO":
            entries = [
                {"image_id": as_id(x.picture), "category_id": as_id(self.names[x.label])}
                | {"bbox": x.box, "score": x.score}
                for x in found
            ]
            return {".json": json.dumps(entries) + "\n"}
        lines: dict[int, list[str]] = {label: [] for label in self.names}
        for x in found:
            lines[x.label].append(f"{x.picture} {x.score:g} {x.corners()}\n")
        return {f"{name}.txt": "".join(lines[label]) for label, name in self.names.items()}

    def _write(self, ending: str, text: str) -> None:
        folder = self.folder
        try:
            os.makedirs(folder, exist_ok=True)
        except (OSError, ValueError) as error:
            raise FileError(f"Could not create the output_directory {folder}: {reason(error)}") from error
        self._require_replaceable(ending)
        with writing(self._path(ending)) as stream:
            stream.write(text.encode(errors="surrogateescape"))


def as_id(name: str) -> int | str:
    return int(name) if name.isdecimal() else name


def asks_for_files(settings: SaveOutputParameter) -> bool:
    return bool(settings.output_directory and settings.output_format)


def saver_for(
    settings: SaveOutputParameter, labels: Iterable[int], position: Counter
) -> DetectionSaver | None:
    """Returns a saver, or None if the settings ask for none or name a file that does not exist.

    Published deploy nets name files on their authors' machines, and must run without those.
    """
    if not asks_for_files(settings):
        return None
    require(
        settings.output_format in FORMATS,
        f'there is no output_format "{settings.output_format}": the choices are {", ".join(FORMATS)}',
    )
    for field in "label_map_file", "name_size_file":
        if not os.path.exists(path := getattr(settings, field)):
            warn_once(f'No detections will be saved, since the {field} "{path}" does not exist')
            return None
    return DetectionSaver(settings, labels, position)
