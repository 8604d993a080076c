"""Weights in forms that Caffe never writes, but reads."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prototxt import inp, layer

import caffe

VALUES = np.arange(1, 7, dtype="<f4").reshape(2, 3)
DENSE = "inner_product_param { num_output: 2 bias_term: false }"


@pytest.fixture
def net(build_net):
    return build_net(inp("x", 1, 3) + "".join(layer(name, "InnerProduct", "x", body=DENSE) for name in "ab"))


def field(number, payload):
    """For payloads under 128 bytes."""
    tag = 8 * number + 2
    return bytes([tag] if tag < 128 else [tag & 127 | 128, tag >> 7]) + bytes([len(payload)]) + payload


def unpacked(tag, values):
    return b"".join(tag + value.tobytes() for value in values.ravel())


SHAPE, FLOATS = field(7, field(1, b"\2\3")), field(5, VALUES.tobytes())
BLOBS = {
    "the shape last": FLOATS + SHAPE,
    "the shape in two parts": field(7, b"\x08\2") + field(7, b"\x08\3") + FLOATS,
    "unpacked floats": SHAPE + unpacked(b"\x2d", VALUES),
    "unpacked doubles": unpacked(b"\x41", VALUES.astype("<f8")) + SHAPE,
    "packed and unpacked": unpacked(b"\x2d", VALUES[0]) + SHAPE + field(5, VALUES[1].tobytes()),
    "doubles, which win over floats": SHAPE + field(8, VALUES.astype("<f8").tobytes()) + field(5, bytes(24)),
    "no doubles": SHAPE + FLOATS + field(8, b""),
    "a fork's field 12": SHAPE + FLOATS + field(12, b"its own"),
    "an unknown group that holds a field 5": SHAPE + FLOATS + b"\xa3\x01" + FLOATS + b"\xa4\x01",
}


@pytest.mark.parametrize("form", BLOBS)
def test_a_blob_loads_in_any_legal_encoding(net, form):
    Path("weights").write_bytes(field(100, field(7, BLOBS[form]) + field(1, b"a")))
    net.copy_from("weights")
    assert_array_equal(net.params["a"][0].data, VALUES)


LINKS = {
    "a hard link": ("data/b/0", lambda file: file["data/a/0"]),
    "a hard link to a layer": ("data/b", lambda file: file["data/a"]),
    "a soft link": ("data/b/0", lambda _: h5py.SoftLink("/data/a/0")),
    "a relative link to a layer": ("data/b", lambda _: h5py.SoftLink("./a")),
}


@pytest.mark.parametrize("user_block", [0, 512, 4096])
@pytest.mark.parametrize("form", LINKS)
def test_hdf5_links_are_followed_and_give_separate_parameters(net, form, user_block):
    name, link = LINKS[form]
    with h5py.File("weights", "w", userblock_size=user_block) as file:
        file["data/a/0"] = VALUES
        file[name] = link(file)
        file["data/circle"] = file["data"]
    net.copy_from("weights")
    net.params["a"][0].data[...] = 0

    assert_array_equal(net.params["b"][0].data, VALUES)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (h5py.ExternalLink("other", "/data/a/0"), "a link to another file"),
        (h5py.SoftLink("/absent"), "leads nowhere"),
        (h5py.SoftLink("/data/b/0"), "more than 16 others"),
    ],
)
def test_a_link_that_cannot_be_followed_is_named(net, link, message):
    with h5py.File("weights", "w") as file:
        file["data/a/0"], file["data/b/0"] = VALUES, link
    with pytest.raises(caffe.ParseError, match=message):
        net.copy_from("weights")


def test_hdf5_data_follows_a_link_after_a_user_block(build_net):
    with h5py.File("rows.h5", "w", userblock_size=512) as file:
        file["raw/values"], file["x"] = VALUES, h5py.SoftLink("/raw/values")
    Path("list.txt").write_text("rows.h5")
    net = build_net(layer("x", "HDF5Data", body='hdf5_data_param { source: "list.txt" batch_size: 2 }'))
    assert_array_equal(net.forward()["x"], VALUES)
