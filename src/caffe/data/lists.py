"""Text files that list images, with labels or with windows."""

import os
import re
from typing import NamedTuple

from ..core.errors import DataError, ParseError, located
from ..core.log import logger
from ..formats.files import FilePath, read_lines

NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
EXTENSION = r"\.(?:jpe?g|png|bmp|p[gpbn]m|tiff?|webp|gif|jp2)"
NAME_AND_REST = re.compile(rf"(.+?{EXTENSION}|\S+)(?:\s+(.+))?", re.I)
AFTER_NAME = re.compile(rf"{EXTENSION}(?!.*{EXTENSION}$)([\s,;].*)", re.I)
LINE_FORM = "Each line must be an image's name, a space and a whole number."
INT32 = range(-(2**31), 2**31)


class Listed(NamedTuple):
    name: str
    label: int


class Annotated(NamedTuple):
    name: str
    annotation: str  # the name of the file that has its boxes


class ListedVideo(NamedTuple):
    folder: str
    frames: int
    label: int


class ListedWindow(NamedTuple):
    image: str
    label: int
    overlap: float
    box: tuple[int, ...]  # x1, y1, x2, y2, all inside it
    line: int


def read_image_list(path: FilePath) -> list[Listed]:
    """Each line is a name, which may hold spaces, and a label. A list without any labels gets zeros."""
    source, images = os.fsdecode(path), []
    first_of: dict[bool, int] = {}  # the first line with a label, and the first without
    for number, line in read_lines(path):
        *name, last = line.rsplit(None, 1)
        labelled = bool(name and NUMBER.fullmatch(last))
        if not labelled and (rest := AFTER_NAME.search(line)):
            raise ParseError(
                f'there is no label after the name, but "{rest[1].strip()[:40]}"',
                place=f"{source}, line {number}",
                hint=f"{LINE_FORM} Give each class a number, from 0.",
            )
        first_of.setdefault(labelled, number)
        if len(first_of) > 1:
            raise ParseError(
                f"there is no label after the name, though line {first_of[True]} has one",
                place=f"{source}, line {first_of[False]}",
                hint=LINE_FORM,
            )
        try:
            label = whole_number(last, "label") if labelled else 0
        except ParseError as error:
            error.place = f"{source}, line {number}"
            raise
        images.append(Listed(as_path(name[0] if labelled else line), label))
    if not images:
        raise DataError(f"the list {source} is empty")
    if False in first_of:
        logger.warning("The list %s has no labels, from line %d on, so all are 0.", source, first_of[False])
    return images


def read_annotated_list(path: FilePath, names_suffice: bool = False) -> list[Annotated]:
    """Each line is an image's name and its annotation's. Both may hold spaces."""
    source, images = os.fsdecode(path), []
    for number, line in read_lines(path):
        parts = NAME_AND_REST.fullmatch(line)
        if not (parts and (parts[2] or names_suffice)):
            raise ParseError("there is no annotation file after the image", place=f"{source}, line {number}")
        images.append(Annotated(*map(as_path, parts.groups(""))))
    if not images:
        raise DataError(f"the list {source} is empty")
    return images


def read_video_list(path: FilePath) -> list[ListedVideo]:
    """Each line is a folder, whose name may hold spaces, its number of frames, and a label."""
    source, videos = os.fsdecode(path), []
    for number, line in read_lines(path):
        with located(f"{source}, line {number}"):
            if len(parts := line.rsplit(None, 2)) != 3:
                raise ParseError("each line must be a folder, a number of frames and a label")
            frames, label = map(whole_number, parts[1:], ("number of frames", "label"))
        videos.append(ListedVideo(as_path(parts[0]), frames, label))
    if not videos:
        raise DataError(f"the list {source} is empty")
    return videos


def as_path(text: str) -> str:
    """A name from a text file, in the form that gives the system the same bytes in every locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def whole_number(text: str, noun: str) -> int:
    if not NUMBER.fullmatch(text) or not (value := float(text)).is_integer() or int(value) not in INT32:
        raise ParseError(f'the {noun} "{text[:40]}" is not a whole number of 32 bits')
    return int(value)


def under_root(root: str, name: str, start: str | None = None) -> str:
    """Joins the root and the name as text, as Caffe does. A root that is a folder may lack its slash.

    `start` is the working directory that they are relative to, in case that has changed since.
    """
    if start is not None and not os.path.isabs(root + name):
        root = os.path.join(start, root)
    if root and not root.endswith(("/", os.sep)) and os.path.isdir(root) and not os.path.exists(root + name):
        return root + os.sep + name
    return root + name


def read_window_file(path: FilePath) -> list[ListedWindow]:
    """For each image: "# INDEX", its name, channels, height and width, a count, and so many windows."""
    words = Words(path)
    windows = []
    try:
        while mark := words.next():
            if mark != "#":
                raise ParseError(f'expected "#" before an image\'s index, but found "{mark[:40]}"')
            words.integer("index")
            image = as_path(words.name())
            *_, count = (words.integer(noun) for noun in ("channels", "height", "width", "number of windows"))
            for _ in range(count):
                label, overlap = words.integer("label"), words.real("overlap")
                box = tuple(words.integer("coordinate") for _ in range(4))
                windows.append(ListedWindow(image, label, overlap, box, words.line))
    except ParseError as error:
        error.place = error.place or f"{os.fsdecode(path)}, line {words.line}"
        raise
    return windows


class Words:
    """Reads a text file word by word. As in Caffe, any white space separates two words."""

    def __init__(self, path: FilePath) -> None:
        self.line, self._lines = 0, read_lines(path)
        self._waiting: list[str] = []  # the rest of the line, backwards

    def next(self) -> str:
        """The next word, or "" at the end of the file."""
        if not self._waiting:
            self.line, text = next(self._lines, (self.line, ""))
            self._waiting = text.split()[::-1] or [""]
        return self._waiting.pop()

    def expect(self, noun: str) -> str:
        if not (word := self.next()):
            raise ParseError(f"the file is truncated: it ends before a {noun}")
        return word

    def name(self) -> str:
        """An image's name, which may hold spaces. It ends before its line's last numbers, if any."""
        parts = [self.expect("name")]
        while self._waiting and not all(map(NUMBER.fullmatch, self._waiting[-3:])):
            parts.append(self._waiting.pop())
        return " ".join(parts)

    def integer(self, noun: str) -> int:
        return whole_number(self.expect(noun), noun)

    def real(self, noun: str) -> float:
        if not NUMBER.fullmatch(word := self.expect(noun)):
            raise ParseError(f'the {noun} "{word[:40]}" is not a number')
        return float(word)
