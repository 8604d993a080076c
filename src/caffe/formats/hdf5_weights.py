"""Weights in Caffe's HDF5 layout: /data/LAYER/INDEX, and the same under /diff."""

from functools import cache

import numpy as np

from ..core.errors import ParseError, SettingError
from ..core.shapes import Floats
from ..proto import caffe_pb2 as pb
from .blobs import StoredBlob, parsed
from .files import FilePath
from .hdf5 import NOTE, Group, create_file, dataset, h5py, member, open_file, read_floats
from .prototxt import as_name
from .weights import FORMAT_VERSION, Shared, StoredLayer, solverstate_instead, with_shared


def read_weights(path: FilePath) -> list[StoredLayer]:
    """Reads every layer. Caffe skips the index of a parameter that another layer owns, which gives None."""
    with open_file(path) as file:
        if member(file, "iter") is not None and member(file, "data") is None:
            raise solverstate_instead()
        if not isinstance(member(file, "data"), h5py().Group):
            raise ParseError('the file has no group "data", so it does not hold Caffe\'s weights')
        found = read_layers(file)
        note = pb.NetParameter()
        if has_note := member(file, NOTE) is not None:
            note = parsed(dataset(file, NOTE)[()].tobytes(), pb.NetParameter)
    layers = []
    for name, blobs in found.items():
        indices = sorted(blobs) if note.format_version == 1 else range(max(blobs, default=-1) + 1)
        layers.append(StoredLayer(name, [blobs.get(index) for index in indices], complete=has_note))
    layers += (StoredLayer(layer.name, []) for layer in note.layer if layer.name not in found)
    return with_shared(layers, note)


def read_layers(file: Group) -> dict[str, dict[int, StoredBlob]]:
    """Each layer's blobs, by index.

    A slash in a layer's name nests its group. A dataset that several links lead to is read once.
    """
    arrays: dict[object, Floats] = {}

    def values(group: Group, name: bytes, place: bytes) -> Floats:
        if (key := member(group, name).id) not in arrays:
            arrays[key] = read_floats(file, place + b"/" + name)
        return arrays[key]

    @cache
    def contents(group: Group) -> dict[bytes, Group]:
        return {name: member(group, name) for name in group.id}

    found: dict[str, dict[int, StoredBlob]] = {}
    waiting, entered = [(b"", member(file, "data"))], set()
    for layer, group in waiting:
        blobs, diffs = {}, member(file, b"diff/" + layer)
        for name, item in contents(group).items():
            if isinstance(item, h5py().Group):
                if group not in entered:  # links may form a circle
                    waiting.append((layer + b"/" + name if layer else name, item))
            elif item is None:
                raise ParseError(f'the link "{as_name(name)}" in "/data/{as_name(layer)}" leads nowhere')
            elif name.isdigit() and len(name) < 4:
                data = values(group, name, b"data/" + layer)
                diff = None if member(diffs, name) is None else values(diffs, name, b"diff/" + layer)
                if diff is not None and diff.shape != data.shape:
                    raise ParseError(
                        f'layer "{as_name(layer)}" has data of shape {data.shape} and a diff of {diff.shape}'
                    )
                blobs[int(name)] = StoredBlob(data, diff)
        entered.add(group)
        if layer and (blobs or not contents(group)):
            found[as_name(layer)] = blobs
    return found


def write_weights(layers: list[StoredLayer], path: FilePath) -> None:
    """Writes the layers that have blobs as groups, and lists the others in our own dataset.

    That a layer has no blobs can tell which fork's layer it is, but not every name is valid for a group.
    """
    bare = [{"name": layer.name} for layer in layers if not layer.blobs]
    note = pb.NetParameter(format_version=FORMAT_VERSION, layer=bare)
    with create_file(path) as file:
        file[NOTE] = np.frombuffer(note.SerializeToString(), np.uint8)
        file.create_group("data")
        for layer in layers:
            if not layer.blobs:
                continue
            if any(part in ("", ".") for part in layer.name.split("/")) or f"data/{layer.name}/0" in file:
                raise SettingError(
                    f'HDF5 cannot store a layer named "{layer.name}", or two with one name',
                    hint="Rename the layer, or use the binary format.",
                )
            for index, blob in enumerate(layer.blobs):
                if blob:
                    write_blob(file, f"{layer.name}/{index}", blob)


def write_blob(file: Group, name: str, blob: StoredBlob | Shared) -> None:
    """A shared parameter is a hard link, or a copy if its shape differs, since a link has no shape."""
    if isinstance(blob, StoredBlob):
        file[f"data/{name}"] = blob.data
        if blob.diff is not None:
            file[f"diff/{name}"] = blob.diff
        return
    for part in "data", "diff":
        if (owner := file.get(f"{part}/{blob.owner}/{blob.index}")) is not None:
            file[f"{part}/{name}"] = owner if owner.shape == blob.shape else np.reshape(owner[()], blob.shape)
