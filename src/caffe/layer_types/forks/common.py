"""What several of the forks' layers need."""

from collections.abc import Sequence
from typing import TypeVar

from google.protobuf.message import Message

from ...core.blob import Blob
from ...core.errors import ShapeError
from ...core.shapes import Shape
from ...formats.blobs import StoredBlob

M = TypeVar("M", bound=Message)


def require_axes(x: Shape, least: int, most: int | None = None) -> Shape:
    if not least <= len(x) <= (most or least):
        wanted = f"{least} to {most}" if most else least
        raise ShapeError(f"it takes a bottom with {wanted} axes, but the shape is {x}")
    return x


def in_shapes_of(blobs: Sequence[Blob], stored: list[StoredBlob]) -> list[StoredBlob]:
    """Versions of a fork differ in the axes of size 1 that they store. Any other shape stays wrong."""

    def reshaped(source: StoredBlob, shape: Shape) -> StoredBlob:
        if source.data.squeeze().shape != tuple(size for size in shape if size != 1):
            return source
        diff = None if source.diff is None else source.diff.reshape(shape)
        return StoredBlob(source.data.reshape(shape), diff)

    return [*map(reshaped, stored, [blob.shape for blob in blobs]), *stored[len(blobs) :]]


def settings_as(block: Message, kind: type[M]) -> M:
    """The fields that a stock block has too, in one of those."""
    shared = {field.name: value for field, value in block.ListFields()}
    return kind(**{name: shared[name] for name in shared.keys() & kind.DESCRIPTOR.fields_by_name.keys()})
