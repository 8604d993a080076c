"""Databases and files for the tests. The LMDB library and protobuf write them, not the code under test."""

from pathlib import Path

import h5py
import lmdb
import numpy as np
from PIL import Image
from prototxt import layer

from caffe.proto.caffe_pb2 import BlobProto, Datum

RECORDED = Path(__file__).parent / "recorded"
CAFFES_FILES = Path(__file__).parents[1] / "cases/stock/data/files"
BLOCKS = {"Data": "data", "ImageData": "image_data", "HDF5Data": "hdf5_data", "WindowData": "window_data"}


def pixels(*shape, seed=0):
    return np.random.RandomState(seed).randint(0, 256, shape, np.uint8)


def datum(image, label=0):
    channels, height, width = image.shape
    fields = {"channels": channels, "height": height, "width": width, "label": label}
    return Datum(data=image.tobytes(), **fields).SerializeToString()


def write_lmdb(path, records, **options):
    with (
        lmdb.open(str(path), map_size=1 << 30, sync=False, **options) as env,
        env.begin(write=True) as change,
    ):
        for key, value in records:
            change.put(key, value)


def read_lmdb(path):
    with lmdb.open(str(path), readonly=True, lock=False) as env, env.begin() as view:
        return list(view.cursor())


def write_images(path, images):
    """Each is labelled with its number."""
    write_lmdb(path, ((b"%08d" % number, datum(image, number)) for number, image in enumerate(images)))


def write_mean(path, mean):
    channels, height, width = mean.shape
    blob = BlobProto(num=1, channels=channels, height=height, width=width, data=mean.flat)
    Path(path).write_bytes(blob.SerializeToString())


def write_hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)


def write_pictures(count, height=6, width=7):
    """pictures/N.png, and list.txt with N as each one's label. Returns them as Caffe's blobs hold them."""
    images = pixels(count, height, width, 3)
    Path("pictures").mkdir()
    for number, image in enumerate(images):
        Image.fromarray(image).save(f"pictures/{number}.png")
    Path("list.txt").write_text("".join(f"{number}.png {number}\n" for number in range(count)))
    return images[..., ::-1].transpose(0, 3, 1, 2)


def source(kind, path, batch, settings="", transform=""):
    body = f'{BLOCKS[kind]}_param {{ source: "{path}" batch_size: {batch} {settings} }}'
    if transform:
        body += f" transform_param {{ {transform} }}"
    return layer("in", kind, tops="data label", body=body)


def batches(net, count, top="label"):
    return np.concatenate([net.forward()[top].copy() for _ in range(count)])
