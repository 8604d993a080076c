"""A prototxt and a caffemodel that belong together."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from ...core.errors import LimitError, SettingError
from ...core.shapes import Shape
from ...formats import caffemodel, prototxt
from ...formats.files import FilePath, writing
from ...formats.weights import StoredLayer
from ...proto.caffe_pb2 import NetParameter

EXTENSION = ".caffemodel"
MOST_BYTES = 2**31 - 2**20  # Caffe reads no larger file


@dataclass(frozen=True)
class DeployPair:
    spec: NetParameter
    layers: list[StoredLayer]
    outputs: dict[str, str]  # the blob of each, by the name that was asked for
    inputs: list[str]
    shapes: dict[str, Shape]  # of every blob

    def write(self, path: FilePath) -> None:
        """If writing either file fails, neither is replaced."""
        if (size := sum(blob.data.nbytes for layer in self.layers for blob in layer.values)) > MOST_BYTES:
            raise LimitError(f"the weights take {size >> 20} MB, and Caffe reads no file over 2 GB")
        with writing(prototxt_beside(path)) as stream:
            stream.write(prototxt.to_text(self.spec).encode())
            stream.flush()
            caffemodel.write_caffemodel(self.spec.name, self.layers, path)


def prototxt_beside(path: FilePath) -> str:
    stem, extension = os.path.splitext(name := os.fsdecode(path))
    if extension.lower() != EXTENSION:
        raise SettingError(
            f"a deploy pair is named by its {EXTENSION} file, but {name} is not one",
            hint=f"Name it {stem}{EXTENSION}.",
        )
    return f"{stem}.prototxt"


def refuse_overwriting(targets: Iterable[FilePath], sources: Iterable[FilePath]) -> None:
    existing = [source for source in sources if os.path.exists(source)]
    for target in targets:
        if os.path.exists(target) and any(os.path.samefile(target, source) for source in existing):
            raise SettingError(
                f"the output would overwrite {os.fsdecode(target)}, which is the model itself",
                hint="Give it another name, or put it in another folder.",
            )
