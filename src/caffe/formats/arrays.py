"""Arrays in NumPy's files, and as other programs dump them."""

import re
import zipfile
import zlib
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.errors import ParseError
from ..core.shapes import Floats, checked_shape
from .files import FilePath, decode, read_bytes, reading, writing

RAW_EXTENSIONS, TEXT_EXTENSIONS = (".bin", ".raw"), (".txt", ".tensor")
DUMP_EXTENSIONS = ".npy", *RAW_EXTENSIONS, *TEXT_EXTENSIONS


def read_npy(path: FilePath) -> Floats:
    with reading(path) as stream:
        return array_in(stream)


def read_npz(path: FilePath) -> dict[str, Floats]:
    with reading(path) as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                return {x.removesuffix(".npy"): array_in(archive.open(x)) for x in archive.namelist()}
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise ParseError(f"this is not a set of arrays in NumPy's format: {error}") from error


def array_in(stream: IO[bytes]) -> Floats:
    try:
        values = np.lib.format.read_array(stream)
    except (ValueError, TypeError, MemoryError) as error:
        raise ParseError(f"this is not an array of numbers in NumPy's format: {error}") from error
    if values.dtype.kind not in "biuf":
        raise ParseError(f"this is not an array of numbers, but one of {values.dtype}")
    checked_shape(values.shape)
    return values.astype(np.float32, copy=False)


def read_dump(path: str) -> Floats:
    """Reads a .npy file, or by its extension a flat list of little-endian float32 or of numbers as text."""
    if not path.lower().endswith(RAW_EXTENSIONS + TEXT_EXTENSIONS):
        return read_npy(path)
    data, is_raw = read_bytes(path, limits.LIST_BYTES), path.lower().endswith(RAW_EXTENSIONS)
    try:
        if is_raw:
            return np.frombuffer(data, "<f4").astype(np.float32)
        return np.array(decode(data).replace(",", " ").split(), np.float32)
    except ValueError as error:
        kind = "float32 values" if is_raw else "numbers as text"
        raise ParseError(f"this is not a list of {kind}: {error}", place=path) from error


def write_npy(values: NDArray, path: FilePath) -> None:
    with writing(path) as stream:
        np.lib.format.write_array(stream, values)


def file_stem(blob: str) -> str:
    """A blob's name as programs put it in a file's: with "_" for whatever is not a letter or a digit."""
    return re.sub(r"\W", "_", blob).strip("_") or "_"
