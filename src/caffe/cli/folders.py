"""Listing and creating the folders that a user names, with errors that fit on one line."""

import os

from ..core.errors import FileError
from ..formats.files import reason


def visible_names(folder: str) -> list[str]:
    """Return the names in a folder, sorted, without those that start with a dot."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        raise FileError(f"Could not open folder {folder}: {reason(error)}") from error


def make_folder(folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except (OSError, ValueError) as error:
        raise FileError(f"Could not create folder {folder}: {reason(error)}") from error
