"""A batch that a GPU transforms is the one that the host would have made."""

import io
from pathlib import Path

import lmdb
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from prototxt import layer

import caffe
from caffe.data.datums import float_record, raw_record
from caffe.proto.caffe_pb2 import Datum

TRANSFORMS = [
    "",
    "scale: 0.017 mean_value: [104, 117, 123] mirror: true",
    "crop_size: 5 mirror: true mean_value: 3.3",
    'crop_size: 5 mirror: true scale: 0.3 mean_file: "mean.binaryproto"',
    'crop_size: 1 mean_file: "mean.binaryproto"',
    'mirror: true mean_file: "mean.binaryproto"',
]
BATCHES = 30  # the first few are loaded before the layer knows where the net runs


def png(picture):
    Image.fromarray(picture.transpose(1, 2, 0)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


RECORDS = {
    "raw": lambda picture: raw_record(picture, 1),
    "encoded": lambda picture: Datum(data=png(picture), encoded=True).SerializeToString(),
    "floats": lambda picture: float_record(picture / np.float32(3)),
}


def data_layer(kind, transform, sizes=((7, 9),) * 5):
    random = np.random.RandomState(0)
    pictures = [random.randint(0, 256, (3, *size), np.uint8) for size in sizes]
    mean = caffe.io.array_to_blobproto(random.uniform(0, 255, (1, 3, 7, 9)))
    Path("mean.binaryproto").write_bytes(mean.SerializeToString())
    transform = f"transform_param {{ {transform} }}"
    if kind == "files":
        for index, picture in enumerate(pictures):
            Path(f"{index}.png").write_bytes(png(picture))
        Path("list.txt").write_text("".join(f"{index}.png 0\n" for index in range(len(pictures))))
        settings = 'image_data_param { source: "list.txt" batch_size: 3 shuffle: true }'
        return layer("data", "ImageData", body=settings + transform)
    with lmdb.open("records") as database, database.begin(write=True) as transaction:
        for index, picture in enumerate(pictures):
            transaction.put(b"%d" % index, RECORDS[kind](picture))
    return layer(
        "data", "Data", body='data_param { source: "records" backend: LMDB batch_size: 3 }' + transform
    )


def batches(build_net, text, phase=caffe.TRAIN):
    caffe.set_random_seed(4)
    net = build_net(text, phase)
    return [net.forward()["data"].copy() for _ in range(BATCHES)]


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("kind", [*RECORDS, "files"])
def test_batches_are_the_hosts_bit_for_bit(pretend_gpu, build_net, kind, transform):
    text = data_layer(kind, transform)
    expected = batches(build_net, text)

    gpu = pretend_gpu()

    assert_array_equal(batches(build_net, text), expected)
    assert (expected[0].size in gpu.uploads) == (kind != "floats")  # one byte a value


@pytest.mark.parametrize("phase", [caffe.TRAIN, caffe.TEST])
def test_pictures_of_several_sizes_are_cropped_alike(pretend_gpu, build_net, phase):
    text = data_layer("encoded", "crop_size: 4 mirror: true", [(4, 9), (8, 5), (6, 6), (11, 4)])
    expected = batches(build_net, text, phase)

    pretend_gpu()

    assert_array_equal(batches(build_net, text, phase), expected)


def test_batches_that_were_made_for_a_gpu_also_serve_the_cpu(pretend_gpu, build_net):
    text = data_layer("raw", TRANSFORMS[3])
    expected = batches(build_net, text)
    pretend_gpu()
    caffe.set_random_seed(4)
    net = build_net(text, caffe.TRAIN)

    for index, batch in enumerate(expected):
        (caffe.set_mode_gpu if index < BATCHES // 2 else caffe.set_mode_cpu)()
        assert_array_equal(net.forward()["data"], batch)
