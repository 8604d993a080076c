import gzip
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from data.samples import RECORDED, batches, datum, pixels, read_lmdb, source, write_images, write_pictures
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import fc

from caffe.data.databases import open_database
from caffe.proto.caffe_pb2 import BlobProto, Datum

PICTURES = f"{RECORDED}/images/", RECORDED / "list.txt"


def datums(path):
    return {key.decode(): Datum.FromString(value) for key, value in open_database(path).records()}


def write_mnist(images, labels):
    Path("images").write_bytes(struct.pack(">4I", 2051, *images.shape) + images.tobytes())
    Path("labels").write_bytes(struct.pack(">2I", 2049, len(labels)) + bytes(labels))


def test_convert_imageset_writes_the_records_that_caffe_does(command):
    status, _, log = command("convert_imageset", "--resize_height=11", "-resize_width", 12, *PICTURES, "raw")
    assert (status, "A total of 3 images." in log, "Processed 3 files." in log) == (0, True, True)
    assert read_lmdb("raw") == read_lmdb(RECORDED / "lmdb")
    command("convert_imageset", "-backend=leveldb", "-encoded", *PICTURES, "encoded")
    assert datums("encoded") == datums(RECORDED / "leveldb")


@pytest.mark.parametrize("flags", [[], ["-encoded"], ["-encode_type=bmp"]])
def test_gray_stores_one_channel(flags, command, build_net):
    command("convert_imageset", "-gray", *flags, *PICTURES, "db")
    gray = np.load(RECORDED / "decoded.npz")["color.png gray"]
    assert_allclose(
        batches(build_net(source("Data", "db", 3)), 1, "data")[0], gray.transpose(2, 0, 1), atol=1
    )


def test_shuffle_keeps_each_image_with_its_label(command):
    images = write_pictures(40)
    command("convert_imageset", "-shuffle", "pictures", "list.txt", "db")
    found = datums("db")
    labels = [record.label for record in found.values()]
    assert labels != sorted(labels) == list(range(40))
    assert list(found) == [f"{place:08}_{label}.png" for place, label in enumerate(labels)]
    assert [record.data for record in found.values()] == [image.tobytes() for image in images[labels]]


def test_unreadable_images_are_named_counted_and_skipped(command):
    write_pictures(4)
    os.remove("pictures/0.png")
    os.truncate("pictures/2.png", 60)
    status, _, log = command("convert_imageset", "pictures/", "list.txt", "db")
    assert (status, list(datums("db"))) == (0, ["00000001_1.png", "00000003_3.png"])
    for part in (
        "pictures/0.png: No such file",
        "pictures/2.png: the image is truncated",
        "Skipped 2 of the 4",
    ):
        assert part in log


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("convert_imageset elsewhere/ list.txt db", "none of the 2 images in list.txt could be read"),
        ("convert_imageset pictures/ absent.txt db", "Could not open file absent.txt"),
        ("convert_imageset pictures/ empty db", "the list empty is empty"),
        ("convert_imageset pictures/ list.txt pictures", "database pictures: it exists"),
        ("convert_imageset pictures/ list.txt absent/db", "absent/db: No such file"),
        (
            "convert_imageset -check_size pictures/ mixed.txt db",
            "small.png has shape (3, 6, 5), but 0.png has (3, 6, 7)",
        ),
        ("convert_imageset -encode_type=doc pictures/ list.txt db", 'cannot be encoded as "doc"'),
        ("convert_imageset -backend=sql pictures/ list.txt db", "invalid choice"),
        ("convert_imageset", "required"),
        (
            "compute_image_mean mixed out",
            'record "00000001" of mixed: it has shape (1, 3, 3), but the first record has (1, 2, 2)',
        ),
        ("compute_image_mean absent out", "database absent: No such file"),
        ("convert_mnist_data labels images db", "labels: this is not an IDX file of images"),
        ("convert_mnist_data images labels db", "images has 3 images, but labels has 2 labels"),
        ("convert_mnist_data cut labels db", "cut: the file is truncated"),
        ("convert_mnist_data packed labels db", "packed: this is a gzip archive"),
        ("convert_cifar_data . . lmdb", "data_batch_1.bin: the file is truncated"),
    ],
)
def test_a_tool_that_fails_says_why_and_leaves_nothing(words, message, command):
    write_pictures(2)
    write_images("mixed", [pixels(1, 2, 2), pixels(1, 3, 3)])
    write_mnist(pixels(3, 2, 2), [1, 2])
    idx, small = Path("images").read_bytes(), (RECORDED / "images/alpha.png").read_bytes()
    files = {"empty": b"", "mixed.txt": b"0.png 1\nsmall.png 2", "pictures/small.png": small, "cut": idx[:-1]}
    for name, contents in (files | {"packed": gzip.compress(idx), "data_batch_1.bin": bytes(4000)}).items():
        Path(name).write_bytes(contents)
    before = sorted(os.listdir())
    status, _, log = command(*words.split())
    assert (status, sorted(os.listdir())) == (1, before)
    assert message in log


