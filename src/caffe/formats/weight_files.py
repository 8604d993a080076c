"""Weights from a file, whichever format it has."""

import os

from ..core.errors import located
from . import caffemodel, hdf5, hdf5_weights
from .files import FilePath, reading
from .weights import StoredLayer


def read_weight_file(path: FilePath) -> list[StoredLayer]:
    if hdf5.is_hdf5(path):
        with located(os.fsdecode(path)):
            return hdf5_weights.read_weights(path)
    with reading(path) as stream:
        return caffemodel.read_caffemodel(stream)


def listed_files(names: str) -> list[str]:
    """Splits a list of files at its commas, unless the whole text is the name of a file."""
    return [names] if os.path.exists(names) else [name.strip() for name in names.split(",") if name.strip()]
