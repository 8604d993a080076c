"""Layers that read batches from HDF5 files, and write them to one."""

import os

from ...core.blob import Blob
from ...core.errors import ParseError, ShapeError
from ...core.log import warn_once
from ...core.shapes import as_four_axes
from ...data.hdf5_rows import Hdf5Rows
from ...data.share import Share
from ...formats import hdf5
from ...proto.caffe_pb2 import LayerParameter
from ..base import Arity, HostLayer, require
from ..overwriting import require_replaceable
from ..registry import register
from .base import Batch, FeedingLayer, concerning

DATASETS = "data", "label"


@register("HDF5Data")
class HDF5Data(FeedingLayer):
    """Each top gets rows of the dataset of its name, from the files that `source` lists, one after another.

    With `shuffle` each epoch has a new order of the files, and of the rows within each.
    """

    arity = Arity(bottoms=0, tops=(1, None))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec, spec.hdf5_data_param.source, spec.hdf5_data_param.batch_size)
        require(
            not spec.HasField("transform_param"),
            "it does not transform its data, so it takes no transform_param",
        )

    def open(self) -> None:
        with concerning():
            self.rows = Hdf5Rows(self.source, list(self.spec.top), self.spec.hdf5_data_param.shuffle)

    def load(self, share: Share) -> Batch:
        with concerning():
            return self.rows.read(share)


@register("HDF5Output")
class HDF5Output(HostLayer):
    """Each forward writes its bottoms, with four axes, to `file_name` as the datasets "data" and "label".

    It refuses to replace a file that holds anything else.
    """

    writes_files = True
    arity = Arity(bottoms=2, tops=0)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.path, self.has_written = os.fsdecode(spec.hdf5_output_param.file_name), False
        require(self.path, "it needs a file_name")

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        shapes = [as_four_axes(blob.shape) if len(blob.shape) < 4 else blob.shape for blob in bottom]
        if shapes[0][0] != shapes[1][0]:
            raise ShapeError(f"its data has {shapes[0][0]} rows, but its label has {shapes[1][0]}")
        require_replaceable(self.path, "an HDF5 file of data and labels", holds_only_a_batch)
        if self.has_written:
            warn_once(f"Each forward replaces {self.path}, so it will hold the last batch only.")
        with hdf5.create_file(self.path) as file:
            for name, blob, shape in zip(DATASETS, bottom, shapes, strict=True):
                file[name] = blob.read().reshape(shape)
        self.has_written = True


def holds_only_a_batch(path: str) -> bool:
    """Whether HDF5Output could have written the file. In a file of weights, "data" is a group."""
    try:
        with hdf5.open_file(path) as file:
            return all(name in DATASETS and isinstance(file[name], hdf5.h5py().Dataset) for name in file)
    except ParseError:
        return False
