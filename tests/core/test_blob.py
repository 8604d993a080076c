"""Blobs, their views and the memory that they share."""

import weakref

import numpy as np
import pytest
from prototxt import inp, layer

import caffe


def test_a_blob_starts_as_zeros_and_its_views_are_live():
    blob = caffe.Blob(2, 3)
    view = blob.data
    blob.data[1, 2] = 7
    assert view.tolist() == [[0, 0, 0], [0, 0, 7]] and view.dtype == np.float32
    assert not blob.diff.any()
    assert (blob.count, blob.num, blob.channels, blob.height, blob.width) == (6, 2, 3, 1, 1)


def test_reshaping_keeps_the_values_until_the_blob_outgrows_its_memory():
    blob = caffe.Blob(2, 3)
    blob.data.flat = range(6)
    blob.reshape(np.int64(2), np.uint8(2))
    assert blob.data.tolist() == [[0, 1], [2, 3]] and type(blob.shape[0]) is int
    blob.reshape(6)
    old = blob.data
    blob.reshape(7)
    assert old.tolist() == [0, 1, 2, 3, 4, 5] and not blob.data.any()


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2, -1), "negative"),
        ((65536, 32768), "limit of 2147483647"),
        ((0, 2**40), "limit"),
        ((1,) * 33, "33 axes"),
    ],
)
def test_an_impossible_shape_leaves_the_blob_as_it_was(shape, message):
    blob = caffe.Blob(4)
    with pytest.raises(caffe.CaffeError, match=message):
        blob.reshape(*shape)
    assert blob.data.shape == (4,)


@pytest.mark.parametrize(("shared", "other"), [("data", "diff"), ("diff", "data")])
def test_sharing_joins_one_side_keeps_the_shape_and_frees_the_old_memory(shared, other):
    owner, blob = caffe.Blob(2, 2), caffe.Blob(4)
    old = weakref.ref(getattr(blob, f"{shared}_memory"))
    getattr(blob, f"share_{shared}")(owner)
    owner.data[...] = owner.diff[...] = [[1, 2], [3, 4]]

    assert getattr(blob, shared).tolist() == [1, 2, 3, 4] and not getattr(blob, other).any()
    assert old() is None


@pytest.mark.parametrize("share", [caffe.Blob.share_data, caffe.Blob.share_diff])
def test_sharing_between_unequal_counts_gives_both(share):
    with pytest.raises(caffe.CaffeError, match=r"6 elements.*one of 20"):
        share(caffe.Blob(2, 3), caffe.Blob(4, 5))


def test_a_blob_that_shrinks_leaves_the_rest_of_shared_memory_to_the_other():
    whole, part = caffe.Blob(4), caffe.Blob(4)
    whole.data[...] = [1, 2, 3, 4]
    part.share_data(whole)
    part.reshape(2)
    caffe.Chain().scale(10, part, part).add_scalar(1, whole)
    assert whole.data.tolist() == [11, 21, 4, 5]


@pytest.mark.parametrize(
    ("kind", "body", "shares_diff"),
    [("Flatten", "", True), ("Reshape", "reshape_param { shape { dim: -1 } }", True), ("Split", "", False)],
)
def test_layers_that_only_rename_copy_nothing(build_net, engine, kind, body, shares_diff):
    net = build_net(
        inp("x", 1, 2, 3) + layer("a", "TanH", "x") + layer("b", kind, "a", body=body), engine=engine
    )
    for batch in 1, 5:
        net.blobs["x"].reshape(batch, 2, 3)
        net.forward()
        a, b = net.blobs["a"], net.blobs["b"]
        assert np.shares_memory(a.data, b.data) and np.shares_memory(a.diff, b.diff) == shares_diff


def test_a_script_can_hang_its_own_attributes_on_a_blob(build_net):
    net = build_net(inp("x", 2))
    net.blobs["x"].mask = [1, 0]
    net.forward()
    assert net.blobs["x"].mask == [1, 0]
