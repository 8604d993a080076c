"""Weights from a file, whichever format it has."""

import os

from ..core.errors import located
from . import caffemodel, hdf5
from .files import FilePath, reading
from .weights import StoredLayer


def read_weight_file(path: FilePath) -> list[StoredLayer]:
    if hdf5.is_hdf5(path):
        with located(os.fsdecode(path)):
            return hdf5.read_weights(path)
    with reading(path) as stream:
        return caffemodel.read_caffemodel(stream)
