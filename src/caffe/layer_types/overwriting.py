"""A prototxt may name any path, so a layer replaces only the kind of file that it writes itself."""

import os
from collections.abc import Callable

from ..core.errors import FileError


def require_replaceable(path: str, noun: str, is_own_kind: Callable[[str], bool]) -> None:
    """Raises a FileError if the path holds anything but an empty file, or one that `is_own_kind`."""
    if not os.path.exists(path) or os.path.realpath(path) == os.devnull:
        return
    if not os.path.isfile(path) or (os.path.getsize(path) and not is_own_kind(path)):
        raise FileError(
            f"it would replace {path}, which is not {noun}", hint="Choose another name, or remove that file."
        )
