"""Which files are read, and where their results go."""

import os
from itertools import count
from pathlib import Path

from ...core.errors import DataError, FileError
from ...data.images import ENCODERS
from ...formats.files import reason
from .samples import ARRAYS

EXTENSIONS = tuple(f".{name}" for name in [*ENCODERS, "gif"])


def picture_paths(arguments: list[str]) -> list[str]:
    """A folder stands for the pictures directly in it, or else its arrays, in the order of their names."""
    return [path for given in arguments for path in (pictures_in(given) if os.path.isdir(given) else [given])]


def pictures_in(folder: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise FileError(f"Could not open folder {folder}: {reason(error)}") from error
    paths = [os.path.join(folder, name) for name in names if not name.startswith(".")]
    for extensions in EXTENSIONS, ARRAYS:
        if files := [x for x in paths if x.lower().endswith(extensions) and not os.path.isdir(x)]:
            return files
    raise DataError(f"no file in this folder ends in any of {', '.join(EXTENSIONS + ARRAYS)}", place=folder)


def make_folder(folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except (OSError, ValueError) as error:
        raise FileError(f"Could not create folder {folder}: {reason(error)}") from error


def result_paths(pictures: list[str], folder: str, extension: str) -> dict[str, str]:
    """NAME and the extension, or NAME-2 and so on where that would replace another result or an input."""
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
    """Some file systems ignore case."""
    return os.path.realpath(path).casefold()
