"""What several of the forks' layers need."""

from collections.abc import Sequence
from typing import TypeVar

from google.protobuf.message import Message

from ...core.blob import Blob
from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...formats.blobs import StoredBlob
from ...proto.caffe_pb2 import FillerParameter
from ..base import given_fields

M = TypeVar("M", bound=Message)

ZEROS, ONES = FillerParameter(value=0), FillerParameter(value=1)


def require_axes(x: Shape, least: int, most: int | None = None) -> Shape:
    """Returns the shape, provided that it has `least` axes, or from `least` to `most`."""
    if not least <= len(x) <= (most or least):
        wanted = f"{least} to {most}" if most else least
        raise ShapeError(f"it takes a bottom with {wanted} axes, but the shape is {x}")
    return x


def in_shapes_of(blobs: Sequence[Blob], stored: list[StoredBlob]) -> list[StoredBlob]:
    """Gives stored blobs the shapes of `blobs`, where they differ only in axes of size 1.

    Versions of a fork differ in those. A blob of any other shape stays as it is, for the loader to refuse.
    """

    def reshaped(source: StoredBlob, shape: Shape) -> StoredBlob:
        if source.data.squeeze().shape != tuple(size for size in shape if size != 1):
            return source
        diff = None if source.diff is None else source.diff.reshape(shape)
        return StoredBlob(source.data.reshape(shape), diff)

    return [*map(reshaped, stored, [blob.shape for blob in blobs]), *stored[len(blobs) :]]


def settings_as(block: Message, kind: type[M]) -> M:
    """Copies a fork's block into a message of another kind. Fields that the other lacks are dropped."""
    shared = given_fields(block)
    return kind(**{name: shared[name] for name in shared.keys() & kind.DESCRIPTOR.fields_by_name.keys()})
