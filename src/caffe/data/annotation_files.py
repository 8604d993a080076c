"""The files that say where a picture's objects are: VOC's XML, COCO's JSON, and plain text."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ..core import limits
from ..core.cache import Recent
from ..core.errors import DataError, ParseError, located, suggestion
from ..core.log import logger
from ..formats.files import read_bytes, read_lines
from .annotations import Truth

LABEL_TYPES = "xml", "json", "txt"
CORNERS = "xmin", "ymin", "xmax", "ymax"


class Thing(NamedTuple):
    names: list[str]  # any of which the label map may know it by
    box: list[float]  # in pixels
    difficult: bool = False


class Scene(NamedTuple):
    size: tuple[float, float]  # height and width, or zeros if the file does not say
    things: list[Thing]


class AnnotationReader:
    def __init__(self, label_type: str, labels: dict[str, int]) -> None:
        self.label_type, self.labels = label_type, labels
        self._parsed: Recent[dict[str, Scene]] = Recent(4)  # one JSON file may describe a whole data set

    def truths(self, path: str, picture: str, size: tuple[int, int]) -> list[Truth]:
        """In fractions of the size that the file states, or else of the picture's own. Nothing is clipped."""
        with located(path):
            stated, things = self._scene(path, picture)
            height, width = stated if min(stated) > 0 else size
            if (height, width) != size:
                logger.warning("%s is for %g x %g pixels, but %s has %d x %d", path, *stated, picture, *size)
            truths = []
            for thing in things:
                x1, y1, x2, y2 = thing.box
                if not (max(x1, 0) < min(x2, width) and max(y1, 0) < min(y2, height)):
                    message = "%s: the box (%g, %g, %g, %g) covers nothing of %s, so training will ignore it"
                    logger.warning(message, path, *thing.box, picture)
                elif min(x1, y1, width - x2, height - y2) < 0:
                    message = "%s: the box (%g, %g, %g, %g) reaches outside %s, so training will clip it"
                    logger.warning(message, path, *thing.box, picture)
                box = [x1 / width, y1 / height, x2 / width, y2 / height]
                truths.append(Truth(self._label(thing.names), box, thing.difficult))
            return truths

    def _scene(self, path: str, picture: str) -> Scene:
        if self.label_type != "json":
            return read_voc(path) if self.label_type == "xml" else read_text(path)
        scenes = self._parsed.get(path, lambda: read_coco(path))
        parts = picture.replace(os.sep, "/").split("/")
        for start in range(len(parts) + 1):  # the list may name more folders than the file does
            if (name := "/".join(parts[start:])) in scenes:
                return scenes[name]
        raise DataError(f"none of its images has the file_name {parts[-1]}")

    def _label(self, names: list[str]) -> int:
        for name in names:
            if name in self.labels:
                return self.labels[name]
        if self.label_type != "txt":
            raise DataError(
                f'the class "{names[0]}" is not in the label map', hint=suggestion(names[0], self.labels)
            )
        if not (names[0].isdecimal() and len(names[0]) < 10):
            raise DataError(f'the class "{names[0]}" is neither a number nor in the label map')
        return int(names[0])


def number(value: Any, name: str) -> float:
    try:
        if isfinite(found := float(value)):
            return found
    except (TypeError, ValueError, OverflowError):
        pass
    raise ParseError(f"{name} is missing" if value is None else f'{name} is "{value}", which is not a number')


def read_voc(path: str) -> Scene:
    try:
        root = ElementTree.fromstring(read_bytes(path, limits.TEXT_BYTES))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ParseError(f"this is not XML that can be read: {error}") from error
    if root.tag != "annotation":
        raise ParseError(f"a VOC annotation starts with <annotation>, but this starts with <{root.tag}>")
    things = [
        Thing(
            [element.findtext("name", "").strip()],
            [number(element.findtext(f"bndbox/{name}"), f"an object's <{name}>") for name in CORNERS],
            element.findtext("difficult", "").strip() == "1",
        )
        for element in root.findall("object")
    ]
    height, width = (number(root.findtext(f"size/{name}") or 0, f"<{name}>") for name in ("height", "width"))
    return Scene((height, width), things)


def read_text(path: str) -> Scene:
    things = []
    for line, text in read_lines(path):
        with located(f"{path}, line {line}"):
            name, *corners = text.rsplit(None, 4)
            if len(corners) != 4:
                raise ParseError(f'expected a class, {", ".join(CORNERS)}, but found "{text[:100]}"')
            things.append(Thing([name], list(map(number, corners, CORNERS))))
    return Scene((0, 0), things)


def read_coco(path: str) -> dict[str, Scene]:
    """By file name. SSD's scripts split COCO into a file for each picture, whose scene has the name ""."""
    with coco_errors():
        whole = json.loads(read_bytes(path, limits.LIST_BYTES))
        names = {entry["id"]: entry["name"] for entry in whole.get("categories", ())}
        if "images" not in whole:
            return {"": coco_scene(whole["image"], whole.get("annotation", ()), names)}
        by_image = defaultdict(list)
        for entry in whole.get("annotations", ()):
            by_image[entry["image_id"]].append(entry)
        return {x["file_name"]: coco_scene(x, by_image[x["id"]], names) for x in whole["images"]}


def coco_scene(image: dict, entries: list[dict], names: dict) -> Scene:
    things = []
    for entry in entries:
        x, y, width, height = (number(value, "a bbox value") for value in entry["bbox"])
        category = entry["category_id"]
        known_as = [str(names[category])] if category in names else []
        crowd = bool(number(entry.get("iscrowd", 0), "iscrowd"))
        things.append(Thing([*known_as, str(category)], [x, y, x + width, y + height], crowd))
    return Scene((number(image.get("height", 0), "height"), number(image.get("width", 0), "width")), things)


@contextmanager
def coco_errors() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ParseError(f"this is not a COCO annotation: the key {error} is missing") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ParseError(f"this is not a COCO annotation: {error}") from error
