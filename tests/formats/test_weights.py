"""Weights files: those of every age load, and whatever else is given instead is named."""

import gzip
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prototxt import fc, inp, layer

import caffe
from caffe.proto import caffe_pb2 as pb

NET = inp("x", 1, 3) + fc("first", "x", 2) + fc("second", "first", 1)
VALUES = {"first": [[[1, 2, 3], [4, 5, 6]], [7, 8]], "second": [[[9, 10]], [11]]}
FIXTURES = Path(__file__).parents[1] / "fixtures"


def values_of(net):
    return {name: [blob.data.tolist() for blob in blobs] for name, blobs in net.params.items()}


def blob(values, field="data"):
    return pb.BlobProto(shape={"dim": np.shape(values)}, **{field: np.ravel(values).tolist()})


def legacy_blob(values):
    num, channels, height, width = np.array(values, ndmin=4).shape
    return pb.BlobProto(
        num=num, channels=channels, height=height, width=width, data=np.ravel(values).tolist()
    )


def half_blob(values):
    raw = np.float16(values).tobytes()
    return pb.BlobProto(shape={"dim": np.shape(values)}, raw_data_type=pb.FLOAT16, raw_data=raw)


def hdf5_solverstate():
    with h5py.File("made.h5", "w") as file:
        file["iter"], file["history/0"] = [1], [0.5]
    return Path("made.h5").read_bytes()


def caffemodel(values=VALUES, encode=blob):
    layers = [{"name": name, "blobs": map(encode, blobs)} for name, blobs in values.items()]
    return pb.NetParameter(name="small", layer=layers).SerializeToString()


def hdf5(values=VALUES):
    with h5py.File("made.h5", "w") as file:
        for name, blobs in values.items():
            for index, array in enumerate(blobs):
                file[f"data/{name}/{index}"] = np.float32(array)
    return Path("made.h5").read_bytes()


def old_layers(wrap):
    layers = [wrap({"name": name, "blobs": [*map(legacy_blob, blobs)]}) for name, blobs in VALUES.items()]
    return pb.NetParameter(layers=layers).SerializeToString()


@pytest.fixture
def net(build_net):
    return build_net(NET)


def load(net, data):
    Path("weights").write_bytes(data)
    net.copy_from("weights")


FORMS = {
    "today's": caffemodel,
    "HDF5": hdf5,
    "doubles": lambda: caffemodel(encode=lambda values: blob(values, "double_data")),
    "NVCaffe's halves": lambda: caffemodel(encode=half_blob),
    "four-axis shapes": lambda: caffemodel(encode=legacy_blob),
    "V1": lambda: old_layers(dict),
    "V0": lambda: old_layers(lambda inner: {"layer": inner}),
    "a fork's fields": lambda: caffemodel() + b"\xa2\x06\x08\x0a\x01z\xd2\x06\x02\xff\xff",
}


@pytest.mark.parametrize("form", FORMS)
def test_weights_of_any_age_load(net, form, warnings_logged):
    load(net, FORMS[form]())
    assert values_of(net) == VALUES and not warnings_logged


