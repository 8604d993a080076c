import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from data.samples import batches, source, write_hdf5
from numpy.testing import assert_array_equal
from prototxt import inp, layer, rand

import caffe
from caffe.data import hdf5_rows


def write_files(*counts):
    """Labels count through the files, and each row of data is (label, -label)."""
    parts = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
    for index, rows in enumerate(parts):
        write_hdf5(f"part {index}.h5", data=np.stack([rows, -rows], 1), label=rows)
    Path("files.txt").write_text("".join(f"part {index}.h5\r\n" for index in range(len(counts))))


def test_large_files_are_read_piece_by_piece(build_net, monkeypatch):
    monkeypatch.setattr(hdf5_rows, "PIECE_VALUES", 12)
    write_files(9, 0, 14)
    assert_array_equal(
        batches(build_net(source("HDF5Data", "files.txt", 5)), 10, "data")[:, 1], -(np.arange(50) % 23)
    )


def test_shuffling_mixes_the_files_and_the_rows_within_each(build_net):
    write_files(6, 6, 6)
    net = build_net(source("HDF5Data", "files.txt", 18 * 8, "shuffle: true"))
    labels = batches(net, 1)
    assert_array_equal(net.blobs["data"].data[:, 0], labels)
    assert_array_equal(np.sort(labels.reshape(8, 18)), [range(18)] * 8)
    files, rows = np.divmod(labels.reshape(8, 3, 6), 6)
    assert (files == files[..., :1]).all()
    assert len(np.unique(files, axis=0)) > 1
    assert len(np.unique(rows.reshape(24, 6), axis=0)) > 20


def test_a_listed_name_is_found_in_a_locale_that_is_not_utf_8():
    write_files(3)
    os.rename("part 0.h5", name := "th\u00e9.h5".encode())
    Path("files.txt").write_bytes(name)
    Path("net.prototxt").write_text(source("HDF5Data", "files.txt", 3))
    script = "import caffe; print(caffe.Net('net.prototxt', caffe.TEST).forward()['label'].tolist())"
    in_ascii = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}

    assert subprocess.check_output([sys.executable, "-c", script], env=in_ascii).strip() == b"[0.0, 1.0, 2.0]"


def test_a_file_can_be_rewritten_while_a_net_lives(build_net):
    write_files(3)
    net = build_net(source("HDF5Data", "files.txt", 2))
    write_files(4)
    assert_array_equal(batches(net, 2), [0, 1, 2, 0])


@pytest.mark.parametrize(
    ("datasets", "message"),
    [
        ({"data": np.ones((3, 2))}, 'no dataset "label"'),
        ({"data": np.ones((3, 2)), "label": np.ones(4)}, '"label" has 4 rows, but "data" has 3'),
        (
            {"data": np.ones((3, 5)), "label": np.ones(3)},
            r'"data" have shape \(5,\), but those in .*part 0.h5 have \(2,\)',
        ),
        ({"data": 1.0, "label": 1.0}, "a single number"),
        ({"data": np.ones((1, 2)), "label": [b"cat"]}, "not numbers"),
    ],
)
def test_a_file_that_does_not_fit_is_named_before_the_first_batch(datasets, message, build_net):
    write_files(3, 3)
    write_hdf5("part 1.h5", **datasets)
    with pytest.raises(caffe.CaffeError, match=f"part 1.h5: .*{message}"):
        build_net(source("HDF5Data", "files.txt", 2))


@pytest.mark.parametrize(
    ("path", "transform", "message"),
    [
        ("empty.txt", "", "the list empty.txt is empty"),
        ("part 0.h5", "", "part 0.h5 is an HDF5 file, where a text file that lists"),
        ("files.txt", "scale: 2", "takes no transform_param"),
    ],
)
def test_a_bad_source_says_what_is_wrong(path, transform, message, build_net):
    write_files(3)
    Path("empty.txt").touch()
    with pytest.raises(caffe.CaffeError, match=message):
        build_net(source("HDF5Data", path, 2, transform=transform))


def test_hdf5_output_holds_the_last_batch_and_warns_of_that(build_net, warnings_logged):
    output = layer("out", "HDF5Output", "x y", "", 'hdf5_output_param { file_name: "out.h5" }')
    net = build_net(inp("x", 2, 3) + inp("y", 2) + output)
    for seed in 0, 1:
        assert not warnings_logged
        net.forward(x=rand(2, 3, seed=seed), y=rand(2, seed=seed))
        with h5py.File("out.h5") as file:
            assert_array_equal(file["data"], rand(2, 3, 1, 1, seed=seed))
            assert_array_equal(file["label"], rand(2, 1, 1, 1, seed=seed))
    assert "replaces out.h5" in warnings_logged[0]
