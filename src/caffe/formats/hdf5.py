"""HDF5 files: the checks that all of them get, and Caffe's layout for weights."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..core import limits
from ..core.errors import CaffeError, LimitError, ParseError, SettingError, import_extra
from ..core.shapes import Floats, Shape, checked_shape
from ..proto import caffe_pb2 as pb
from .blobs import StoredBlob, checked_reader, parsed
from .files import FilePath, reading, writing
from .weights import StoredLayer, references, solverstate_instead, with_shared

SIGNATURE = b"\x89HDF\r\n\x1a\n"
NOTE = "recaffe"  # a dataset that Caffe ignores

Group = Any


def h5py() -> Any:
    return import_extra("h5py", "data", "An HDF5 file")


def is_hdf5(path: FilePath) -> bool:
    with reading(path) as stream:
        return stream.read(len(SIGNATURE)) == SIGNATURE


@contextmanager
def open_file(path: FilePath) -> Iterator[Group]:
    """Whatever h5py raises in the block is taken for damage to the file."""
    with reading(path) as stream:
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


def member(group: Group, name: str) -> Any:
    """A group or a dataset, or None. A link or a dataset that leads to another file is never followed."""
    for part in filter(None, name.split("/")):
        if not isinstance(group, h5py().Group):
            return None
        if not isinstance(group.get(part, getlink=True), h5py().HardLink):
            return None
        group = group[part]
    if isinstance(group, h5py().Dataset) and (group.external or group.is_virtual):
        raise ParseError(f'the dataset "{name}" keeps its values in another file')
    return group


def dataset(group: Group, name: str) -> Any:
    found = member(group, name)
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


def numeric_shape(group: Group, name: str) -> Shape:
    found = dataset(group, name)
    if found.dtype.kind not in "fiub":
        raise ParseError(f'the dataset "{name}" holds {found.dtype}, not numbers')
    return found.shape


def read_floats(group: Group, name: str) -> Floats:
    numeric_shape(group, name)
    with np.errstate(all="ignore"):
        return np.asarray(group[name][()], np.float32, order="C")


def read_weights(path: FilePath) -> list[StoredLayer]:
    """/data/LAYER/INDEX. Caffe leaves a gap for a parameter that another layer owns."""
    with open_file(path) as file:
        if member(file, "iter") is not None and member(file, "data") is None:
            raise solverstate_instead()
        if not isinstance(member(file, "data"), h5py().Group):
            raise ParseError('the file has no group "data", so it does not hold Caffe\'s weights')
        found: dict[str, dict[int, StoredBlob]] = {}

        def visit(inner: str, item: Any) -> None:
            layer, _, index = inner.rpartition("/")  # a slash in a layer's name nests its group
            if isinstance(item, h5py().Group):
                if not len(item):
                    found[inner] = {}
            elif layer and index.isdecimal() and len(index) < 4:
                diff = read_floats(file, f"diff/{inner}") if member(file, f"diff/{inner}") else None
                data = read_floats(file, f"data/{inner}")
                if diff is not None and diff.shape != data.shape:
                    raise ParseError(f'"{inner}" has data of shape {data.shape} and a diff of {diff.shape}')
                found.setdefault(layer, {})[int(index)] = StoredBlob(data, diff)

        file["data"].visititems(visit)
        if member(file, NOTE) is None:
            return [
                StoredLayer(name, [blobs.get(i) for i in range(max(blobs, default=-1) + 1)], complete=False)
                for name, blobs in found.items()
            ]
        note = parsed(dataset(file, NOTE)[()].tobytes(), pb.NetParameter)
        return with_shared([(name, [blobs[i] for i in sorted(blobs)]) for name, blobs in found.items()], note)


def write_weights(layers: list[StoredLayer], path: FilePath) -> None:
    with create_file(path) as file:
        file[NOTE] = np.frombuffer(references(layers).SerializeToString(), np.uint8)
        file.create_group("data")
        for layer in layers:
            if not layer.blobs:
                continue
            if any(part in ("", ".") for part in layer.name.split("/")) or f"data/{layer.name}/0" in file:
                raise SettingError(
                    f'HDF5 cannot store a layer named "{layer.name}", or two with one name',
                    hint="Rename the layer, or use the binary format.",
                )
            group = file.require_group(f"data/{layer.name}")
            for index, blob in enumerate(layer.blobs):
                if isinstance(blob, StoredBlob):
                    group[str(index)] = blob.data
                    if blob.diff is not None:
                        file[f"diff/{layer.name}/{index}"] = blob.diff