WRONG = {
    "cut in half": (lambda: caffemodel()[:50], "truncated: it ends after 50 bytes"),
    "HDF5 cut in half": (lambda: hdf5()[:3000], "truncated"),
    "empty": (bytes, "the file is empty"),
    "zeros": (lambda: bytes(100), "damaged"),
    "a web page": (lambda: b"<html><body>Quota exceeded", "a web page.\nDownload the file again"),
    "a server's refusal": (lambda: b"404: Not Found", 'text, where weights were expected: "404: Not Found"'),
    "an LFS pointer": (lambda: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "an archive": (lambda: gzip.compress(caffemodel()), "gzip archive.\nUnpack it"),
    "a prototxt": (NET.encode, "a prototxt.*\nThe arguments look swapped"),
    "a mean image": (lambda: legacy_blob(np.ones((3, 2, 2))).SerializeToString(), "such as a mean image"),
    "a solverstate": (
        lambda: pb.SolverState(iter=1, learned_net="a", history=[blob([1])]).SerializeToString(),
        "a solverstate.*\n.*-snapshot",
    ),
    "a solverstate in HDF5": (hdf5_solverstate, "a solverstate.*\n.*-snapshot"),
    "another net's": (
        lambda: caffemodel({"conv1": [[1]]}),
        'it has "conv1", and the net has "first", "second"',
    ),
    "another shape": (
        lambda: caffemodel(VALUES | {"second": [[[9], [10]], [11]]}),
        r'layer "second" has shape \(1, 2\), but the one stored for it has \(2, 1\)',
    ),
    "no bias": (
        lambda: caffemodel(VALUES | {"second": [[[9, 10]]]}),
        '"second" has 2 blobs, but 1 are stored',
    ),
    "no bias in HDF5": (
        lambda: hdf5(VALUES | {"second": [[[9, 10]]]}),
        '"second" has 2 blobs, but blob 1 is not',
    ),
    "too few values": (
        lambda: caffemodel(encode=lambda _: pb.BlobProto(shape={"dim": [40000, 40000]}, data=[1])),
        r'layer "first".*shape \(40000, 40000\) holds 1 values',
    ),
    "a shape and no values": (
        lambda: caffemodel(encode=lambda values: pb.BlobProto(shape={"dim": np.shape(values)})),
        'layer "first".*holds 0 values',
    ),
    "a later format": (
        lambda: caffemodel() + pb.NetParameter(format_version=3).SerializeToString(),
        "version 3",
    ),
}


@pytest.mark.parametrize("kind", WRONG)
def test_a_wrong_file_is_named_and_changes_nothing(net, kind):
    make, message = WRONG[kind]
    before = values_of(net)
    with pytest.raises(caffe.CaffeError, match=f"^weights: .*{message}"):
        load(net, make())
    assert values_of(net) == before


def test_a_file_cut_between_layers_loads_and_names_those_left_out(net, warnings_logged):
    load(net, caffemodel({"first": VALUES["first"]}))
    assert values_of(net)["first"] == VALUES["first"]
    assert warnings_logged == ["The file has no weights for these layers: second"]


def test_a_later_checkpoint_that_lacks_a_layer_is_reported(net, warnings_logged):
    load(net, caffemodel())
    load(net, caffemodel({"first": VALUES["first"]}))
    assert warnings_logged == ["The file has no weights for these layers: second"]


@pytest.mark.parametrize(
    "words",
    [
        "test -model net.prototxt -weights first,second -iterations 1",
        "summary -model net.prototxt -weights first,second",
        "train -solver solver.prototxt -weights first,second",
    ],
)
def test_files_that_cover_the_net_between_them_give_no_warning(net, command, warnings_logged, words):
    for name, blobs in VALUES.items():
        Path(name).write_bytes(caffemodel({name: blobs}))
    Path("solver.prototxt").write_text('net: "net.prototxt" lr_policy: "fixed" test_iter: 1 test_interval: 1')

    assert command(*words.split())[0] == 0 and not warnings_logged
    assert command(*words.replace(",second", "").split())[0] == 0
    assert warnings_logged == ["The file has no weights for these layers: second"]


def test_weights_with_nan_load_and_their_layer_is_named(net, warnings_logged):
    load(net, caffemodel(VALUES | {"second": [[[9, np.nan]], [11]]}))
    assert np.isnan(net.params["second"][0].data[0, 1])
    assert warnings_logged == ["The weights of layer second contain NaN or infinity"]


def test_a_missing_path_is_named_by_every_way_to_load(net):
    for way in net.copy_from, net.load_hdf5, lambda path: caffe.Net("net.prototxt", path, caffe.TEST):
        with pytest.raises(caffe.FileError, match="absent: No such file"):
            way("absent")


@pytest.mark.parametrize("make", [caffemodel, hdf5])
def test_swapped_arguments_are_recognised(net, make):
    Path("weights").write_bytes(make())
    with pytest.raises(caffe.ParseError, match="arguments look swapped"):
        caffe.Net("weights", "net.prototxt", caffe.TEST)


@pytest.mark.parametrize("save", ["save", "save_hdf5"])
def test_a_saved_net_loads_by_path_objects_and_then_needs_no_file(net, save):
    load(net, caffemodel())
    net.params["first"][1].diff[...] = [-1, -2]
    getattr(net, save)(Path("saved"), write_diff=True)
    other = caffe.Net(Path("net.prototxt"), Path("saved"), caffe.TEST)
    Path("saved").write_bytes(b"")

    assert other.forward(x=[[1, 0, 0]])["second"] == 9 * (1 + 7) + 10 * (4 + 8) + 11
    assert other.params["first"][1].diff.tolist() == [-1, -2]


def test_protobuf_itself_reads_what_we_write(net):
    load(net, caffemodel())
    net.save("saved")
    stored = pb.NetParameter.FromString(Path("saved").read_bytes())
    assert [(x.name, x.type) for x in stored.layer] == [
        ("x", "Input"),
        ("first", "InnerProduct"),
        ("second", "InnerProduct"),
    ]
    assert list(stored.layer[1].blobs) == [*map(blob, VALUES["first"])]


def test_two_layers_with_one_name_each_keep_their_weights(build_net):
    text = inp("x", 1, 2) + fc("a", "x", 2) + fc("b", "a", 2).replace('name: "b"', 'name: "a"')
    net = build_net(text)
    net.save("saved")
    assert_array_equal(
        build_net(text, weights="saved").forward(x=[[1, 2]])["b"], net.forward(x=[[1, 2]])["b"]
    )


def test_hdf5_takes_no_layer_from_the_first_part_of_a_name(build_net, warnings_logged):
    net = build_net(inp("x", 1, 3) + fc("stem/first", "x", 2) + fc("stem", "x", 1))
    load(net, hdf5({"stem/first": VALUES["first"]}))
    assert values_of(net)["stem/first"] == VALUES["first"]
    assert warnings_logged == ["The file has no weights for these layers: stem"]


def test_hdf5_never_leads_to_another_file(net):
    Path("other").write_bytes(bytes(8))
    hdf5()
    with h5py.File("made.h5", "a") as file:
        del file["data/first/1"]
        file.create_dataset("data/first/1", (2,), "f4", external=[("other", 0, 8)])
    with pytest.raises(caffe.ParseError, match="keeps its values in another file"):
        net.copy_from("made.h5")


def test_a_small_hdf5_file_cannot_ask_for_gigabytes(net):
    with h5py.File("made.h5", "w") as file:
        file.create_dataset("data/first/0", (40000, 40000), "f4", chunks=(100, 100))
    with pytest.raises(caffe.LimitError, match=r"first/0.*\(40000, 40000\)"):
        net.copy_from("made.h5")


def test_a_layer_name_that_hdf5_cannot_hold_leaves_no_file(build_net):
    net = build_net(inp("x", 1, 3) + layer("a//b", "PReLU", "x"))
    with pytest.raises(caffe.SettingError, match='layer named "a//b"'):
        net.save_hdf5("saved")
    assert os.listdir() == ["net.prototxt"]


@pytest.mark.parametrize("name", ["once.caffemodel", "expanded.caffemodel", "once.h5", "expanded.h5"])
@pytest.mark.parametrize("prototxt", ["whole.prototxt", "branch.prototxt"])
@pytest.mark.parametrize("version", [1, 2])
def test_files_of_every_format_load(name, prototxt, version):
    for folder in "format-1", f"format-{version}":  # later formats are of the same nets
        shutil.copytree(FIXTURES / folder / "weights", ".", dirs_exist_ok=True)
    expected = {
        "left": [[[1, 2, 3], [4, 5, 6]], [7, 8]],
        "right": [[[1, 2, 3], [4, 5, 6]], [7, 8]],
        "partial": [[[1, 2, 3], [4, 5, 6]], [9, 10]],
    }
    found = values_of(caffe.Net(prototxt, name, caffe.TEST))
    assert "right" in found and found == {layer: expected[layer] for layer in found}
