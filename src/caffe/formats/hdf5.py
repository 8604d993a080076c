"""HDF5 files, and the checks that all of them get."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..core import limits
from ..core.errors import CaffeError, LimitError, ParseError, import_extra
from ..core.shapes import Floats, Shape, checked_shape
from .blobs import checked_reader
from .files import FilePath, reading, writing
from .prototxt import as_name

SIGNATURE = b"\x89HDF\r\n\x1a\n"
NOTE = "recaffe"  # the dataset that holds our own fields. Caffe ignores it.
LEAST_USER_BLOCK = 512
MAX_SOFT_LINKS = 16  # on the way to one object, as in the HDF5 library

Group = Any


def h5py() -> Any:
    return import_extra("h5py", "data", "An HDF5 file")


def is_hdf5(path: FilePath) -> bool:
    """The signature may follow a user block, whose size is a power of two."""
    with reading(path) as stream:
        offset = 0
        while len(found := stream.read(len(SIGNATURE))) == len(SIGNATURE) and found != SIGNATURE:
            if not os.path.isfile(path):  # a device has no end
                break
            offset = stream.seek(2 * offset or LEAST_USER_BLOCK)
        return found == SIGNATURE


@contextmanager
def open_file(path: FilePath) -> Iterator[Group]:
    """Opens a file to read. Whatever h5py raises in the block is reported as damage to the file."""
    with reading(path) as stream:
        if not is_hdf5(path):  # a user block may hold anything
            checked_reader(stream)
        try:
            with h5py().File(os.fspath(path), "r", locking=False) as file:
                yield file
        except CaffeError:
            raise
        except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as error:
            raise ParseError(f"this is not an HDF5 file, or it is truncated or damaged: {error}") from error


@contextmanager
def create_file(path: FilePath) -> Iterator[Group]:
    with writing(path) as stream, h5py().File(stream, "w") as file:
        yield file


def shown(name: str | bytes) -> str:
    return name if isinstance(name, str) else as_name(name)


def member(group: Group, name: str | bytes) -> Any:
    """A group or a dataset, or None. Links are followed here, one by one, so that none leaves the file."""
    path = name.encode() if isinstance(name, str) else name
    waiting, soft_links, links = path.split(b"/")[::-1], 0, h5py().h5l
    while waiting:
        if (part := waiting.pop()) in (b"", b"."):
            continue
        if not isinstance(group, h5py().Group) or not group.id.links.exists(part):
            return None
        if (kind := group.id.links.get_info(part).type) == links.TYPE_HARD:
            group = group[part]
            continue
        if kind != links.TYPE_SOFT:
            raise ParseError(
                f'"{as_name(path)}" is a link to another file', hint="Copy what it leads to into this one."
            )
        soft_links += 1
        if soft_links > MAX_SOFT_LINKS:
            raise ParseError(f'the link "{as_name(path)}" leads through more than {MAX_SOFT_LINKS} others')
        target = group.id.links.get_val(part)
        waiting += target.split(b"/")[::-1]
        group = group.file if target.startswith(b"/") else group
    if isinstance(group, h5py().Dataset) and (group.external or group.is_virtual):
        raise ParseError(f'the dataset "{as_name(path)}" keeps its values in another file')
    return group


def dataset(group: Group, path: str | bytes) -> Any:
    found, name = member(group, path), shown(path)
    if not isinstance(found, h5py().Dataset) or found.shape is None:
        raise ParseError(f'there is no dataset "{name}" in "{group.name}", which holds {list(group)[:10]}')
    checked_shape(found.shape)
    # Parts that were never written read as zeros, so a few bytes could ask for gigabytes.
    if found.nbytes > max(limits.HDF5_EXPANSION * found.id.get_storage_size(), 1 << 24):
        raise LimitError(
            f'the dataset "{name}" of shape {found.shape} is over the limit of {limits.HDF5_EXPANSION} times '
            "what the file stores for it"
        )
    return found


def numeric_shape(group: Group, name: str | bytes) -> Shape:
    found = dataset(group, name)
    if found.dtype.kind not in "fiub":
        raise ParseError(f'the dataset "{shown(name)}" holds {found.dtype}, not numbers')
    return found.shape


def read_floats(group: Group, name: str | bytes) -> Floats:
    numeric_shape(group, name)
    with np.errstate(all="ignore"):
        return np.asarray(member(group, name)[()], np.float32, order="C")
