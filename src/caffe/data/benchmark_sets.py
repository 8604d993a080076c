"""The files in which MNIST and CIFAR-10 are published."""

import os
import struct
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.errors import DataError, ParseError, located
from ..formats.files import read_bytes, refuse_stand_ins

Labelled = tuple[NDArray[np.uint8], NDArray[np.uint8]]  # images x channels x height x width, and labels

IDX_BYTES = b"\0\0\x08"
CIFAR_IMAGE = 3, 32, 32


def read_mnist(images_path: str, labels_path: str) -> Labelled:
    images, labels = read_idx(images_path, 3, "images"), read_idx(labels_path, 1, "labels")
    if len(images) != len(labels):
        raise DataError(f"{images_path} has {len(images)} images, but {labels_path} has {len(labels)} labels")
    return images[:, None], labels


def read_idx(path: str, axes: int, content: str) -> NDArray[np.uint8]:
    data, header = read_unpacked(path), struct.Struct(f">4x{axes}I")
    with located(path):
        if not data.startswith(IDX_BYTES + bytes([axes])):
            raise ParseError(
                f"this is not an IDX file of {content}", hint="Give the images, then the labels."
            )
        shape = header.unpack_from(data) if len(data) >= header.size else ()
        if len(data) < header.size + prod(shape):
            raise ParseError(f"the file is truncated: it ends after {len(data)} bytes", hint="Get it again.")
        if not all(shape):
            raise DataError(f"it holds no {content}: its shape is {shape}")
    return np.frombuffer(data, np.uint8, prod(shape), header.size).reshape(shape)


def read_cifar(folder: str, names: list[str]) -> Labelled:
    """Joins the files' records. Each is one byte for the label and then the image."""
    size, parts = 1 + prod(CIFAR_IMAGE), []
    for name in names:
        path = os.path.join(folder, name)
        data = read_unpacked(path)
        if len(data) % size:
            raise ParseError(
                f"the file is truncated, or not CIFAR-10's: its {len(data)} bytes are not records of {size}",
                place=path,
            )
        parts.append(data)
    rows = np.frombuffer(b"".join(parts), np.uint8).reshape(-1, size)
    return rows[:, 1:].reshape(-1, *CIFAR_IMAGE), rows[:, 0]


def read_unpacked(path: str) -> bytes:
    data = read_bytes(path, limits.LIST_BYTES)
    with located(path):
        refuse_stand_ins(data)
        if not data:
            raise ParseError("the file is empty")
    return data
