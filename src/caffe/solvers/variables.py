"""A Scope's Variables as stored values, with one serializer for each type."""

import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from ..core import log
from ..core.blob import Blob
from ..core.errors import ParseError
from ..core.random import RandomStream
from ..core.scope import Counter, Scope, Variable
from ..formats.blobs import StoredBlob, decode_blob, encode_blob
from ..model.parameters import WEIGHTS, Parameter
from ..model.wiring import BLOBS
from ..proto.caffe_pb2 import StoredVariable
from .rates import RecentLosses, Schedule

Path = tuple[str, ...]


@dataclass(frozen=True)
class Serializer:
    """Values are restored in place, because layers hold on to them."""

    kind: type
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]
    restore: Callable[[Any, Any], object]


def record(kind: type, layout: str) -> Serializer:
    """The serializer of a dataclass of numbers, with a `struct` layout."""
    return Serializer(
        kind,
        lambda value: struct.pack(layout, *astuple(value)),
        lambda data: kind(*struct.unpack(layout, data)),
        lambda value, stored: vars(value).update(vars(stored)),
    )


# The names and layouts are part of the snapshot format.
SERIALIZERS = {
    "Counter": record(Counter, "<Q"),
    "RandomStream": record(RandomStream, "<QQ"),
    "Schedule": record(Schedule, "<QdQ"),
    "RecentLosses": Serializer(
        RecentLosses,
        lambda losses: np.array(losses, "<f8").tobytes(),
        lambda data: np.frombuffer(data, "<f8").tolist(),
        RecentLosses.__init__,
    ),
    "Blob": Serializer(
        Blob,
        lambda blob: b"".join(encode_blob(StoredBlob(blob.read()))),
        lambda data: decode_blob(data).data,
        Blob.write,
    ),
}


def walk(scope: Scope, path: Path = ()) -> Iterator[tuple[Path, Variable]]:
    """Yields the variables that a snapshot stores by path.

    It leaves out blobs, which the next forward computes again, and weights and histories, which have their
    own places in Caffe's files.
    """
    for name, variable in scope.items():
        if variable.is_type(Scope):
            if name not in (BLOBS, WEIGHTS) or len(path) != 1:
                yield from walk(variable.get(Scope), (*path, name))
        elif not variable.is_type(Parameter):
            yield (*path, name), variable


def stored(scope: Scope) -> list[StoredVariable]:
    found = []
    for path, variable in walk(scope):
        for name, serializer in SERIALIZERS.items():
            if variable.is_type(serializer.kind):
                value = serializer.encode(variable.get(serializer.kind))
                found.append(StoredVariable(path=path, type=name, value=value))
                break
        else:
            log.warn_once(f"A snapshot cannot hold {'/'.join(path)}, a {variable!r}.")
    return found


def restorer(scope: Scope, variables: Iterable[StoredVariable]) -> Callable[[], None]:
    """Decodes the values, so that damage shows at once, and returns a function that sets them."""
    present = dict(walk(scope))
    decoded: list[tuple[Serializer, object, object]] = []
    for variable in variables:
        # An unknown path belongs to a layer or a test net that has since been removed.
        if (target := present.get(tuple(variable.path))) is not None:
            try:
                serializer = SERIALIZERS[variable.type]
                value: object = target.get_mutable(serializer.kind)
                decoded.append((serializer, value, serializer.decode(variable.value)))
            except (KeyError, TypeError, ValueError, struct.error) as error:
                raise ParseError(f"the stored variable {list(variable.path)} is damaged") from error

    def restore() -> None:
        for serializer, value, stored_value in decoded:
            serializer.restore(value, stored_value)

    return restore
