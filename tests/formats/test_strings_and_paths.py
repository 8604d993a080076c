"""Escapes in a prototxt's strings, and paths, which are bytes."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from prototxt import fc, layer
from training import write_pictures

import caffe
from caffe.formats import prototxt
from caffe.proto import caffe_pb2 as pb


def parsed(text):
    return prototxt.parse(text.encode(), pb.SolverParameter, "solver.prototxt")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"\U0001F600", "\U0001f600"),
        (r"\ud83d\ude00", "\U0001f600"),
        (r"\u00e4\303\244\xc3\xa4", "\xe4" * 3),
        (r"\501\1011\x411", "AA1A1"),
        (r"\t\n\\n\?\'\"", "\t\n\\n?'\""),
        (r"\"C:\Users\new\"", r'"C:\Users\new"'),
    ],
)
def test_escapes_mean_what_they_do_in_protobuf_unless_one_means_nothing(written, meant):
    assert parsed(f'type: "{written}"').type == meant


@pytest.mark.parametrize("path", [r"work\models\net", r"data\train\net", r"\\host\share\2019", r"C:\x\u\1"])
def test_a_windows_path_is_the_same_with_single_or_double_backslashes(path):
    for written in path, path.replace("\\", "\\\\"):
        solver = parsed(f'snapshot_prefix: "{written}"')
        assert solver.snapshot_prefix == path
        assert parsed(prototxt.to_text(solver)) == solver


def test_a_backslash_before_the_closing_quote_is_named():
    with pytest.raises(caffe.ParseError, match=r"not closed.*\nA backslash before a quote"):
        parsed('snapshot_prefix: "work\\"')


GBK = os.fsdecode("\u6570\u636e".encode("gbk"))
any_bytes = pytest.mark.skipif(sys.platform != "linux", reason="other systems' paths are text")


def write(name, text):
    Path(name).write_bytes(os.fsencode(text))
    return name


@any_bytes
@pytest.mark.parametrize("snapshot_format", ["BINARYPROTO", "HDF5"])
def test_training_reads_and_writes_under_a_folder_in_a_legacy_encoding(command, snapshot_format):
    os.mkdir(GBK)
    Image.new("L", (1, 1), 9).save(f"{GBK}/a.png")
    write(f"{GBK}/list", "a.png 0")
    Path(GBK, "mean").write_bytes(caffe.io.array_to_blobproto(np.full((1, 1, 1, 1), 2.0)).SerializeToString())
    data = f"""image_data_param {{ source: "{GBK}/list" root_folder: "{GBK}/" is_color: false }}
        transform_param {{ mean_file: "{GBK}/mean" }}"""
    saving = layer("save", "HDF5Output", "x y", "", f'hdf5_output_param {{ file_name: "{GBK}/out.h5" }}')
    write(f"{GBK}/net", layer("data", "ImageData", tops="x y", body=data) + fc("out", "x", 1) + saving)
    net = caffe.Net(f"{GBK}/net", caffe.TEST)
    net.params["out"][0].data[...] = 5
    net.save(f"{GBK}/start")
    settings = f'net: "{GBK}/net" snapshot_prefix: "{GBK}/run" snapshot_format: {snapshot_format}'
    write("solver", f'{settings} lr_policy: "fixed" max_iter: 1 solver_mode: CPU')
    caffe.init_log(1)  # pytest's capture of the log takes only UTF-8

    assert command("train", "-solver", "solver", "-weights", f"{GBK}/start")[0] == 0
    solver = caffe.get_solver("solver")
    solver.restore(next(Path(GBK).glob("run_iter_1.solverstate*")))
    solver.step(1)

    assert (solver.net.blobs["x"].data.item(), solver.net.params["out"][0].data.item()) == (7, 5)
    assert Path(GBK, "out.h5").exists()


@any_bytes
def test_an_old_net_keeps_such_paths_when_it_is_upgraded_and_written():
    write_pictures(count=2)
    os.rename("pictures", GBK)
    Path(GBK, "mean").write_bytes(
        caffe.io.array_to_blobproto(np.full((1, 1, 8, 8), 256.0)).SerializeToString()
    )
    settings = f'source: "{GBK}" mean_file: "{GBK}/mean" backend: LMDB batch_size: 2'
    write("old", f'layers {{ name: "data" type: DATA top: "x" top: "y" data_param {{ {settings} }} }}')
    prototxt.write(prototxt.read_net("old"), "new")

    out = caffe.Net("new", caffe.TEST).forward()
    assert out["y"].tolist() == [0, 1] and (out["x"] < 0).all()
