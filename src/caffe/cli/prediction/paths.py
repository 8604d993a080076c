"""Which pictures are read, and where their drawings go."""

import os
from itertools import count
from pathlib import Path

from ...core.errors import DataError, FileError
from ...data.images import ENCODERS
from ...formats.files import reason

EXTENSIONS = tuple(f".{name}" for name in [*ENCODERS, "gif"])


def picture_paths(arguments: list[str]) -> list[str]:
    """A folder stands for the pictures directly in it, in the order of their names."""
    return [path for given in arguments for path in (pictures_in(given) if os.path.isdir(given) else [given])]


def pictures_in(folder: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise FileError(f"Could not open folder {folder}: {reason(error)}") from error
    paths = [
        os.path.join(folder, x) for x in names if x.lower().endswith(EXTENSIONS) and not x.startswith(".")
    ]
    if not (files := [path for path in paths if not os.path.isdir(path)]):
        raise DataError(f"no file in this folder ends in any of {', '.join(EXTENSIONS)}", place=folder)
    return files


def drawing_paths(pictures: list[str], folder: str) -> dict[str, str]:
    """NAME.png, or NAME-2.png and so on where that would replace another drawing or one of the pictures."""
    try:
        os.makedirs(folder, exist_ok=True)
    except (OSError, ValueError) as error:
        raise FileError(f"Could not create folder {folder}: {reason(error)}") from error
    taken = set(map(identity, pictures))

    def claimed(name: str) -> str | None:
        path = os.path.join(folder, f"{name}.png")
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
    """Some file systems ignore case."""
    return os.path.realpath(path).casefold()