def test_compute_image_mean_writes_the_file_that_caffe_does(command):
    _, _, log = command("compute_image_mean", RECORDED / "lmdb", "mean")
    expected = (RECORDED / "mean.binaryproto").read_bytes()
    assert Path("mean").read_bytes() == expected
    assert f"mean_value channel [2]: {np.mean(BlobProto.FromString(expected).data[-11 * 12 :]):g}\n" in log


def test_convert_mnist_data_numbers_its_records(command):
    write_mnist(images := pixels(3, 4, 5), labels := [7, 0, 9])
    command("convert_mnist_data", "images", "labels", "db")
    assert read_lmdb("db") == [(b"0000000%d" % n, datum(images[n, None], labels[n])) for n in range(3)]


def test_siamese_pairs_are_labelled_by_whether_they_match(command):
    write_mnist(np.arange(200, dtype=np.uint8).reshape(-1, 1, 1), [n % 3 for n in range(200)])
    command("convert_mnist_siamese_data", "images", "labels", "db")
    pairs = list(datums("db").values())
    assert os.path.exists("db/CURRENT")
    assert (len(pairs), pairs[0].channels) == (200, 2)
    assert [pair.label for pair in pairs] == [pair.data[0] % 3 == pair.data[1] % 3 for pair in pairs]
    assert 40 < sum(pair.label for pair in pairs) < 95


def test_convert_cifar_data_joins_the_training_files(command):
    images = pixels(12, 3, 32, 32)
    for index, name in enumerate([*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"]):
        Path(f"{name}.bin").write_bytes(
            b"".join(bytes([n]) + images[n].tobytes() for n in (2 * index, 2 * index + 1))
        )
    command("convert_cifar_data", ".", ".", "lmdb")
    assert read_lmdb("cifar10_train_lmdb") == [(b"0000%d" % n, datum(images[n], n)) for n in range(10)]
    assert read_lmdb("cifar10_test_lmdb") == [
        (b"0000%d" % n, datum(images[10 + n], 10 + n)) for n in range(2)
    ]


def test_extract_features_writes_a_float_datum_for_each_item(command, build_net):
    write_images("db", images := pixels(5, 1, 2, 3))
    net = build_net(source("Data", "db", 2) + fc("y", "data", 4))
    net.save("weights")
    weights, bias = (blob.data for blob in net.params["y"])
    assert (
        command("extract_features", "weights", "net.prototxt", "y,data", "ys,xs", 2, "leveldb", "CPU")[0] == 0
    )
    ys, xs = datums("ys"), datums("xs")
    assert list(ys) == [f"000000000{n}" for n in range(4)]
    assert {(d.channels, d.height, d.width) for d in [*ys.values(), *xs.values()]} == {(4, 1, 1), (1, 2, 3)}
    assert_array_equal([list(d.float_data) for d in xs.values()], images[:4].reshape(4, 6))
    assert_allclose(
        [list(d.float_data) for d in ys.values()], images[:4].reshape(4, 6) @ weights.T + bias, atol=1e-3
    )
    assert (
        'no blob "dat". Did you mean "data"'
        in command("extract_features", "weights", "net.prototxt", "dat", "z", 1, "lmdb")[2]
    )


@pytest.mark.skipif(
    "RECAFFE_REFERENCE" not in os.environ, reason="RECAFFE_REFERENCE names no install of Caffe"
)
@pytest.mark.parametrize("backend", ["lmdb", "leveldb"])
def test_caffe_reads_our_databases(backend, command):
    write_mnist(images := pixels(300, 28, 28), [1] * 300)
    command("convert_mnist_data", "-backend", backend, "images", "labels", "db")
    tool = Path(os.environ["RECAFFE_REFERENCE"], "bin/compute_image_mean")
    subprocess.run([tool, "-logtostderr", "-backend", backend, "db", "mean"], check=True, capture_output=True)
    assert_allclose(BlobProto.FromString(Path("mean").read_bytes()).data, images.mean(0).ravel(), rtol=1e-6)
