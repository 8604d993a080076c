"""Which files are read, and where their results go."""

import os
from itertools import count
from pathlib import Path

from ...core.errors import DataError
from ...data.images import ENCODERS
from ..folders import make_folder, visible_names
from .samples import ARRAYS

EXTENSIONS = tuple(f".{name}" for name in [*ENCODERS, "gif"])


def picture_paths(arguments: list[str]) -> list[str]:
    """Replace each folder by the pictures directly in it, or else by its arrays, sorted by name."""
    paths = []
    for given in arguments:
        paths += pictures_in(given) if os.path.isdir(given) else [given]
    return paths


def pictures_in(folder: str) -> list[str]:
    paths = [os.path.join(folder, name) for name in visible_names(folder)]
    for extensions in EXTENSIONS, ARRAYS:
        if files := [x for x in paths if x.lower().endswith(extensions) and not os.path.isdir(x)]:
            return files
    raise DataError(f"no file in this folder ends in any of {', '.join(EXTENSIONS + ARRAYS)}", place=folder)


def result_paths(pictures: list[str], folder: str, extension: str) -> dict[str, str]:
    """Choose a path in the folder for each picture's result.

    It has the picture's name, or NAME-2 and so on if that would replace another result or an input.
    """
    make_folder(folder)
    taken = set(map(identity, pictures)) | {os.path.dirname(identity(path)) for path in pictures}

    def claimed(name: str) -> str | None:
        path = os.path.join(folder, name + extension)
        if identity(path) in taken:
            return None
        taken.add(identity(path))
        return path

    # Every picture gets the chance of its own name before any number is given out.
    plain = {picture: claimed(Path(picture).stem) for picture in dict.fromkeys(pictures)}
    numbers = {Path(picture).stem: count(2) for picture in plain}
    drawings = {}
    for picture, path in plain.items():
        while path is None:
            path = claimed(f"{Path(picture).stem}-{next(numbers[Path(picture).stem])}")
        drawings[picture] = path
    return drawings


def identity(path: str) -> str:
    """Return a key that is the same for all paths to one file, even where the file system ignores case."""
    return os.path.realpath(path).casefold()
