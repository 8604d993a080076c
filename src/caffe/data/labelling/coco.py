"""COCO's JSON: a whole data set in one file, or one picture, as SSD's scripts split it."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from ...core import limits
from ...core.errors import DataError, ParseError
from ...core.log import logger
from ...formats.files import read_bytes
from ..lists import as_path
from .scenes import LabelledBox, Scene, box_around, identifier, number, rotated, yes_or_no

ELSEWHERE = re.compile(r"[/\\]|\.\.|\w+:")  # how a path on the labeller's machine, or an address, starts


class CocoImage(NamedTuple):
    file_name: str
    scene: Scene


class CocoFile:
    """A parsed file, in which pictures are looked up by their paths."""

    def __init__(self, path: str) -> None:
        self.single: Scene | None = None
        self.by_base_name: dict[str, list[CocoImage]] = defaultdict(list)
        data = read_bytes(path, limits.LIST_BYTES)
        with coco_errors():
            whole = json.loads(data)
            if not ("images" in whole or "image" in whole):
                raise ValueError('it has no "images"')
            entries = [*(whole.get("annotations") or ()), *(whole.get("annotation") or ())]
            if not entries and b'"bbox"' in data:
                raise ValueError('its boxes are not under "annotations"')
            names = category_names(whole.get("categories") or [])
            if "images" not in whole:
                self.single = scene_of(whole["image"], entries, names)
                return
            for image, own in with_entries(whole["images"], entries, path):
                name = as_path(image["file_name"])
                self.by_base_name[parts_of(name)[0]].append(CocoImage(name, scene_of(image, own, names)))

    def scene(self, picture: str, listed: str) -> Scene:
        """The scene whose file_name ends most like the picture's path. `listed` is its name in the list."""
        if self.single:
            return self.single
        parts = parts_of(os.path.abspath(picture))
        ranks = [(likeness(x.file_name, parts, listed), x) for x in self.by_base_name.get(parts[0], ())]
        best = max((rank for rank, _ in ranks), default=0)
        if not best:
            hint = f"The nearest is {ranks[0][1].file_name}, in another folder." if ranks else ""
            raise DataError(
                f"none of its images has the file_name {listed if ranks else parts[0]}", hint=hint
            )
        # A picture that was imported twice has its boxes once, or the same ones twice.
        first, *others = sorted((x for rank, x in ranks if rank == best), key=lambda x: not x.scene.objects)
        for other in others:
            same_name = parts_of(other.file_name) == parts_of(first.file_name)
            if other.scene != first.scene and (other.scene.objects or not same_name):
                raise DataError(
                    f"two of its images, {first.file_name} and {other.file_name}, may both be {listed}",
                    hint="Give each a file_name of its own, with the folders that the list has.",
                )
        return first.scene


def parts_of(path: str) -> list[str]:
    """The base name, and then the folders from the inside out. Tools on Windows write backslashes."""
    return [part for part in reversed(re.split(r"[/\\]", path)) if part not in ("", ".")] or [""]


def likeness(file_name: str, path: list[str], listed: str) -> float:
    """How many parts at the ends of the two paths agree, plus a half if the whole file_name does.

    It is 0 if the file_name names a picture in another folder of the data set.
    """
    parts = parts_of(file_name)
    common = sum(takewhile(bool, map(eq, parts, path)))
    if common == len(parts):
        return common + 0.5
    return common if common >= len(parts_of(listed)) or ELSEWHERE.match(file_name) else 0


def category_names(categories: list[dict]) -> dict[str, str]:
    names: dict[str, str] = {}
    for category in categories:
        key, name = identifier(category["id"]), str(category["name"])
        if names.setdefault(key, name) != name:
            raise DataError(f'the categories "{names[key]}" and "{name}" both have the id {key}')
    return names


def with_entries(images: list[dict], entries: list[dict], path: str) -> Iterator[tuple[dict, list[dict]]]:
    """Pairs each image with its annotations, and reports annotations that belong to no image."""
    by_image = defaultdict(list)
    for entry in entries:
        by_image[identifier(entry["image_id"])].append(entry)
    owners: dict[str, str] = {}
    for image in images:
        key, name = identifier(image["id"]), image["file_name"]
        if owners.setdefault(key, name) != name and key in by_image:
            raise DataError(f"the images {owners[key]} and {name} both have the id {key}")
        yield image, by_image.get(key, [])
    if strays := [key for key, own in by_image.items() if key not in owners for _ in own]:
        fact = f"{len(strays)} of its {len(entries)} boxes have an unknown image_id, such as {strays[0]}"
        if len(strays) == len(entries):
            raise DataError(fact)
        logger.warning("%s: %s", path, fact)  # a subset is often made by deleting images alone


def scene_of(image: dict, entries: list[dict], names: dict[str, str]) -> Scene:
    objects = []
    for entry in entries:
        box, category = box_of(entry), identifier(entry["category_id"])
        known_as = [names[category]] if category in names else []
        crowd = yes_or_no(entry.get("iscrowd"), "iscrowd")
        objects.append(LabelledBox([*known_as, str(entry["category_id"]), category], box, crowd))
    return Scene(
        (number(image.get("height") or 0, "height"), number(image.get("width") or 0, "width")), objects
    )


def box_of(entry: dict) -> list[float]:
    if not entry.get("bbox") and (outlines := entry.get("segmentation")) and isinstance(outlines, list):
        points = [x for outline in outlines for x in (outline if isinstance(outline, list) else [outline])]
        return box_around([number(x, "a point of a segmentation") for x in points])
    if not isinstance(bbox := entry["bbox"], list) or len(bbox) != 4:
        raise ValueError(f"a bbox is {str(bbox)[:100]}, and not [x, y, width, height]")
    x, y, width, height = (number(value, "a bbox value") for value in bbox)
    attributes = entry.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else 0
    return rotated(box_around([x, y, x + width, y + height]), number(degrees or 0, "a rotation"))


@contextmanager
def coco_errors() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ParseError(f"this is not a COCO annotation: the key {error} is missing") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ParseError(f"this is not a COCO annotation: {error}") from error
