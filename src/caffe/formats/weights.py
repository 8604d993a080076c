"""A net's stored parameters, in either format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from ..core.errors import ParseError
from ..core.shapes import Shape, checked_shape
from ..proto import caffe_pb2 as pb
from .blobs import StoredBlob

FORMAT_VERSION = 2  # of what we add to Caffe's weights and solver states


@dataclass(frozen=True)
class Shared:
    """Stands for a parameter that is stored under the layer that owns it."""

    owner: str
    index: int
    shape: Shape


@dataclass(eq=False)
class StoredLayer:
    name: str
    blobs: list[StoredBlob | Shared | None]  # None if the file leaves it out and names no owner
    spec: pb.LayerParameter = field(default_factory=pb.LayerParameter)  # its type, bottoms and tops
    complete: bool = True  # false if the file may also have left out blobs after the last

    @property
    def values(self) -> list[StoredBlob]:
        """The blobs whose values are stored under this layer."""
        return [blob for blob in self.blobs if isinstance(blob, StoredBlob)]


class Neighbours(NamedTuple):
    """What else a file holds, as seen from one of its layers."""

    following: StoredLayer | None = None
    unclaimed: Sequence[StoredLayer] = ()  # those that have blobs, and that the net lacks


def solverstate_instead() -> ParseError:
    return ParseError(
        "this is a solverstate, where weights were expected",
        hint="Resume from it with -snapshot, or give the caffemodel that was saved with it.",
    )


def require_known_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ParseError(
            f"the file has format version {version}, and this release reads up to {FORMAT_VERSION}",
            hint="Upgrade recaffe.",
        )


def references(layers: list[StoredLayer]) -> pb.NetParameter:
    """The fields that we add to a caffemodel: its format version, and the owner of each shared parameter."""
    note = pb.NetParameter(format_version=FORMAT_VERSION)
    for layer in layers:
        for index, blob in enumerate(layer.blobs):
            if isinstance(blob, Shared):
                note.shared_blob.add(
                    layer=layer.name,
                    index=index,
                    owner=blob.owner,
                    owner_index=blob.index,
                    shape={"dim": blob.shape},
                )
    if not note.shared_blob:
        note.format_version = 1  # the versions then do not differ, and older releases can read the file
    return note


def with_shared(layers: list[StoredLayer], note: pb.NetParameter) -> list[StoredLayer]:
    """Fills in each shared parameter of the layers that were read. `note` is what `references` wrote."""
    require_known_version(note.format_version)
    by_name = {layer.name: layer for layer in layers}
    # An owner always comes before the layers that share from it, so it is complete by the time it is needed.
    for shared in note.shared_blob:
        owner = by_name.get(shared.owner)
        if note.format_version < 2:  # it omits shared parameters, and layers that have no others
            if shared.layer not in by_name:
                layers.append(by_name.setdefault(shared.layer, StoredLayer(shared.layer, [])))
            by_name[shared.layer].blobs.insert(shared.index, None)
        elif shared.layer not in by_name:  # a script has removed it
            continue
        blobs = by_name[shared.layer].blobs
        if note.format_version >= 2 and any(blobs[shared.index : shared.index + 1]):
            continue  # a script has given it values of its own
        blob = owner.blobs[shared.owner_index] if owner and shared.owner_index < len(owner.blobs) else None
        shape = checked_shape(shared.shape.dim)
        if not isinstance(blob, StoredBlob) or blob.data.size != prod(shape) or shared.index >= len(blobs):
            raise ParseError(f'the file lacks what "{shared.layer}" shares from "{shared.owner}"')
        diff = None if blob.diff is None else blob.diff.reshape(shape)
        blobs[shared.index] = StoredBlob(blob.data.reshape(shape), diff)
    return layers
