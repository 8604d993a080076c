"""BN, NVCaffe's BatchNorm and Normalize: which fork is meant, and the weights that each saved."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import rand

import caffe
from caffe.proto import caffe_pb2 as pb

X = np.float32([[1, 2], [5, 10]]).reshape(2, 2, 1, 1)  # the means are 3 and 6, and the deviations 2 and 4
SCALED = "batch_norm_param { scale_bias: true eps: 0 moving_average_fraction: 0.75 }"


def values(net):
    return [blob.data.ravel() for blob in net.params["y"]]


def test_segnets_bn_gives_the_batchs_statistics_as_further_tops(one_layer, engine):
    settings = "bn_param { scale_filler { value: 3 } shift_filler { value: 1 } }"
    out = one_layer("BN", settings, "y mean variance", engine=engine, x=X[:, :, 0, 0]).forward()

    assert out["y"].shape == (2, 2, 1, 1)
    assert_allclose(out["y"].ravel(), [-2, -2, 4, 4], rtol=1e-5)
    assert_allclose(out["mean"], [[[[3]], [[6]]]])
    assert_allclose(out["variance"], [[[[4]], [[16]]]])


@pytest.mark.parametrize(
    ("blobs", "expected"),
    [([[2, 2], [1, 1]], [-1, -1, 3, 3]), ([[2, 2], [1, 1], [1, 0], [4, 4]], [1, 3, 5, 11])],
    ids=["segnet", "pspnet"],
)
def test_weights_settle_a_bare_bn_and_are_saved_as_they_came(
    one_layer, weights_file, engine, blobs, expected
):
    net, again = (one_layer("BN", engine=engine, x=X) for _ in range(2))
    net.forward()
    net.copy_from(weights_file(*blobs))
    net.save("saved.caffemodel")
    again.copy_from("saved.caffemodel")

    assert_allclose(net.forward()["y"].ravel(), expected, rtol=1e-4)
    assert_allclose(again.forward()["y"].ravel(), expected, rtol=1e-4)


def test_weights_cannot_overrule_a_bns_settings(one_layer, weights_file):
    with pytest.raises(caffe.WeightsError, match='"y" has 4 blobs, but 2 are stored'):
        one_layer("BN", "bn_param { frozen: true }", x=X).copy_from(weights_file([1, 1], [0, 0]))


def test_pspnets_bn_takes_video(one_layer, weights_file, engine):
    x = rand(2, 2, 3, 2, 2)
    net = one_layer("BN", "bn_param { frozen: true eps: 0 }", engine=engine, x=x)
    net.copy_from(weights_file([[3, 3]], [[1, 1]], [[2, 2]], [[4, 4]]))
    assert_allclose(net.forward()["y"], 3 * (x - 2) / 2 + 1, atol=1e-5)


def test_nvcaffe_copies_its_statistics_twice_and_then_averages_them(one_layer, engine):
    net = one_layer("BatchNorm", SCALED, phase=caffe.TRAIN, engine=engine, x=X)
    for factor, mean, variance in (5, 15, 100), (1, 3, 4), (3, 0.75 * 3 + 0.25 * 9, 0.75 * 4 + 0.25 * 36):
        assert_allclose(net.forward(x=factor * X)["y"].ravel(), [-1, -1, 1, 1], rtol=1e-4)
        assert_allclose(values(net)[:2], [[mean, 2 * mean], [variance, 4 * variance]], rtol=1e-4)


def test_nvcaffes_scale_and_bias_learn(one_layer):
    net = one_layer("BatchNorm", "batch_norm_param { scale_filler { value: 2 } }", phase=caffe.TRAIN, x=X)
    assert_allclose(net.forward()["y"].ravel(), [-2, -2, 2, 2], rtol=1e-4)
    net.backward(y=X)
    diffs = np.concatenate([blob.diff for blob in net.params["y"]])
    assert_allclose(diffs, [0, 0, 0, 0, 0, 4, 8, 6, 12], rtol=1e-4)


@pytest.mark.parametrize(
    ("blobs", "expected"),
    [
        ([[1, 2], [4, 16], [8], [2, 3], [0, 1]], [0, 1, 4, 7]),
        ([[[[[2]], [[3]]]], [0, 1], [1, 2], [4, 16], [8]], [0, 1, 4, 7]),
        ([[8, 16], [32, 128], [8]], [0, 0, 2, 2]),
        ([np.reshape(x, (1, -1, 1, 1)) for x in ([2, 3], [0, -1], [0], [1, 2], [4, 16])], [0, -1, 4, 5]),
        ([np.reshape(x, (1, -1, 1, 1)) for x in ([1, 2], [4, 16], [1], [2, 3], [0, 1])], [0, 1, 4, 7]),
        ([[1, 2], [4, 16], [0]], [0, 0, 2, 2]),
    ],
    ids=["current", "older order", "stock", "0.14", "current with four axes", "a count of 0"],
)
def test_nvcaffes_batch_norm_reads_every_layout(one_layer, weights_file, engine, blobs, expected):
    net = one_layer("BatchNorm", SCALED, engine=engine, x=X)
    net.copy_from(weights_file(*blobs))
    assert_allclose(net.forward()["y"].ravel(), expected, rtol=1e-4, atol=1e-6)


def test_five_blobs_that_fit_two_layouts_are_refused(one_layer, weights_file):
    blobs = [np.reshape(x, (1, -1, 1, 1)) for x in ([2, 3], [1, 1], [0], [1, 2], [4, 16])]
    with pytest.raises(caffe.WeightsError, match='"y" do not show which'):
        one_layer("BatchNorm", SCALED, x=X).copy_from(weights_file(*blobs))


@pytest.mark.parametrize(
    ("blobs", "expected"), [([[1, 2], [4, 16], [0]], [0, 0, 2, 2]), ([[0, 0], [0, 0], [0]], [1, 2, 5, 10])]
)
def test_a_count_of_0_beside_variances_means_plain_statistics(one_layer, weights_file, blobs, expected):
    net = one_layer("BatchNorm", "" if blobs[1][0] else "batch_norm_param { eps: 1 }", x=X)
    net.copy_from(weights_file(*blobs))
    assert_allclose(net.forward()["y"].ravel(), expected, rtol=1e-4, atol=1e-6)


def with_scale(path, bottom):
    """Adds a Scale to the file, after its BatchNorm."""
    message = pb.NetParameter.FromString(Path(path).read_bytes())
    message.layer[0].top.append("y")
    blobs = [caffe.io.array_to_blobproto(np.float32(values)) for values in ([2, 3], [0, 1])]
    message.layer.add(name="gain", type="Scale", bottom=[bottom], blobs=blobs)
    Path(path).write_bytes(message.SerializeToString())
    return path


def test_nvcaffes_batch_norm_takes_the_scale_that_follows_a_stock_one(one_layer, weights_file):
    net, stock = one_layer("BatchNorm", SCALED, x=X), ([8, 16], [32, 128], [8])
    net.copy_from(with_scale(weights_file(*stock), "y"))
    assert_allclose(net.forward()["y"].ravel(), [0, 1, 4, 7], rtol=1e-4, atol=1e-6)

    with pytest.raises(caffe.WeightsError, match='whether they are those of "gain"'):
        net.copy_from(with_scale(weights_file(*stock), "elsewhere"))


@pytest.mark.parametrize(("kind", "dtype"), [(pb.DOUBLE, "<f8"), (pb.FLOAT, "<f4"), (pb.FLOAT16, "<f2")])
def test_nvcaffes_raw_blobs_are_read(one_layer, weights_file, kind, dtype):
    net = one_layer("Scale", x=X)
    raw = np.array([-1.5, 0.25], dtype).tobytes()
    net.copy_from(weights_file(pb.BlobProto(shape={"dim": [2]}, raw_data_type=kind, raw_data=raw)))
    assert values(net)[0].tolist() == [-1.5, 0.25]


MAP = np.float32([[[[3, 0]], [[-4, 12]]]])  # of length 13, and its positions of lengths 5 and 12


@pytest.mark.parametrize(("norm", "divisors"), [("L2", [5, 12]), ("L1", [7, 12])])
def test_normfaces_normalize_divides_each_position(one_layer, engine, norm, divisors):
    net = one_layer(
        "Normalize", f'normalize_param {{ normalize_type: "{norm}" }}', "y n", engine=engine, x=MAP
    )
    out = net.forward()

    assert not net.params
    assert_allclose(out["y"], MAP / divisors, rtol=1e-5)
    assert_allclose(out["n"], [[[divisors]]], rtol=1e-5)


def test_a_bare_normalize_warns_once_and_follows_its_weights(
    one_layer, weights_file, engine, warnings_logged
):
    net = one_layer("Normalize", engine=engine, x=MAP)
    assert_allclose(net.forward()["y"], MAP / 13, rtol=1e-5)
    net.copy_from(weights_file())
    assert_allclose(net.forward()["y"], MAP / [5, 12], rtol=1e-5)
    net.copy_from(weights_file([26]))
    assert_allclose(net.forward()["y"], MAP * 2, rtol=1e-5)

    (warning,) = warnings_logged
    assert '"y" (Normalize)' in warning and "two meanings" in warning and "normalize_param {}" in warning


@pytest.mark.parametrize(
    ("settings", "x"), [("", [[3, 4]]), ("norm_param {}", MAP), ("normalize_param {}", MAP)]
)
def test_a_normalize_with_one_meaning_does_not_warn(one_layer, warnings_logged, settings, x):
    one_layer("Normalize", settings, x=x).forward()
    assert not warnings_logged
